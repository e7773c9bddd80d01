// A value that a queued kernel leaves twice: in its device's memory for later kernels, and in a
// mailbox for the host.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/values.hpp"
#include "skepu/device/workspace.hpp"

namespace skepu::detail {

class Device;
struct ValueSlot;

/// A counted reference to such a value, or to none. The last reference may be destroyed while
/// kernels that use the value are queued, since the memory's next user comes later in the same
/// queue.
///
/// The `const` members may be called from several threads at once.
class PendingValue {
 public:
  PendingValue() = default;
  /// Allocates `bytes` on `device`. If the device is out of memory, `isSet()` is false.
  PendingValue(Device& device, std::size_t bytes);
  PendingValue(const PendingValue& other) noexcept : slot_(other.slot_) {
    if (isSet()) retain();
  }
  PendingValue& operator=(PendingValue other) noexcept {
    ValueSlot* mine = slot_;
    slot_ = other.slot_;
    other.slot_ = mine;
    return *this;
  }
  ~PendingValue() {
    if (isSet()) release();
  }

  bool isSet() const { return slot_ != nullptr; }

  // For the call that computes it.

  void* address() const;
  Mailbox mailbox() const;
  /// Records the kernel's InFlight mark. After `receive`, that launch is no suspect for later
  /// faults.
  void noteLaunch(std::uint64_t mark);

  // For those who read it.

  /// Where a kernel that is queued next on `reader` finds it. Null if it must be received instead.
  const void* addressOn(Device& reader) const;
  /// Waits for the kernel, or throws the fault that stopped it.
  void receive(void* value) const;

 private:
  void retain() const noexcept;
  void release() noexcept;

  ValueSlot* slot_ = nullptr;
};

/// Where one partition of an `async` fold leaves its result. If it is the whole fold,
/// `start op fold` is both stored at `values` and posted to `mailbox`. Otherwise its subtrees go
/// where those of an ordinary call would.
template <class T>
struct AsyncResults {
  T* values;
  Mailbox mailbox;
  bool isWhole;
  Maybe<T> start;
};

/// What an emulated device does in place of a kernel's stores.
void post(const Mailbox& mailbox, const void* value, std::size_t bytes);

}  // namespace skepu::detail
