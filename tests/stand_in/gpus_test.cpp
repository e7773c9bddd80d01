// The library on machines with several GPUs, of which some are busy, old or poorly connected.
// Without a card no kernel runs, so the values that kernels compute are compared only with one.
#include <thread>

#include "skepu/device/cuda_check.hpp"
#include "skepu/skepu.hpp"
#include "stand_in/machine.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::BackendError;
using skepu::BackendSpec;
using skepu::Vector;
using skepu::detail::FileOptions;
using skepu::detail::KernelImage;
using Ordinals = std::set<int>;

constexpr std::size_t kLarge = 1 << 22;

Ordinals ordinalsOfDevices() {
  Ordinals ordinals;
  for (const skepu::DeviceInfo& device : skepu::devices()) ordinals.insert(device.ordinal);
  return ordinals;
}

/// Maps, stencils and a proxy on all devices. Returns what the stencil's halos moved.
Moved computeOnAllDevices() {
  constexpr int kSize = 100'003;
  const BackendSpec spec = onAllDevices();
  Vector<int> a(countingFrom(0, kSize)), b(kSize), c(kSize);
  add(spec, a, a, 1);
  subtractEnds(spec, b, a, 3, false);
  add(spec, a, a, 1);
  takeMoved();
  subtractEnds(spec, b, a, 3, false);
  const Moved halos = takeMoved();
  repeatTable(spec, c, b);
  c.flush();
  if (stand_in::hasCard()) {
    EXPECT_TRUE(holds(c, tabulate(kSize, [&](std::size_t step) {
                        const auto i = static_cast<int>(step);
                        return std::max(i - 3, 0) - std::min(i + 3, kSize - 1);
                      })));
  }
  return halos;
}

/// Copies `in` to `out` by CUDA itself, as if a file with the kernels `image` did. Returns the GPU.
int copyOn(const BackendSpec& spec, Vector<int>& out, const Vector<int>& in,
           KernelImage* image = nullptr) {
  int ordinal = -1;
  const auto copy = [&](const skepu::ForeignPlace& place, int* to, const int* from) {
    ordinal = place.ordinal;
    if (!place.isGpu()) return void(std::copy_n(from, in.size(), to));
    CudaSafeCall(cudaMemcpyAsync(to, from, in.size() * sizeof(int), cudaMemcpyDefault,
                                 static_cast<cudaStream_t>(place.stream)));
  };
  skepu::Foreign(copy, FileOptions::here(false, false, 0, image)).setBackend(spec)(out, in);
  return ordinal;
}

/// Passes values from each device to the next, and returns what that moved.
Moved relayThroughDevices() {
  Vector<int> from(countingFrom(1, 1000)), to(1000);
  takeMoved();
  for (std::size_t d = 0; d < skepu::devices().size(); ++d) {
    EXPECT_EQ(copyOn(BackendSpec(kCuda).setDeviceList({d}), to, from), skepu::devices()[d].ordinal);
    from = Vector<int>(1000);
    std::swap(from, to);
  }
  EXPECT_TRUE(holds(from, countingFrom(1, 1000)));
  return takeMoved();
}

TEST(SeveralGpusTest, CallsSpanAllAndLeaveTheCurrentDeviceAlone) {
  IN_FRESH_PROCESS();
  CudaSafeCall(cudaSetDevice(2));
  EXPECT_EQ(computeOnAllDevices(), (Moved{.between = 3 * 2 * 3 * sizeof(int)}));
  EXPECT_EQ(relayThroughDevices(), (Moved{.up = 4000, .down = 4000, .between = 3 * 4000}));
  EXPECT_EQ(stand_in::current(), 2);
  EXPECT_EQ(stand_in::contexts(), (Ordinals{0, 1, 2, 3}));
}

TEST(SeveralGpusTest, WithoutPoolsOrPeersDataGoesThroughTheHost) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=no-pools ok no-peers");
  EXPECT_EQ(computeOnAllDevices().between, 0U);
  EXPECT_EQ(relayThroughDevices(), (Moved{.up = 3 * 4000, .down = 3 * 4000}));
}

