// Small user functions for the host and a GPU:
//
//     auto largest = skepu::MapReduce(skepu::fn<util::abs<float>>, skepu::fn<util::max<float>>);
//
// `f<T>` is always exactly one function. A result is converted to T, as an assignment would.
#pragma once

#include <cmath>
#include <type_traits>

#include "skepu/core/annotations.hpp"
#include "skepu/core/extremes.hpp"
#include "skepu/core/floats.hpp"

namespace skepu::util {

template <class T>
SKEPU_FUNCTION constexpr T identity(T a) {
  return a;
}

template <class T>
SKEPU_FUNCTION constexpr T square(T a) {
  return static_cast<T>(a * a);
}

template <class T>
SKEPU_FUNCTION constexpr T negate(T a) {
  return static_cast<T>(-a);
}

template <class T>
SKEPU_FUNCTION constexpr T reciprocal(T a) {
  return static_cast<T>(T(1) / a);
}

template <class T>
SKEPU_FUNCTION constexpr T increment(T a) {
  return static_cast<T>(a + T(1));
}

template <class T>
SKEPU_FUNCTION constexpr T decrement(T a) {
  return static_cast<T>(a - T(1));
}

template <class T>
SKEPU_FUNCTION constexpr T abs(T a) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(a);
  } else {
    return T(0) < a ? a : util::negate(a);
  }
}

template <class T, class U = T>
SKEPU_FUNCTION constexpr T add(T a, U b) {
  return static_cast<T>(a + b);
}

template <class T, class U = T>
SKEPU_FUNCTION constexpr T sub(T a, U b) {
  return static_cast<T>(a - b);
}

template <class T, class U = T>
SKEPU_FUNCTION constexpr T mul(T a, U b) {
  return static_cast<T>(a * b);
}

template <class T, class U = T>
SKEPU_FUNCTION constexpr T div(T a, U b) {
  return static_cast<T>(a / b);
}

/// Right for unsigned operands too, whichever is the larger.
template <class T, class U = T>
SKEPU_FUNCTION constexpr T absdiff(T a, U b) {
  const auto difference = a - b;
  using Difference = decltype(a - b);
  if constexpr (!std::is_unsigned_v<Difference>) {
    return static_cast<T>(util::abs(difference));
  } else {
    // A negative operand would compare as a large one.
    const auto x = static_cast<Difference>(a), y = static_cast<Difference>(b);
    const bool isNegativeA = std::is_signed_v<T> && static_cast<long long>(a) < 0;
    const bool isNegativeB = std::is_signed_v<U> && static_cast<long long>(b) < 0;
    return static_cast<T>(isNegativeA || (!isNegativeB && x < y) ? y - x : difference);
  }
}

template <class T, class U = T>
SKEPU_FUNCTION constexpr T squared_difference(T a, U b) {
  return static_cast<T>(util::square(a - b));
}

/// NaN if any of the three is.
template <class T>
SKEPU_FUNCTION constexpr T clamp(T a, T lo, T hi) {
  const T clamped = a < lo ? lo : hi < a ? hi : a;
  return detail::isNan(a) ? a : detail::isNan(lo) ? lo : detail::isNan(hi) ? hi : clamped;
}

/// `a + t * (b - a)`, and exactly `b` where `t` is 1.
template <class T, class U = T>
SKEPU_FUNCTION constexpr T lerp(T a, T b, U t) {
  using Wide = decltype(a * t);
  const auto from = static_cast<Wide>(a), to = static_cast<Wide>(b);
  return t == U(1) ? b : static_cast<T>(from + t * (to - from));
}

/// `a * b + c`, with two roundings.
template <class T>
SKEPU_FUNCTION constexpr T muladd(T a, T b, T c) {
  return static_cast<T>(a * b + c);
}

// The tests give 0 or 1 as an `int`, so that a sum counts them.

template <class T>
SKEPU_FUNCTION constexpr int equal(T a, T b) {
  return a == b;
}

template <class T>
SKEPU_FUNCTION constexpr int not_equal(T a, T b) {
  return a != b;
}

template <class T>
SKEPU_FUNCTION constexpr int less(T a, T b) {
  return a < b;
}

template <class T>
SKEPU_FUNCTION constexpr int less_equal(T a, T b) {
  return a <= b;
}

template <class T>
SKEPU_FUNCTION constexpr int greater(T a, T b) {
  return a > b;
}

template <class T>
SKEPU_FUNCTION constexpr int greater_equal(T a, T b) {
  return a >= b;
}

template <class T>
SKEPU_FUNCTION constexpr int is_zero(T a) {
  return a == T(0);
}

template <class T>
SKEPU_FUNCTION constexpr int is_nonzero(T a) {
  return a != T(0);
}

template <class T>
SKEPU_FUNCTION constexpr int is_positive(T a) {
  return util::greater(a, T(0));
}

template <class T>
SKEPU_FUNCTION constexpr int is_negative(T a) {
  return util::less(a, T(0));
}

template <class T>
SKEPU_FUNCTION constexpr int logical_and(T a, T b) {
  return util::is_nonzero(a) & util::is_nonzero(b);
}

template <class T>
SKEPU_FUNCTION constexpr int logical_or(T a, T b) {
  return util::is_nonzero(a) | util::is_nonzero(b);
}

template <class T>
SKEPU_FUNCTION constexpr int logical_not(T a) {
  return util::is_zero(a);
}

template <class T>
SKEPU_FUNCTION constexpr int is_nan(T a) {
  if constexpr (std::is_arithmetic_v<T>) {
    return detail::isNan(a) ? 1 : 0;
  } else {
    return std::isnan(a) ? 1 : 0;
  }
}

template <class T>
SKEPU_FUNCTION constexpr int is_finite(T a) {
  if constexpr (std::is_arithmetic_v<T>) {
    return detail::isFinite(a) ? 1 : 0;
  } else {
    return std::isfinite(a) ? 1 : 0;
  }
}

/// Both ends are in the range.
template <class T>
SKEPU_FUNCTION constexpr int in_range(T a, T lo, T hi) {
  return lo <= a && a <= hi;
}

/// `abs(a - b) <= rtol * max(1, abs(b))`. An infinity is close only to itself.
template <class T, class U = T>
SKEPU_FUNCTION constexpr int is_close(T a, T b, U rtol) {
  if (!detail::isFinite(a) || !detail::isFinite(b)) {
    return !detail::isNan(a) && !detail::isNan(b) && a == b;
  }
  return util::absdiff(a, b) <= rtol * util::max(T(1), util::abs(b));
}

}  // namespace skepu::util
