// Buffers over arrays that the program keeps, on the host or on a device. Such an array gets the
// newest data back after every call, unless the program has turned that off. In any case it does
// when its buffer ends, or, since a global buffer may outlive CUDA, just before CUDA ends.
#pragma once

#include "memory/buffer_state.hpp"

namespace skepu::detail {

/// Before the buffer is read: has it look at the program's device memory again, if it wraps some.
void takeFromProgram(BufferState& state);
/// After the buffer was written: brings any memory that it mirrors up to date. Under MPI that is
/// collective, if `isCollective()`.
void returnToProgram(BufferState& state);

inline constexpr const char* kWrapDevice = "skepu::Vector::wrapDevice";

/// Throws ShapeError unless kernels on `device` can work in these `bytes`, as far as can be told.
void checkDeviceMemory(Device& device, const void* memory, std::size_t bytes,
                       std::size_t elementAlignment);

void noteBorrowed(BufferState& state);
/// Brings the array up to date, and forgets the buffer. Logs a failure.
void returnBorrowed(BufferState& state) noexcept;

}  // namespace skepu::detail