TEST(SeveralGpusTest, OnlyNamedGpusGetAContext) {
  const auto report = stderrOfFreshProcess(
      {"SKEPU_DEVICES=2,3", "SKEPU_DEVICE_MEMORY=512K", "SKEPU_PROFILE=1"}, [] {
        skepu::TimerLinux_GTOD timer;
        timer.start();
        computeOnAllDevices();
        Vector<int> outOfCore(countingFrom(0, kLarge));
        for (int pass = 0; pass < 3; ++pass) add(onAllDevices(), outOfCore, outOfCore, 1);
        timer.stop();
        // Each new thread has GPU 0 current.
        auto onDevice = std::make_unique<Vector<int>>(100);
        std::thread([&] { add(kCuda, *onDevice, *onDevice, 1); }).join();
        std::thread([&] { onDevice->flush(); }).join();
        std::thread([&] { onDevice.reset(); }).join();
        EXPECT_EQ(stand_in::contexts(), (Ordinals{2, 3}));
      });
  if (report) {
    EXPECT_TRUE(mentions(*report, {"skepu profile", "CUDA"}));
  }
}

TEST(SeveralGpusTest, OnlyListedDevicesGetAContext) {
  IN_FRESH_PROCESS();
  Vector<int> v(1000);
  add(BackendSpec(kCuda).setDeviceList({3}), v, v, 1);
  v.flush();
  EXPECT_EQ(stand_in::contexts(), Ordinals{3});
}

TEST(SeveralGpusTest, FirstGpuStaysCurrentForAProgramThatUsesIt) {
  IN_FRESH_PROCESS("SKEPU_DEVICES=1");
  CudaSafeCall(cudaFree(nullptr));
  computeOnAllDevices();
  EXPECT_EQ(stand_in::current(), 0);
}

TEST(SeveralGpusTest, BusyAndOldGpusAreLeftOut) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=busy sm_61 exclusive ok");
  EXPECT_EQ(ordinalsOfDevices(), (Ordinals{2, 3}));
  computeOnAllDevices();
  EXPECT_EQ(stand_in::contexts(), (Ordinals{2, 3}));
}

constexpr int kCallsForAGpu = 100;

/// The loop is so long that `Auto` wants a GPU for its last calls.
Vector<int> afterALoopUnderAuto() {
  Vector<int> v(kLarge, 0);
  for (int call = 0; call < kCallsForAGpu; ++call)
    add(skepu::BackendSpec().setCPUThreads(1), v, v, 1);
  EXPECT_TRUE(holds(v, std::vector(kLarge, kCallsForAGpu)));
  return v;
}

TEST(SeveralGpusTest, WithNoUsableGpuAutoSaysSoOnce) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=busy sm_61");
  const LogCapture log;
  Vector<int> v = afterALoopUnderAuto();
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {"GPU 0 is in use", "GPU 1 is sm_61"}));
  EXPECT_ERROR(BackendError, add(kCuda, v, v, 1), "GPU 0 is in use", "sm_61", "sm_75");
}

TEST(SeveralGpusTest, NamingABusyGpuIsAnError) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=ok busy", "SKEPU_DEVICES=0,1");
  EXPECT_ERROR(BackendError, skepu::devices(), "SKEPU_DEVICES", "GPU 1 is in use");
}

TEST(SeveralGpusTest, WithoutKernelsForTheGpuAutoTakesTheHostAndCudaSaysWhy) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=sm_200,no-kernels");
  const LogCapture log;
  Vector<int> v = afterALoopUnderAuto();
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {"built for sm_", "is sm_200"}));
  EXPECT_ERROR(BackendError, add(kCuda, v, v, 1), "built for sm_", "is sm_200",
               "add 200 to CMAKE_CUDA_ARCHITECTURES");
  EXPECT_TRUE(holds(v, std::vector(kLarge, kCallsForAGpu)));
}

TEST(SeveralGpusTest, NewerGpuRunsThePtx) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=sm_200 sm_200");
  EXPECT_EQ(computeOnAllDevices().between, 2 * 3 * sizeof(int));
}

TEST(SeveralGpusTest, CallUsesTheGpusThatItHasKernelsFor) {
  IN_FRESH_PROCESS("STAND_IN_GPUS=sm_75 sm_80 sm_89");
  static constexpr int kBuilt[] = {860, 900};
  KernelImage image{kBuilt, [] { return false; }};
  const Vector<int> in(countingFrom(0, 100));
  Vector<int> out(100);
  EXPECT_EQ(copyOn(kCuda, out, in, &image), 2);
  EXPECT_EQ(copyOn(BackendSpec(kCuda).setDevices(1), out, in, &image), 2);
  EXPECT_TRUE(holds(out, countingFrom(0, 100)));
  EXPECT_ERROR(BackendError, copyOn(BackendSpec(kCuda).setDeviceList({0, 2}), out, in, &image),
               "built for sm_86, sm_90", "GPU 0", "is sm_75");
  EXPECT_EQ(stand_in::contexts(), Ordinals{2});
}

}  // namespace
}  // namespace support
