#include "device/staging.hpp"

#include <algorithm>
#include <utility>

#include "device/device.hpp"
#include "device/staging_copy.hpp"
#include "skepu/core/tree.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kLeastSlot = 1 << 20;

}  // namespace

void StagingRing::settle(Slot& slot) {
  if (slot.unrecorded != nullptr) slot.unrecorded->wait();
  slot.unrecorded = nullptr;
  if (slot.copied) slot.copied->wait();
  if (slot.arriving) drainPinned(slot.memory, *slot.arriving);
  slot.arriving.reset();
}

/// Drops this thread's pending downloads, whose destinations may soon be freed. Those of other
/// threads stay, since the failure may be temporary.
void StagingRing::forgetOwnDownloads() {
  for (Slot& slot : slots_) {
    if (slot.receiver == std::this_thread::get_id()) slot.arriving.reset();
  }
}

template <class Use>
void StagingRing::useNextSlot(Queue& queue, std::size_t bytes, const Use& use) {
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_.at(next_++ % slots_.size());
  try {
    settle(slot);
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
    slot.unrecorded = &queue;
    queue.record(*slot.copied);
    slot.unrecorded = nullptr;
  } catch (...) {
    forgetOwnDownloads();
    throw;
  }
}

void StagingRing::upload(Queue& queue, const Transfer& piece) {
  useNextSlot(queue, piece.span(), [&](Slot& slot) {
    fillPinned(slot.memory, piece, kSlots);
    queue.copy(piece.device, slot.memory, piece.span());
  });
}

void StagingRing::download(Queue& queue, const Transfer& piece) {
  useNextSlot(queue, piece.span(), [&](Slot& slot) {
    queue.copy(slot.memory, piece.device, piece.span());
    slot.arriving = piece;
    slot.receiver = std::this_thread::get_id();
  });
}

void StagingRing::finish() {
  const std::lock_guard lock(mutex_);
  try {
    for (std::size_t k = 0; k < slots_.size(); ++k) settle(slots_.at((next_ + k) % slots_.size()));
  } catch (...) {
    forgetOwnDownloads();
    throw;
  }
}

}  // namespace skepu::detail
