// The memory of pending values. It is kept and used again, so a warm `async` allocates nothing.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "runtime/device.hpp"

namespace skepu::detail {

/// A few bytes on a device, outside its accounts and never evicted, and a mailbox for as many.
struct ValueSlot {
  Device* device = nullptr;
  std::byte* address = nullptr;
  Mailbox mailbox{};
  std::size_t bytes = 0;
  InFlight::Mark launch = 0;
  std::atomic<std::size_t> references = 0;
  std::atomic<bool> wasReceived = false;
  std::mutex copying;
  /// While it is in use, a copy of the value on another device; otherwise the next free slot.
  ValueSlot* next = nullptr;
};

/// A slot with one reference, and a ticket that its mailbox has never held. Null if the device has
/// no room.
ValueSlot* takeSlot(Device& device, std::size_t bytes);
/// Takes back its copies too.
void returnSlot(ValueSlot* slot) noexcept;

}  // namespace skepu::detail
