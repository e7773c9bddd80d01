// Proxies: how a user function reaches a container by index, on any back end.
//
// Take a proxy as `const Vec<T>&` or `Vec<const T>` to read it. Any other form counts as written,
// which outdates the container's other copies. No access is range-checked.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/annotations.hpp"

namespace skepu {
namespace detail {

template <class U, class T>
concept ConstOf = std::is_same_v<U, const T> && !std::is_const_v<T>;

}  // namespace detail

/// A whole Vector, or its part from an iterator to the end.
template <class T>
struct Vec {
  T* data;
  std::size_t size;

  SKEPU_FUNCTION T& operator()(std::size_t i) { return data[i]; }
  SKEPU_FUNCTION const T& operator()(std::size_t i) const { return data[i]; }
  SKEPU_FUNCTION T& operator[](std::size_t i) { return data[i]; }
  SKEPU_FUNCTION const T& operator[](std::size_t i) const { return data[i]; }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator Vec<U>() const {
    return {data, size};
  }
};

/// A whole Matrix.
template <class T>
struct Mat {
  T* data;
  std::size_t rows, cols;

  SKEPU_FUNCTION T& operator()(std::size_t i, std::size_t j) { return data[i * cols + j]; }
  SKEPU_FUNCTION const T& operator()(std::size_t i, std::size_t j) const {
    return data[i * cols + j];
  }
  SKEPU_FUNCTION T& operator[](std::size_t n) { return data[n]; }
  SKEPU_FUNCTION const T& operator[](std::size_t n) const { return data[n]; }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator Mat<U>() const {
    return {data, rows, cols};
  }
};

/// The row of a Matrix that belongs to the step: row `index.i`, or `index.row` in a 2D call.
template <class T>
struct MatRow {
  T* data;
  std::size_t cols;

  SKEPU_FUNCTION T& operator()(std::size_t j) { return data[j]; }
  SKEPU_FUNCTION const T& operator()(std::size_t j) const { return data[j]; }
  SKEPU_FUNCTION T& operator[](std::size_t j) { return data[j]; }
  SKEPU_FUNCTION const T& operator[](std::size_t j) const { return data[j]; }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator MatRow<U>() const {
    return {data, cols};
  }
};

/// The column of a Matrix that belongs to the step: column `index.i`, or `index.col` in a 2D call.
template <class T>
struct MatCol {
  T* data;
  std::size_t rows, cols;

  SKEPU_FUNCTION T& operator()(std::size_t i) { return data[i * cols]; }
  SKEPU_FUNCTION const T& operator()(std::size_t i) const { return data[i * cols]; }
  SKEPU_FUNCTION T& operator[](std::size_t i) { return data[i * cols]; }
  SKEPU_FUNCTION const T& operator[](std::size_t i) const { return data[i * cols]; }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator MatCol<U>() const {
    return {data, rows, cols};
  }
};

namespace detail {

enum class ProxyKind { None, Vec, Mat, MatRow, MatCol };

template <ProxyKind Kind, class T>
struct ProxyOf {
  static constexpr ProxyKind kKind = Kind;
  using Element = T;  ///< With its `const`.
};

template <class P>
struct ProxyTraits : ProxyOf<ProxyKind::None, void> {};
template <class T>
struct ProxyTraits<Vec<T>> : ProxyOf<ProxyKind::Vec, T> {};
template <class T>
struct ProxyTraits<Mat<T>> : ProxyOf<ProxyKind::Mat, T> {};
template <class T>
struct ProxyTraits<MatRow<T>> : ProxyOf<ProxyKind::MatRow, T> {};
template <class T>
struct ProxyTraits<MatCol<T>> : ProxyOf<ProxyKind::MatCol, T> {};

template <class P>
inline constexpr bool kIsProxy = ProxyTraits<std::remove_cvref_t<P>>::kKind != ProxyKind::None;

}  // namespace detail

template <class P>
struct is_skepu_container_proxy : std::bool_constant<detail::kIsProxy<P>> {};

}  // namespace skepu
