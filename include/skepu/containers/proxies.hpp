// Proxies: how a user function reaches a container by index, on any back end.
//
// Take a proxy as `const Vec<T>&` or `Vec<const T>` to read it. Any other form counts as written,
// which invalidates the container's other copies. Only SKEPU_CHECKED range-checks an access.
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
  T* data = nullptr;
  std::size_t size = 0;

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

/// A whole SparseMatrix, which is only ever read. Row r has the entries from `row_offsets[r]` up to
/// `row_offsets[r + 1]`.
template <class T>
struct SparseMat {
  T* data;
  std::size_t* row_offsets;
  std::size_t* col_indices;
  std::size_t count;  ///< Of the entries.

  SKEPU_FUNCTION const T& operator[](std::size_t n) const {
    SKEPU_DETAIL_CHECK_INDEX("SparseMat", "entry", n, count);
    return data[n];
  }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator SparseMat<U>() const {
    return {data, row_offsets, col_indices, count};
  }
};

/// The row of a Matrix that belongs to the iteration: row `index.i`, or `index.row` in a 2D call.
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

/// The column of a Matrix that belongs to the iteration: column `index.i`, or `index.col` in a 2D
/// call.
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

/// A whole Tensor3.
template <class T>
struct Ten3 {
  T* data;
  std::size_t size_i, size_j, size_k;
  std::size_t stride_1, stride_2;  ///< The elements between neighbours in i and in j.

  SKEPU_FUNCTION T& operator()(std::size_t i, std::size_t j, std::size_t k) { return at(i, j, k); }
  SKEPU_FUNCTION const T& operator()(std::size_t i, std::size_t j, std::size_t k) const {
    return at(i, j, k);
  }
  SKEPU_FUNCTION T& operator[](std::size_t n) { return at(n); }
  SKEPU_FUNCTION const T& operator[](std::size_t n) const { return at(n); }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator Ten3<U>() const {
    return {data, size_i, size_j, size_k, stride_1, stride_2};
  }

 private:
  SKEPU_FUNCTION T& at(std::size_t i, std::size_t j, std::size_t k) const {
    SKEPU_DETAIL_CHECK_INDEX("Ten3", "i", i, size_i);
    SKEPU_DETAIL_CHECK_INDEX("Ten3", "j", j, size_j);
    SKEPU_DETAIL_CHECK_INDEX("Ten3", "k", k, size_k);
    return data[i * stride_1 + j * stride_2 + k];
  }
  SKEPU_FUNCTION T& at(std::size_t n) const {
    SKEPU_DETAIL_CHECK_INDEX("Ten3", "index", n, size_i * stride_1);
    return data[n];
  }
};

/// A whole Tensor4.
template <class T>
struct Ten4 {
  T* data;
  std::size_t size_i, size_j, size_k, size_l;
  std::size_t stride_1, stride_2, stride_3;  ///< The elements between neighbours in i, j and k.

  SKEPU_FUNCTION T& operator()(std::size_t i, std::size_t j, std::size_t k, std::size_t l) {
    return at(i, j, k, l);
  }
  SKEPU_FUNCTION const T& operator()(std::size_t i, std::size_t j, std::size_t k,
                                     std::size_t l) const {
    return at(i, j, k, l);
  }
  SKEPU_FUNCTION T& operator[](std::size_t n) { return at(n); }
  SKEPU_FUNCTION const T& operator[](std::size_t n) const { return at(n); }

  template <detail::ConstOf<T> U>
  SKEPU_FUNCTION operator Ten4<U>() const {
    return {data, size_i, size_j, size_k, size_l, stride_1, stride_2, stride_3};
  }

 private:
  SKEPU_FUNCTION T& at(std::size_t i, std::size_t j, std::size_t k, std::size_t l) const {
    SKEPU_DETAIL_CHECK_INDEX("Ten4", "i", i, size_i);
    SKEPU_DETAIL_CHECK_INDEX("Ten4", "j", j, size_j);
    SKEPU_DETAIL_CHECK_INDEX("Ten4", "k", k, size_k);
    SKEPU_DETAIL_CHECK_INDEX("Ten4", "l", l, size_l);
    return data[i * stride_1 + j * stride_2 + k * stride_3 + l];
  }
  SKEPU_FUNCTION T& at(std::size_t n) const {
    SKEPU_DETAIL_CHECK_INDEX("Ten4", "index", n, size_i * stride_1);
    return data[n];
  }
};

SKEPU_DETAIL_END_CHECKED

namespace detail {

SKEPU_DETAIL_BEGIN_CHECKED

template <class T>
Ten3<T> tensorProxy(T* data, std::size_t i, std::size_t j, std::size_t k) {
  return {data, i, j, k, j * k, k};
}

template <class T>
Ten4<T> tensorProxy(T* data, std::size_t i, std::size_t j, std::size_t k, std::size_t l) {
  return {data, i, j, k, l, j * k * l, k * l, l};
}

SKEPU_DETAIL_END_CHECKED

enum class ProxyKind { None, Vec, Mat, MatRow, MatCol, Ten3, Ten4, SparseMat };

/// The dimensions of the container that a proxy stands for.
constexpr int rankFor(ProxyKind kind) {
  if (kind == ProxyKind::Ten3) return 3;
  if (kind == ProxyKind::Ten4) return 4;
  return kind == ProxyKind::Vec ? 1 : 2;
}

/// The members of a ProxyTraits.
template <ProxyKind Kind, class T>
struct ProxyOf {
  static constexpr ProxyKind kKind = Kind;
  using Element = T;  ///< With its `const`.
};

/// The kind and the element type of a proxy; `None` for any other type.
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
template <class T>
struct ProxyTraits<Ten3<T>> : ProxyOf<ProxyKind::Ten3, T> {};
template <class T>
struct ProxyTraits<Ten4<T>> : ProxyOf<ProxyKind::Ten4, T> {};
template <class T>
struct ProxyTraits<SparseMat<T>> : ProxyOf<ProxyKind::SparseMat, T> {};

template <class P>
inline constexpr bool kIsProxy = ProxyTraits<std::remove_cvref_t<P>>::kKind != ProxyKind::None;

}  // namespace detail

template <class P>
struct is_skepu_container_proxy : std::bool_constant<detail::kIsProxy<P>> {};

}  // namespace skepu
