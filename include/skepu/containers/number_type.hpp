// An element type, described for the compiled code that reads and writes files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace skepu::detail {

struct NumberType {
  enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Real };

  Kind kind;
  std::size_t partSize;  ///< In bytes.
  std::size_t parts;     ///< 2 for a complex number, with the real part first. Else 1.

  constexpr std::size_t size() const { return partSize * parts; }
  friend constexpr bool operator==(const NumberType&, const NumberType&) = default;
};

template <class T>
concept FileReal = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// `skepu::complex::complex` or `std::complex`, whose headers this layer does not include.
template <class T>
concept FileComplex = FileReal<typename T::value_type> &&
                          sizeof(T) == 2 * sizeof(typename T::value_type) &&
                      (
                          requires(T z) { z.re + z.im; } || requires(T z) { z.real() + z.imag(); });

template <class T>
constexpr NumberType numberTypeOf() {
  using Kind = NumberType::Kind;
  if constexpr (FileComplex<T>) {
    return {Kind::Real, sizeof(T) / 2, 2};
  } else if constexpr (FileReal<T>) {
    return {Kind::Real, sizeof(T), 1};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {Kind::Bool, 1, 1};
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 8,
                  "skepu: .npy and .mtx files hold bool, integers, float, double and complex "
                  "numbers. For other elements, use the container's own save and load.");
    return {std::is_signed_v<T> ? Kind::Signed : Kind::Unsigned, sizeof(T), 1};
  }
}

}  // namespace skepu::detail
