// BLAS level 3: products of matrices, and triangular systems with many right-hand sides.
//
// All but gemm always run as skeletons, and so have the same bits on every back end. As for gemm,
// what a zero scalar multiplies is not used, and a matrix that does not fit its extents or its
// leading dimension is a ShapeError that changes nothing. The output may be an input too.
#pragma once

#include "skepu/lib/blas/gemm.hpp"
#include "skepu/lib/blas/tiled_solve.hpp"

namespace skepu::blas {
namespace tiled {
inline namespace SKEPU_DETAIL_COMPILER {

/// Checks the square matrix that stands on one side of an m x n one, and gives it.
template <class T>
Operand<T> square(const char* routine, Form form, Side side, Uplo uplo, size_type m, size_type n,
                  const Matrix<T>& a, size_type lda) {
  operands::checkOption(routine, "side", side);
  operands::checkOption(routine, "uplo", uplo);
  const size_type order = side == Side::Left ? m : n;
  return {a, {operands::checkMatrix(routine, "A", order, order, a, lda), form, uplo}};
}

/// The same for a triangle, as a left factor: `B op(A)` is the transpose of `op(A)' B'`.
template <class T>
Operand<T> leftTriangle(const char* routine, Side side, Uplo uplo, Op op, Diag diag, size_type m,
                        size_type n, const Matrix<T>& a, size_type lda) {
  operands::checkOption(routine, "op", op);
  operands::checkOption(routine, "diag", diag);
  const Form form = diag == Diag::Unit ? Form::UnitTriangular : Form::Triangular;
  const Factor factor = square(routine, form, side, uplo, m, n, a, lda).factor.with(op);
  return {a, side == Side::Left ? factor : factor.transposed()};
}

/// symm and hemm.
template <class Alpha, class TA, class TB, class Beta, class TC>
void symmetricProduct(const char* routine, Form form, Side side, Uplo uplo, size_type m,
                      size_type n, Alpha alpha, const Matrix<TA>& A, size_type lda,
                      const Matrix<TB>& B, size_type ldb, Beta beta, Matrix<TC>& C, size_type ldc) {
  using S = scalar_type<TA, TB, TC>;
  operands::checkOutput<TC, TA, TB, Alpha, Beta>();
  const auto a = square(routine, form, side, uplo, m, n, A, lda);
  const auto b = general(routine, "B", Op::NoTrans, m, n, B, ldb);
  const Update<S> how{m, n, operands::checkMatrix(routine, "C", m, n, C, ldc),
                      static_cast<S>(alpha), static_cast<S>(beta)};
  side == Side::Left ? updateWithProduct(routine, C, how, m, a, b)
                     : updateWithProduct(routine, C, how, n, b, a);
}

/// The four rank updates. The second term of syr2k and her2k mirrors the first, so each takes one
/// product.
template <class Alpha, class TA, class TB, class Beta, class TC>
void rankUpdate(const char* routine, Form form, Laid laid, Uplo uplo, Op op, size_type n,
                size_type k, Alpha alpha, const Matrix<TA>& A, size_type lda, const Matrix<TB>& B,
                size_type ldb, Beta beta, Matrix<TC>& C, size_type ldc) {
  using S = scalar_type<TA, TB, TC>;
  operands::checkOutput<TC, TA, TB, Alpha, Beta>();
  operands::checkOption(routine, "uplo", uplo);
  operands::checkOption(routine, "op", op);
  const bool isHermitian = form == Form::Hermitian;
  const Op mirror = isHermitian ? Op::ConjTrans : Op::Trans;
  if (kIsComplex<TA, TB> && op != Op::NoTrans && op != mirror) {
    operands::refuseOption(routine, "op", op,
                           isHermitian ? "Op::NoTrans or Op::ConjTrans for complex matrices"
                                       : "Op::NoTrans or Op::Trans for complex matrices");
  }
  const auto a = general(routine, "A", op, n, k, A, lda);
  const Operand<TB> b{B, general(routine, "B", op, n, k, B, ldb).factor.with(mirror)};
  const size_type pitch = operands::checkMatrix(routine, "C", n, n, C, ldc);
  const Update<S> how{n,    n,    pitch,      static_cast<S>(alpha), static_cast<S>(beta),
                      laid, uplo, isHermitian};
  updateWithProduct(routine, C, how, k, a, b);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace tiled

inline namespace SKEPU_DETAIL_COMPILER {

/// `C = alpha * A * B + beta * C`, or with `B * A` for `Side::Right`. B and C are m x n. A is
/// symmetric, and only its triangle `uplo` is read.
template <class Alpha, class TA, class TB, class Beta, class TC>
void symm(Side side, Uplo uplo, size_type m, size_type n, Alpha alpha, const Matrix<TA>& A,
          size_type lda, const Matrix<TB>& B, size_type ldb, Beta beta, Matrix<TC>& C,
          size_type ldc) {
  tiled::symmetricProduct("symm", tiled::Form::Symmetric, side, uplo, m, n, alpha, A, lda, B, ldb,
                          beta, C, ldc);
}

/// As symm for a Hermitian A, whose diagonal counts as real.
template <class Alpha, class TA, class TB, class Beta, class TC>
void hemm(Side side, Uplo uplo, size_type m, size_type n, Alpha alpha, const Matrix<TA>& A,
          size_type lda, const Matrix<TB>& B, size_type ldb, Beta beta, Matrix<TC>& C,
          size_type ldc) {
  tiled::symmetricProduct("hemm", tiled::Form::Hermitian, side, uplo, m, n, alpha, A, lda, B, ldb,
                          beta, C, ldc);
}

/// `C = alpha * op(A) * op(A)' + beta * C`, where op(A) is n x k. Only the triangle `uplo` of C is
/// read and written.
template <class Alpha, class TA, class Beta, class TC>
void syrk(Uplo uplo, Op op, size_type n, size_type k, Alpha alpha, const Matrix<TA>& A,
          size_type lda, Beta beta, Matrix<TC>& C, size_type ldc) {
  tiled::rankUpdate("syrk", tiled::Form::Symmetric, tiled::Laid::Straight, uplo, op, n, k, alpha, A,
                    lda, A, lda, beta, C, ldc);
}

/// As syrk with the conjugate transpose, and real scalars. The diagonal of C becomes real.
template <class Alpha, class TA, class Beta, class TC>
void herk(Uplo uplo, Op op, size_type n, size_type k, Alpha alpha, const Matrix<TA>& A,
          size_type lda, Beta beta, Matrix<TC>& C, size_type ldc) {
  static_assert(!kIsComplex<Alpha, Beta>,
                "skepu::blas::herk: pass a real alpha and beta, so that C stays Hermitian.");
  tiled::rankUpdate("herk", tiled::Form::Hermitian, tiled::Laid::Straight, uplo, op, n, k, alpha, A,
                    lda, A, lda, beta, C, ldc);
}

/// `C = P + P' + beta * C` with `P = alpha * op(A) * op(B)'`, where op(A) and op(B) are n x k. Only
/// the triangle `uplo` of C is read and written.
template <class Alpha, class TA, class TB, class Beta, class TC>
void syr2k(Uplo uplo, Op op, size_type n, size_type k, Alpha alpha, const Matrix<TA>& A,
           size_type lda, const Matrix<TB>& B, size_type ldb, Beta beta, Matrix<TC>& C,
           size_type ldc) {
  tiled::rankUpdate("syr2k", tiled::Form::Symmetric, tiled::Laid::WithItsMirror, uplo, op, n, k,
                    alpha, A, lda, B, ldb, beta, C, ldc);
}

/// As syr2k with conjugate transposes, and a real `beta`. The diagonal of C becomes real.
template <class Alpha, class TA, class TB, class Beta, class TC>
void her2k(Uplo uplo, Op op, size_type n, size_type k, Alpha alpha, const Matrix<TA>& A,
           size_type lda, const Matrix<TB>& B, size_type ldb, Beta beta, Matrix<TC>& C,
           size_type ldc) {
  static_assert(!kIsComplex<Beta>,
                "skepu::blas::her2k: pass a real beta, so that C stays Hermitian.");
  tiled::rankUpdate("her2k", tiled::Form::Hermitian, tiled::Laid::WithItsMirror, uplo, op, n, k,
                    alpha, A, lda, B, ldb, beta, C, ldc);
}

/// `B = alpha * op(A) * B`, or with `B * op(A)` for `Side::Right`. B is m x n. A is the triangle
/// `uplo` of its matrix; with `Diag::Unit` its diagonal is 1, and is not read.
template <class Alpha, class TA, class TB>
void trmm(Side side, Uplo uplo, Op op, Diag diag, size_type m, size_type n, Alpha alpha,
          const Matrix<TA>& A, size_type lda, Matrix<TB>& B, size_type ldb) {
  using S = scalar_type<TA, TB>;
  operands::checkOutput<TB, TA, Alpha>();
  const bool isLeft = side == Side::Left;
  const auto a = tiled::leftTriangle("trmm", side, uplo, op, diag, m, n, A, lda);
  const auto b = tiled::general("trmm", "B", Op::NoTrans, m, n, B, ldb);
  const tiled::Laid laid = isLeft ? tiled::Laid::Straight : tiled::Laid::Transposed;
  const tiled::Update<S> how{m, n, b.factor.pitch, static_cast<S>(alpha), S(0), laid};
  tiled::updateWithProduct("trmm", B, how, isLeft ? m : n, a, isLeft ? b : b.transposed());
}

/// Replaces B by the X that solves `op(A) * X = alpha * B`, or `X * op(A) = alpha * B` for
/// `Side::Right`. The arguments are those of trmm. As in any BLAS, a zero on the diagonal gives
/// infinities or NaN, and no error.
template <class Alpha, class TA, class TB>
void trsm(Side side, Uplo uplo, Op op, Diag diag, size_type m, size_type n, Alpha alpha,
          const Matrix<TA>& A, size_type lda, Matrix<TB>& B, size_type ldb) {
  using S = scalar_type<TA, TB>;
  using Update = tiled::Update<S>;
  operands::checkOutput<TB, TA, Alpha>();
  const auto a = tiled::leftTriangle("trsm", side, uplo, op, diag, m, n, A, lda);
  const size_type pitch = operands::checkMatrix("trsm", "B", m, n, B, ldb);
  if (m == 0 || n == 0) return;

  const bool isLeft = side == Side::Left;
  const tiled::Laid laid = isLeft ? tiled::Laid::Straight : tiled::Laid::Transposed;
  const size_type order = isLeft ? m : n;
  const size_type sides = isLeft ? n : m;
  const auto scale = static_cast<S>(alpha);
  Matrix<S> x(order, sides);
  if (scale != S(0)) {
    tiled::update("trsm", x, Update{order, sides, sides, scale, S(0), laid}, B, pitch);
    tiled::solve("trsm", a, x, {0, order});
  }
  tiled::update("trsm", B, Update{m, n, pitch, S(1), S(0), laid}, x, sides);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::blas
