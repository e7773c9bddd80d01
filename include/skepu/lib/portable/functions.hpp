// The functions of <cmath>, for float and double, with the same bits on every back end.
#pragma once

#include <cmath>
#include <type_traits>

#include "skepu/lib/portable/exponentials.hpp"
#include "skepu/lib/portable/logarithms.hpp"
#include "skepu/lib/portable/trigonometry.hpp"

// Each function converts its arguments to one type, as <cmath> does.

#define SKEPU_DETAIL_UNARY(name, ...)                             \
  template <detail::math::Argument X>                             \
  SKEPU_DETAIL_MATH detail::math::RealFor<X> name(X x) {          \
    return __VA_ARGS__(static_cast<detail::math::RealFor<X>>(x)); \
  }

#define SKEPU_DETAIL_BINARY(name, ...)                              \
  template <detail::math::Argument X, detail::math::Argument Y = X> \
  SKEPU_DETAIL_MATH detail::math::RealFor<X, Y> name(X x, Y y) {    \
    using Real = detail::math::RealFor<X, Y>;                       \
    return __VA_ARGS__(static_cast<Real>(x), static_cast<Real>(y)); \
  }

namespace skepu::portable {

// Within 1 ULP.
SKEPU_DETAIL_UNARY(exp, detail::math::expOf)
SKEPU_DETAIL_UNARY(log, detail::math::logOf)
SKEPU_DETAIL_BINARY(pow, detail::math::powOf)
SKEPU_DETAIL_UNARY(sin, detail::math::ratioOf<detail::math::Ratio::Sine>)
SKEPU_DETAIL_UNARY(cos, detail::math::ratioOf<detail::math::Ratio::Cosine>)

// Within 2 ULP.
SKEPU_DETAIL_UNARY(exp2, detail::math::exp2Of)
SKEPU_DETAIL_UNARY(expm1, detail::math::expm1Of)
SKEPU_DETAIL_UNARY(log2, detail::math::log2Of)
SKEPU_DETAIL_UNARY(log10, detail::math::log10Of)
SKEPU_DETAIL_UNARY(log1p, detail::math::log1pOf)
SKEPU_DETAIL_UNARY(cbrt, detail::math::cbrtOf)
SKEPU_DETAIL_BINARY(hypot, detail::math::hypotOf)
SKEPU_DETAIL_UNARY(tan, detail::math::ratioOf<detail::math::Ratio::Tangent>)
SKEPU_DETAIL_UNARY(asin, detail::math::asinOf)
SKEPU_DETAIL_UNARY(acos, detail::math::acosOf)
SKEPU_DETAIL_UNARY(atan, detail::math::atanOf)
SKEPU_DETAIL_BINARY(atan2, detail::math::atan2Of)
SKEPU_DETAIL_UNARY(sinh, detail::math::sinhOf)
SKEPU_DETAIL_UNARY(cosh, detail::math::coshOf)
SKEPU_DETAIL_UNARY(tanh, detail::math::tanhOf)
SKEPU_DETAIL_UNARY(erf, detail::math::erfOf)

// Within 4 ULP.
SKEPU_DETAIL_UNARY(erfc, detail::math::erfcOf)

// Exact or correctly rounded, and so already the same everywhere.
SKEPU_DETAIL_UNARY(sqrt, std::sqrt)
SKEPU_DETAIL_UNARY(fabs, std::fabs)
SKEPU_DETAIL_UNARY(floor, detail::math::floorOf)
SKEPU_DETAIL_UNARY(ceil, detail::math::ceilOf)
SKEPU_DETAIL_UNARY(trunc, std::trunc)
SKEPU_DETAIL_UNARY(round, detail::math::roundOf)
SKEPU_DETAIL_UNARY(rint, std::rint)
SKEPU_DETAIL_UNARY(nearbyint, std::nearbyint)
SKEPU_DETAIL_BINARY(copysign, std::copysign)
SKEPU_DETAIL_BINARY(fmod, std::fmod)
SKEPU_DETAIL_BINARY(remainder, std::remainder)
SKEPU_DETAIL_BINARY(fdim, std::fdim)
SKEPU_DETAIL_BINARY(nextafter, std::nextafter)

// C leaves open which of two zeros these return. Here -0 is the smaller.
SKEPU_DETAIL_BINARY(fmin, detail::math::fminOf)
SKEPU_DETAIL_BINARY(fmax, detail::math::fmaxOf)

/// An integer stays one.
template <detail::math::Argument X>
SKEPU_DETAIL_MATH auto abs(X x) {
  if constexpr (std::is_integral_v<X>) {
    return x > 0 ? +x : -x;
  } else {
    return portable::fabs(x);
  }
}

template <detail::math::Argument X, detail::math::Argument Y = X, detail::math::Argument Z = X>
SKEPU_DETAIL_MATH detail::math::RealFor<X, Y, Z> fma(X x, Y y, Z z) {
  using Real = detail::math::RealFor<X, Y, Z>;
  return std::fma(static_cast<Real>(x), static_cast<Real>(y), static_cast<Real>(z));
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH detail::math::RealFor<X> ldexp(X x, int exponent) {
  return std::ldexp(static_cast<detail::math::RealFor<X>>(x), exponent);
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH detail::math::RealFor<X> frexp(X x, int* exponent) {
  return std::frexp(static_cast<detail::math::RealFor<X>>(x), exponent);
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH X modf(X x, X* whole) {
  return std::modf(x, whole);
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH bool isnan(X x) {
  return detail::isNan(x);
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH bool isfinite(X x) {
  return detail::isFinite(x);
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH bool isinf(X x) {
  return !detail::isFinite(x) && !detail::isNan(x);
}

template <detail::math::Argument X>
SKEPU_DETAIL_MATH bool signbit(X x) {
  return std::signbit(static_cast<detail::math::RealFor<X>>(x));
}

}  // namespace skepu::portable

#undef SKEPU_DETAIL_UNARY
#undef SKEPU_DETAIL_BINARY
