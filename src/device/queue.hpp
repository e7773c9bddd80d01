// Queues and events, as every kind of device provides them. All members may be called from any
// thread.
#pragma once

#include <cstddef>

#include "skepu/runtime/devices.hpp"

namespace skepu::detail {

class Device;

/// A point in a queue. One that was never recorded counts as passed.
class Event {
 public:
  virtual ~Event() = default;

  /// Blocks the calling thread, and throws any fault.
  virtual void wait() = 0;
  virtual bool hasPassed() = 0;
  /// For two timed events of one queue, both passed.
  virtual double millisecondsSince(const Event& earlier) const = 0;
  /// The same by the wall clock. On an emulated device, `millisecondsSince` counts only kernels.
  virtual double elapsedSince(const Event& earlier) const { return millisecondsSince(earlier); }
};

/// Operations take effect in the order of their calls, at some later time. Only `await` orders
/// those of different queues.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Null unless it is a GPU's.
  virtual CUstream_st* stream() const { return nullptr; }

  /// Each side is this device's memory, or pinned host memory.
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  /// One of the two is this device.
  virtual void copyBetween(const Device& target, std::byte* to, const Device& source,
                           const std::byte* from, std::size_t bytes) = 0;
  virtual void fill(std::byte* to, std::byte value, std::size_t bytes) = 0;

  /// Moves `event`, which must be this device's, to the queue's present end.
  virtual void record(Event& event) = 0;
  /// Holds back later operations until the point at which `event`, of any device, now stands.
  virtual void await(const Event& event) = 0;
  /// Blocks the calling thread until the queue is empty, and throws any fault.
  virtual void wait() = 0;
};

/// A device's queues. All work goes to `Main`, except the copies that overlap kernels: those of an
/// out-of-core call, and a stencil's halos.
enum class QueueKind { Main, Up, Down };

}  // namespace skepu::detail
