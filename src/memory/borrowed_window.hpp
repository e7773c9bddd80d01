// Device memory that the program keeps, as a buffer's window.
#pragma once

#include <cstddef>

#include "runtime/device.hpp"

namespace skepu::detail {

inline constexpr const char* kWrapDevice = "skepu::Vector::wrapDevice";

/// Throws ShapeError unless kernels on `device` can work in these `bytes`, as far as can be told.
void checkDeviceMemory(Device& device, const void* memory, std::size_t bytes,
                       std::size_t elementAlignment);

}  // namespace skepu::detail
