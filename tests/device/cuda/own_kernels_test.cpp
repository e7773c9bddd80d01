// A program's own kernels on containers, and its own GPU memory in them.
#include <cstdint>
#include <optional>

#include "skepu/device/cuda_check.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/device_array.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::ShapeError;
using skepu::Vector;

constexpr int kThreads = 256;
constexpr int kPauseInMilliseconds = 50;

/// The pause lets any work that lacks a wait overtake it.
__global__ void doubleAfter(int milliseconds, int* values) {
  const auto now = [] {
    std::uint64_t nanoseconds = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  };
  const std::uint64_t end = now() + std::uint64_t{1'000'000} * milliseconds;
  while (now() < end) __nanosleep(1000);
  values[threadIdx.x] *= 2;
}

void doubleIn(cudaStream_t stream, int* values, int milliseconds = kPauseInMilliseconds) {
  doubleAfter<<<1, kThreads, 0, stream>>>(milliseconds, values);
  CudaCheckError();
}

std::vector<int> allEqualTo(int value) { return std::vector<int>(kThreads, value); }

class GpuOwnKernelsTest : public GpuTest {
 protected:
  /// A kernel's first launch loads it, which may wait for all streams and so hide a missing wait.
  void SetUp() override {
    REQUIRE(GpuTest::SetUp());
    Vector<int> v(allEqualTo(1));
    add(kCuda, v, v, 1);
    doubleIn(skepu::stream(), v.deviceWrite(), 0);
    fold(kCuda, v);
    v.flush();
    skepu::resetTransferStats();
  }
};

TEST_F(GpuOwnKernelsTest, KernelsAreInOrderWithCallsAndHostReads) {
  for (const cudaStream_t stream : {skepu::stream(), cudaStreamLegacy, cudaStreamPerThread}) {
    SCOPED_TRACE(stream);
    Vector<int> v(kThreads, 1);
    doubleIn(stream, v.deviceWrite());
    add(kCuda, v, v, 1);
    doubleIn(stream, v.deviceWrite());
    EXPECT_EQ(takeMoved(), Moved{});
    EXPECT_TRUE(holds(v, allEqualTo(6)));
    takeMoved();
  }
}

TEST_F(GpuOwnKernelsTest, DefaultStreamsWaitForTheLibrarysWork) {
  for (const cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread}) {
    SCOPED_TRACE(stream);
    Vector<int> v(kThreads, 1);
    doubleIn(skepu::stream(), v.deviceWrite());
    add(kCuda, v, v, 1);
    doubleIn(stream, v.deviceWrite(), 0);
    EXPECT_TRUE(holds(v, allEqualTo(6)));
  }
}

TEST_F(GpuOwnKernelsTest, MemoryIsNotReusedWhileTheDefaultStreamWritesIt) {
  std::optional<Vector<int>> v(std::in_place, kThreads, 1);
  doubleIn(cudaStreamLegacy, v->deviceWrite());
  v.emplace(kThreads, 3);
  add(kCuda, *v, *v, 1);
  CudaSafeCall(cudaDeviceSynchronize());
  EXPECT_TRUE(holds(*v, allEqualTo(4)));
}

TEST_F(GpuOwnKernelsTest, WaitAndTheTimerCoverTheStream) {
  Vector<int> v(kThreads, 1);
  int* values = v.deviceWrite();
  const cudaStream_t stream = skepu::stream();
  doubleIn(stream, values);
  skepu::wait();
  EXPECT_EQ(CudaTryCall(cudaStreamQuery(stream)), cudaSuccess);

  skepu::TimerLinux_GTOD timer;
  const auto lap = [&] {
    timer.start();
    doubleIn(stream, values);
    timer.stop();
  };
  lap();
  timer.start_record_multi();
  lap();
  timer.stop_record_multi();
  EXPECT_GT(timer.getMinTime(), 0.9 * kPauseInMilliseconds);
}

TEST_F(GpuOwnKernelsTest, WrappingWaitsForTheOwnerAndTheEndForTheLibrary) {
  const DeviceArray array(allEqualTo(1));
  doubleIn(cudaStreamLegacy, array.data());
  {
    Vector<int> v = array.wrap();
    add(kCuda, v, v, 1);
    doubleIn(skepu::stream(), v.deviceWrite());
  }
  EXPECT_EQ(CudaTryCall(cudaStreamQuery(skepu::stream())), cudaSuccess);
  EXPECT_EQ(array.values(), allEqualTo(6));
}

TEST_F(GpuOwnKernelsTest, ProductTakesAVectorThatIsAlignedToOnlySixteenBytes) {
  constexpr std::size_t kColumns = 4099;
  Vector<float> room(kColumns + 4, 2.F), y(3);
  const auto x = Vector<float>::wrapDevice(room.deviceWrite() + 4, kColumns);
  multiply(kCuda, y, skepu::Matrix<float>(3, kColumns, 1.F), x);
  EXPECT_TRUE(holds(y, std::vector<float>(3, 2 * kColumns)));
}

TEST_F(GpuOwnKernelsTest, MemoryThatIsNotTheGpusIsRefused) {
  std::vector<int> onHost(16);
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(onHost.data(), 16), "host memory", "no_dealloc");

  void* pinned = nullptr;
  CudaSafeCall(cudaMallocHost(&pinned, 64));
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(static_cast<int*>(pinned), 16), "pinned");
  CudaSafeCall(cudaFreeHost(pinned));

  const DeviceArray array(allEqualTo(1));
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(array.data(), std::size_t{1} << 42),
               "reach beyond");
  EXPECT_EQ(fold(kCuda, array.wrap()), kThreads);
}

TEST_F(GpuOwnKernelsTest, MemoryOfAnotherGpuIsRefused) {
  int count = 0;
  CudaSafeCall(cudaGetDeviceCount(&count));
  if (count < 2) GTEST_SKIP() << "needs two GPUs";
  const int own = skepu::devices().front().ordinal;
  void* memory = nullptr;
  CudaSafeCall(cudaSetDevice((own + 1) % count));
  CudaSafeCall(cudaMalloc(&memory, 64));
  CudaSafeCall(cudaSetDevice(own));
  EXPECT_ERROR(ShapeError, Vector<int>::wrapDevice(static_cast<int*>(memory), 16),
               "it is memory of GPU");
  CudaSafeCall(cudaFree(memory));
}

TEST_F(GpuOwnKernelsTest, ManagedMemoryIsTaken) {
  int* managed = nullptr;
  CudaSafeCall(cudaMallocManaged(&managed, 2 * sizeof(int)));
  managed[0] = managed[1] = 1;
  {
    auto v = Vector<int>::wrapDevice(managed, 2);
    add(kCuda, v, v, 1);
  }
  EXPECT_EQ(managed[1], 2);
  CudaSafeCall(cudaFree(managed));
}

// Made before CUDA starts, so they end after it.
Vector<int> globalLent, globalWrapped;

TEST_F(GpuOwnKernelsTest, GlobalContainersEndQuietly) {
  IN_FRESH_PROCESS();
  globalLent.init(kThreads, 1);
  globalLent.deviceWrite();
  globalWrapped = (new DeviceArray(allEqualTo(1)))->wrap();
  add(kCpu, globalWrapped, globalWrapped, 1);
  EXPECT_EQ(fold(kCpu, globalWrapped), 2 * kThreads);
}

}  // namespace
}  // namespace support
