// Tests of floating-point values that stay right under -ffast-math, where a compiler takes
// `std::isnan` for false and `std::isfinite` for true.
#pragma once

#include <cstdint>
#include <type_traits>

#include "skepu/core/annotations.hpp"

namespace skepu::detail {

/// Whether the host compiler may assume that there is no NaN, or may reorder arithmetic. Clang has
/// no macro for most such flags. nvcc never does either in device code.
#if !defined(__CUDA_ARCH__) && (__FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
                                (defined(__clang__) && !defined(SKEPU_EQUAL_BITS)))
constexpr bool kHasFastMath = true;
#else
constexpr bool kHasFastMath = false;
#endif

/// The layout of a float or a double, as IEEE 754 defines it.
template <class Real>
struct FloatBits {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  static constexpr auto kInfinity =
      static_cast<Bits>(sizeof(Real) == 4 ? 0x7f80'0000 : 0x7ff0'0000'0000'0000);

  SKEPU_FUNCTION static constexpr Bits magnitudeOf(Real x) {
    return __builtin_bit_cast(Bits, x) & ~kSign;
  }
};

template <class T>
inline constexpr bool kIsFloatOrDouble = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// False for every type that is not a floating-point one.
template <class T>
SKEPU_FUNCTION constexpr bool isNan([[maybe_unused]] const T& x) {
  if constexpr (!std::is_floating_point_v<T>) {
    return false;
  } else if constexpr (!kHasFastMath) {
    return x != x;  // NOLINT(misc-redundant-expression)
  } else if constexpr (kIsFloatOrDouble<T>) {
    return FloatBits<T>::magnitudeOf(x) > FloatBits<T>::kInfinity;
  } else {
    return isNan(static_cast<double>(x));
  }
}

/// True for every type that is not a floating-point one.
template <class T>
SKEPU_FUNCTION constexpr bool isFinite([[maybe_unused]] const T& x) {
  if constexpr (!std::is_floating_point_v<T>) {
    return true;
  } else if constexpr (kIsFloatOrDouble<T>) {
    return FloatBits<T>::magnitudeOf(x) < FloatBits<T>::kInfinity;
  } else {
    return isFinite(static_cast<double>(x * __LDBL_MIN__));  // Scaled into a double's range.
  }
}

/// `x`, which no compiler can regroup with the arithmetic that uses it.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T asComputed(T x) {
#ifndef __CUDA_ARCH__
  if constexpr (kHasFastMath) asm("" : "+m"(x));
#endif
  return x;
}

}  // namespace skepu::detail
