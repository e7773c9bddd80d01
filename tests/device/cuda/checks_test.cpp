// The checks round CUDA calls. These need the toolkit, but no GPU.
#include <error_gpu.h>

#include "support/backends.hpp"
#include "support/checks.hpp"

// NOLINTBEGIN(bugprone-lambda-function-name): EXPECT_ERROR puts each check in a lambda.
namespace support {
namespace {

using skepu::DeviceError;
using skepu::LogLevel;

cudaError_t giveStatus(cudaError_t status, int& calls) {
  ++calls;
  return status;
}

TEST(CudaChecksTest, SuccessIsSilentAndTheCallIsEvaluatedOnce) {
  const LogCapture log;
  int calls = 0;
  if (calls == 0)
    CudaSafeCall(giveStatus(cudaSuccess, calls));
  else
    CHECK_CUDA(cudaErrorUnknown);
  CHECK_CUDA(giveStatus(cudaSuccess, calls));
  EXPECT_EQ(calls, 2);
  EXPECT_TRUE(log.entries().empty());
}

TEST(CudaChecksTest, FailureIsLoggedAndThrownWithTheCallAndItsPlace) {
  const LogCapture log;
  int calls = 0;
  const std::string place = "checks_test.cpp:" + std::to_string(__LINE__ + 2);
  try {
    CudaSafeCall(giveStatus(cudaErrorInvalidValue, calls));
    FAIL() << "threw nothing";
  } catch (const DeviceError& error) {
    EXPECT_TRUE(mentions(error.what(),
                         {"giveStatus(cudaErrorInvalidValue, calls)", "with cudaErrorInvalidValue",
                          cudaGetErrorString(cudaErrorInvalidValue), "TestBody", place}));
    EXPECT_TRUE(log.hasOnly(LogLevel::Error, {error.what()}));
    EXPECT_EQ(error.code(), cudaErrorInvalidValue);
    EXPECT_FALSE(error.isSticky());
  }
  EXPECT_EQ(calls, 1);
}

TEST(CudaChecksTest, KindOfFailureShowsInTheError) {
  const LogCapture log;
  EXPECT_ERROR(skepu::OutOfDeviceMemory, CHECK_CUDA(cudaErrorMemoryAllocation), "out of memory");
  EXPECT_ERROR(DeviceError, CHECK_CUDA(cudaErrorIllegalAddress), "restart", "SKEPU_SYNC=1");
  for (const cudaError_t code : {cudaErrorIllegalAddress, cudaErrorMisalignedAddress,
                                 cudaErrorAssert, cudaErrorLaunchFailure, cudaErrorLaunchTimeout}) {
    EXPECT_TRUE(DeviceError("", code, 0).isSticky()) << code;
  }
  for (const cudaError_t code : {cudaErrorMemoryAllocation, cudaErrorInvalidConfiguration}) {
    EXPECT_FALSE(DeviceError("", code, 0).isSticky()) << code;
  }
}

TEST(CudaChecksTest, LastErrorIsReported) {
  const LogCapture log;
  const cudaError_t status = cudaSetDevice(999);
  EXPECT_ERROR(DeviceError, CudaCheckError(), cudaGetErrorName(status), "checks_test.cpp");
  EXPECT_TRUE(log.hasOnly(LogLevel::Error, {cudaGetErrorName(status)}));
}

TEST(CudaChecksTest, FunctionFormsNameThePlaceThatTheyAreGiven) {
  const LogCapture log;
  EXPECT_ERROR(DeviceError, __cudaSafeCall(cudaErrorInvalidValue, "solve", "solver.cu", 12),
               "cudaErrorInvalidValue", "solve at solver.cu:12");
  const cudaError_t status = cudaSetDevice(999);
  EXPECT_ERROR(DeviceError, __cudaCheckError("solve", "solver.cu", 13), cudaGetErrorName(status),
               "solver.cu:13");
}

TEST(CudaChecksTest, CleanupWarnsAndDoesNotThrow) {
  const LogCapture log;
  CudaCleanupCall(cudaErrorCudartUnloading);
  CudaCleanupCall(cudaErrorInvalidValue);
  EXPECT_TRUE(log.hasOnly(LogLevel::Warning, {"cudaErrorInvalidValue"}));
}

class GpuChecksTest : public GpuTest {};

TEST_F(GpuChecksTest, ReportedErrorIsNotReportedAgain) {
  const LogCapture log;
  EXPECT_ERROR(DeviceError, CudaSafeCall(cudaSetDevice(999)), "cudaErrorInvalidDevice");
  EXPECT_NO_THROW(CudaCheckError());
}

}  // namespace
}  // namespace support
// NOLINTEND(bugprone-lambda-function-name)
