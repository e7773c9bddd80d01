#include "device/cuda/memory_pool.hpp"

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

/// A pool takes long to fail a large request, since it first maps all the memory that there is.
/// And one that only just succeeded would leave nothing for a fold's scratch, or for CUDA itself.
bool MemoryPool::mightHave(std::size_t bytes) const {
  constexpr std::size_t kLarge = 256 << 20;
  if (bytes < kLarge) return true;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  CudaSafeCall(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &reserved));
  CudaSafeCall(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used));
  if (used + bytes <= reserved) return true;
  std::size_t free = 0;
  std::size_t total = 0;
  CudaSafeCall(cudaMemGetInfo(&free, &total));
  const std::size_t headroom = bytes / 64 + (32 << 20);
  return used + bytes + headroom <= reserved + free;
}

std::byte* MemoryPool::tryAllocate(std::size_t bytes) {
  if (pool_ != nullptr && !mightHave(bytes)) return nullptr;
  void* memory = nullptr;
  const cudaError_t allocation =
      pool_ != nullptr ? CudaTryCall(cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_))
                       : CudaTryCall(cudaMalloc(&memory, bytes));
  if (allocation == cudaErrorMemoryAllocation) return nullptr;
  CudaSafeCall(allocation);
  return static_cast<std::byte*>(memory);
}

std::byte* MemoryPool::allocate(std::size_t bytes) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (std::byte* memory = tryAllocate(bytes)) return memory;
    trim();  // Also after the last attempt, which may have left the pool with all that was free.
  }
  return nullptr;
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
