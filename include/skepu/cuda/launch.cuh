// The one place where the library launches a kernel.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <span>
#include <type_traits>

#include "skepu/device/cuda_check.hpp"
#include "skepu/device/kernel_image.hpp"
#include "skepu/device/workspace.hpp"

namespace skepu::detail::gpu {

inline constexpr int kWarp = 32;
inline constexpr int kWarpsInBlock = 8;
inline constexpr int kBlock = kWarp * kWarpsInBlock;

/// The bound for a kernel that is quickest with `wanted` blocks on each multiprocessor. It is less
/// where a multiprocessor holds fewer threads.
SKEPU_FUNCTION constexpr int residentBlocks(int wanted) {
#if __CUDA_ARCH__ == 750
  constexpr int kMostThreads = 1024;
#else
  constexpr int kMostThreads = 1536;
#endif
  return wanted * kBlock <= kMostThreads ? wanted : kMostThreads / kBlock;
}

/// From sm_90 on, a kernel may start while the one before it drains, which saves about 0.6 us of a
/// 3.8 us launch on an H100. The code that the GPU runs must then have the wait below.
constexpr bool startsEarly(std::span<const int> built, int gpu) {
  return built.front() >= 900 || machineCodeFor(built, gpu) >= 900;
}

/// Part of `beginKernel`.
__device__ __forceinline__ void awaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The grid of a launch: the number of blocks, their size and their dynamic shared memory.
struct Blocks {
  Blocks(std::size_t blocks, int warpsInEach = kWarpsInBlock, std::size_t shared = 0)
      : count(blocks), warps(warpsInEach), sharedBytes(shared) {}

  std::size_t count;        ///< More than 0.
  int warps;                ///< At most kWarpsInBlock, if the kernel may make checks.
  std::size_t sharedBytes;  ///< For each, beyond what the kernel declares.
};

/// Static, since the architectures and the copy of the CUDA runtime are those of the calling file.
template <class... Parameters>
static void launch(void (*kernel)(Parameters...), Workspace& workspace, Blocks blocks,
                   const std::type_identity_t<Parameters>&... arguments) {
  static constexpr int kBuilt[] = {__CUDA_ARCH_LIST__};
  clearLeftoverCudaError();
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  // More blocks than CUDA allows must be refused by it, not wrap round.
  config.gridDim =
      dim3(blocks.count > 0x7fffffff ? 0xffffffff : static_cast<unsigned>(blocks.count));
  config.dynamicSmemBytes = blocks.sharedBytes;
  config.blockDim = dim3(blocks.warps * kWarp);
  config.stream = static_cast<cudaStream_t>(workspace.stream());
  config.attrs = &early;
  config.numAttrs = startsEarly(kBuilt, workspace.architecture) ? 1 : 0;
  CudaSafeCall(cudaLaunchKernelEx(&config, kernel, arguments...));
  countLaunch();
  CudaCheckError();
}

/// Queues the zeroing of device memory.
[[maybe_unused]] static void clearOnGpu(Workspace& workspace, void* memory, std::size_t bytes) {
  CudaSafeCall(cudaMemsetAsync(memory, 0, bytes, static_cast<cudaStream_t>(workspace.stream())));
}

/// What a primitive may want to know of the current GPU.
struct GpuLimits {
  unsigned multiprocessors;
  std::size_t sharedBytes;  ///< The most dynamic shared memory that `launchLarge` gives a block.
};

[[maybe_unused]] static GpuLimits gpuLimits() {
  constexpr int kDeclaredBytes = 3 << 10;  // Enough for the state of the checks.
  int gpu = 0, multiprocessors = 0, sharedBytes = 0;
  CudaSafeCall(cudaGetDevice(&gpu));
  CudaSafeCall(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu));
  CudaSafeCall(cudaDeviceGetAttribute(&sharedBytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu));
  return {static_cast<unsigned>(multiprocessors),
          static_cast<std::size_t>(sharedBytes - kDeclaredBytes)};
}

/// As `launch`, for a kernel that may need more than the usual 48 KiB of shared memory.
template <class... Parameters>
static void launchLarge(void (*kernel)(Parameters...), Workspace& workspace, Blocks blocks,
                        const std::type_identity_t<Parameters>&... arguments) {
  if (blocks.sharedBytes > 45 << 10) {  // The limit is the same for all, since threads share it.
    CudaSafeCall(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      static_cast<int>(gpuLimits().sharedBytes)));
  }
  launch(kernel, workspace, blocks, arguments...);
}

}  // namespace skepu::detail::gpu
