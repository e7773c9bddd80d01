// How emulated devices fail: when a function throws on one, and where a test asks for it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace skepu::detail::emulated {

/// In a handler on a queue's thread. The exception has no caller to reach, so it becomes a sticky
/// fault, as a kernel's does.
void faultWithCurrentException(std::size_t device) noexcept;
bool hasFaulted();
void throwAnyFault();

/// Returns when no device has anything left to do, and never fails.
void drainDevices();

/// What a device is asked to do, and may refuse.
enum class Operation { Allocation, PinnedAllocation, Event, Copy, Order, Launch, Wait };

/// Comes before each operation. Throws as CUDA would, after a sticky fault or for an injected one.
/// False if the operation is an allocation that must run out of memory.
bool admit(Operation operation, std::size_t device);

/// A failure for a test to inject. It strikes after `after` operations, counted over all devices.
struct Injection {
  enum class Kind {
    Passing,  ///< That operation fails and does nothing. An allocation returns null.
    Full,     ///< Only allocations count, and from that one on all return null.
    Sticky,   ///< It fails with all later ones, and what is queued is dropped.
  };
  Kind kind;
  std::int64_t after;
};

/// For tests. Replaces any earlier one.
void inject(const Injection& injection);
/// Cancels the injection, but not a sticky fault that has happened. Returns whether it struck.
bool endInjection();

}  // namespace skepu::detail::emulated
