// The small algorithms of the standard library, callable on a GPU.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>

#include "skepu/lib/portable/arithmetic.hpp"

namespace skepu::detail {

/// `std::less<>`, callable on a GPU.
struct ByOperatorLess {
  template <class T>
  SKEPU_FUNCTION constexpr bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

}  // namespace skepu::detail

namespace skepu::portable {

// Of equal values, these return the first.

template <class T, class Less = detail::ByOperatorLess>
SKEPU_FUNCTION constexpr const T& min(const T& a, const T& b, Less less = {}) {
  return less(b, a) ? b : a;
}

template <class T, class Less = detail::ByOperatorLess>
SKEPU_FUNCTION constexpr const T& max(const T& a, const T& b, Less less = {}) {
  return less(a, b) ? b : a;
}

template <class T, class Less = detail::ByOperatorLess>
SKEPU_FUNCTION constexpr T min(std::initializer_list<T> values, Less less = {}) {
  T least = *values.begin();
  for (const T& value : values) least = portable::min(least, value, less);
  return least;
}

template <class T, class Less = detail::ByOperatorLess>
SKEPU_FUNCTION constexpr T max(std::initializer_list<T> values, Less less = {}) {
  T most = *values.begin();
  for (const T& value : values) most = portable::max(most, value, less);
  return most;
}

template <class T, class Less = detail::ByOperatorLess>
SKEPU_FUNCTION constexpr const T& clamp(const T& value, const T& low, const T& high,
                                        Less less = {}) {
  return portable::min(portable::max(value, low, less), high, less);
}

template <class T>
SKEPU_FUNCTION constexpr void swap(T& a, T& b) {
  T old = std::move(a);
  a = std::move(b);
  b = std::move(old);
}

template <class T, std::size_t N>
SKEPU_FUNCTION constexpr void swap(T (&a)[N], T (&b)[N]) {
  for (std::size_t i = 0; i < N; ++i) portable::swap(a[i], b[i]);
}

/// Exact at both ends, and monotonic in `at`.
template <class A, class B, class T>
SKEPU_FUNCTION constexpr detail::math::RealFor<A, B, T> lerp(A from, B to, T at) {
  using Real = detail::math::RealFor<A, B, T>;
  const auto a = static_cast<Real>(from), b = static_cast<Real>(to), t = static_cast<Real>(at);
  const bool spansZero = portable::min(a, b) <= 0 && portable::max(a, b) >= 0;
  if (spansZero) return t * b + (1 - t) * a;
  const Real value = t == 1 ? b : a + t * (b - a);
  return (t > 1) == (b > a) ? portable::max(value, b) : portable::min(value, b);
}

}  // namespace skepu::portable
