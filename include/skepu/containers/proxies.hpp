// Proxies: how a user function reaches a container by index, on any back end.
//
// Take a proxy as `const Vec<T>&` or `Vec<const T>` to read it. Any other form counts as written,
// which outdates the container's other copies. Only SKEPU_CHECKED range-checks an access.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/annotations.hpp"
#include "skepu/runtime/check.hpp"

namespace skepu {
namespace detail {

template <class U, class T>
concept ConstOf = std::is_same_v<U, const T> && !std::is_const_v<T>;

}  // namespace detail

SKEPU_DETAIL_BEGIN_CHECKED

/// A whole Vector, or its part from an iterator to the end.
template <class T>
struct Vec {
  T* data;
  std::size_t size;

  SKEPU_FUNCTION T& operator()(std::size_t i) { return at(i); }
  SKEPU_FUNCTION const T& operator()(std::size_t i) const { return at(i); }
  SKEPU_FUNCTION T& operator[](std::size_t i) { return at(i); }
  SKEPU_FUNCTION const T& operator[](std::size_t i) const { return at(i); }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator Vec<U>() const {
    return {data, size};
  }

 private:
  SKEPU_FUNCTION T& at(std::size_t i) const {
    SKEPU_DETAIL_CHECK_INDEX("Vec", "index", i, size);
    return data[i];
  }
};

/// A whole Matrix.
template <class T>
struct Mat {
  T* data;
  std::size_t rows, cols;

  SKEPU_FUNCTION T& operator()(std::size_t i, std::size_t j) { return at(i, j); }
  SKEPU_FUNCTION const T& operator()(std::size_t i, std::size_t j) const { return at(i, j); }
  SKEPU_FUNCTION T& operator[](std::size_t n) { return at(n); }
  SKEPU_FUNCTION const T& operator[](std::size_t n) const { return at(n); }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator Mat<U>() const {
    return {data, rows, cols};
  }

 private:
  SKEPU_FUNCTION T& at(std::size_t i, std::size_t j) const {
    SKEPU_DETAIL_CHECK_INDEX("Mat", "row", i, rows);
    SKEPU_DETAIL_CHECK_INDEX("Mat", "column", j, cols);
    return data[i * cols + j];
  }
  SKEPU_FUNCTION T& at(std::size_t n) const {
    SKEPU_DETAIL_CHECK_INDEX("Mat", "index", n, rows * cols);
    return data[n];
  }
};

/// The row of a Matrix that belongs to the step: row `index.i`, or `index.row` in a 2D call.
template <class T>
struct MatRow {
  T* data;
  std::size_t cols;

  SKEPU_FUNCTION T& operator()(std::size_t j) { return at(j); }
  SKEPU_FUNCTION const T& operator()(std::size_t j) const { return at(j); }
  SKEPU_FUNCTION T& operator[](std::size_t j) { return at(j); }
  SKEPU_FUNCTION const T& operator[](std::size_t j) const { return at(j); }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator MatRow<U>() const {
    return {data, cols};
  }

 private:
  SKEPU_FUNCTION T& at(std::size_t j) const {
    SKEPU_DETAIL_CHECK_INDEX("MatRow", "column", j, cols);
    return data[j];
  }
};

/// The column of a Matrix that belongs to the step: column `index.i`, or `index.col` in a 2D call.
template <class T>
struct MatCol {
  T* data;
  std::size_t rows, cols;

  SKEPU_FUNCTION T& operator()(std::size_t i) { return at(i); }
  SKEPU_FUNCTION const T& operator()(std::size_t i) const { return at(i); }
  SKEPU_FUNCTION T& operator[](std::size_t i) { return at(i); }
  SKEPU_FUNCTION const T& operator[](std::size_t i) const { return at(i); }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator MatCol<U>() const {
    return {data, rows, cols};
  }

 private:
  SKEPU_FUNCTION T& at(std::size_t i) const {
    SKEPU_DETAIL_CHECK_INDEX("MatCol", "row", i, rows);
    return data[i * cols];
  }
};

SKEPU_DETAIL_END_CHECKED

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
