// Living beside a program's own CUDA code, and what only a real GPU can show.
#include <fstream>
#include <iterator>
#include <thread>

#include "skepu/device/cuda_check.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::DeviceError;
using skepu::OutOfDeviceMemory;
using skepu::Vector;

class GpuRuntimeTest : public GpuTest {};

Vector<int> oneToHundred() { return Vector<int>(countingFrom(1, 100)); }

/// Stores 1 at `target`, on a GPU after a pause.
SKEPU_FUNCTION int storeLate(int* target) {
#ifdef __CUDA_ARCH__
  for (int i = 0; i < 100; ++i) __nanosleep(1'000'000);
#endif
  *static_cast<volatile int*>(target) = 1;
  return 0;
}

auto makeStore() { return skepu::Map<0>(skepu::fn<storeLate>).setBackend(kCuda); }

TEST_F(GpuRuntimeTest, ErrorThatTheProgramLeftBehindIsLoggedAndNotBlamedOnACall) {
  const LogCapture log;
  ASSERT_EQ(cudaSetDevice(999), cudaErrorInvalidDevice);
  EXPECT_EQ(fold(kCuda, oneToHundred()), 5050);
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {"cudaErrorInvalidDevice", "earlier"}));
}

TEST_F(GpuRuntimeTest, NewThreadKeepsItsCurrentDevice) {
  Vector<int> v = oneToHundred();
  add(kCuda, v, v, 1);
  std::thread([&] {
    int count = 0, current = -1;
    CudaSafeCall(cudaGetDeviceCount(&count));
    CudaSafeCall(cudaSetDevice(count - 1));
    EXPECT_EQ(fold(kCuda, v), 5150);
    v = Vector<int>();
    CudaSafeCall(cudaGetDevice(&current));
    EXPECT_EQ(current, count - 1);
  }).join();
}

TEST_F(GpuRuntimeTest, ProxyThatDoesNotFitIsRefusedAndHarmsNothing) {
  Vector<int> older = oneToHundred(), out{1, 2, 3};
  add(kCuda, older, older, 0);
  const std::size_t memory = skepu::devices().front().memory;
  // The first is refused by CUDA, the second by the library's accounts. Neither takes host memory.
  for (const std::size_t bytes : {memory - (1 << 20), 2 * memory}) {
    Vector<int> table(bytes / sizeof(int));
    EXPECT_ERROR(OutOfDeviceMemory, repeatTable(kCuda, out, table), "argument 2", "no free memory");
  }
  EXPECT_TRUE(holds(out, {1, 2, 3}));
  EXPECT_EQ(fold(kCuda, older), 5050);
}

TEST_F(GpuRuntimeTest, PooledMemoryIsGivenUpForALargerRequest) {
  REQUIRE(needLargeRun());
  for (const std::size_t percent : {60, 70}) {
    const std::size_t n = skepu::devices().front().memory / 100 * percent;
    EXPECT_EQ(fold(kCuda, Vector<std::uint8_t>(n, 1)), by(n));
  }
  skepu::wait();  // Most of the GPU is then free for other programs again.
  std::size_t free = 0;
  std::size_t total = 0;
  CudaSafeCall(cudaMemGetInfo(&free, &total));
  EXPECT_GT(free, total / 2);
}

TEST_F(GpuRuntimeTest, CallsEvictAndStreamBeyondWhatAnotherUserLeavesFree) {
  constexpr std::size_t kLeft = 600 << 20;
  constexpr std::size_t kCount = 100 << 20;  // 400 MiB.
  Vector<int> a(kCount, 1), b(kCount, 2);
  EXPECT_EQ(fold(kCuda, oneToHundred()), 5050);
  // The pool gives up what it keeps only for a request that it cannot meet.
  Vector<int> table(skepu::devices().front().memory / sizeof(int) - 1024), out(1);
  EXPECT_THROW(repeatTable(kCuda, out, table), OutOfDeviceMemory);
  std::size_t free = 0;
  std::size_t total = 0;
  CudaSafeCall(cudaMemGetInfo(&free, &total));
  ASSERT_GT(free, total / 2) << "the refused request has left memory in the pool";
  void* rest = nullptr;
  CudaSafeCall(cudaMalloc(&rest, free - kLeft));

  add(kCuda, a, a, 1);
  add(kCuda, b, b, 1);
  EXPECT_EQ(fold(kCuda, a), by(2 * kCount));
  a.flush(skepu::FlushMode::Dealloc);
  skepu::resetTransferStats();
  add(kCuda, a, b, 1);
  EXPECT_GT(skepu::transferStats().launches, 1u);
  EXPECT_EQ(fold(kCpu, a), by(4 * kCount));
  CudaSafeCall(cudaFree(rest));
}

volatile int* storedFlag = nullptr;

TEST_F(GpuRuntimeTest, TimerWaitsForQueuedWork) {
  int* flag = nullptr;
  CudaSafeCall(cudaMallocHost(reinterpret_cast<void**>(&flag), sizeof(int)));
  storedFlag = flag;
  // This clock moves on by one millisecond when the kernel ends.
  skepu::TimerLinux_GTOD timer([] { return std::int64_t{1000} * *storedFlag; });
  Vector<int> out(1);
  for (const bool inWindow : {false, true}) {
    *storedFlag = 0;
    if (inWindow) timer.start_record_multi();
    timer.start();
    makeStore()(out, flag);
    timer.stop();
    if (inWindow) timer.stop_record_multi();
  }
  EXPECT_EQ(timer.getTime(0), 1);
  EXPECT_EQ(timer.getTime(1), 1);
  EXPECT_GT(timer.getDeviceTimes(1).at(0), 0);
  CudaSafeCall(cudaFreeHost(flag));
}

bool isDriverLoaded() {
  std::ifstream maps("/proc/self/maps");
  const std::string text(std::istreambuf_iterator<char>(maps), {});
  return text.find("libcuda.so") != std::string::npos;
}

TEST(GpuStartTest, SmallHostProgramNeverStartsCuda) {
  if (!isFreshProcess()) {  // Asking would start CUDA.
    REQUIRE(needRealGpu());
  }
  IN_FRESH_PROCESS();
  skepu::TimerLinux_GTOD timer;
  timer.start();
  EXPECT_EQ(fold(kAuto, oneToHundred()), 5050);
  skepu::wait();
  timer.stop();
  EXPECT_FALSE(isDriverLoaded());
  EXPECT_EQ(fold(kCuda, oneToHundred()), 5050);
  EXPECT_TRUE(isDriverLoaded());
}

TEST(GpuStartTest, OrdinalThatDoesNotExistIsNamed) {
  if (!isFreshProcess()) {
    REQUIRE(needRealGpu());
  }
  IN_FRESH_PROCESS("SKEPU_DEVICES=0,999");
  EXPECT_ERROR(skepu::BackendError, fold(kCuda, oneToHundred()), "SKEPU_DEVICES", "999");
}

}  // namespace
}  // namespace support
