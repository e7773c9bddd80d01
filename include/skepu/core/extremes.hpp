// `util::min` and `util::max`, which Scatter knows by name. The rest of `util` is in lib/util.hpp.
#pragma once

#include "skepu/core/floats.hpp"

namespace skepu::util {

/// The first NaN if there is one, and `b` on a tie.
template <class T>
SKEPU_FUNCTION constexpr T min(T a, T b) {
  if (detail::kHasFastMath && detail::isNan(b) && !detail::isNan(a)) return b;
  const T other = detail::isNan(a) ? a : b;  // Of the ways to write this, GCC vectorises it best.
  return a < other ? a : other;
}

/// The first NaN if there is one, and `b` on a tie.
template <class T>
SKEPU_FUNCTION constexpr T max(T a, T b) {
  if (detail::kHasFastMath && detail::isNan(b) && !detail::isNan(a)) return b;
  const T other = detail::isNan(a) ? a : b;
  return other < a ? a : other;
}

}  // namespace skepu::util
