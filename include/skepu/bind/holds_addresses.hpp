// Whether a type may hold a pointer or a reference, at any depth.
#pragma once

#include <cstddef>
#include <type_traits>

namespace skepu::detail {

/// `Size` bytes with no meaning, as the source of a bit cast.
template <std::size_t Size>
struct RawBytes {
  unsigned char bytes[Size];
};

/// This is not a constant expression if T holds a pointer or a reference, at any depth.
template <class T>
constexpr bool castFromBytes() {
  static_cast<void>(__builtin_bit_cast(T, RawBytes<sizeof(T)>{}));
  return true;
}

/// Whether a T may hold a pointer. Also true for a union, and for a type that is not literal.
template <class T>
constexpr bool mayHoldAddresses() {
  constexpr std::size_t kWord = sizeof(void*);
  if constexpr (alignof(T) < kWord || std::is_arithmetic_v<T> ||
                std::is_function_v<std::remove_pointer_t<T>>) {
    return false;
  } else if constexpr (!std::is_trivially_copyable_v<T>) {
    return true;
  } else {
    return !requires { typename std::bool_constant<castFromBytes<T>()>; };
  }
}

}  // namespace skepu::detail
