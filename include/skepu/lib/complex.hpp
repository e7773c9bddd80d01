// Complex numbers whose arithmetic runs, with the same bits, on the host and on a GPU.
#pragma once

#include <cmath>
#include <ostream>
#include <sstream>
#include <type_traits>

#include "skepu/core/annotations.hpp"

namespace skepu::complex {

/// The number `re + im i`, laid out as `std::complex<T>` is.
///
///     auto dot = skepu::MapReduce(skepu::fn<mul<FComplex>>, skepu::fn<add<FComplex>>);
///
/// A product follows the school formula, so one with an infinite factor may have NaN parts.
template <class T>
struct complex {
  using value_type = T;

  T re = 0;
  T im = 0;

  constexpr complex() = default;

  template <class Re>
  requires std::is_arithmetic_v<Re> SKEPU_FUNCTION constexpr complex(Re realPart)
      : re(static_cast<T>(realPart)) {}

  template <class Re, class Im>
  requires std::is_arithmetic_v<Re> && std::is_arithmetic_v<Im> SKEPU_FUNCTION constexpr complex(
      Re realPart, Im imaginaryPart)
      : re(static_cast<T>(realPart)), im(static_cast<T>(imaginaryPart)) {}

  template <class U>
  SKEPU_FUNCTION constexpr complex(const complex<U>& z) : complex(z.re, z.im) {}

