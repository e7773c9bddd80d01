// Error checks for CUDA calls: the library's own, and a program's if it chooses.
#pragma once

#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"

#if defined(SKEPU_CUDA) || defined(__CUDACC__)
#include <cuda_runtime_api.h>

/// Evaluates `call` once. If it fails, logs the call, the error and the source location, and throws
/// `skepu::DeviceError`.
#define CudaSafeCall(...) \
  ::skepu::detail::checkCuda((__VA_ARGS__), {#__VA_ARGS__, __func__, __FILE__, __LINE__})
#define CHECK_CUDA(...) \
  ::skepu::detail::checkCuda((__VA_ARGS__), {#__VA_ARGS__, __func__, __FILE__, __LINE__})

/// The same for the last error, after a launch. With `SKEPU_SYNC=1` it first waits for the device.
#define CudaCheckError() ::skepu::detail::checkLastCudaError(__func__, __FILE__, __LINE__)

/// For a failure that the caller expects and handles: gives the status, and clears the last error.
#define CudaTryCall(...) ::skepu::detail::forgetCudaError(__VA_ARGS__)

/// For destructors: logs a failure, and does not throw.
#define CudaCleanupCall(...) \
  ::skepu::detail::logCuda((__VA_ARGS__), {#__VA_ARGS__, __func__, __FILE__, __LINE__})
#endif

namespace skepu::detail {

/// The text and source location of a checked CUDA call.
struct CudaCallSite {
  const char* call;
  const char* function;
  const char* file;
  int line;
};

/// A failed CUDA call's error, in a form that needs no CUDA header.
struct CudaFailure {
  int code;
  const char* name;
  const char* description;
  int device;
  bool persists;  ///< Whether CUDA answers a further call with the same, sticky error.
};

void logCudaFailure(LogLevel level, const CudaFailure& failure, const CudaCallSite& site) noexcept;
[[noreturn]] void throwCudaFailure(const CudaFailure& failure, const CudaCallSite& site);
/// Whether `SKEPU_SYNC` is on.
bool waitsAfterLaunches();

#if defined(SKEPU_CUDA) || defined(__CUDACC__)

// A program and each of its shared libraries have a copy of the CUDA runtime, with its own kernels
// and its own last error. So the functions that use those are static, and are never shared.

static inline cudaError_t forgetCudaError(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status;
}

/// Describes a failure, and clears it so that no later check reports it again.
static inline CudaFailure takeCudaFailure(cudaError_t status) noexcept {
  int device = -1;
  if (cudaGetDevice(&device) != cudaSuccess) device = -1;
  const bool persists = isStickyCode(status) && cudaStreamQuery(cudaStreamPerThread) == status;
  forgetCudaError(status);
  return {status, cudaGetErrorName(status), cudaGetErrorString(status), device, persists};
}

static inline void checkCuda(cudaError_t status, const CudaCallSite& site) {
  if (status != cudaSuccess) throwCudaFailure(takeCudaFailure(status), site);
}

static inline void logCuda(cudaError_t status, const CudaCallSite& site) noexcept {
  if (status == cudaSuccess) return;
  const CudaFailure failure = takeCudaFailure(status);
  // A sticky fault has its own report, and would otherwise be repeated by every destructor.
  if (status != cudaErrorCudartUnloading && !isStickyCode(failure.code)) {
    logCudaFailure(LogLevel::Warning, failure, site);
  }
}

static inline void checkLastCudaError(const char* function, const char* file, int line) {
  checkCuda(cudaGetLastError(), {"the last CUDA call or launch", function, file, line});
  if (waitsAfterLaunches()) {
    checkCuda(cudaDeviceSynchronize(), {"the kernel launched last", function, file, line});
  }
}

/// Logs and clears an error that the program's own CUDA code left behind, so that the next launch
/// is not blamed for it. A sticky one cannot be cleared, and is thrown.
static inline void clearLeftoverCudaError() {
  const cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) return;
  const CudaCallSite site{"an earlier, unchecked CUDA call or kernel", __func__, __FILE__,
                          __LINE__};
  if (isStickyCode(status)) throwCudaFailure(takeCudaFailure(status), site);
  logCudaFailure(LogLevel::Warning, takeCudaFailure(status), site);
}

#endif

}  // namespace skepu::detail
