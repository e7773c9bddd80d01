#include "runtime/cuda/staging.hpp"

#include <algorithm>
#include <utility>

#include "skepu/core/tree.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kLeastChunk = 1 << 20;
// Each chunk costs the threads a meeting: 2 MiB chunks reach half the speed of these.
constexpr std::size_t kMostChunk = 12 << 20;

/// The first and the last chunk overlap with nothing, so a short transfer takes short chunks.
std::size_t chunkFor(std::size_t bytes) {
  return std::clamp(floorPowerOfTwo(bytes / 8), kLeastChunk, kMostChunk);
}

}  // namespace

StagingRing::Slot& StagingRing::take(std::size_t bytes) {
  Slot& slot = slots_.at(next_++ % kSlots);
  if (slot.copied == nullptr) {
    CudaSafeCall(cudaEventCreateWithFlags(&slot.copied, cudaEventDisableTiming));
  }
  if (slot.size < bytes) {
    // Pinning is slow, so a program of small transfers gets small slots.
    const std::size_t size = std::clamp(ceilPowerOfTwo(bytes), kLeastChunk, kMostChunk);
    CudaSafeCall(cudaEventSynchronize(slot.copied));
    slot.size = 0;
    if (slot.memory != nullptr) CudaSafeCall(cudaFreeHost(std::exchange(slot.memory, nullptr)));
    void* memory = nullptr;
    CudaSafeCall(cudaMallocHost(&memory, size));
    slot.memory = static_cast<std::byte*>(memory);
    slot.size = size;
  }
  return slot;
}

void StagingRing::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t chunk = chunkFor(bytes);
  for (std::size_t done = 0; done < bytes; done += chunk) {
    const std::size_t size = std::min(chunk, bytes - done);
    const Slot& slot = take(size);
    CudaSafeCall(cudaEventSynchronize(slot.copied));
    copyInParallel(slot.memory, from + done, size);
    CudaSafeCall(cudaMemcpyAsync(to + done, slot.memory, size, cudaMemcpyHostToDevice, stream_));
    CudaSafeCall(cudaEventRecord(slot.copied, stream_));
  }
}

void StagingRing::download(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t chunk = chunkFor(bytes);
  const std::size_t chunks = divideUp(bytes, chunk);
  const std::size_t firstSlot = next_;
  const auto sizeOf = [&](std::size_t k) { return std::min(chunk, bytes - k * chunk); };
  for (std::size_t drained = 0, requested = 0; drained < chunks; ++drained) {
    // The stream keeps these behind any upload that still reads the slot.
    for (; requested < std::min(chunks, drained + kSlots); ++requested) {
      const Slot& slot = take(sizeOf(requested));
      CudaSafeCall(cudaMemcpyAsync(slot.memory, from + requested * chunk, sizeOf(requested),
                                   cudaMemcpyDeviceToHost, stream_));
      CudaSafeCall(cudaEventRecord(slot.copied, stream_));
    }
    const Slot& slot = slots_.at((firstSlot + drained) % kSlots);
    CudaSafeCall(cudaEventSynchronize(slot.copied));
    copyInParallel(to + drained * chunk, slot.memory, sizeOf(drained));
  }
}

}  // namespace skepu::detail
