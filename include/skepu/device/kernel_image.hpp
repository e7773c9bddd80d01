// The GPU architectures that a source file's kernels were built for.
//
// An architecture is written as `__CUDA_ARCH__` is: 860 for sm_86.
#pragma once

#include <cstdint>
#include <span>

#include "skepu/core/annotations.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/device/cuda_check.hpp"
#endif

namespace skepu::detail {

/// The entry of `built`, which ascends, whose machine code `gpu` runs. If there is none the result
/// is 0, and the GPU can run the kernels only if the driver compiles their PTX.
constexpr int machineCodeFor(std::span<const int> built, int gpu) {
  int found = 0;
  for (const int each : built) found = each / 100 == gpu / 100 && each <= gpu ? each : found;
  return found;
}

/// What the engine needs to keep a call off the devices that cannot run its kernels. All files with
/// the same architectures share one.
struct KernelImage {
  std::span<const int> architectures;
  /// Whether the driver can load the kernels on the current device.
  bool (*loads)();
  /// Masks of devices, which the engine fills in as it meets them.
  std::uint64_t runsOn = 0, failsOn = 0;
};

#if SKEPU_DETAIL_KERNELS

template <int... Architecture>
__global__ void emptyKernel() {}

template <int... Architecture>
struct KernelsFor {
  static bool loads() {
    cudaFuncAttributes found{};
    return CudaTryCall(cudaFuncGetAttributes(&found, emptyKernel<Architecture...>)) == cudaSuccess;
  }

  static constexpr int kArchitectures[sizeof...(Architecture)] = {Architecture...};
  static inline constinit KernelImage image{kArchitectures, loads};
};

/// Never called. nvcc generates the kernel only if a function uses it, which `image` is not.
inline bool generateEmptyKernel() { return KernelsFor<__CUDA_ARCH_LIST__>::loads(); }

#define SKEPU_DETAIL_KERNEL_IMAGE &::skepu::detail::KernelsFor<__CUDA_ARCH_LIST__>::image
#else
#define SKEPU_DETAIL_KERNEL_IMAGE nullptr
#endif

}  // namespace skepu::detail
