#include "skepu/runtime/pending_value.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/faults/failure.hpp"
#include "runtime/mailbox.hpp"
#include "runtime/peer_copies.hpp"
#include "runtime/printf.hpp"
#include "runtime/value_slots.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

void await(const ValueSlot& slot) {
  const Occasion occasion("a wait for a Future");
  Device& device = *slot.device;
  // An emulated device dawdles until it is waited for, and CUDA prints a kernel's text only then.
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
  if (!slot_->wasReceived.load(std::memory_order_acquire)) {
    await(*slot_);
    slot_->wasReceived.store(true, std::memory_order_release);
  }
  readMail(slot_->mailbox, value, slot_->bytes);
}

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
