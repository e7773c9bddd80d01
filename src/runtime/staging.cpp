#include "runtime/staging.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/device.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kLeastSlot = 1 << 20;

void copyRuns(std::byte* to, std::size_t toPitch, const std::byte* from, std::size_t fromPitch,
              const Transfer& piece) {
  if (piece.runs == 1)
    return (piece.bypassesCaches ? streamInParallel : copyInParallel)(to, from, piece.run);
  parallelFor(teamForBytes(piece.span()), 0, piece.runs, [&](std::size_t lo, std::size_t hi) {
    for (; lo < hi; ++lo) std::memcpy(to + lo * toPitch, from + lo * fromPitch, piece.run);
  });
}

}  // namespace

void StagingRing::settle(Slot& slot) {
  try {
    if (slot.copied) slot.copied->wait();
  } catch (...) {
    // A fault is for good, so whoever else expects a download meets it too.
    for (Slot& any : slots_) any.arriving.reset();
    throw;
  }
  if (const auto piece = std::exchange(slot.arriving, std::nullopt)) {
    copyRuns(piece->host, piece->hostPitch, slot.memory, piece->devicePitch, *piece);
  }
}

void StagingRing::settleAll() {
  for (std::size_t k = 0; k < slots_.size(); ++k) settle(slots_.at((next_ + k) % slots_.size()));
}

template <class Use>
void StagingRing::useNextSlot(Queue& queue, std::size_t bytes, const Use& use) {
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_.at(next_++ % slots_.size());
  settle(slot);
  try {
    if (!slot.copied) slot.copied = device_.makeEvent();
    if (slot.size < bytes) {
      // Pinning is slow, so a program of small transfers gets small slots.
      const std::size_t size = std::clamp(ceilPowerOfTwo(bytes), kLeastSlot, kLongestPiece);
      slot.size = 0;
      if (slot.memory != nullptr) device_.freePinned(std::exchange(slot.memory, nullptr));
      slot.memory = device_.allocatePinned(size);
      slot.size = size;
    }
    use(slot);
    queue.record(*slot.copied);
  } catch (...) {
    slot.arriving.reset();
    settleAll();
    throw;
  }
}

void StagingRing::upload(Queue& queue, const Transfer& piece) {
  useNextSlot(queue, piece.span(), [&](Slot& slot) {
    copyRuns(slot.memory, piece.devicePitch, piece.host, piece.hostPitch, piece);
    queue.copy(piece.device, slot.memory, piece.span());
  });
}

void StagingRing::download(Queue& queue, const Transfer& piece) {
  useNextSlot(queue, piece.span(), [&](Slot& slot) {
    queue.copy(slot.memory, piece.device, piece.span());
    slot.arriving = piece;
  });
}

void StagingRing::finish() {
  const std::lock_guard lock(mutex_);
  settleAll();
}

}  // namespace skepu::detail
