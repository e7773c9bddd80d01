// Least-recently-used eviction of device slices, for when a device runs out of memory.
#pragma once

#include <atomic>
#include <cstdint>

#include "device/device.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

class BufferState;
class Copies;

/// A buffer's entry in one device's least-recently-used list. It is created, touched and destroyed
/// under the buffer's lock.
class Residence {
 public:
  Residence(BufferState& buffer, Device& device);
  Residence(const Residence&) = delete;
  Residence& operator=(const Residence&) = delete;
  ~Residence();

  /// Records a use. It takes no further lock: `evictOne` re-sorts the list when it needs the order.
  void touch();

  /// Locks each buffer of the list that is not spared, until `visit` returns true.
  template <class Visit>
  static bool visitOldestFirst(Device& device, FunctionRef<bool(const BufferState&)> isSpared,
                               const Visit& visit);

 private:
  /// Under the list's lock.
  void fileUnder(std::uint64_t time);

  BufferState& buffer_;
  Device& device_;
  std::atomic<std::uint64_t> lastUse_ = 0;
  std::uint64_t filedUnder_ = 0;
};

/// Frees the least recently used slice on `device` that no call holds and that is not spared,
/// after saving on the host what is current nowhere else. False if there is none. The caller must
/// hold no buffer's lock.
bool evictOne(Device& device, FunctionRef<bool(const BufferState&)> isSpared);
bool evictOne(Device& device);

/// Visits each buffer in the list of `device`, under its lock. `isExported` tells whether the
/// program holds a device pointer into it.
void forEachResident(Device& device, FunctionRef<void(Copies&, bool isExported)> visit);

/// Held for as long as a call holds device slices. When an allocation fails, the call can then wait
/// for other threads' calls and retry, to tell a full device from a busy one.
class Tenancy {
 public:
  Tenancy();
  Tenancy(const Tenancy&) = delete;
  Tenancy& operator=(const Tenancy&) = delete;
  ~Tenancy();

  /// Runs `attempt` when no other call holds a slice; this one must hold none either. It does not
  /// wait for a call from whose user function it was made.
  void runAlone(FunctionRef<void()> attempt) const;

 private:
  bool isNested_;
};

}  // namespace skepu::detail
