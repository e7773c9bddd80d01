// The memory of pending values is kept and used again, so a warm `async` allocates nothing.
#include "skepu/device/pending_value.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "device/device.hpp"
#include "device/faults/failure.hpp"
#include "device/mailbox.hpp"
#include "device/peer_copies.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "runtime/printf.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

/// A few bytes on a device, not counted in `bytesInUse` and never evicted, and a mailbox as large.
struct ValueSlot {
  Device* device = nullptr;
  std::byte* address = nullptr;
  Mailbox mailbox{};
  std::size_t bytes = 0;
  InFlight::Mark launch = 0;
  std::atomic<std::size_t> references = 0;
  std::atomic<bool> wasReceived = false;
  std::mutex copying;
  std::vector<std::byte> savedForChild;  ///< A forked child does not inherit the mailbox.
  /// While it is in use, a copy of the value on another device; otherwise the next free slot.
  ValueSlot* next = nullptr;
};

namespace {

/// A power of two, so that neighbouring slots keep the value's alignment.
std::size_t slotSizeFor(std::size_t bytes) {
  return std::bit_ceil(std::max<std::size_t>(bytes, 16));
}

/// The slots of one device.
class Slots {
 public:
  static Slots& of(const Device& device) {
    static const Immortal<std::vector<Slots>> all(deviceList().devices.size());
    return (*all)[device.index()];
  }

  ValueSlot* take(Device& device, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    ValueSlot*& first = firstFree(bytes);
    if (first == nullptr) addBatch(device, slotSizeFor(bytes));
    return first != nullptr ? std::exchange(first, first->next) : nullptr;
  }

  void put(ValueSlot& slot) {
    const std::lock_guard lock(mutex_);
    slot.next = std::exchange(firstFree(slot.bytes), &slot);
  }

  void saveForChild() {
    const std::lock_guard lock(mutex_);
    for (std::vector<ValueSlot>& batch : batches_) {
      for (ValueSlot& slot : batch) {
        if (slot.references == 0 || !hasMail(slot.mailbox, slot.bytes)) continue;
        slot.savedForChild.resize(slot.bytes);
        readMail(slot.mailbox, slot.savedForChild.data(), slot.bytes);
      }
    }
  }

 private:
  ValueSlot*& firstFree(std::size_t bytes) {
    return free_[static_cast<std::size_t>(std::countr_zero(slotSizeFor(bytes)))];
  }

  /// Many at once, since pinning takes far longer than a call.
  void addBatch(Device& device, std::size_t slotSize) {
    constexpr std::size_t kBatchBytes = 4096;
    const std::size_t count = std::max<std::size_t>(kBatchBytes / slotSize, 1);
    const std::size_t words = Mailbox::wordsFor(slotSize);
    std::list<std::vector<ValueSlot>> batch;
    batch.emplace_back(count);
    std::byte* memory = device.allocateUncounted(count * slotSize);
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
      slot.address = memory + i * slotSize;
      slot.mailbox = {mail + i * words, 0};
      slot.next = std::exchange(firstFree(slotSize), &slot);
    }
    batches_.splice(batches_.end(), batch);
  }

  ForkSafeMutex mutex_;
  std::array<ValueSlot*, 64> free_{};  // Indexed by log2 of the slot size.
  std::list<std::vector<ValueSlot>> batches_;
};

/// A slot with one reference, and a ticket that its mailbox has never held. Null if the device has
/// no free memory.
ValueSlot* takeSlot(Device& device, std::size_t bytes) {
  ValueSlot* slot = Slots::of(device).take(device, bytes);
  if (slot == nullptr) return nullptr;
  ++slot->mailbox.ticket;
  slot->bytes = bytes;
  slot->next = nullptr;
  slot->savedForChild.clear();
  slot->references.store(1, std::memory_order_relaxed);
  slot->wasReceived.store(false, std::memory_order_relaxed);
  return slot;
}

/// Frees the slot, and its copies on other devices.
void returnSlot(ValueSlot* slot) noexcept {
  while (slot != nullptr) {
    ValueSlot& done = *std::exchange(slot, slot->next);
    // One that has run out of tickets is never used again.
    if (done.mailbox.ticket != UINT32_MAX) Slots::of(*done.device).put(done);
  }
}

void await(const ValueSlot& slot) {
  const Occasion occasion("a wait for a Future");
  Device& device = *slot.device;
  // An emulated device delays work until it is waited for, and CUDA prints a kernel's text only
  // then.
  const bool mayWatch = !device.info().emulated && !kernelsMayPrint() && !devicesAreLost();
  if (!mayWatch || !watchForMail(slot.mailbox, slot.bytes)) device.wait();
  if (!hasMail(slot.mailbox, slot.bytes)) {
    throw Error(
        "skepu: the kernel of a Future ended without a result. Check that the user function "
        "returns on every path, and that it calls only functions marked SKEPU_FUNCTION.");
  }
  device.inFlight().retire(slot.launch);
}

}  // namespace

PendingValue::PendingValue(Device& device, std::size_t bytes) : slot_(takeSlot(device, bytes)) {}

void PendingValue::retain() const noexcept {
  slot_->references.fetch_add(1, std::memory_order_relaxed);
}

void PendingValue::release() noexcept {
  if (slot_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) returnSlot(slot_);
}

void* PendingValue::address() const { return slot_->address; }

Mailbox PendingValue::mailbox() const { return slot_->mailbox; }

void PendingValue::noteLaunch(std::uint64_t mark) { slot_->launch = mark; }

const void* PendingValue::addressOn(Device& reader) const {
  Device& owner = *slot_->device;
  if (&reader == &owner) return slot_->address;
  if (slot_->wasReceived.load(std::memory_order_acquire) || !areLinked(reader, owner))
    return nullptr;
  const std::lock_guard lock(slot_->copying);
  for (const ValueSlot* copy = slot_->next; copy != nullptr; copy = copy->next) {
    if (copy->device == &reader) return copy->address;
  }
  PendingValue copy(reader, slot_->bytes);
  if (!copy.isSet()) return nullptr;
  PeerCopies batch(Carrier::Target, owner.bit());
  batch.copy(reader, copy.slot_->address, owner, slot_->address, slot_->bytes);
  batch.end();
  copy.slot_->next = slot_->next;
  slot_->next = std::exchange(copy.slot_, nullptr);
  return slot_->next->address;
}

void PendingValue::receive(void* value) const {
  if (devicesBelongToParent()) [[unlikely]] {
    if (slot_->savedForChild.empty()) {
      throwSinceDevicesAreLost("skepu: a Future's value is only on a device",
                               "Call get() before the fork.");
    }
    std::memcpy(value, slot_->savedForChild.data(), slot_->bytes);
    return;
  }
  if (!slot_->wasReceived.load(std::memory_order_acquire)) {
    await(*slot_);
    slot_->wasReceived.store(true, std::memory_order_release);
  }
  readMail(slot_->mailbox, value, slot_->bytes);
}

void savePendingValuesForChild(const Device& device) { Slots::of(device).saveForChild(); }

void post(const Mailbox& mailbox, const void* value, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += 4) {
    std::uint32_t part = 0;
    std::memcpy(&part, static_cast<const std::byte*>(value) + offset,
                std::min<std::size_t>(4, bytes - offset));
    __atomic_store_n(mailbox.words + offset / 4, std::uint64_t{mailbox.ticket} << 32 | part,
                     __ATOMIC_RELEASE);
  }
}

}  // namespace skepu::detail
