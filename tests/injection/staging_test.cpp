#include <array>
#include <thread>

#include "runtime/device.hpp"
#include "runtime/emulated/faults.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using namespace skepu::detail;

TEST(StagingFailureTest, FailedWaitOfOneThreadLeavesAnothersDownloadToArrive) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  const LogCapture log;
  Device& device = *deviceList().devices.front();
  Queue& queue = device.queue(Lane::Main);
  StagingRing& ring = device.staging(Lane::Main);
  std::array<std::byte, 16> arrived{};
  std::byte* memory = device.allocate(arrived.size());
  queue.fill(memory, std::byte{7}, arrived.size());
  ring.download(queue, {arrived.data(), memory, arrived.size()});
  std::thread([&] {
    emulated::inject({emulated::Injection::Kind::Passing, 0});
    EXPECT_ERROR(skepu::DeviceError, ring.finish(), "refusal of a wait");
  }).join();
  ring.finish();
  EXPECT_EQ(arrived.back(), std::byte{7});
  device.deallocate(memory, arrived.size());
}

}  // namespace
}  // namespace support
