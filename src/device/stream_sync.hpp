// Stream synchronisation between the library and the program's own CUDA code.
//
// The main queue is a non-blocking stream, which CUDA does not order with the default stream. So
// the two are joined wherever memory changes hands. The default stream in turn keeps in order with
// every blocking stream, the per-thread default streams among them.
#pragma once

#include <cstddef>

#include "device/device.hpp"

namespace skepu::detail {

/// `devices()[index]`. Throws BackendError, in the name of `what`, if there is none or it is lost.
Device& deviceFor(const char* what, std::size_t index);

/// Holds the program's later work back until the main queue's present work is done.
void handToProgram(Device& device);
/// Holds the main queue's later work back until the program's present work is done.
void awaitProgram(Device& device);

}  // namespace skepu::detail
