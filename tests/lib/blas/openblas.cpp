// The reference for every element type is OpenBLAS in its widest one.
#include "lib/blas/problem.hpp"

#if SKEPU_TEST_HAS_OPENBLAS
#include <cblas.h>

#include <vector>
#endif

namespace blas_test {

#if SKEPU_TEST_HAS_OPENBLAS

void needOpenBlas() {}

void performInOpenBlas(Problem<DComplex>& p) {
  const auto m = static_cast<int>(p.m);
  const auto n = static_cast<int>(p.n);
  if (m == 0 || n == 0) return;
  const auto lda = static_cast<int>(p.a.total_cols());
  const int incx = p.incx;
  const int incy = p.incy;
  DComplex* x = p.x.data();
  DComplex* y = p.y.data();
  DComplex* a = p.a.data();
  const DComplex* alpha = &p.alpha;
  const DComplex* one = &cplx::DOne;
  const auto rows = CblasRowMajor;
  const auto uplo = p.uplo == blas::Uplo::Upper ? CblasUpper : CblasLower;
  const auto diag = p.diag == blas::Diag::Unit ? CblasUnit : CblasNonUnit;
  const auto op = p.op == blas::Op::NoTrans ? CblasNoTrans
                  : p.op == blas::Op::Trans ? CblasTrans
                                            : CblasConjTrans;

  // Its routines on one vector ignore a call with a negative increment. And it has the complex
  // symmetric ones in level 3 only, where these are matrices of one column.
  std::vector<DComplex> xs(m), ys(n);
  cblas_zcopy(m, x, incx, xs.data(), 1);
  cblas_zcopy(n, y, incy, ys.data(), 1);

  const auto give = [&p](DComplex result) { p.result = result; };
  switch (p.routine) {
    case Routine::Swap:
      return cblas_zswap(n, x, incx, y, incy);
    case Routine::Copy:
      return cblas_zcopy(n, x, incx, y, incy);
    case Routine::Scal:
      return cblas_zscal(n, alpha, x, std::abs(incx));
    case Routine::Axpy:
      return cblas_zaxpy(n, alpha, x, incx, y, incy);
    case Routine::Axpby:
      return cblas_zaxpby(n, alpha, x, incx, &p.beta, y, incy);
    case Routine::Rot:
      return cblas_zdrot(n, x, incx, y, incy, p.alpha.re, p.beta.re);
    case Routine::Rotm:
      cblas_drotm(n, &x->re, 2 * incx, &y->re, 2 * incy, p.param);
      return cblas_drotm(n, &x->im, 2 * incx, &y->im, 2 * incy, p.param);
    case Routine::Dot:
      return cblas_zdotc_sub(n, x, incx, y, incy, &p.result);
    case Routine::Dotu:
      return cblas_zdotu_sub(n, x, incx, y, incy, &p.result);
    case Routine::Nrm2:
      return give(cblas_dznrm2(n, xs.data(), 1));
    case Routine::Asum:
      return give(cblas_dzasum(n, xs.data(), 1));
    case Routine::Iamax:
      return give(cblas_izamax(n, xs.data(), 1));
    case Routine::Iamin:
      return give(cblas_izamin(n, xs.data(), 1));
    case Routine::Ger:
      return cblas_zgerc(rows, m, n, alpha, x, incx, y, incy, a, lda);
    case Routine::Geru:
      return cblas_zgeru(rows, m, n, alpha, x, incx, y, incy, a, lda);
    case Routine::Syr:
      return cblas_zsyrk(rows, uplo, CblasNoTrans, n, 1, alpha, xs.data(), 1, one, a, lda);
    case Routine::Her:
      return cblas_zher(rows, uplo, n, p.alpha.re, x, incx, a, lda);
    case Routine::Syr2:
      return cblas_zsyr2k(rows, uplo, CblasNoTrans, n, 1, alpha, xs.data(), 1, ys.data(), 1, one, a,
                          lda);
    case Routine::Her2:
      return cblas_zher2(rows, uplo, n, alpha, x, incx, y, incy, a, lda);
    case Routine::Symv:
      cblas_zsymm(rows, CblasLeft, uplo, n, 1, alpha, a, lda, xs.data(), 1, &p.beta, ys.data(), 1);
      return cblas_zcopy(n, ys.data(), 1, y, incy);
    case Routine::Hemv:
      return cblas_zhemv(rows, uplo, n, alpha, a, lda, x, incx, &p.beta, y, incy);
    case Routine::Trmv:
      return cblas_ztrmv(rows, uplo, op, diag, n, a, lda, x, incx);
    case Routine::Trsv:
      return cblas_ztrsv(rows, uplo, op, diag, n, a, lda, x, incx);
  }
}

#else

void needOpenBlas() { GTEST_SKIP() << "OpenBLAS was not found (libopenblas-dev)"; }

void performInOpenBlas(Problem<DComplex>&) { FAIL() << "Call needOpenBlas() first."; }

#endif

}  // namespace blas_test
