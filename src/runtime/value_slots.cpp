#include "runtime/value_slots.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <list>
#include <utility>
#include <vector>

#include "runtime/immortal.hpp"

namespace skepu::detail {
namespace {

/// A power of two, so that neighbouring slots keep the value's alignment.
std::size_t roomFor(std::size_t bytes) { return std::bit_ceil(std::max<std::size_t>(bytes, 16)); }

/// The slots of one device.
class Slots {
 public:
  static Slots& of(const Device& device) {
    static const Immortal<std::array<Slots, kMaxDevices>> all;
    return (*all)[device.index()];
  }

  ValueSlot* take(Device& device, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    ValueSlot*& first = firstFree(bytes);
    if (first == nullptr) addBatch(device, roomFor(bytes));
    return first != nullptr ? std::exchange(first, first->next) : nullptr;
  }

  void put(ValueSlot& slot) {
    const std::lock_guard lock(mutex_);
    slot.next = std::exchange(firstFree(slot.bytes), &slot);
  }

 private:
  ValueSlot*& firstFree(std::size_t bytes) {
    return free_[static_cast<std::size_t>(std::countr_zero(roomFor(bytes)))];
  }

  /// Many at once, since pinning takes far longer than a call.
  void addBatch(Device& device, std::size_t room) {
    constexpr std::size_t kBatchBytes = 4096;
    const std::size_t count = std::max<std::size_t>(kBatchBytes / room, 1);
    const std::size_t words = Mailbox::wordsFor(room);
    std::list<std::vector<ValueSlot>> batch;
    batch.emplace_back(count);
    std::byte* memory = device.allocateUncounted(count * room);
    if (memory == nullptr) return;
    std::uint64_t* mail = nullptr;
    try {
      mail = reinterpret_cast<std::uint64_t*>(device.allocatePinned(count * words * sizeof(*mail)));
    } catch (...) {
      device.freeUncounted(memory);
      throw;
    }
    std::fill_n(mail, count * words, 0);
    for (std::size_t i = 0; i < count; ++i) {
      ValueSlot& slot = batch.front()[i];
      slot.device = &device;
      slot.address = memory + i * room;
      slot.mailbox = {mail + i * words, 0};
      slot.next = std::exchange(firstFree(room), &slot);
    }
    batches_.splice(batches_.end(), batch);
  }

  std::mutex mutex_;
  std::array<ValueSlot*, 64> free_{};  // By the logarithm of their room.
  std::list<std::vector<ValueSlot>> batches_;
};

}  // namespace

ValueSlot* takeSlot(Device& device, std::size_t bytes) {
  ValueSlot* slot = Slots::of(device).take(device, bytes);
  if (slot == nullptr) return nullptr;
  ++slot->mailbox.ticket;
  slot->bytes = bytes;
  slot->next = nullptr;
  slot->references.store(1, std::memory_order_relaxed);
  slot->wasReceived.store(false, std::memory_order_relaxed);
  return slot;
}

void returnSlot(ValueSlot* slot) noexcept {
  while (slot != nullptr) {
    ValueSlot& done = *std::exchange(slot, slot->next);
    // One that has run out of tickets is never used again.
    if (done.mailbox.ticket != UINT32_MAX) Slots::of(*done.device).put(done);
  }
}

}  // namespace skepu::detail
