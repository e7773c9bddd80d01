// exp, and the functions that follow from it.
#pragma once

#include "skepu/lib/portable/coefficients.hpp"

namespace skepu::detail::math {

/// An argument beyond which `exp` is infinite even if halved, and below whose negative it is 0.
template <class Real>
inline constexpr Real kEndOfExp = Format<Real>::kIsFloat ? 105 : 747;

/// A NaN becomes the limit.
template <class Real>
SKEPU_DETAIL_MATH Real atMost(Real x, std::type_identity_t<Real> limit) {
  return x < limit ? x : limit;
}

template <class Real>
SKEPU_DETAIL_MATH Real within(Real x, Real limit) {
  return std::copysign(atMost(std::fabs(x), limit), x);
}

/// The integer k nearest to a product, for scaling by 2^k. It may lie outside the range of the
/// exponents, up to twice as far.
template <class Real>
class Exponent {
 public:
  SKEPU_DETAIL_MATH Exponent(Real x, Real factor) : biased_(asComputed(fma(x, factor, kOffset))) {}

  SKEPU_DETAIL_MATH Real value() const { return asComputed(biased_ - kOffset); }

  /// `x 2^(k + more)`, rounded once. It takes two factors, which are both normal numbers.
  SKEPU_DETAIL_MATH Real scale(Real x, int more = 0) const {
    const Bits<Real> bits = bitsOf(biased_) + static_cast<Bits<Real>>(more);
    const Bits<Real> first = bits >> 1 << Format<Real>::kFraction;
    const Bits<Real> second = (bits << Format<Real>::kFraction) - first;
    return asComputed(x * fromBits<Real>(first)) * fromBits<Real>(second);
  }

  /// The same in one step, if 2^k is a normal number.
  SKEPU_DETAIL_MATH Real scaleWithinRange(Real x) const {
    return x * fromBits<Real>((bitsOf(biased_) - Format<Real>::kBias) << Format<Real>::kFraction);
  }

 private:
  static constexpr Real kOffset = Format<Real>::kRounder + 2 * Format<Real>::kBias;

  Real biased_;
};

template <class Real>
SKEPU_DETAIL_MATH Real expNearZero(Real r) {
  return fma(fma(expTail(r), r, 1), r, 1);
}

/// `exp(x) / 2^k`.
template <class Real>
SKEPU_DETAIL_MATH Real significandOfExp(Real x, Exponent<Real> k) {
  using Known = Constants<Real>;
  return expNearZero(fma(k.value(), -Known::kLn2Low, fma(k.value(), -Known::kLn2, x)));
}

/// `exp(x) 2^more`, for |x| up to kEndOfExp.
template <class Real>
SKEPU_DETAIL_MATH Real scaledExp(Real x, int more) {
  const Exponent<Real> k(x, Constants<Real>::kLog2E);
  return k.scale(significandOfExp(x, k), more);
}

/// `exp(x)` as `2^k (1 + excess)`, for |x| up to kEndOfExp.
template <class Real>
struct WideExp {
  SKEPU_DETAIL_MATH explicit WideExp(Wide<Real> x) : k(x.high, Constants<Real>::kLog2E) {
    const Real high = fma(k.value(), -Constants<Real>::kLn2, x.high);  // Exact.
    const Real low = fma(k.value(), -Constants<Real>::kLn2Low, x.low);
    const Real r = high + low;
    excess = {high, fma(r * r, expTail(r), low)};
  }

  SKEPU_DETAIL_MATH Wide<Real> significand() const { return Wide<Real>{1, 0} + excess; }

  Exponent<Real> k;
  Wide<Real> excess{};
};

template <class Real>
SKEPU_DETAIL_MATH Real expOf(Real x) {
#ifdef __CUDA_ARCH__
  // On a GPU, a branch that no thread takes is cheaper than the selections. The bits are the same.
  if (std::fabs(x) < Real{0.8} * kEndOfExp<Real>) {
    const Exponent<Real> k(x, Constants<Real>::kLog2E);
    return k.scaleWithinRange(significandOfExp(x, k));
  }
#endif
  return nanIf(isNan(x), scaledExp(within(x, kEndOfExp<Real>), 0));
}

template <class Real>
SKEPU_DETAIL_MATH Real exp2Of(Real x) {
  const Real inRange = within(x, Real{1.5} * kEndOfExp<Real>);
  const Exponent<Real> k(inRange, 1);
  return nanIf(isNan(x), k.scale(expNearZero((inRange - k.value()) * Constants<Real>::kLn2)));
}

template <class Real>
SKEPU_DETAIL_MATH Real expm1Of(Real x) {
  const WideExp<Real> exp({within(x, kEndOfExp<Real>), 0});
  // Half of 2^k is finite wherever the result is.
  const Real half = exp.k.scale(1, -1);
  const Real result = 2 * fma(half, exp.excess.low, fma(half, exp.excess.high, half - Real{0.5}));
  const Real large = half == infinity<Real>() ? half : result;
  return nanIf(isNan(x), std::fabs(x) < twoToThe<Real>(-60) ? x : large);
}

template <class Real>
SKEPU_DETAIL_MATH Real sinhOf(Real x) {
  const Real a = std::fabs(x), z = a * a;
  const Real half = scaledExp(atMost(a, kEndOfExp<Real>), -1);
  const Real small = fma(a * z, sinhTail(z), a), large = half - Real{0.25} / half;
  return oddAt(x, a < 1 ? small : large);
}

template <class Real>
SKEPU_DETAIL_MATH Real coshOf(Real x) {
  const Real half = scaledExp(atMost(std::fabs(x), kEndOfExp<Real>), -1);
  return nanIf(isNan(x), half + Real{0.25} / half);
}

template <class Real>
SKEPU_DETAIL_MATH Real tanhOf(Real x) {
  const Real a = std::fabs(x), z = a * a;
  const Real small = fma(a * z, tanhTail(z), a);
  const Real large = 1 - 2 / (scaledExp(2 * atMost(a, 20), 0) + 1);
  return oddAt(x, a < Real{0.625} ? small : large);
}

/// `erfc(|x|)`. Its scaled form is smooth enough for one polynomial over all arguments, as
/// Shepherd and Laframboise found.
template <class Real>
SKEPU_DETAIL_MATH Real erfcOfMagnitude(Real x) {
  const Real a = atMost(std::fabs(x), Format<Real>::kIsFloat ? 11 : 28);
  const Real inverse = 1 / (a + 3);
  const Real rough = fma(inverse, -6, 1);
  const Real q = fma(fma(-rough, a, fma(rough + 1, -3, a)), inverse, rough);
  const Real twice = 2 * a;
  const Wide<Real> divisor = twice > 1 ? wideSum<Real>(twice, 1) : wideSum<Real>(1, twice);
  const Wide<Real> scaled = wideSum<Real>(1, erfcTail(q)) / divisor;
  const WideExp<Real> exp(wideProduct(-a, a));
  return exp.k.scale((scaled * normalised(exp.significand())).rounded());
}

template <class Real>
SKEPU_DETAIL_MATH Real erfOf(Real x) {
  const Real a = std::fabs(x);
  const Real small = fma(a, erfTail(a * a), a), large = 1 - erfcOfMagnitude(x);
  return oddAt(x, a < 1 ? small : large);
}

template <class Real>
SKEPU_DETAIL_MATH Real erfcOf(Real x) {
  const Real tail = erfcOfMagnitude(x), mirrored = 2 - tail;
  return nanIf(isNan(x), x < 0 ? mirrored : tail);
}

}  // namespace skepu::detail::math
