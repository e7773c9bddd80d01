// What depends on a process's environment, and on its end.
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::BackendError;
using skepu::Vector;

Vector<int> oneToHundred() { return Vector<int>(countingFrom(1, 100)); }

TEST(ProcessTest, WithoutAGpuAutoWorksAndDemandingOneSaysWhy) {
  IN_FRESH_PROCESS("CUDA_VISIBLE_DEVICES=", "SKEPU_EMULATED_DEVICES=0");
  EXPECT_EQ(fold(kAuto, oneToHundred()), 5050);
  EXPECT_EQ(fold(kAuto, Vector<int>(1 << 22, 1)), 1 << 22);
  EXPECT_TRUE(skepu::devices().empty());
  EXPECT_NE(skepu::BackendSpec().type(), kCuda);
  const std::string reason = skepu::Backend::whyUnavailable(kCuda);
  EXPECT_NE(reason, "");
  EXPECT_ERROR(BackendError, fold(kCuda, oneToHundred()), "skepu::Reduce", "CUDA", reason);
}

TEST(ProcessTest, EnvironmentNamesTheBackendBelowTheGlobalSpec) {
  IN_FRESH_PROCESS("SKEPU_BACKEND= Cuda ", "SKEPU_EMULATED_DEVICES=2", "SKEPU_DEVICE_MEMORY=3M");
  const auto sum = skepu::Reduce(std::plus<int>());
  EXPECT_EQ(sum(oneToHundred()), 5050);
  EXPECT_EQ(sum.lastBackend().getType(), kCuda);
  skepu::setGlobalBackendSpec(kCpu);
  EXPECT_EQ(sum.selectBackend().getType(), kCpu);
  skepu::restoreDefaultGlobalBackendSpec();
  EXPECT_EQ(sum.selectBackend().getType(), kCuda);

  const auto devices = skepu::devices();
  ASSERT_EQ(devices.size(), 2u);
  EXPECT_TRUE(devices[1].emulated);
  EXPECT_EQ(devices[1].memory, 3u << 20);
  EXPECT_TRUE(mentions(testing::PrintToString(sum.lastBackend()), {"emulated"}));
}

TEST(ProcessTest, BadVariableFailsEveryCallThatNeedsIt) {
  IN_FRESH_PROCESS("SKEPU_BACKEND=omp");
  const auto sum = skepu::Reduce(std::plus<int>());
  for (int call = 0; call < 2; ++call) {
    EXPECT_ERROR(BackendError, sum(oneToHundred()), "SKEPU_BACKEND", "\"omp\"", "openmp");
  }
}

Vector<int> globalVector(1000, 1);
int globalArray[3] = {1, 2, 3};
Vector<int> globalWrapper(&globalArray[0], 3, skepu::no_dealloc);

class DeviceProcessTest : public DeviceTest {};

TEST_F(DeviceProcessTest, ContainersAndSkeletonsMayOutliveMain) {
  IN_FRESH_PROCESS();
  add(kCuda, globalVector, globalVector, 1);
  static const Vector<int> local(globalVector);
  static auto sum = skepu::Reduce(std::plus<int>());
  EXPECT_EQ(fold(kCuda, local), 2000);
  EXPECT_EQ(runOn(kCpu, sum, local), 2000);
  add(kCuda, globalVector, globalVector, 1);  // Perhaps still queued when main returns.
}

TEST_F(DeviceProcessTest, WrappedArrayWithNewerDeviceDataMayOutliveMain) {
  IN_FRESH_PROCESS();
  add(kCuda, globalWrapper, globalWrapper, 1);
  EXPECT_EQ(fold(kCuda, globalWrapper), 9);
}

}  // namespace
}  // namespace support
