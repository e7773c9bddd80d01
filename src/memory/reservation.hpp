// Allocating device memory for the operands of a call, with eviction.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "memory/buffer_state.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

/// The elements that a call needs of one buffer, and the slice that it got for them.
struct Claim {
  BufferState* buffer;
  Interval range;
  std::shared_ptr<DeviceSlice> slice = {};

  std::size_t bytes() const { return DeviceSlice::bytesFor(range, buffer->elementSize()); }
};

/// What `reserveAll` does with existing slices that differ from their claims.
enum class Fit {
  Exact,    ///< Slices that are larger than their claims are evicted.
  Loose,    ///< They are kept if there is enough memory.
  Growing,  ///< Likewise, and one that must grow takes its whole buffer if that much is free.
};

/// Gives every claim its slice, evicting others as needed. If they cannot all have one, none does,
/// and the result is false. Claims that exceed the device's memory change nothing.
bool reserveAll(Device& device, std::span<Claim> claims, Fit fit);

/// Records the fault, and returns the error "`title`: `need` on `device`, which has no free
/// memory…".
OutOfDeviceMemory outOfMemoryOn(const Device& device, std::string_view title, std::string_view need,
                                std::string_view fix);

}  // namespace skepu::detail
