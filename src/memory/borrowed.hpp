// Buffers that wrap an array which the program owns ("borrowed"), on the host or on a device. The
// array is updated after every call, unless the program has turned that off. It is always updated
// when its buffer is destroyed, or just before CUDA shuts down, since a global buffer may outlive
// CUDA.
#pragma once

#include "memory/buffer_state.hpp"

namespace skepu::detail {

/// Call before reading the buffer. If it wraps device memory, this waits for the program's kernels
/// and invalidates the other copies, since those kernels may have written it. See
/// device_mirror.cpp.
void takeFromProgram(BufferState& state);
/// Call after writing the buffer. Updates any mirrored memory (see kept_pointers.cpp). This is
/// collective if `isCollective()`.
void returnToProgram(BufferState& state);

inline constexpr const char* kWrapDevice = "skepu::Vector::wrapDevice";

/// Throws ShapeError unless kernels on `device` can work in these `bytes`, as far as can be told.
void checkDeviceMemory(Device& device, const void* memory, std::size_t bytes,
                       std::size_t elementAlignment);

/// Registers the buffer, so that its array is also updated before CUDA or MPI shuts down.
void noteBorrowed(BufferState& state);
/// Brings the array up to date, and forgets the buffer. Logs a failure.
void returnBorrowed(BufferState& state) noexcept;

}  // namespace skepu::detail
