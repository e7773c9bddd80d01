#include "runtime/cuda/memory_pool.hpp"

namespace skepu::detail {

MemoryPool::MemoryPool(int ordinal, cudaStream_t stream) : ordinal_(ordinal), stream_(stream) {
  int hasPools = 0;
  CudaSafeCall(cudaDeviceGetAttribute(&hasPools, cudaDevAttrMemoryPoolsSupported, ordinal));
  if (hasPools == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  CudaSafeCall(cudaMemPoolCreate(&pool_, &properties));
}

void MemoryPool::limit(std::size_t inUse, std::size_t total) {
  const std::size_t step = total / 16;  // So that the limit seldom changes.
  std::uint64_t limit = (inUse / step + 4) * step;
  if (pool_ == nullptr || limit_.exchange(limit) == limit) return;
  CudaSafeCall(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &limit));
}

bool MemoryPool::openTo(int reader) {
  if (pool_ == nullptr) return reader == ordinal_;
  // Asked first, or the refusal may come from some later allocation.
  int canReach = 1;
  if (reader != ordinal_) CudaSafeCall(cudaDeviceCanAccessPeer(&canReach, reader, ordinal_));
  if (canReach == 0) return false;
  // cudaDeviceEnablePeerAccess does not cover pools.
  cudaMemAccessDesc access{};
  access.location = {cudaMemLocationTypeDevice, reader};
  access.flags = cudaMemAccessFlagsProtReadWrite;
  return CudaTryCall(cudaMemPoolSetAccess(pool_, &access, 1)) == cudaSuccess || reader == ordinal_;
}

void MemoryPool::trim() {
  if (pool_ == nullptr) return;
  CudaSafeCall(cudaStreamSynchronize(stream_));  // Frees that are still queued count as used.
  CudaSafeCall(cudaMemPoolTrimTo(pool_, 0));
}

cudaError_t MemoryPool::tryAllocate(void** memory, std::size_t bytes) {
  if (pool_ == nullptr) return CudaTryCall(cudaMalloc(memory, bytes));
  return CudaTryCall(cudaMallocFromPoolAsync(memory, bytes, pool_, stream_));
}

std::byte* MemoryPool::allocate(std::size_t bytes) {
  void* memory = nullptr;
  cudaError_t allocation = tryAllocate(&memory, bytes);
  if (allocation == cudaErrorMemoryAllocation && pool_ != nullptr) {
    trim();
    allocation = tryAllocate(&memory, bytes);
  }
  if (allocation == cudaErrorMemoryAllocation) return nullptr;
  CudaSafeCall(allocation);
  return static_cast<std::byte*>(memory);
}

void MemoryPool::deallocate(void* memory) noexcept {
  if (memory == nullptr) return;
  if (pool_ != nullptr) {
    CudaCleanupCall(cudaFreeAsync(memory, stream_));
  } else {
    CudaCleanupCall(cudaStreamSynchronize(stream_));
    CudaCleanupCall(cudaFree(memory));
  }
}

}  // namespace skepu::detail
