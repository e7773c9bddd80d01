// Emulated devices work behind the caller's back, as GPUs do. Functions that wait for each other
// show what runs at the same time.
#include <atomic>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <thread>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Vector;

/// A function on a device may hold no pointer to the host, so they meet at a global.
std::atomic<int> arrived = 0;

/// Counts itself in, and gives 1 once `expected` have done so. It gives up rather than hang.
struct Meet {
  int expected;

  int operator()() const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    for (++arrived; arrived < expected; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) return 0;
    }
    return 1;
  }
};

TEST(EmulatedThreadsTest, CallReturnsOnceItIsQueued) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  Vector<int> out(1);
  runOn(kCuda, skepu::Map<0>(Meet{2}), out);
  ++arrived;
  EXPECT_TRUE(holds(out, {1}));
}

TEST(EmulatedThreadsTest, DevicesAndTheCpuRunAtTheSameTime) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=3");
  const skepu::BackendSpec hybrid = onAllDevices(kHybrid).setCPUPartitionRatio(0.25f);
  Vector<int> out(4);
  runOn(hybrid, skepu::Map<0>(Meet{4}), out);
  EXPECT_TRUE(holds(out, {1, 1, 1, 1}));
  EXPECT_EQ(runOn(hybrid, skepu::MapReduce<0>(Meet{8}, std::plus<int>()).setDefaultSize(4)), 4);
}

/// The first step waits until a step far on has run.
struct AwaitTheMiddle {
  int operator()(skepu::Index1D index) const {
    if (index.i == (1 << 17)) ++arrived;
    return index.i == 0 ? Meet{2}() : 1;
  }
};

TEST(EmulatedThreadsTest, CpuWorksBesideAStream) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1", "SKEPU_DEVICE_MEMORY=64K");
  Vector<int> out(1 << 18);
  runOn(onAllDevices(kHybrid).setCPUPartitionRatio(0.5f), skepu::Map<0>(AwaitTheMiddle{}), out);
  EXPECT_TRUE(holds(out, std::vector<int>(1 << 18, 1)));
}

TEST(EmulatedTest, HostOnlyFunctionIsDoneOnReturn) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=3");
  Vector<int> v(countingFrom(0, 100));
  int calls = 0;
  runOn(onAllDevices(), skepu::Map([&calls](int x) { return x + ++calls; }), v, v);
  EXPECT_EQ(calls, 100);
}

struct RefuseSeven {
  int operator()(int x) const { return x == 7 ? throw std::domain_error("not 7") : x; }
};

TEST(EmulatedTest, ExceptionFromQueuedWorkIsAFaultOfAllDevices) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=2");
  const LogCapture log;
  const Vector<int> in(countingFrom(0, 10));
  Vector<int> out(10);
  const auto callAndRead = [&] {
    runOn(onAllDevices(), skepu::Map(RefuseSeven{}), out, in).read();
  };
  EXPECT_ERROR(skepu::DeviceError, callAndRead(), "emulated device 1", "not 7", "hostOnly");
  EXPECT_ERROR(skepu::Error, out(7), "not 7");
  EXPECT_ERROR(skepu::DeviceError, skepu::wait(), "not 7");
  EXPECT_EQ(runOn(kCpu, skepu::Reduce(std::plus<int>()), in), 45);
}

TEST(EmulatedTest, FailureInOneShareSpoilsTheWholeOutputAndNothingElse) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=2", "SKEPU_DEVICE_MEMORY=64K");
  const auto refuse = skepu::hostOnly(RefuseSeven{});
  // In the CPU's share or a device's, of a call that fits and of one that streams.
  for (const std::size_t n : {1000, 100'000}) {
    for (const std::size_t at : {std::size_t{0}, n / 2, n - 1}) {
      Vector<int> in(n, 1), out(n);
      in(at) = 7;
      EXPECT_ERROR(std::domain_error, runOn(onAllDevices(kHybrid), skepu::Map(refuse), out, in),
                   "not 7");
      EXPECT_ERROR(skepu::Error, out(n - 1 - at), "not 7");
      EXPECT_ERROR(std::domain_error,
                   runOn(onAllDevices(kHybrid), skepu::MapReduce(refuse, std::plus<int>()), in),
                   "not 7");
      in(at) = 1;
      runOn(onAllDevices(kHybrid), skepu::Map(refuse), out, in);
      EXPECT_TRUE(holds(out, std::vector<int>(n, 1)));
    }
  }
  EXPECT_EQ(bytesOnDevices(), 0u);
}

}  // namespace
}  // namespace support
