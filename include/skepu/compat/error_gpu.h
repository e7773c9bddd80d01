// The CUDA checks, under the name that existing programs include, with their function forms.
#pragma once

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/device/cuda_check.hpp"

#if defined(SKEPU_CUDA) || defined(__CUDACC__)

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): programs already call them by these names.
static inline void __cudaSafeCall(cudaError_t err, const char* func, const char* file, int line) {
  ::skepu::detail::checkCuda(err, {"a CUDA call", func, file, line});
}

static inline void __cudaCheckError(const char* func, const char* file, int line) {
  ::skepu::detail::checkLastCudaError(func, file, line);
}
// NOLINTEND(clang-diagnostic-reserved-identifier)

#endif

SKEPU_DETAIL_RESTORE_MACROS
