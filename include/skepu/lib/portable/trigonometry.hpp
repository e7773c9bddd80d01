// sin, cos and tan, and their inverses.
#pragma once

#include <cstdint>

#include "skepu/lib/portable/coefficients.hpp"

namespace skepu::detail::math {

/// An angle as `quarters` times pi/2, plus a `rest` of at most about pi/4. Only the two lowest bits
/// of `quarters` count.
template <class Real>
struct Angle {
  Bits<Real> quarters;
  Wide<Real> rest;
};

/// Below this, three parts of pi/2 reduce an angle.
template <class Real>
inline constexpr Real kHugeAngle = Format<Real>::kIsFloat ? 0x1p17 : 0x1p40;

/// Cody and Waite's reduction.
template <class Real>
SKEPU_DETAIL_MATH Angle<Real> reducedModerate(Real a) {
  using Known = Constants<Real>;
  const Real biased = asComputed(fma(a, Known::kTwoOverPi, Format<Real>::kRounder));
  const Real k = asComputed(biased - Format<Real>::kRounder);
  const Real first = fma(k, -Known::kHalfPi, a);  // Exact.
  const Real high = asComputed(first - asComputed(k * Known::kHalfPiLow));
  const Real low = fma(k, -Known::kHalfPiLower, fma(k, -Known::kHalfPiLow, first - high));
  return {bitsOf(biased), {high, low}};
}

/// Payne and Hanek's reduction, of a finite angle of at least 1. It multiplies the significand by
/// just those bits of 2/pi that decide the quadrant and the fraction.
SKEPU_FUNCTION __attribute__((noinline)) inline Angle<double> reducedHuge(double a) {
  const std::uint64_t unit = std::uint64_t{1} << 52;
  const __uint128_t significand = bitsOf(a) % unit + unit;
  const int first = static_cast<int>(bitsOf(a) / unit) - 1075 + 62;  // The bit that is worth 2.
  __uint128_t window[3];
  for (int i = 0; i < 3; ++i) {
    const __uint128_t pair =
        __uint128_t{wordOfTwoOverPi(first / 64 + i)} << 64 | wordOfTwoOverPi(first / 64 + i + 1);
    window[i] = pair << first % 64 >> 64;
  }
  // 2 bits of quarters and 126 of their fraction, with half a quarter added for rounding.
  const __uint128_t half = __uint128_t{1} << 125;
  const __uint128_t product = (significand * window[0] << 64) + significand * window[1] +
                              (significand * window[2] >> 64) + half;
  // Pieces of 42 bits convert exactly.
  const auto piece = [&](int i) {
    return static_cast<double>(static_cast<std::uint64_t>(product >> 42 * i) % (unit >> 10));
  };
  const Wide<double> upper = wideSum(piece(2) * 0x1p-42 - 0.5, piece(1) * 0x1p-84);
  const Wide<double> fraction = upper + Wide<double>{piece(0) * 0x1p-126, 0};
  return {static_cast<std::uint64_t>(product >> 126),
          fraction * Wide<double>{Constants<double>::kHalfPi, Constants<double>::kHalfPiLow}};
}

enum class Ratio { Sine, Cosine, Tangent };

/// The value at `x`, whose magnitude is `angle`.
template <Ratio Which, class Real>
SKEPU_DETAIL_MATH Real ratioAt(Real x, Angle<Real> angle) {
  const Real r = angle.rest.high, low = angle.rest.low, z = fma(r, r, (r + r) * low);
  const Wide<Real> sine{r, fma(r * z, sinTail(z), low)};

  constexpr int kTop = 8 * sizeof(Real) - 1;
  const Bits<Real> quarters = angle.quarters + (Which == Ratio::Cosine ? 1 : 0);
  const Bits<Real> ownSign = Which == Ratio::Cosine ? 0 : bitsOf(x);
  const bool isOdd = (quarters & 1) != 0;
  if constexpr (Which == Ratio::Tangent) {
    // A quotient needs more bits of the cosine.
    const Real factor = Real{-0.5} * r, head = fma(factor, r, 1);
    const Real lost = fma(factor, r, 1 - head);
    const Wide<Real> cosine{head, fma(z * z, cosTail(z), fma(-r, low, lost))};
    const Wide<Real> s = normalised(sine), c = normalised(cosine);
    const Wide<Real> above{isOdd ? c.high : s.high, isOdd ? c.low : s.low};
    const Wide<Real> below{isOdd ? s.high : c.high, isOdd ? s.low : c.low};
    return flippedBy(ownSign ^ quarters << kTop, (above / below).rounded());
  } else {
    const Real s = sine.rounded(), c = fma(fma(cosTail(z), z, -0.5), z, 1);
    return flippedBy(ownSign ^ quarters << (kTop - 1), isOdd ? c : s);
  }
}

/// For |x| below kHugeAngle.
template <Ratio Which, class Real>
SKEPU_DETAIL_MATH Real ratioOfModerate(Real x) {
  return ratioAt<Which>(x, reducedModerate(std::fabs(x)));
}

template <Ratio Which, class Real>
SKEPU_DETAIL_MATH Real ratioOfAny(Real x) {
  Angle<Real> angle = reducedModerate(std::fabs(x));
  if (!(std::fabs(x) < kHugeAngle<Real>)) {
    if (!isFinite(x)) return quietNan<Real>();
    const Angle<double> huge = reducedHuge(std::fabs(x));
    const auto high = static_cast<Real>(huge.rest.rounded());
    angle = {static_cast<Bits<Real>>(huge.quarters),
             {high, static_cast<Real>(asComputed(huge.rest.high - high) + huge.rest.low)}};
  }
  return ratioAt<Which>(x, angle);
}

// The branch for huge angles would keep a loop from vectorising. So GCC calls the compiled library
// instead, which has a version of each function for each width of vector.
#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__clang__)

#define SKEPU_DETAIL_DECLARE_RATIO(name, Real) \
  extern "C" __attribute__((const, simd("notinbranch"))) Real name(Real) noexcept;
SKEPU_DETAIL_DECLARE_RATIO(skepu_sinf, float)
SKEPU_DETAIL_DECLARE_RATIO(skepu_cosf, float)
SKEPU_DETAIL_DECLARE_RATIO(skepu_tanf, float)
SKEPU_DETAIL_DECLARE_RATIO(skepu_sin, double)
SKEPU_DETAIL_DECLARE_RATIO(skepu_cos, double)
SKEPU_DETAIL_DECLARE_RATIO(skepu_tan, double)

template <Ratio Which, class Real>
SKEPU_DETAIL_MATH Real ratioOf(Real x) {
  if constexpr (Format<Real>::kIsFloat) {
    return Which == Ratio::Sine     ? skepu_sinf(x)
           : Which == Ratio::Cosine ? skepu_cosf(x)
                                    : skepu_tanf(x);
  } else {
    return Which == Ratio::Sine     ? skepu_sin(x)
           : Which == Ratio::Cosine ? skepu_cos(x)
                                    : skepu_tan(x);
  }
}

#else

template <Ratio Which, class Real>
SKEPU_DETAIL_MATH Real ratioOf(Real x) {
  return ratioOfAny<Which>(x);
}

#endif

/// `x + x z tail`, normalised.
template <class Real>
SKEPU_DETAIL_MATH Wide<Real> oddSeries(Real x, Real z, Real tail) {
  const Real cube = x * z, sum = asComputed(fma(cube, tail, x));
  return {sum, fma(cube, tail, x - sum)};
}

/// `quarters` times pi/2, plus `factor` times `rest`.
template <class Real>
SKEPU_DETAIL_MATH Real turned(Real quarters, Real factor, Wide<Real> rest) {
  return asComputed(fma(quarters, Constants<Real>::kHalfPi, factor * rest.high)) +
         fma(factor, rest.low, quarters * Constants<Real>::kHalfPiLow);
}

/// `asin(a)` for `a` up to 1/2. Above that, `acos(a) / 2`, which is the arcsine of a smaller
/// number.
template <class Real>
SKEPU_DETAIL_MATH Wide<Real> smallArcsine(Real a) {
  const bool isSmall = a <= Real{0.5};
  const Real square = a * a, halfOfRest = fma(a, -0.5, 0.5), root = std::sqrt(halfOfRest);
  const Real z = isSmall ? square : halfOfRest, s = isSmall ? a : root;
  return oddSeries(s, z, asinTail(z));
}

template <class Real>
SKEPU_DETAIL_MATH Real asinOf(Real x) {
  const Real a = std::fabs(x);
  const Wide<Real> arc = smallArcsine(a);
  const Real large = turned<Real>(1, -2, arc);
  return nanIf(!(a <= 1), std::copysign(a <= Real{0.5} ? arc.high : large, x));
}

template <class Real>
SKEPU_DETAIL_MATH Real acosOf(Real x) {
  const Real a = std::fabs(x), sign = std::copysign(Real{1}, x);
  const Wide<Real> arc = smallArcsine(a);
  const Real small = turned<Real>(1, -sign, arc), large = turned(1 - sign, 2 * sign, arc);
  return nanIf(!(a <= 1), a <= Real{0.5} ? small : large);
}

template <class Real>
SKEPU_DETAIL_MATH Real atan2Of(Real y, Real x) {
  const Real across = std::fabs(x), up = std::fabs(y);
  const bool isSteep = up > across;
  const Real quotient = (isSteep ? across : up) / (isSteep ? up : across);
  // The quotient is a NaN for two zeros and for two infinities.
  const Real ofEqual = up == 0 ? Real{0} : Real{1};
  const Real t = up == across ? ofEqual : quotient, z = t * t;
  const Wide<Real> arc = oddSeries(t, z, atanTail(z));
  const Real sign = std::copysign(Real{1}, x);
  const Real angle = turned(isSteep ? 1 : 1 - sign, isSteep ? -sign : sign, arc);
  return nanIf(isNan(across + up), std::copysign(angle, y));
}

template <class Real>
SKEPU_DETAIL_MATH Real atanOf(Real x) {
  return atan2Of<Real>(x, 1);
}

}  // namespace skepu::detail::math
