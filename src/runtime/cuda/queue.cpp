#include "runtime/cuda/queue.hpp"

namespace skepu::detail {

Queue::Queue(int ordinal) : ordinal_(ordinal) {
  CudaSafeCall(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  int hasPools = 0;
  CudaSafeCall(cudaDeviceGetAttribute(&hasPools, cudaDevAttrMemoryPoolsSupported, ordinal));
  if (hasPools == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  CudaSafeCall(cudaMemPoolCreate(&pool_, &properties));
}

void Queue::limitPool(std::size_t inUse, std::size_t total) {
  const std::size_t step = total / 16;  // So that the limit seldom changes.
  std::uint64_t limit = (inUse / step + 4) * step;
  if (pool_ == nullptr || poolLimit_.exchange(limit) == limit) return;
  CudaSafeCall(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &limit));
}

cudaError_t Queue::tryAllocate(void** memory, std::size_t bytes) {
  if (pool_ == nullptr) return CudaTryCall(cudaMalloc(memory, bytes));
  return CudaTryCall(cudaMallocFromPoolAsync(memory, bytes, pool_, stream_));
}

std::byte* Queue::allocate(std::size_t bytes) {
  void* memory = nullptr;
  cudaError_t allocation = tryAllocate(&memory, bytes);
  if (allocation == cudaErrorMemoryAllocation && pool_ != nullptr) {
    // Frees that are still queued count as used.
    CudaSafeCall(cudaStreamSynchronize(stream_));
    CudaSafeCall(cudaMemPoolTrimTo(pool_, 0));
    allocation = tryAllocate(&memory, bytes);
  }
  if (allocation == cudaErrorMemoryAllocation) return nullptr;
  CudaSafeCall(allocation);
  return static_cast<std::byte*>(memory);
}

void Queue::deallocate(void* memory) noexcept {
  if (memory == nullptr) return;
  if (pool_ != nullptr) {
    CudaCleanupCall(cudaFreeAsync(memory, stream_));
  } else {
    CudaCleanupCall(cudaStreamSynchronize(stream_));
    CudaCleanupCall(cudaFree(memory));
  }
}

}  // namespace skepu::detail
