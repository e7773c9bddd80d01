// `exp` and `log` with the same bits on the host and on a GPU, whose own versions differ. They use
// only operations that IEEE 754 defines exactly, and are within a few units in the last place.
#pragma once

#include <cmath>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/core/annotations.hpp"
#include "skepu/core/floats.hpp"

namespace skepu::portable {

/// log 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
inline constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;

SKEPU_FUNCTION inline double exp(double x) {
  if (detail::isNan(x)) return x;
  if (x < -746) return 0;
  if (x >= 710) return x * 1e308;  // Infinity.
  const double twos = std::floor(x * 1.4426950408889634 + 0.5);
  const double rest = detail::asComputed(x - twos * kLog2High) - twos * kLog2Low;
  double sum = 1;  // Taylor's series. |rest| < 0.35, so the 14th term is below the last place.
  for (int k = 13; k > 0; --k) sum = 1 + sum * rest / k;
  return std::ldexp(sum, static_cast<int>(twos));
}

/// For a positive, finite x.
SKEPU_FUNCTION inline double log(double x) {
  int twos = 0;
  double rest = std::frexp(x, &twos);
  if (rest < 0.7071067811865476) {
    rest *= 2;
    --twos;
  }
  // log(rest) = 2 (s + s^3/3 + s^5/5 + ...), with |s| < 0.172.
  const double s = (rest - 1) / (rest + 1), z = s * s;
  const double far = 1. / 13 + z * (1. / 15 + z * (1. / 17 + z * (1. / 19 + z * (1. / 21))));
  const double sum = 1. / 3 + z * (1. / 5 + z * (1. / 7 + z * (1. / 9 + z * (1. / 11 + z * far))));
  return twos * kLog2High + (2 * s + (2 * s * z * sum + twos * kLog2Low));
}

}  // namespace skepu::portable

SKEPU_DETAIL_RESTORE_MACROS
