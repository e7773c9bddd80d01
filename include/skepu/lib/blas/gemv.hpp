// gemv: the product of a dense matrix and a vector.
#pragma once

#include "skepu/lib/blas/products.hpp"
#include "skepu/skeletons/map.hpp"

namespace skepu::blas {
namespace products {
inline namespace SKEPU_DETAIL_COMPILER {

template <class T>
SKEPU_FUNCTION T elementAt(Index2D index, const Mat<T>& a, size_type pitch) {
  return a[index.row * pitch + index.col];
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace products

inline namespace SKEPU_DETAIL_COMPILER {

/// `y = alpha * op(A) * x + beta * y`, where A is m x n. What a 0 multiplies is not read.
///
///     blas::gemv(blas::Op::NoTrans, m, n, 1, a, n, x, 1, 0, y, 1);
///
/// A Matrix of another shape is first copied into that one. x and y may be one vector.
template <class Alpha, class TA, class TX, class Beta, class TY>
void gemv(Op op, size_type m, size_type n, Alpha alpha, const Matrix<TA>& a, size_type lda,
          const Vector<TX>& x, stride_type incx, Beta beta, Vector<TY>& y, stride_type incy) {
  operands::checkOption("gemv", "op", op);
  const size_type pitch = operands::checkMatrix("gemv", "A", m, n, a, lda);
  const auto xs = strided::view("gemv", "x", op == Op::NoTrans ? n : m, x, incx);
  const auto ys = strided::view("gemv", "y", op == Op::NoTrans ? m : n, y, incy);
  if (a.total_rows() == m && a.total_cols() == n) {
    return products::multiply("gemv", op, alpha, a, xs, beta, ys);
  }
  Matrix<TA> part(m, n);
  Map<0>(fn<products::elementAt<TA>>).setLabel("gemv")(part, a, pitch);
  products::multiply("gemv", op, alpha, part, xs, beta, ys);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
