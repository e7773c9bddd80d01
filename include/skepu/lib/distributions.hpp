// The user functions of skepu::randomize. Each draws one value, with the same bits on every back
// end, and may be called from a function of your own. They do not check their parameters.
#pragma once

#include <cmath>
#include <cstdint>

#include "skepu/bind/random.hpp"
#include "skepu/lib/portable_math.hpp"

namespace skepu::randomize::draw {

/// From `min` to `max`, both included.
template <class T>
SKEPU_FUNCTION T uniform_int(Random<>& random, T min, T max) {
  const std::uint64_t span = static_cast<std::uint64_t>(max) - static_cast<std::uint64_t>(min);
  int unused = 0;  // The leading zeros of the span.
  for (int bits = 32; bits != 0; bits /= 2) unused += span >> (64 - unused - bits) == 0 ? bits : 0;
  // A remainder would favour small values, and use the generator's weak low bits.
  for (;;) {
    const std::uint64_t high = random.get() >> 16, low = random.get() >> 16;
    const std::uint64_t offset = (high << 32 | low) >> unused;
    if (offset <= span) return static_cast<T>(static_cast<std::uint64_t>(min) + offset);
  }
}

/// From `min` to just below `max`; `min` if they are equal.
template <class T>
SKEPU_FUNCTION T uniform_real(Random<>& random, T min, T max) {
  while (min < max) {
    const double u = random.getNormalized();
    const auto value = static_cast<T>((1 - u) * min + u * max);  // `max - min` could overflow.
    if (min <= value && value < max) return value;
  }
  return min;
}

/// By Marsaglia's polar method, which needs no sine.
SKEPU_FUNCTION inline double normal(Random<>& random, double mean, double deviation) {
  for (;;) {
    const double x = 2 * random.getNormalized() - 1, y = 2 * random.getNormalized() - 1;
    const double s = x * x + y * y;
    if (s > 0 && s < 1) return mean + deviation * (x * std::sqrt(-2 * portable::log(s) / s));
  }
}

SKEPU_FUNCTION inline bool bernoulli(Random<>& random, double p) {
  return random.getNormalized() < p;
}

/// The logarithm of the chance that a Poisson variable is the whole number k.
SKEPU_FUNCTION inline double log_poisson_mass(double k, double mean) {
  double logFactorial = 0;
  if (k < 16) {
    double factorial = 1;
    for (int i = 2; i <= k; ++i) factorial *= i;
    logFactorial = portable::log(factorial);
  } else {  // Stirling's series, whose next term is below 3e-12.
    constexpr double kHalfLogOfTwoPi = 0.9189385332046728;
    const double z = 1 / (k * k);
    logFactorial = (k + 0.5) * portable::log(k) - k + kHalfLogOfTwoPi +
                   (1. / 12 - z * (1. / 360 - z * (1. / 1260))) / k;
  }
  return k * portable::log(mean) - mean - logFactorial;
}

/// A whole number, in a time that is bounded for any mean.
SKEPU_FUNCTION inline double poisson(Random<>& random, double mean) {
  if (mean < 10) {  // The arrivals before a product of uniform numbers falls to exp(-mean).
    const double limit = portable::exp(-mean);
    int count = 0;
    double product = random.getNormalized();
    for (; product > limit; ++count) product *= random.getNormalized();
    return count;
  }
  // Hörmann's transformed rejection, PTRS, with its constants.
  const double b = 0.931 + 2.53 * std::sqrt(mean), a = -0.059 + 0.02483 * b;
  const double hatArea = 1.1239 + 1.1328 / (b - 3.4), surelyBelow = 0.9277 - 3.6224 / (b - 2);
  for (;;) {
    const double u = random.getNormalized() - 0.5, v = 1 - random.getNormalized();
    const double margin = 0.5 - std::fabs(u);
    if (margin < 0.013 && v > margin) continue;
    const double k = std::floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= surelyBelow) return k;
    const double height = v * hatArea / (a / (margin * margin) + b);
    if (k >= 0 && portable::log(height) <= log_poisson_mass(k, mean)) return k;
  }
}

}  // namespace skepu::randomize::draw
