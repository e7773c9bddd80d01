// The level 2 routines that read one triangle of a square matrix. A row of the full matrix runs
// along a stored row and a stored column, so every device that takes part holds all of A.
#pragma once

#include <cstddef>
#include <functional>

#include "skepu/lib/blas/factor.hpp"
#include "skepu/lib/blas/updates.hpp"
#include "skepu/skeletons/call.hpp"
#include "skepu/skeletons/map_pairs_reduce.hpp"

namespace skepu::blas {
namespace triangles {
inline namespace SKEPU_DETAIL_COMPILER {

using operands::InPrecision;
using tiled::Factor;
using tiled::Form;

/// Checks that A can be n x n, and tells how to read it.
template <class TA>
Factor square(const char* routine, Form form, Uplo uplo, size_type n, const Matrix<TA>& A,
              size_type lda) {
  operands::checkOption(routine, "uplo", uplo);
  return {operands::checkMatrix(routine, "A", n, n, A, lda), form, uplo};
}

template <class TA>
Factor triangle(const char* routine, Uplo uplo, Op op, Diag diag, size_type n, const Matrix<TA>& A,
                size_type lda) {
  operands::checkOption(routine, "op", op);
  operands::checkOption(routine, "diag", diag);
  const Form form = diag == Diag::Unit ? Form::UnitTriangular : Form::Triangular;
  return square(routine, form, uplo, n, A, lda).with(op);
}

template <class S, class TA, class TX>
struct Term {
  Factor factor;
  Uplo nonzeros;
  operands::Walk inX;

  SKEPU_FUNCTION S operator()(Index2D index, const Mat<TA>& a, const Vec<TX>& x) const {
    using Real = real_type<S>;
    const size_type i = index.row;
    const size_type j = index.col;
    // What lies outside a triangle is no term at all: 0 times an infinity would be NaN.
    if (nonzeros == Uplo::Upper ? i > j : nonzeros == Uplo::Lower && i < j) return S(0);
    return factor.read<InPrecision<Real, TA>>(a, i, j) * operands::inPrecision<Real>(x[inX(j)]);
  }
};

/// The matrix that `factor` makes of A, times x.
template <class S, class TA, class X>
Vector<S> product(const char* routine, const Factor& factor, const Matrix<TA>& A,
                  const strided::View<X>& x) {
  const Term<S, TA, typename X::value_type> term{factor, factor.nonzeros(),
                                                 operands::walkOf(x.n, x.increment)};
  Vector<S> sums(x.n);
  auto sumRows = MapPairsReduce<0, 0>(term, std::plus<S>());
  if (x.n != 0) sumRows.setLabel(routine).setDefaultSize(x.n, x.n)(sums, A, x.data);
  return sums;
}

/// symv and hemv.
template <class Alpha, class TA, class TX, class Beta, class TY>
void addProduct(const char* routine, Form form, Uplo uplo, size_type n, Alpha alpha,
                const Matrix<TA>& A, size_type lda, const Vector<TX>& x, stride_type incx,
                Beta beta, Vector<TY>& y, stride_type incy) {
  using Real = real_type<TA, TX, TY>;
  using S = InPrecision<Real, scalar_type<TA, TX>>;
  operands::checkOutput<TY, TA, TX, Alpha, Beta>();
  const Factor factor = square(routine, form, uplo, n, A, lda);
  const auto xs = strided::view(routine, "x", n, x, incx);
  const auto ys = strided::view(routine, "y", n, y, incy);
  const Vector<S> sums = alpha == Alpha(0) ? Vector<S>() : product<S>(routine, factor, A, xs);
  updates::combine(routine, operands::inPrecision<Real>(alpha),
                   strided::View<const Vector<S>>{sums, n}, operands::inPrecision<Real>(beta), ys);
}

/// How many unknowns one thread finds, before all threads take them out of the other equations.
inline constexpr size_type kBlock = 32;

/// The unknowns from `first` on, in a triangular system.
template <class S, class TA>
struct Block {
  Factor factor;
  bool isLower;
  size_type first, count;

  SKEPU_FUNCTION InPrecision<real_type<S>, TA> coefficient(const Mat<TA>& a, size_type i,
                                                           size_type unknown) const {
    return factor.read<InPrecision<real_type<S>, TA>>(a, i, first + unknown);
  }

  /// The right-hand side of equation `i`, less the terms of the block's unknowns in [begin, end).
  SKEPU_FUNCTION S without(const Mat<TA>& a, const Vec<S>& found, size_type i, S side,
                           size_type begin, size_type end) const {
    for (size_type k = begin; k < end; ++k) side -= coefficient(a, i, k) * found[k];
    return side;
  }
};

/// Solves for the unknowns of one diagonal block by substitution, on one thread.
template <class S, class TA>
struct Substitute {
  Block<S, TA> block;

  SKEPU_FUNCTION void operator()(Vec<S> found, const Mat<TA>& a, const Vec<S>& sides) const {
    for (size_type known = 0; known < block.count; ++known) {
      const size_type k = block.isLower ? known : block.count - 1 - known;
      const size_type i = block.first + k;
      const size_type begin = block.isLower ? 0 : k + 1;
      const S rest = block.without(a, found, i, sides[i], begin, begin + known);
      const bool isUnit = block.factor.form == Form::UnitTriangular;
      found[k] = isUnit ? rest : rest / block.coefficient(a, i, k);
    }
  }
};

/// Subtracts the terms of a block's unknowns from a right-hand side. In the block's own rows it
/// gives the unknown.
template <class S, class TA>
struct Eliminate {
  Block<S, TA> block;

  SKEPU_FUNCTION S operator()(Index1D index, S side, const Mat<TA>& a, const Vec<S>& found) const {
    const bool isFound = index.i >= block.first && index.i < block.first + block.count;
    return isFound ? found[index.i - block.first]
                   : block.without(a, found, index.i, side, 0, block.count);
  }
};

/// Replaces the right-hand sides by the unknowns.
template <class S, class TA>
void solve(const char* routine, const Factor& factor, const Matrix<TA>& A, Vector<S>& sides) {
  const size_type n = sides.size();
  const bool isLower = factor.nonzeros() == Uplo::Lower;
  Vector<S> found(kBlock);
  for (size_type left = n; left != 0;) {
    const size_type count = left < kBlock ? left : kBlock;
    const Block<S, TA> block{factor, isLower, isLower ? n - left : left - count, count};
    const auto open = sides.begin() + static_cast<std::ptrdiff_t>(isLower ? n - left : 0);
    Call(Substitute<S, TA>{block}).setLabel(routine)(found, A, sides);
    Map<1>(Eliminate<S, TA>{block})
        .setLabel(routine)(open, open + static_cast<std::ptrdiff_t>(left), open, A, found);
    left -= count;
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace triangles

inline namespace SKEPU_DETAIL_COMPILER {

/// `y = alpha * A * x + beta * y`. A is symmetric and n x n, and only its triangle `uplo` is read.
/// What a zero scalar multiplies is not read.
template <class Alpha, class TA, class TX, class Beta, class TY>
void symv(Uplo uplo, size_type n, Alpha alpha, const Matrix<TA>& A, size_type lda,
          const Vector<TX>& x, stride_type incx, Beta beta, Vector<TY>& y, stride_type incy) {
  triangles::addProduct("symv", tiled::Form::Symmetric, uplo, n, alpha, A, lda, x, incx, beta, y,
                        incy);
}

/// As symv for a Hermitian A, whose diagonal counts as real.
template <class Alpha, class TA, class TX, class Beta, class TY>
void hemv(Uplo uplo, size_type n, Alpha alpha, const Matrix<TA>& A, size_type lda,
          const Vector<TX>& x, stride_type incx, Beta beta, Vector<TY>& y, stride_type incy) {
  triangles::addProduct("hemv", tiled::Form::Hermitian, uplo, n, alpha, A, lda, x, incx, beta, y,
                        incy);
}

/// `x = op(A) * x`. A is the triangle `uplo` of its matrix; with `Diag::Unit` its diagonal is 1,
/// and is not read.
template <class TA, class TX>
void trmv(Uplo uplo, Op op, Diag diag, size_type n, const Matrix<TA>& A, size_type lda,
          Vector<TX>& x, stride_type incx) {
  using S = scalar_type<TA, TX>;
  operands::checkOutput<TX, TA>();
  const auto factor = triangles::triangle("trmv", uplo, op, diag, n, A, lda);
  const auto xs = strided::view("trmv", "x", n, x, incx);
  const Vector<S> sums = triangles::product<S>("trmv", factor, A, xs);
  strided::copy("trmv", strided::View<const Vector<S>>{sums, n}, xs);
}

/// Replaces x by the z that solves `op(A) * z = x`, with A as for trmv. As in any BLAS, a zero on
/// the diagonal gives infinities or NaN, and no error.
template <class TA, class TX>
void trsv(Uplo uplo, Op op, Diag diag, size_type n, const Matrix<TA>& A, size_type lda,
          Vector<TX>& x, stride_type incx) {
  using S = scalar_type<TA, TX>;
  operands::checkOutput<TX, TA>();
  const auto factor = triangles::triangle("trsv", uplo, op, diag, n, A, lda);
  const auto xs = strided::view("trsv", "x", n, x, incx);
  Vector<S> sides = strided::gathered<S>("trsv", xs);
  triangles::solve("trsv", factor, A, sides);
  strided::copy("trsv", strided::View<Vector<S>>{sides, n}, xs);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
