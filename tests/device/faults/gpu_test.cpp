// A real GPU, with the stand-in for NVML and with the driver's own.
#include <array>

#include "device/device.hpp"
#include "device/faults/fixture.hpp"
#include "skepu/device/cuda_check.hpp"
#include "support/backends.hpp"

namespace support {
namespace {

using namespace skepu;

void useDevices() {
  for (const auto& device : detail::deviceList().devices) device->wait();
}

/// Puts GPU 0 into the stand-in, though not at its index 0.
stand_in::Gpu& poseAsGpu0() {
  std::array<char, 32> busId{};
  CudaSafeCall(cudaDeviceGetPCIBusId(busId.data(), busId.size(), 0));
  for (const int device : {1, 2}) gpu(device).busId = "elsewhere";
  gpu().busId = busId.data();
  return gpu();
}

class GpuNvmlTest : public GpuTest {};

TEST_F(GpuNvmlTest, BusIdReachesNvmlOnceAtTheFirstUse) {
  IN_FRESH_PROCESS(withNvml("whole"), "SKEPU_DEVICES=0,0");
  ASSERT_EQ(devices().size(), 2U);
  EXPECT_FALSE(isNvmlLoaded());
  stand_in::Gpu& posing = poseAsGpu0();
  useDevices();
  EXPECT_EQ(machine().busIdsAsked, std::vector{posing.busId});

  ++posing.sramL2;
  const LogCapture log;
  try {
    CudaSafeCall(cudaErrorECCUncorrectable);
    FAIL() << "threw nothing";
  } catch (const DeviceError& error) {
    EXPECT_EQ(error.info().errorType, ErrorType::L2);
    EXPECT_EQ(error.info().name, "cudaErrorECCUncorrectable");
    EXPECT_TRUE(mentions(error.info().detectedIn, {"gpu_test.cpp"}));
    EXPECT_EQ(reportOf(getErrorVerbose(0)), reportOf(error.info()));
  }
}

TEST_F(GpuNvmlTest, GpuThatTheLibraryNeverUsedHasNoBaseline) {
  IN_FRESH_PROCESS(withNvml("whole"));
  poseAsGpu0().isRemapPending = true;
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_TRUE(info.tryRepair);
  EXPECT_TRUE(mentions(joined(info.unknowns), {"no baseline"}));
}

TEST_F(GpuNvmlTest, DriversOwnNvmlIsRead) {
  useDevices();
  const ErrorInfo info = getErrorVerbose(0);
  SCOPED_TRACE(reportOf(info));
  RecordProperty("report", reportOf(info));
  EXPECT_EQ(info.errorType, ErrorType::None);
  EXPECT_FALSE(info.hasDetail);
  EXPECT_TRUE(info.hasReadNvml);
}

TEST_F(GpuNvmlTest, OrdinalThatCudaLacksIsRefused) {
  int count = 0;
  CudaSafeCall(cudaGetDeviceCount(&count));
  EXPECT_ERROR(BackendError, getErrorVerbose(count), "no device " + std::to_string(count),
               "0 to " + std::to_string(count - 1));
}

}  // namespace
}  // namespace support
