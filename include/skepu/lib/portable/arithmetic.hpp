// What the elementary functions are made of: operations that IEEE 754 defines exactly, and so the
// same bits everywhere. There are no tables, and each `?:` only selects between values that have
// been computed, so a loop over these functions vectorises.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>

#include "skepu/core/annotations.hpp"
#include "skepu/core/floats.hpp"

#define SKEPU_DETAIL_MATH SKEPU_FUNCTION SKEPU_DETAIL_INLINE

namespace skepu::detail::math {

template <class T>
concept Argument = std::is_convertible_v<T, double> && !std::is_same_v<T, long double>;

/// As in <cmath>, an integer counts as a double.
template <Argument... Ts>
using RealFor = std::conditional_t<(std::is_same_v<Ts, float> && ...), float, double>;

template <class Real>
using Bits = typename FloatBits<Real>::Bits;

template <class Real>
struct Format {
  static constexpr bool kIsFloat = std::is_same_v<Real, float>;
  static constexpr int kFraction = kIsFloat ? 23 : 52;  ///< Its bits.
  static constexpr int kBias = kIsFloat ? 127 : 1023;
  /// The sum of this and a small number is rounded to an integer, which its low bits then hold.
  static constexpr Real kRounder = kIsFloat ? 0x1.8p23 : 0x1.8p52;
};

template <class Real>
SKEPU_DETAIL_MATH Bits<Real> bitsOf(Real x) {
  return __builtin_bit_cast(Bits<Real>, x);
}

template <class Real>
SKEPU_DETAIL_MATH Real fromBits(Bits<Real> bits) {
  return __builtin_bit_cast(Real, bits);
}

/// For the exponent of a normal number.
template <class Real>
SKEPU_DETAIL_MATH Real twoToThe(int exponent) {
  return fromBits<Real>(static_cast<Bits<Real>>(Format<Real>::kBias + exponent)
                        << Format<Real>::kFraction);
}

template <class Real>
SKEPU_DETAIL_MATH Real infinity() {
  return fromBits<Real>(FloatBits<Real>::kInfinity);
}

template <class Real>
SKEPU_DETAIL_MATH Real quietNan() {
  return fromBits<Real>(FloatBits<Real>::kInfinity | Bits<Real>{1}
                                                         << (Format<Real>::kFraction - 1));
}

/// `||` with no branch.
SKEPU_DETAIL_MATH bool either(bool a, bool b) { return a | b; }

/// `?:` with no branch. Where several functions test one argument, GCC 13 joins their branches into
/// a form that it cannot vectorise.
template <class Real>
SKEPU_DETAIL_MATH Real selected(bool condition, Real ifTrue, Real ifFalse) {
#if defined(__CUDA_ARCH__) || defined(__clang__) || __GNUC__ < 13
  return condition ? ifTrue : ifFalse;
#else
  const Bits<Real> mask = -static_cast<Bits<Real>>(condition);
  return fromBits<Real>((bitsOf(ifTrue) & mask) | (bitsOf(ifFalse) & ~mask));
#endif
}

/// Processors differ in which NaN they make, so every function returns the same one.
template <class Real>
SKEPU_DETAIL_MATH Real nanIf(bool isUndefined, Real result) {
  return selected(isUndefined, quietNan<Real>(), result);
}

template <class Real>
SKEPU_DETAIL_MATH Real fma(Real a, std::type_identity_t<Real> b, std::type_identity_t<Real> c) {
  return std::fma(a, b, c);
}

/// `x`, negated if the top bit of `sign` is set.
template <class Real>
SKEPU_DETAIL_MATH Real flippedBy(Bits<Real> sign, Real x) {
  return fromBits<Real>(bitsOf(x) ^ (sign & FloatBits<Real>::kSign));
}

/// The value at `x` of an odd function, from that at |x|.
template <class Real>
SKEPU_DETAIL_MATH Real oddAt(Real x, Real atMagnitude) {
  return nanIf(isNan(x), flippedBy(bitsOf(x), atMagnitude));
}

template <class Real>
SKEPU_DETAIL_MATH Real fminOf(Real x, Real y) {
  const Real ofEqual = fromBits<Real>(bitsOf(x) | bitsOf(y));
  const Real other = either(y < x, isNan(x)) ? y : x;
  return x == y ? ofEqual : other;
}

template <class Real>
SKEPU_DETAIL_MATH Real fmaxOf(Real x, Real y) {
  return -fminOf(-x, -y);
}

// GCC inlines `std::floor`, `ceil` and `round` as sums that are right only when rounding to
// nearest. These are right in every mode.

template <class Real>
SKEPU_DETAIL_MATH Real floorOf(Real x) {
  return std::copysign(std::floor(x), x);
}

template <class Real>
SKEPU_DETAIL_MATH Real ceilOf(Real x) {
  return std::copysign(std::ceil(x), x);
}

template <class Real>
SKEPU_DETAIL_MATH Real roundOf(Real x) {
  const Real size = std::fabs(x), whole = std::trunc(size);
  return std::copysign(whole + (size - whole >= Real(0.5) ? 1 : 0), x);
}

template <std::size_t First, std::size_t Step, class Real, std::size_t Count>
SKEPU_DETAIL_MATH Real horner(Real x, const Real (&c)[Count]) {
  if constexpr (First + Step >= Count) {
    return c[First];
  } else {
    return fma(horner<First + Step, Step>(x, c), x, c[First]);
  }
}

/// `c[0] + c[1] x + ...`. In a long one, the later terms form two chains that run side by side.
template <class Real, std::size_t Count>
SKEPU_DETAIL_MATH Real polynomial(Real x, const Real (&c)[Count]) {
  if constexpr (Count < 9) {
    return horner<0, 1>(x, c);
  } else {
    const Real square = x * x;
    const Real later = fma(horner<3, 2>(square, c), x, horner<2, 2>(square, c));
    return fma(fma(later, x, c[1]), x, c[0]);
  }
}

/// A number with more precision than a Real: the sum of a large and a small part.
template <class Real>
struct Wide {
  Real high, low;

