// An output that is no operand of its call, and gets its values on the host at the end.
#pragma once

#include <cstddef>
#include <cstring>

#include "memory/buffer_state.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

/// Overwrites the elements of a buffer that is not empty with bytes from `values` on, `pitch`
/// apart. `isOnAllRanks` says whether every rank stores the same.
inline void overwriteOnHost(const Buffer& buffer, bool isOnAllRanks, const void* values,
                            std::size_t pitch) {
  const auto copies = BufferState::of(buffer).lockFor({0, buffer.size()});
  std::byte* host = copies->openForOverwriting(copies->all());
  const std::size_t width = copies->elementSize();
  copies->markWritten(copies->all(), nullptr);
  if (pitch == width) {
    copyInParallel(host, values, buffer.size() * width);
  } else {
    for (std::size_t i = 0; i < buffer.size(); ++i)
      std::memcpy(host + i * width, static_cast<const std::byte*>(values) + i * pitch, width);
  }
  if (isOnAllRanks) copies->directory().noteWrittenByAll(copies->all());
}

}  // namespace skepu::detail
