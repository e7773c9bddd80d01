// An output that is no operand of its call, and gets its values on the host at the end.
#pragma once

#include <cstddef>
#include <cstring>

#include "memory/buffer_state.hpp"

namespace skepu::detail {

/// Overwrites each element i of a buffer that is not empty with the bytes at `valueOf(i)`.
/// `isOnAllRanks` says whether every rank stores the same.
template <class ValueOf>
void overwriteOnHost(const Buffer& buffer, bool isOnAllRanks, const ValueOf& valueOf) {
  const auto copies = BufferState::of(buffer).lockFor({0, buffer.size()});
  std::byte* host = copies->openForOverwriting(copies->all());
  const std::size_t width = copies->elementSize();
  copies->markWritten(copies->all(), nullptr);
  for (std::size_t i = 0; i < buffer.size(); ++i) std::memcpy(host + i * width, valueOf(i), width);
  if (isOnAllRanks) copies->directory().noteWrittenByAll(copies->all());
}

}  // namespace skepu::detail