  SKEPU_FUNCTION constexpr T real() const { return re; }
  SKEPU_FUNCTION constexpr T imag() const { return im; }
  SKEPU_FUNCTION constexpr void real(T value) { re = value; }
  SKEPU_FUNCTION constexpr void imag(T value) { im = value; }
};

using FComplex = complex<float>;
using DComplex = complex<double>;

// nvcc lets device code read the parts of these, but not copy the whole. There, write `C(1)`.
inline constexpr FComplex FZero{0, 0};
inline constexpr FComplex FOne{1, 0};
inline constexpr DComplex DZero{0, 0};
inline constexpr DComplex DOne{1, 0};

template <class C>
struct is_skepu_complex : std::false_type {};
template <class T>
struct is_skepu_complex<complex<T>> : std::true_type {};
template <class C>
struct is_skepu_complex<const C> : is_skepu_complex<C> {};

/// `type` is that of the parts of a complex number, or a real type itself.
template <class C>
struct value_type : std::type_identity<C> {};
template <class T>
struct value_type<complex<T>> : std::type_identity<T> {};
template <class C>
struct value_type<const C> : value_type<C> {};

template <class C>
using value_type_t = typename value_type<C>::type;

// Two complex operands give the wider of their types. A real operand is converted to the type of
// the parts and stays real, so it spends no arithmetic on an imaginary zero.

template <class T>
SKEPU_FUNCTION constexpr complex<T> operator+(complex<T> z) {
  return z;
}

template <class T>
SKEPU_FUNCTION constexpr complex<T> operator-(complex<T> z) {
  return {-z.re, -z.im};
}

template <class T, class U>
SKEPU_FUNCTION constexpr complex<std::common_type_t<T, U>> operator+(complex<T> a, complex<U> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator+(complex<T> a, std::type_identity_t<T> b) {
  return {a.re + b, a.im};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator+(std::type_identity_t<T> a, complex<T> b) {
  return {a + b.re, b.im};
}

template <class T, class U>
SKEPU_FUNCTION constexpr complex<std::common_type_t<T, U>> operator-(complex<T> a, complex<U> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator-(complex<T> a, std::type_identity_t<T> b) {
  return {a.re - b, a.im};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator-(std::type_identity_t<T> a, complex<T> b) {
  return {a - b.re, -b.im};
}

template <class T, class U>
SKEPU_FUNCTION constexpr complex<std::common_type_t<T, U>> operator*(complex<T> a, complex<U> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator*(complex<T> a, std::type_identity_t<T> b) {
  return {a.re * b, a.im * b};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator*(std::type_identity_t<T> a, complex<T> b) {
  return {a * b.re, a * b.im};
}

/// Smith's method. It never squares `b`, which would halve the range of its exponent.
template <class T, class U>
requires std::is_floating_point_v<std::common_type_t<T, U>>
    SKEPU_FUNCTION constexpr complex<std::common_type_t<T, U>> operator/(complex<T> a,
                                                                         complex<U> b) {
  const complex<std::common_type_t<T, U>> d = b;
  if ((d.re < 0 ? -d.re : d.re) < (d.im < 0 ? -d.im : d.im)) {
    const auto ratio = d.re / d.im;
    const auto divisor = d.re * ratio + d.im;
    return {(a.re * ratio + a.im) / divisor, (a.im * ratio - a.re) / divisor};
  }
  const auto ratio = d.im / d.re;
  const auto divisor = d.re + d.im * ratio;
  return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator/(complex<T> a, std::type_identity_t<T> b) {
  return {a.re / b, a.im / b};
}
template <class T>
SKEPU_FUNCTION constexpr complex<T> operator/(std::type_identity_t<T> a, complex<T> b) {
  return complex<T>(a) / b;
}

template <class T, class Other>
SKEPU_FUNCTION constexpr complex<T>& operator+=(complex<T>& a, Other b) {
  return a = a + b;
}
template <class T, class Other>
SKEPU_FUNCTION constexpr complex<T>& operator-=(complex<T>& a, Other b) {
  return a = a - b;
}
template <class T, class Other>
SKEPU_FUNCTION constexpr complex<T>& operator*=(complex<T>& a, Other b) {
  return a = a * b;
}
template <class T, class Other>
SKEPU_FUNCTION constexpr complex<T>& operator/=(complex<T>& a, Other b) {
  return a = a / b;
}

// The compiler derives `!=`, and the forms with the real operand on the left.
template <class T, class U>
SKEPU_FUNCTION constexpr bool operator==(complex<T> a, complex<U> b) {
  return a.re == b.re && a.im == b.im;
}
template <class T>
SKEPU_FUNCTION constexpr bool operator==(complex<T> a, std::type_identity_t<T> b) {
  return a.re == b && a.im == 0;
}

// Each of these is one function for each C, so that `skepu::fn<add<FComplex>>` names it. C may be
// a real type too.

template <class C>
SKEPU_FUNCTION constexpr C add(C a, C b) {
  return a + b;
}

template <class C>
SKEPU_FUNCTION constexpr C sub(C a, C b) {
  return a - b;
}

template <class C>
SKEPU_FUNCTION constexpr C mul(C a, C b) {
  return a * b;
}

template <class C>
SKEPU_FUNCTION constexpr C real_div(C z, value_type_t<C> divisor) {
  return z / divisor;
}

template <class C>
SKEPU_FUNCTION constexpr C conj(C z) {
  if constexpr (is_skepu_complex<C>::value) z.im = -z.im;
  return z;
}

template <class C>
SKEPU_FUNCTION constexpr value_type_t<C> real(C z) {
  return complex<value_type_t<C>>(z).re;
}

template <class C>
SKEPU_FUNCTION constexpr value_type_t<C> imag(C z) {
  return complex<value_type_t<C>>(z).im;
}

/// `re * re + im * im`.
template <class C>
SKEPU_FUNCTION constexpr value_type_t<C> sq_norm(C z) {
  if constexpr (is_skepu_complex<C>::value) {
    return z.re * z.re + z.im * z.im;
  } else {
    return z * z;
  }
}

/// `|re| + |im|`, which BLAS uses as a cheap magnitude.
template <class C>
SKEPU_FUNCTION value_type_t<C> abs1(C z) {
  if constexpr (is_skepu_complex<C>::value) {
    return abs1(z.re) + abs1(z.im);
  } else if constexpr (std::is_floating_point_v<C>) {
    return std::fabs(z);
  } else {
    return z > 0 ? z : static_cast<C>(-z);
  }
}

/// Writes `1-2i`. A field width applies to the whole number.
template <class T>
std::ostream& operator<<(std::ostream& os, const complex<T>& z) {
  std::ostringstream text;
  text.flags(os.flags());
  text.precision(os.precision());
  text.imbue(os.getloc());
  // Adding 0 turns -0 into 0: a conjugated real number prints as `1+0i`.
  text << z.re << std::noshowpos << (std::signbit(z.im + 0) ? "" : "+") << z.im + 0 << 'i';
  return os << text.str();
}

}  // namespace skepu::complex
