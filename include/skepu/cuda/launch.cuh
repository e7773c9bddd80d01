// The one place where the library launches a kernel.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <type_traits>

#include "skepu/runtime/cuda_check.hpp"
#include "skepu/runtime/workspace.hpp"

namespace skepu::detail::gpu {

inline constexpr int kWarp = 32;
inline constexpr int kWarpsInBlock = 8;
inline constexpr int kBlock = kWarp * kWarpsInBlock;

/// Queues `kernel` on `blocks` > 0 blocks of kBlock threads.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), Workspace& workspace, std::size_t blocks,
            const std::type_identity_t<Parameters>&... arguments) {
  clearLeftoverCudaError();
  cudaLaunchConfig_t config{};
  // More blocks than CUDA allows must be refused by it, not wrap round.
  config.gridDim = dim3(blocks > 0x7fffffff ? 0xffffffff : static_cast<unsigned>(blocks));
  config.blockDim = dim3(kBlock);
  config.stream = static_cast<cudaStream_t>(workspace.stream());
  CudaSafeCall(cudaLaunchKernelEx(&config, kernel, arguments...));
  countLaunch();
  CudaCheckError();
}

}  // namespace skepu::detail::gpu
