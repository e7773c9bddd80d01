// The product of a sparse matrix and a vector.
#pragma once

#include <string>

#include "skepu/containers/sparse_matrix.hpp"
#include "skepu/lib/blas/products.hpp"

namespace skepu::blas::sparse {
inline namespace SKEPU_DETAIL_COMPILER {

/// `y = alpha * op(A) * x + beta * y`, with the same bits on every back end. What a 0 multiplies is
/// not read.
///
///     blas::sparse::csrmv(blas::Op::NoTrans, 1, a, x, 0, y);
///
/// Throws ShapeError, and changes nothing, unless x and y have the extents of A. They may be one
/// vector.
template <class Alpha, class TA, class TX, class Beta, class TY>
void csrmv(Op op, Alpha alpha, const SparseMatrix<TA>& a, const Vector<TX>& x, Beta beta,
           Vector<TY>& y) {
  using std::to_string;
  constexpr const char* kName = "sparse::csrmv";
  operands::checkElements<TA, TX, TY>();
  operands::checkOption(kName, "op", op);
  const size_type rows = op == Op::NoTrans ? a.total_rows() : a.total_cols();
  const size_type cols = op == Op::NoTrans ? a.total_cols() : a.total_rows();
  if (x.size() != cols || y.size() != rows) {
    operands::refuse(kName, "op(A) is " + to_string(rows) + " x " + to_string(cols) +
                                ", but x has " + to_string(x.size()) + " elements and y has " +
                                to_string(y.size()) +
                                ". Give x one for each column, and y one for each row.");
  }
  products::multiply(kName, op, alpha, a, strided::View<const Vector<TX>>{x, cols}, beta,
                     strided::View<Vector<TY>>{y, rows});
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas::sparse
