// Copying one element whose size is known only at run time.
#pragma once

#include <cstddef>
#include <cstring>

namespace skepu::detail {

/// `memcpy` for an element of 1, 2, 4, 8 or 16 bytes, with no call.
inline void copyElement(std::byte* to, const std::byte* from, std::size_t size) {
  switch (size) {
    case 16:
      return void(std::memcpy(to, from, 16));
    case 8:
      return void(std::memcpy(to, from, 8));
    case 4:
      return void(std::memcpy(to, from, 4));
    case 2:
      return void(std::memcpy(to, from, 2));
    default:
      *to = *from;
  }
}

}  // namespace skepu::detail
