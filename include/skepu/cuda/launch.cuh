// The one place where the library launches a kernel.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <type_traits>

#include "skepu/device/cuda_check.hpp"
#include "skepu/device/workspace.hpp"

namespace skepu::detail::gpu {

inline constexpr int kWarp = 32;
inline constexpr int kWarpsInBlock = 8;
inline constexpr int kBlock = kWarp * kWarpsInBlock;

/// From sm_90 on, a kernel may start while the one before it drains, which saves about 0.6 us of a
/// 3.8 us launch on an H100. Every architecture of the file must then have the wait below.
constexpr int kArchitectures[] = {__CUDA_ARCH_LIST__};
constexpr bool kStartsEarly = kArchitectures[0] >= 900;  // The list ascends.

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
  int warps;                ///< At most kWarpsInBlock.
  std::size_t sharedBytes;  ///< For each, beyond what the kernel declares.
};

template <bool StartsEarly = kStartsEarly, class... Parameters>
void launch(void (*kernel)(Parameters...), Workspace& workspace, Blocks blocks,
            const std::type_identity_t<Parameters>&... arguments) {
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
  config.numAttrs = StartsEarly ? 1 : 0;
  CudaSafeCall(cudaLaunchKernelEx(&config, kernel, arguments...));
  countLaunch();
  CudaCheckError();
}

}  // namespace skepu::detail::gpu
