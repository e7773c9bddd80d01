// The host's part of a staged transfer: the copy between its own memory and a pinned buffer.
#pragma once

#include <cstddef>

#include "device/transfer.hpp"

namespace skepu::detail {

// In `pinned`, the runs of `piece` lie as they do on the device.

/// `pinned` is one of so many `buffers`, which are filled in turn.
void fillPinned(std::byte* pinned, const Transfer& piece, std::size_t buffers);
void drainPinned(const std::byte* pinned, const Transfer& piece);

}  // namespace skepu::detail
