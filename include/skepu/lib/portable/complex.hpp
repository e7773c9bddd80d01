// The functions of <complex>, on the library's complex numbers. They are for finite arguments, and
// do not follow C's rules for infinities.
#pragma once

#include <type_traits>

#include "skepu/lib/complex.hpp"
#include "skepu/lib/portable/functions.hpp"

namespace skepu::detail {

/// As a constraint, it lets `portable::exp<float>` name just the real function.
template <class Z>
concept ComplexNumber = skepu::complex::is_skepu_complex<Z>::value;

/// `factor * exp(x) / 2`, which may be finite although `exp(x)` is not.
template <class T>
SKEPU_FUNCTION T timesHalfExp(T factor, T x) {
  if (factor == 0) return factor;
  const T root = portable::exp(x / 2);
  return factor * (root / 2) * root;
}

/// Beyond this, `sinh`, `cosh` and half of `exp` differ only in sign.
inline constexpr int kLargeExponent = 40;

/// `a * sinh(x) + i b * cosh(x)`.
template <class Z, class T>
SKEPU_FUNCTION Z timesSinhAndCosh(T a, T b, T x) {
  const T size = portable::abs(x);
  if (size > kLargeExponent) return {timesHalfExp(x < 0 ? -a : a, size), timesHalfExp(b, size)};
  return {a * portable::sinh(x), b * portable::cosh(x)};
}

}  // namespace skepu::detail

namespace skepu::portable {

// NOLINTBEGIN(misc-unused-using-decls)
using skepu::complex::complex;
using skepu::complex::conj;
using skepu::complex::imag;
using skepu::complex::real;
// NOLINTEND(misc-unused-using-decls)

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION constexpr T norm(const Z& z) {
  return sq_norm(z);
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION T abs(const Z& z) {
  return portable::hypot(z.re, z.im);
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION T arg(const Z& z) {
  return portable::atan2(z.im, z.re);
}

template <class T>
SKEPU_FUNCTION complex<T> polar(const T& radius, const T& angle = T()) {
  return {radius * portable::cos(angle), radius * portable::sin(angle)};
}

/// The root whose real part is not negative. The sign of a zero chooses the side of the cut.
template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z sqrt(const Z& z) {
  // Scaled, so that the sum neither overflows nor loses bits.
  const T scale = abs1(z) > 1 ? T{0.5} : T{0x1p27};
  const Z scaled = z * (scale * scale);
  const T larger = portable::sqrt((portable::abs(scaled) + portable::abs(scaled.re)) / 2) / scale;
  const T smaller = larger == 0 ? 0 : portable::abs(z.im) / (2 * larger);
  return {z.re < 0 ? smaller : larger, portable::copysign(z.re < 0 ? larger : smaller, z.im)};
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z exp(const Z& z) {
  if (z.im == 0) return {portable::exp(z.re), z.im};
  if (z.re <= detail::kLargeExponent) return portable::polar(portable::exp(z.re), z.im);
  const Z twice = portable::polar(T{2}, z.im);
  return {detail::timesHalfExp(twice.re, z.re), detail::timesHalfExp(twice.im, z.re)};
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z log(const Z& z) {
  const T x = portable::abs(z.re), y = portable::abs(z.im);
  const T larger = x < y ? y : x, smaller = x < y ? x : y;
  // `abs(z)` may overflow, and near 1 its rounding error would be all that is left.
  const T ratio = smaller == 0 ? 0 : smaller / larger;
  return {portable::log(larger) + portable::log1p(ratio * ratio) / 2, portable::arg(z)};
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z log10(const Z& z) {
  return portable::log(z) * detail::math::Constants<T>::kLog10E;
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z pow(const Z& z, const Z& exponent) {
  if (z == T{0}) return exponent.re == 0 && exponent.im != 0 ? 0 : portable::pow(T{0}, exponent.re);
  return portable::exp(exponent * portable::log(z));
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z pow(const Z& z, const std::type_identity_t<T>& exponent) {
  const T radius = portable::pow(portable::abs(z), exponent), angle = exponent * portable::arg(z);
  return angle == 0 ? Z(radius, angle) : portable::polar(radius, angle);
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z pow(const std::type_identity_t<T>& base, const Z& exponent) {
  return portable::pow(Z(base), exponent);
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z sinh(const Z& z) {
  return detail::timesSinhAndCosh<Z>(portable::cos(z.im), portable::sin(z.im), z.re);
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z cosh(const Z& z) {
  const Z swapped = detail::timesSinhAndCosh<Z>(portable::sin(z.im), portable::cos(z.im), z.re);
  return {swapped.im, swapped.re};
}

/// By the addition theorem, which cannot overflow.
template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z tanh(const Z& z) {
  const T a = portable::tanh(z.re), b = portable::tan(z.im);
  const T sech = 1 / portable::cosh(z.re), divisor = 1 + (a * b) * (a * b);
  return {a * (1 + b * b) / divisor, b * sech / divisor * sech};
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z sin(const Z& z) {
  const Z turned = portable::sinh(Z(-z.im, z.re));
  return {turned.im, -turned.re};
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z cos(const Z& z) {
  return portable::cosh(Z(-z.im, z.re));
}

template <detail::ComplexNumber Z, class T = typename Z::value_type>
SKEPU_FUNCTION Z tan(const Z& z) {
  const Z turned = portable::tanh(Z(-z.im, z.re));
  return {turned.im, -turned.re};
}

}  // namespace skepu::portable