  SKEPU_DETAIL_MATH Real rounded() const { return high + low; }
};

/// Exact if `a` is 0, or has at least the exponent of `b`.
template <class Real>
SKEPU_DETAIL_MATH Wide<Real> wideSum(Real a, Real b) {
  const Real sum = asComputed(a + b);
  return {sum, asComputed(asComputed(a - sum) + b)};
}

template <class Real>
SKEPU_DETAIL_MATH Wide<Real> wideProduct(Real a, Real b) {
  const Real product = asComputed(a * b);
  return {product, fma(a, b, -product)};
}

// The operands' low parts must be within a few units of the last place of their high parts.

template <class Real>
SKEPU_DETAIL_MATH Wide<Real> operator*(Wide<Real> a, Wide<Real> b) {
  const Wide<Real> product = wideProduct(a.high, b.high);
  return {product.high, fma(a.high, b.low, fma(a.low, b.high, product.low))};
}

/// For `a` no smaller than `b`, as in `wideSum`.
template <class Real>
SKEPU_DETAIL_MATH Wide<Real> operator+(Wide<Real> a, Wide<Real> b) {
  const Wide<Real> sum = wideSum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

template <class Real>
SKEPU_DETAIL_MATH Wide<Real> operator/(Wide<Real> a, Wide<Real> b) {
  const Real inverse = 1 / b.high;
  const Real quotient = asComputed(a.high * inverse);
  return {quotient, fma(-quotient, b.low, fma(-quotient, b.high, a.high) + a.low) * inverse};
}

template <class Real>
SKEPU_DETAIL_MATH Wide<Real> normalised(Wide<Real> x) {
  return wideSum(x.high, x.low);
}

}  // namespace skepu::detail::math
