// How a container's elements are written to a `std::ostream`.
#pragma once

#include <type_traits>

namespace skepu::detail {

/// A stream would write a `std::uint8_t` or a `char` as a character, which may be invisible or pass
/// for a delimiter. This gives it as a number, and any other element as it is.
template <class T>
decltype(auto) numberIfByte(const T& element) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 1 && !std::is_same_v<T, bool>) {
    return +element;
  } else {
    return element;
  }
}

}  // namespace skepu::detail
