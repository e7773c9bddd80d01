// How a container's elements are written to a `std::ostream`.
#pragma once

#include <ostream>
#include <type_traits>

namespace skepu::detail {

/// A stream would write a `std::uint8_t` or a `char` as a character, which may be invisible or pass
/// for a delimiter, so those are written as numbers. An `operator<<` that takes a `T&` gets a copy.
template <class T>
std::ostream& printElement(std::ostream& os, const T& element) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 1 && !std::is_same_v<T, bool>) {
    os << +element;
  } else if constexpr (requires { os << element; }) {
    os << element;
  } else {
    T copy = element;
    os << copy;
  }
  return os;
}

}  // namespace skepu::detail
