// Failures whose harm would show only later, or only with luck, and so escape the sweep.
#include <array>
#include <chrono>
#include <thread>

#include "device/device.hpp"
#include "device/emulated/faults.hpp"
#include "device/peer_copies.hpp"
#include "exec/injection/host_allocations.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using namespace skepu::detail;
using skepu::DeviceError;
using Block = std::array<std::byte, 16>;

void failOperation(std::int64_t after) {
  emulated::inject({emulated::Injection::Kind::Passing, after});
}

Device& device(std::size_t index = 0) { return *deviceList().devices.at(index); }

/// Holds up all that is queued on a lane after it.
void stall(Queue& queue) {
  const auto sleep = [](const void*, const Team&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  };
  const char nothing = 0;
  dynamic_cast<Emulator&>(queue).launch({&nothing, sleep, 1});
}

/// A Block of one value on a device.
struct OnDevice {
  OnDevice(Device& owner, int value) : device(owner), memory(owner.allocate(sizeof(Block))) {
    owner.queue(QueueKind::Main).fill(memory, static_cast<std::byte>(value), sizeof(Block));
    owner.wait();
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { device.deallocate(memory, sizeof(Block)); }

  int value() const {
    Block block{};
    device.download(block.data(), memory, block.size());
    return static_cast<int>(block.back());
  }

  Device& device;
  std::byte* memory;
};

class AftermathTest : public testing::Test {
 protected:
  const LogCapture log_;
};

TEST_F(AftermathTest, FailedWaitDropsItsOwnThreadsDownloadAndNoOther) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  const OnDevice source(device(), 7);
  StagingRing& ring = device().staging(QueueKind::Main);
  Block ours{}, abandoned{};
  ring.download(device().queue(QueueKind::Main), {ours.data(), source.memory, sizeof(Block)});
  std::thread([&] {
    ring.download(device().queue(QueueKind::Main),
                  {abandoned.data(), source.memory, sizeof(Block)});
    failOperation(0);
    EXPECT_ERROR(DeviceError, ring.finish(), "refusal of a wait");
  }).join();
  ring.finish();
  EXPECT_EQ(ours.back(), std::byte{7});
  EXPECT_EQ(abandoned.back(), std::byte{0});
}

TEST_F(AftermathTest, SlotWhoseEventWasRefusedIsNotUsedBeforeItsCopyIsDone) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  const OnDevice source(device(), 7), target(device(), 0);
  StagingRing& ring = device().staging(QueueKind::Main);
  Queue& main = device().queue(QueueKind::Main);
  Block block{};
  for (std::size_t slot = 0; slot < StagingRing::kSlots; ++slot)
    ring.upload(main, {block.data(), target.memory, 1});
  device().wait();
  stall(main);
  failOperation(2);  // After the wait for the slot, and the copy.
  EXPECT_ERROR(DeviceError, ring.download(main, {block.data(), source.memory, sizeof(Block)}),
               "refusal of an ordering");
  block.fill(std::byte{9});
  for (std::size_t slot = 0; slot < StagingRing::kSlots; ++slot)
    ring.upload(main, {block.data(), target.memory, sizeof(Block)});
  EXPECT_EQ(target.value(), 9);
}

/// The copy is held up, and the first attempt to have the other device wait for it is refused.
void copyWithRefusedOrdering(Carrier carrier, const OnDevice& target, const OnDevice& source) {
  const bool targetCarries = carrier == Carrier::Target;
  stall((targetCarries ? target : source).device.queue(QueueKind::Main));
  PeerCopies batch(carrier, (targetCarries ? source : target).device.bit());
  batch.copy(target.device, target.memory, source.device, source.memory, sizeof(Block));
  failOperation(2);  // After the carrier's event, and its mark.
  EXPECT_ERROR(DeviceError, batch.end(), "refusal of an ordering");
}

TEST_F(AftermathTest, SourceWaitsForACopyWhoseOrderingWasRefusedOnce) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=2");
  const OnDevice source(device(0), 7), target(device(1), 0);
  copyWithRefusedOrdering(Carrier::Target, target, source);
  device(0).queue(QueueKind::Main).fill(source.memory, std::byte{9}, sizeof(Block));
  device(0).wait();
  EXPECT_EQ(target.value(), 7);
}

TEST_F(AftermathTest, TargetWaitsForACopyWhoseOrderingWasRefusedOnce) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=2");
  const OnDevice source(device(0), 7), target(device(1), 0);
  copyWithRefusedOrdering(Carrier::Source, target, source);
  EXPECT_EQ(target.value(), 7);
}

TEST_F(AftermathTest, HalfADownloadDoesNotPassForTheZerosOfNewPages) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  constexpr std::size_t kCount = 3 << 19;  // Mapped storage, and six pieces.
  skepu::Vector<int> v(kCount, 0);
  add(kCuda, v, v, 1);
  failOperation(22);
  EXPECT_THROW(v.read(), DeviceError);
  skepu::detail::Internals::buffer(v).preferHost();  // As if the device had been lost.
  EXPECT_TRUE(holds(v, std::vector<int>(kCount, 0)));
}

TEST_F(AftermathTest, FillThatFindsNoMemoryForItsIntervalsLosesNothing) {
  int failures = 0;
  for (std::int64_t after = 0; after == failures; ++after) {
    skepu::Vector<int> v{1, 2, 3};
    failHostAllocation(after, false);
    try {
      const CountedAllocations counted;
      v.fill(7);
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    endHostFailures();
    EXPECT_TRUE(holds(v, {1, 2, 3}) || holds(v, {7, 7, 7}));
  }
  EXPECT_GE(failures, 2);
}

}  // namespace
}  // namespace support
