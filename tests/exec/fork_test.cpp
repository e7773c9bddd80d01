// A child that `fork` has made, of a process that has used threads or devices.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/device_array.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::BackendError;
using skepu::Vector;

constexpr std::size_t kForkedSize = 1 << 22;

/// Expects `body` to pass in a child, and not to hang.
void inChild(skepu::detail::FunctionRef<void()> body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    EXPECT_NO_THROW(body());
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "as waitpid gives it";
}

/// `v` must count from `first`.
void expectUsableOnHost(Vector<int>& v, int first) {
  const Vector<int> copy = v;
  add(kAuto, v, v, 1);
  EXPECT_TRUE(holds(copy, countingFrom(first, v.size())));
  EXPECT_TRUE(holds(v, countingFrom(first + 1, v.size())));
}

TEST(HostForkTest, ChildComputesAfterTheParentHasUsedThreads) {
  REQUIRE(needBackend(kOpenMP));
  IN_FRESH_PROCESS("OMP_NUM_THREADS=3");
  const skepu::BackendSpec threads = skepu::BackendSpec(kOpenMP).setCPUThreads(3);
  Vector<int> v(countingFrom(0, kForkedSize));
  add(threads, v, v, 1);
  inChild([&] {
    expectUsableOnHost(v, 1);
    EXPECT_EQ(fold(threads, Vector<int>(kForkedSize, 2)), 2 * kForkedSize);
    inChild([&] { expectUsableOnHost(v, 2); });
  });
  expectUsableOnHost(v, 1);
}

TEST(HostForkTest, ChildOfAProcessWithOneThreadHasThreadsAndDevices) {
  REQUIRE(needBackend(kOpenMP));
  IN_FRESH_PROCESS("OMP_NUM_THREADS=3", "SKEPU_EMULATED_DEVICES=1");
  inChild([] {
    EXPECT_EQ(skepu::BackendSpec().CPUThreads(), 3U);
    EXPECT_EQ(fold(kCuda, Vector<int>(1000, 2)), 2000);
  });
}

#ifdef SKEPU_CUDA
TEST(HostForkTest, ChildComputesIfTheProgramItselfHadStartedCuda) {
  if (!isFreshProcess()) {
    REQUIRE(needRealGpu());
  }
  IN_FRESH_PROCESS();
  CudaSafeCall(cudaFree(nullptr));
  Vector<int> v(countingFrom(0, kForkedSize));
  inChild([&] {
    expectUsableOnHost(v, 0);
    EXPECT_ERROR(BackendError, add(kCuda, v, v, 1), "fork");
  });
}
#endif

class DeviceForkTest : public DeviceTest {};

TEST_F(DeviceForkTest, ChildGetsWhatWasOnlyOnTheDevices) {
  Vector<int> v(countingFrom(0, kForkedSize));
  const int* kept = v.data();
  add(onAllDevices(), v, v, 1);
  inChild([&] {
    EXPECT_EQ(kept[kForkedSize - 1], kForkedSize);
    expectUsableOnHost(v, 1);
    EXPECT_ERROR(BackendError, add(kCuda, v, v, 1), "forked", "host back end");
    EXPECT_FALSE(skepu::Backend::isTypeAvailable(kCuda));
    skepu::wait();
    v = {};
  });
  takeMoved();
  add(onAllDevices(), v, v, 1);
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_TRUE(holds(v, countingFrom(2, kForkedSize)));
}

TEST_F(DeviceForkTest, ChildGetsFutures) {
  const Vector<int> ones(1000, 1);
  const skepu::Future<int> total = sumAsync(kCuda, ones);
  inChild([&] { EXPECT_EQ(total.get(), 1000); });
  EXPECT_EQ(total.get(), 1000);
}

TEST_F(DeviceForkTest, ChildGetsStorageThatWasPinned) {
  IN_FRESH_PROCESS("SKEPU_DEVICE_MEMORY=1M");
  Vector<int> v(countingFrom(0, kForkedSize));
  for (int pass = 0; pass < 3; ++pass) add(kCuda, v, v, 1);
  inChild([&] { expectUsableOnHost(v, 3); });
  add(kCuda, v, v, 1);
  EXPECT_TRUE(holds(v, countingFrom(4, kForkedSize)));
}

TEST_F(DeviceForkTest, WhatTheProgramsKernelsMayWriteIsRefusedInTheChild) {
  const DeviceArray array({1, 2, 3});
  const Vector<int> wrapper = array.wrap();
  EXPECT_EQ(fold(kCpu, wrapper), 6);
  Vector<int> lent(3, 1);
  int* onDevice = lent.deviceWrite();
  inChild([&] {
    EXPECT_ERROR(BackendError, fold(kCpu, wrapper), "wrapDevice", "forked");
    EXPECT_ERROR(BackendError, fold(kCpu, lent), "only on a device", "forked");
  });
  poke(onDevice, {4, 5, 6});
  EXPECT_TRUE(holds(lent, {4, 5, 6}));
}

TEST_F(DeviceForkTest, AnotherThreadMayBeInTheLibrary) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's own locks do not survive such a fork";
#endif
  Vector<int> v(countingFrom(0, 5000));
  add(kCuda, v, v, 1);
  std::atomic<bool> isDone = false;
  std::thread other([&] {
    for (int round = 0; !isDone; ++round) {
      EXPECT_EQ(fold(round % 8 == 0 ? kCuda : kCpu, Vector<int>(2000, 1)), 2000);
    }
  });
  for (int round = 0; round < 20; ++round) inChild([&] { expectUsableOnHost(v, 1); });
  isDone = true;
  other.join();
}

}  // namespace
}  // namespace support
