#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "skepu/runtime/cuda_check.hpp"

namespace skepu::detail {

/// A GPU's stream, with the memory pool that is ordered by it. The GPU must be current for every
/// member. A queue lasts as long as the process: CUDA cannot be called safely after `main`.
class Queue {
 public:
  explicit Queue(int ordinal);

  int ordinal() const { return ordinal_; }
  cudaStream_t stream() const { return stream_; }

  /// Null if the GPU is full even after the pool has given back what it keeps.
  std::byte* allocate(std::size_t bytes);
  void deallocate(void* memory) noexcept;

  /// Lets the pool keep a quarter of the GPU's `total` bytes beyond those `inUse`. It gives the
  /// rest back at the next wait, so that other programs can have it.
  void limitPool(std::size_t inUse, std::size_t total);

 private:
  cudaError_t tryAllocate(void** memory, std::size_t bytes);

  int ordinal_;
  cudaStream_t stream_ = nullptr;
  std::atomic<std::uint64_t> poolLimit_ = 0;
  cudaMemPool_t pool_ = nullptr;  // Null on a GPU that has no pools.
};

}  // namespace skepu::detail
