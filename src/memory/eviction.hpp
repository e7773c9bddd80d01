// Which window leaves a full device first.
#pragma once

#include <atomic>
#include <cstdint>

#include "device/device.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

class BufferState;

/// A buffer's place among those that have a window on a device. It is made, touched and destroyed
/// under the buffer's lock.
class Residence {
 public:
  Residence(BufferState& buffer, Device& device);
  Residence(const Residence&) = delete;
  Residence& operator=(const Residence&) = delete;
  ~Residence();

  /// Notes a use. That takes no further lock: the order is mended only when it is needed.
  void touch();

 private:
  friend bool evictOne(Device&, FunctionRef<bool(const BufferState&)>);
  /// Under the list's lock.
  void fileUnder(std::uint64_t time);

  BufferState& buffer_;
  Device& device_;
  std::atomic<std::uint64_t> lastUse_ = 0;
  std::uint64_t filedUnder_ = 0;
};

/// Frees the least recently used window on `device` that no call holds and that is not spared,
/// after saving on the host what is current nowhere else. False if there is none. The caller must
/// hold no buffer's lock.
bool evictOne(Device& device, FunctionRef<bool(const BufferState&)> isSpared);
bool evictOne(Device& device);

/// Held for as long as a call holds windows. A call that finds no room can then tell a full device
/// from one that is only busy with other threads' calls.
class Tenancy {
 public:
  Tenancy();
  Tenancy(const Tenancy&) = delete;
  Tenancy& operator=(const Tenancy&) = delete;
  ~Tenancy();

  /// Runs `attempt` when no other call holds a window; this one must hold none either. It does not
  /// wait for a call from whose user function it was made.
  void runAlone(FunctionRef<void()> attempt) const;

 private:
  bool isNested_;
};

}  // namespace skepu::detail
