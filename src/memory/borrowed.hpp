// Buffers over arrays that the program keeps, on the host or on a device. Such an array gets the
// newest data back when its buffer ends, or, since a global buffer may outlive CUDA, just before
// CUDA ends.
#pragma once

#include "memory/buffer_state.hpp"

namespace skepu::detail {

void noteBorrowed(BufferState& state);
/// Brings the array up to date, and forgets the buffer. Logs a failure.
void returnBorrowed(BufferState& state) noexcept;

}  // namespace skepu::detail
