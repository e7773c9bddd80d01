// Making room on a device for the operands of a call.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "memory/buffer_state.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

/// The elements that a call needs of one buffer, and the window that it got for them.
struct Claim {
  BufferState* buffer;
  Interval range;
  std::shared_ptr<DeviceSlice> slice = {};

  std::size_t bytes() const { return DeviceSlice::bytesFor(range, buffer->elementSize()); }
};

enum class Fit {
  Exact,    ///< Windows that are larger than their claims are given up.
  Loose,    ///< They are kept if there is room.
  Growing,  ///< Likewise, and one that must grow takes its whole buffer if that much is free.
};

/// Gives every claim its window, evicting others as needed. If they cannot all have one, none does,
/// and the result is false. Claims that exceed the device's memory change nothing.
bool reserveAll(Device& device, std::span<Claim> claims, Fit fit);

/// Records the fault, and gives the error "`title`: `need` on `device`, which has no room…".
OutOfDeviceMemory outOfMemoryOn(const Device& device, std::string_view title, std::string_view need,
                                std::string_view fix);

}  // namespace skepu::detail
