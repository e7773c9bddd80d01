// The calls of the products' tests. Their kernels are compiled once, in calls.cpp.
#pragma once

#include <cstddef>
#include <optional>
#include <skepu-lib/blas.hpp>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/values.hpp"

namespace product_test {

using skepu::Matrix;
using skepu::ReduceMode;
using skepu::SparseMatrix;
using skepu::Vector;
using skepu::blas::Op;
using support::Affine;

/// `MapReduce(term, op)(y, a, x)`, which must run on `spec`. For floats, the term is `a * x + x`
/// and the operator adds. For Affine, the term is `{a | 1, x}` and the operator composes.
template <class M, class X, class T>
void fold(const skepu::BackendSpec& spec, ReduceMode mode, Vector<T>& y, const M& a,
          const Vector<X>& x, std::optional<T> start = {});

/// `y = a x + b x`, by a Map with two SparseMat parameters.
void multiplyByProxies(const skepu::BackendSpec& spec, Vector<float>& y, SparseMatrix<float>& a,
                       const Vector<float>& x, const SparseMatrix<float>& b);

// These run on the global back end. T is `double` or FComplex.

template <class T>
void gemv(Op op, std::size_t m, std::size_t n, T alpha, const Matrix<T>& a, const Vector<T>& x,
          int incx, double beta, Vector<T>& y, int incy, std::size_t lda = 0);
template <class T>
void csrmv(Op op, T alpha, const SparseMatrix<T>& a, const Vector<T>& x, double beta, Vector<T>& y);

/// Rows of these lengths, with random values in scattered columns.
template <class T>
SparseMatrix<T> sparseWith(const std::vector<std::size_t>& lengths, std::size_t cols) {
  std::vector<std::size_t> pointers{0};
  std::vector<std::size_t> columns;
  for (const std::size_t length : lengths) {
    const std::size_t first = support::mix(pointers.size()) % cols;
    for (std::size_t k = 0; k < length; ++k)
      columns.push_back((first + k * (cols / length)) % cols);
    pointers.push_back(columns.size());
  }
  return SparseMatrix<T>::from_csr(lengths.size(), cols, pointers, columns,
                                   support::randomValues<T>(columns.size()));
}

}  // namespace product_test
