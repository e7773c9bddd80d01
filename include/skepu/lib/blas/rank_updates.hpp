// The level 2 routines that add products of two vectors to a matrix. Each is one Map over the
// matrix, so every device holds only its own rows.
#pragma once

#include <cstddef>

#include "skepu/lib/blas/operands.hpp"
#include "skepu/skeletons/map.hpp"

namespace skepu::blas {
namespace outer {
inline namespace SKEPU_DETAIL_COMPILER {

/// What distinguishes the rank-1 and rank-2 update routines from each other.
struct Kind {
  const char* routine;
  bool conjugates = false;  ///< The right factor. For a triangle, the diagonal then is real.
  bool isTriangle = false;
  bool addsMirror = false;  ///< The transpose of the product, conjugated if its right factor is.
};

/// The user function of a rank update: gives the new value of one element of A.
template <class Alpha, class TA, class TX, class TY>
struct AddProducts {
  // A Kind without its name, which is a pointer to the host.
  bool conjugates, isTriangle, addsMirror;
  Uplo part;
  Alpha alpha;
  operands::Walk inX, inY;
  size_type cols, pitch, containerCols;

  SKEPU_FUNCTION TA operator()(Index2D index, TA old, const Vec<TX>& x, const Vec<TY>& y) const {
    if (pitch != containerCols) {
      const size_type position = index.row * containerCols + index.col;
      index = {position / pitch, position % pitch};
    }
    const size_type i = index.row;
    const size_type j = index.col;
    if (j >= cols || (part == Uplo::Upper ? i > j : part == Uplo::Lower && i < j)) return old;

    auto sum = operands::inPrecision<real_type<Alpha>>(old) + product(x, y, i, j);
    if (addsMirror) sum += conjugatedIfAsked(product(x, y, j, i));
    const bool isReal = conjugates && isTriangle && i == j;
    return isReal ? static_cast<TA>(real(sum)) : static_cast<TA>(sum);
  }

  SKEPU_FUNCTION scalar_type<Alpha, TX, TY> product(const Vec<TX>& x, const Vec<TY>& y, size_type i,
                                                    size_type j) const {
    using Real = real_type<Alpha>;
    return alpha * operands::inPrecision<Real>(x[inX(i)]) *
           conjugatedIfAsked(operands::inPrecision<Real>(y[inY(j)]));
  }

  template <class T>
  SKEPU_FUNCTION T conjugatedIfAsked(T value) const {
    return conjugates ? conj(value) : value;
  }
};

template <class Alpha, class TX, class TY, class TA>
void add(const Kind& kind, Uplo part, size_type m, size_type n, Alpha alpha, const Vector<TX>& x,
         stride_type incx, const Vector<TY>& y, stride_type incy, Matrix<TA>& A, size_type lda) {
  operands::checkOutput<TA, TX, TY, Alpha>();
  if (kind.isTriangle) operands::checkOption(kind.routine, "uplo", part);
  const operands::Walk inX = operands::checkVector(kind.routine, "x", m, x, incx);
  const operands::Walk inY = operands::checkVector(kind.routine, "y", n, y, incy);
  const size_type pitch = operands::checkMatrix(kind.routine, "A", m, n, A, lda);
  if (m == 0 || n == 0 || alpha == Alpha(0)) return;

  auto factor = operands::inPrecision<real_type<TA, TX, TY>>(alpha);
  const AddProducts<decltype(factor), TA, TX, TY> function{
      kind.conjugates, kind.isTriangle, kind.addsMirror, part, factor, inX, inY, n,
      pitch,           A.total_cols()};
  const auto end = A.begin() + static_cast<std::ptrdiff_t>((m - 1) * pitch + n);
  Map<1>(function).setLabel(kind.routine)(A.begin(), end, A.begin(), x, y);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace outer

inline namespace SKEPU_DETAIL_COMPILER {

/// `A(i, j) += alpha * x[i] * conj(y[j])`, where A is m x n.
template <class Alpha, class TX, class TY, class TA>
void ger(size_type m, size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx,
         const Vector<TY>& y, stride_type incy, Matrix<TA>& A, size_type lda) {
  outer::add(outer::Kind{.routine = "ger", .conjugates = true}, Uplo::General, m, n, alpha, x, incx,
             y, incy, A, lda);
}

/// `A(i, j) += alpha * x[i] * y[j]`.
template <class Alpha, class TX, class TY, class TA>
void geru(size_type m, size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx,
          const Vector<TY>& y, stride_type incy, Matrix<TA>& A, size_type lda) {
  outer::add(outer::Kind{.routine = "geru"}, Uplo::General, m, n, alpha, x, incx, y, incy, A, lda);
}

/// `A(i, j) += alpha * x[i] * x[j]`, in the triangle `uplo`.
template <class Alpha, class TX, class TA>
void syr(Uplo uplo, size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx, Matrix<TA>& A,
         size_type lda) {
  outer::add(outer::Kind{.routine = "syr", .isTriangle = true}, uplo, n, n, alpha, x, incx, x, incx,
             A, lda);
}

/// `A(i, j) += alpha * x[i] * conj(x[j])`, in the triangle `uplo`. The diagonal becomes real.
template <class Alpha, class TX, class TA>
void her(Uplo uplo, size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx, Matrix<TA>& A,
         size_type lda) {
  static_assert(!kIsComplex<Alpha>,
                "skepu::blas::her: pass a real alpha, so that A stays Hermitian.");
  outer::add(outer::Kind{.routine = "her", .conjugates = true, .isTriangle = true}, uplo, n, n,
             alpha, x, incx, x, incx, A, lda);
}

/// `A(i, j) += alpha * x[i] * y[j] + alpha * x[j] * y[i]`, in the triangle `uplo`.
template <class Alpha, class TX, class TY, class TA>
void syr2(Uplo uplo, size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx,
          const Vector<TY>& y, stride_type incy, Matrix<TA>& A, size_type lda) {
  outer::add(outer::Kind{.routine = "syr2", .isTriangle = true, .addsMirror = true}, uplo, n, n,
             alpha, x, incx, y, incy, A, lda);
}

/// `A(i, j) += alpha * x[i] * conj(y[j]) + conj(alpha * x[j]) * y[i]`, in the triangle `uplo`. The
/// diagonal becomes real.
template <class Alpha, class TX, class TY, class TA>
void her2(Uplo uplo, size_type n, Alpha alpha, const Vector<TX>& x, stride_type incx,
          const Vector<TY>& y, stride_type incy, Matrix<TA>& A, size_type lda) {
  outer::add(
      outer::Kind{.routine = "her2", .conjugates = true, .isTriangle = true, .addsMirror = true},
      uplo, n, n, alpha, x, incx, y, incy, A, lda);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
