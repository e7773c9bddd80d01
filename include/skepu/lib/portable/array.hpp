// std::array, for a GPU.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/lib/portable/algorithms.hpp"

namespace skepu::portable {

/// It has no reverse iterators, and no `at`, since a GPU cannot throw. It may be a container's
/// element.
template <class T, std::size_t N>
struct array {
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = T*;
  using const_iterator = const T*;

  T elements[N == 0 ? 1 : N];

  SKEPU_FUNCTION constexpr size_type size() const noexcept { return N; }
  SKEPU_FUNCTION constexpr size_type max_size() const noexcept { return N; }
  SKEPU_FUNCTION constexpr bool empty() const noexcept { return N == 0; }

  SKEPU_FUNCTION constexpr T& operator[](size_type i) { return elements[i]; }
  SKEPU_FUNCTION constexpr const T& operator[](size_type i) const { return elements[i]; }
  SKEPU_FUNCTION constexpr T& front() { return elements[0]; }
  SKEPU_FUNCTION constexpr const T& front() const { return elements[0]; }
  SKEPU_FUNCTION constexpr T& back() { return elements[N - 1]; }
  SKEPU_FUNCTION constexpr const T& back() const { return elements[N - 1]; }

  SKEPU_FUNCTION constexpr T* data() noexcept { return elements; }
  SKEPU_FUNCTION constexpr const T* data() const noexcept { return elements; }
  SKEPU_FUNCTION constexpr T* begin() noexcept { return elements; }
  SKEPU_FUNCTION constexpr const T* begin() const noexcept { return elements; }
  SKEPU_FUNCTION constexpr const T* cbegin() const noexcept { return elements; }
  SKEPU_FUNCTION constexpr T* end() noexcept { return elements + N; }
  SKEPU_FUNCTION constexpr const T* end() const noexcept { return elements + N; }
  SKEPU_FUNCTION constexpr const T* cend() const noexcept { return elements + N; }

  SKEPU_FUNCTION constexpr void fill(const T& value) {
    for (T& element : *this) element = value;
  }
  SKEPU_FUNCTION constexpr void swap(array& other) { portable::swap(*this, other); }
  /// Without it, `std::sort` would find two equal matches.
  SKEPU_FUNCTION friend constexpr void swap(array& a, array& b) { a.swap(b); }

  SKEPU_FUNCTION friend constexpr bool operator==(const array& a, const array& b) {
    bool areEqual = true;
    for (size_type i = 0; i != N; ++i) areEqual = areEqual && a[i] == b[i];
    return areEqual;
  }
  SKEPU_FUNCTION friend constexpr bool operator<(const array& a, const array& b) {
    for (size_type i = 0; i != N; ++i) {
      if (a[i] < b[i] || b[i] < a[i]) return a[i] < b[i];
    }
    return false;
  }

  // `<=>` would return a type whose operators a GPU cannot call.
  SKEPU_FUNCTION friend constexpr bool operator>(const array& a, const array& b) { return b < a; }
  SKEPU_FUNCTION friend constexpr bool operator<=(const array& a, const array& b) {
    return !(b < a);
  }
  SKEPU_FUNCTION friend constexpr bool operator>=(const array& a, const array& b) {
    return !(a < b);
  }
};

template <class T, class... Rest>
array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <std::size_t I, class T, std::size_t N>
requires(I < N) SKEPU_FUNCTION constexpr T& get(array<T, N>& values) { return values[I]; }

template <std::size_t I, class T, std::size_t N>
requires(I < N) SKEPU_FUNCTION constexpr const T& get(const array<T, N>& values) {
  return values[I];
}

template <std::size_t I, class T, std::size_t N>
requires(I < N) SKEPU_FUNCTION constexpr T&& get(array<T, N>&& values) {
  return std::move(values[I]);
}

}  // namespace skepu::portable

template <class T, std::size_t N>
struct std::tuple_size<skepu::portable::array<T, N>> : std::integral_constant<std::size_t, N> {};

template <std::size_t I, class T, std::size_t N>
struct std::tuple_element<I, skepu::portable::array<T, N>> : std::type_identity<T> {};
