// Functions that are bound by arithmetic, for the library and its peers alike.
#pragma once

#include <cmath>

#include "skepu/core/annotations.hpp"

namespace bench {

/// A chain of multiply-adds, which skepu::skepu fuses only where it is told to.
template <bool Fused, int Degree = 256>
SKEPU_FUNCTION float polynomial(float x) {
  float sum = 1;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int k = 0; k < Degree; ++k) sum = Fused ? std::fma(sum, x, 0.5F) : sum * x + 0.5F;
  return sum;
}

/// The functions of a namespace, as a template's argument.
#define BENCH_FUNCTIONS_OF(Name, space)      \
  struct Name {                              \
    template <class Real>                    \
    SKEPU_FUNCTION static Real exp(Real x) { \
      return space::exp(x);                  \
    }                                        \
    template <class Real>                    \
    SKEPU_FUNCTION static Real log(Real x) { \
      return space::log(x);                  \
    }                                        \
  }

BENCH_FUNCTIONS_OF(StandardMath, std);

/// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
template <class Math>
SKEPU_FUNCTION float shareBelow(float d) {
  const float k = 1 / (1 + 0.2316419F * std::fabs(d));
  const float series =
      0.31938153F +
      k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F)));
  const float tail = 0.39894228F * Math::exp(-d * d / 2) * k * series;
  return d > 0 ? 1 - tail : tail;
}

/// Black and Scholes's price of a call option. `x` sets the stock's price and the years.
template <class Math>
SKEPU_FUNCTION float optionPrice(float x) {
  const float spot = 20 + 20 * x, years = 0.5F + x, spread = 0.3F * std::sqrt(years);
  const float d = (Math::log(spot / 30) + 0.065F * years) / spread;
  return spot * shareBelow<Math>(d) - 30 * Math::exp(-0.02F * years) * shareBelow<Math>(d - spread);
}

enum class Elementary { Exp, Log, Sin, Cos };

}  // namespace bench
