// Stream-ordered allocation of GPU memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "skepu/device/cuda_check.hpp"

namespace skepu::detail {

/// A GPU's memory, handed out in the order of one stream. The GPU must be current for every
/// member. A pool lasts as long as the process: CUDA cannot be called safely after `main`.
class MemoryPool {
 public:
  MemoryPool(int ordinal, cudaStream_t stream);

  int ordinal() const { return ordinal_; }
  cudaStream_t stream() const { return stream_; }

  /// Null if the GPU is full even after the pool has given back what it keeps.
  std::byte* allocate(std::size_t bytes);
  void deallocate(void* memory) noexcept;

  /// Lets the pool keep a quarter of the device's `total` bytes beyond those `inUse`. It gives the
  /// rest back at the next wait, so that other programs can have it.
  void limit(std::size_t inUse, std::size_t total);

  /// Lets another GPU reach the pool's memory. False if it cannot.
  bool openTo(int reader);
  /// Gives back all that the pool keeps.
  void trim();

 private:
  bool mightHave(std::size_t bytes) const;
  std::byte* tryAllocate(std::size_t bytes);

  int ordinal_;
  cudaStream_t stream_;
  std::atomic<std::uint64_t> limit_ = 0;
  cudaMemPool_t pool_ = nullptr;  // Null on a GPU that has no pools.
};

}  // namespace skepu::detail
