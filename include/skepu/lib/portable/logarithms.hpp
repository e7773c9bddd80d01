// log, and the powers and roots that follow from it.
#pragma once

#include "skepu/lib/portable/exponentials.hpp"

namespace skepu::detail::math {

/// A positive finite number as `2^k (1 + f)`, where `1 + f` lies between `least` and twice that.
template <class Real>
struct Split {
  SKEPU_DETAIL_MATH Split(Real x, Real least) {
    using Layout = Format<Real>;
    const bool isSubnormal = x < twoToThe<Real>(1 - Layout::kBias);
    const Real enlarged = x * twoToThe<Real>(Layout::kFraction);
    const Bits<Real> bits = bitsOf(isSubnormal ? enlarged : x) + (bitsOf<Real>(1) - bitsOf(least));
    const Bits<Real> fraction = bits & ((Bits<Real>{1} << Layout::kFraction) - 1);
    f = fromBits<Real>(fraction + bitsOf(least)) - 1;
    // AVX2 cannot convert an integer of 64 bits.
    const Real biased = fromBits<Real>(bitsOf(Layout::kRounder) + (bits >> Layout::kFraction));
    constexpr Real kOffset = Layout::kRounder + Layout::kBias;
    k = asComputed(biased - (isSubnormal ? kOffset + Layout::kFraction : kOffset));
  }

  Real k, f;
};

/// A logarithm's `result` for a positive finite `x`, or else its special value.
template <class Real>
SKEPU_DETAIL_MATH Real logAt(Real x, Real result) {
  const Real notPositive = nanIf(x != 0, -infinity<Real>());
  const Real positive = selected(x < infinity<Real>(), result, x);
  return selected(x > 0, positive, notPositive);
}

/// The logarithm of a positive finite number, with at least ten more bits than a Real has.
template <class Real>
SKEPU_DETAIL_MATH Wide<Real> wideLog(Real x) {
  using Known = Constants<Real>;
  const Split<Real> split(x, static_cast<Real>(0.7071067811865476));
  const Wide<Real> s = Wide<Real>{split.f, 0} / wideSum<Real>(2, split.f);
  const Wide<Real> z = s * s;
  const Wide<Real> inner =
      Wide<Real>{Known::kTwoThirds, Known::kTwoThirdsLow} + z * Wide<Real>{atanhTail(z.high), 0};
  const Wide<Real> ofSignificand = s * (Wide<Real>{2, 0} + z * inner);
  return Wide<Real>{split.k, 0} * Wide<Real>{Known::kLn2, Known::kLn2Low} + ofSignificand;
}

template <class Real>
SKEPU_DETAIL_MATH Real logOfPositive(Real x) {
  const Split<Real> split(x, Real{2} / 3);
  const Real f = split.f;
  const Real rest = f + fma(f * f, logTail(f), split.k * Constants<Real>::kLn2Low);
  return fma(split.k, Constants<Real>::kLn2, rest);
}

template <class Real>
SKEPU_DETAIL_MATH Real logOf(Real x) {
#ifdef __CUDA_ARCH__
  // As in `expOf`, a branch spares the usual arguments the selections.
  if (!(x < twoToThe<Real>(1 - Format<Real>::kBias)) && x < infinity<Real>())
    return logOfPositive(x);
#endif
  return logAt(x, logOfPositive(x));
}

// These two are almost correctly rounded, so a power of the base gives an integer.

template <class Real>
SKEPU_DETAIL_MATH Real log2Of(Real x) {
  const Wide<Real> factor{Constants<Real>::kLog2E, Constants<Real>::kLog2ELow};
  return logAt(x, (wideLog(x) * factor).rounded());
}

template <class Real>
SKEPU_DETAIL_MATH Real log10Of(Real x) {
  const Wide<Real> factor{Constants<Real>::kLog10E, Constants<Real>::kLog10ELow};
  return logAt(x, (wideLog(x) * factor).rounded());
}

template <class Real>
SKEPU_DETAIL_MATH Real log1pOf(Real x) {
  const Real sum = asComputed(1 + x);
  const Real lost = x - asComputed(sum - 1);
  const Wide<Real> log = wideLog(sum);
  const Real result = logAt(sum, log.high + (log.low + lost / sum));
  return selected(sum == 1, x, result);
}

template <class Real>
SKEPU_DETAIL_MATH Real powOf(Real x, Real y) {
  const Real base = std::fabs(x);
  // Beyond this exponent, every base but 1 gives 0 or infinity.
  const Real exponent = within(y, twoToThe<Real>(Format<Real>::kFraction + 12));
  const Wide<Real> product = normalised(wideLog(base)) * Wide<Real>{exponent, 0};
  const bool isInRange = std::fabs(product.high) < kEndOfExp<Real>;
  const WideExp<Real> exp({within(product.high, kEndOfExp<Real>), isInRange ? product.low : 0});
  const Real usual = exp.k.scale(exp.significand().rounded());

  const bool isBaseExtreme = either(base == 0, base == infinity<Real>());
  const Real extreme = (base == 0) == (y < 0) ? infinity<Real>() : 0;
  const Real magnitude = isBaseExtreme ? extreme : usual;
  const Real remainder = std::fabs(fma(std::trunc(exponent / 2), -2, exponent));
  const Real result = flippedBy(remainder == 1 ? bitsOf(x) : 0, magnitude);
  const bool isComplex = (x < 0) & !isBaseExtreme & (remainder != 0) & (remainder != 1);
  const Real one = 1, checked = nanIf(either(isComplex, either(isNan(x), isNan(y))), result);
  return either(x == 1, y == 0) ? one : checked;
}

template <class Real>
SKEPU_DETAIL_MATH Real cbrtOf(Real x) {
  // Scaled, so that the residual below cannot underflow.
  const bool isSmall = std::fabs(x) < 1;
  const Real a = std::fabs(x) * (isSmall ? twoToThe<Real>(90) : 1);
  const Real rough = scaledExp(logOf(a) * (Real{1} / 3), 0);
  const Wide<Real> square = wideProduct(rough, rough);
  const Real residual = fma(-square.low, rough, fma(-square.high, rough, a));
  const Real root = (rough + residual / (3 * square.high)) * (isSmall ? twoToThe<Real>(-30) : 1);
  return oddAt(x, either(a == 0, a == infinity<Real>()) ? a : root);
}

template <class Real>
SKEPU_DETAIL_MATH Real hypotOf(Real x, Real y) {
  const Real a = std::fabs(x), b = std::fabs(y);
  const Real larger = a < b ? b : a, smaller = a < b ? a : b;
  // A power of two that brings the larger near to 1, so that its square stays in range.
  constexpr int kMost = Format<Real>::kBias - 1;
  const Real bounded = atMost(larger + twoToThe<Real>(-kMost), twoToThe<Real>(kMost));
  const Bits<Real> unit = bitsOf(bounded) & FloatBits<Real>::kInfinity;
  const Real inverse = fromBits<Real>(2 * bitsOf<Real>(1) - unit);
  const Real u = asComputed(larger * inverse), v = asComputed(smaller * inverse);
  const Real result = nanIf(isNan(a + b), std::sqrt(fma(u, u, v * v)) * fromBits<Real>(unit));
  return either(a == infinity<Real>(), b == infinity<Real>()) ? infinity<Real>() : result;
}

}  // namespace skepu::detail::math
