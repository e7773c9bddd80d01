// The only file of these tests that has kernels.
#include "lib/blas/problem.hpp"
#include "skepu/lib/blas/level1.hpp"
#include "skepu/lib/blas/level2.hpp"

namespace blas_test {

template <class T>
void perform(Problem<T>& p) {
  // In double, whatever T is.
  const auto scalar = [](DComplex value) {
    if constexpr (blas::kIsComplex<T>) {
      return value;
    } else {
      return value.re;
    }
  };
  const auto alpha = scalar(p.alpha);
  const auto beta = scalar(p.beta);
  const auto give = [&p](DComplex result) { p.result = result; };
  switch (p.routine) {
    case Routine::Swap:
      return blas::swap(p.n, p.x, p.incx, p.y, p.incy);
    case Routine::Copy:
      return blas::copy(p.n, p.x, p.incx, p.y, p.incy);
    case Routine::Scal:
      return blas::scal(p.n, alpha, p.x, p.incx);
    case Routine::Axpy:
      return blas::axpy(p.n, alpha, p.x, p.incx, p.y, p.incy);
    case Routine::Axpby:
      return blas::axpby(p.n, alpha, p.x, p.incx, beta, p.y, p.incy);
    case Routine::Rot:
      return blas::rot(p.n, p.x, p.incx, p.y, p.incy, p.alpha.re, p.beta.re);
    case Routine::Rotm:
      return blas::rotm(p.n, p.x, p.incx, p.y, p.incy, p.param);
    case Routine::Dot:
      return give(blas::dot(p.n, p.x, p.incx, p.y, p.incy));
    case Routine::Dotu:
      return give(blas::dotu(p.n, p.x, p.incx, p.y, p.incy));
    case Routine::Nrm2:
      return give(blas::nrm2(p.n, p.x, p.incx));
    case Routine::Asum:
      return give(blas::asum(p.n, p.x, p.incx));
    case Routine::Iamax:
      return give(blas::iamax(p.n, p.x, p.incx));
    case Routine::Iamin:
      return give(blas::iamin(p.n, p.x, p.incx));
    case Routine::Ger:
      return blas::ger(p.m, p.n, alpha, p.x, p.incx, p.y, p.incy, p.a, p.lda);
    case Routine::Geru:
      return blas::geru(p.m, p.n, alpha, p.x, p.incx, p.y, p.incy, p.a, p.lda);
    case Routine::Syr:
      return blas::syr(p.uplo, p.n, alpha, p.x, p.incx, p.a, p.lda);
    case Routine::Her:
      return blas::her(p.uplo, p.n, p.alpha.re, p.x, p.incx, p.a, p.lda);
    case Routine::Syr2:
      return blas::syr2(p.uplo, p.n, alpha, p.x, p.incx, p.y, p.incy, p.a, p.lda);
    case Routine::Her2:
      return blas::her2(p.uplo, p.n, alpha, p.x, p.incx, p.y, p.incy, p.a, p.lda);
    case Routine::Symv:
      return blas::symv(p.uplo, p.n, alpha, p.a, p.lda, p.x, p.incx, beta, p.y, p.incy);
    case Routine::Hemv:
      return blas::hemv(p.uplo, p.n, alpha, p.a, p.lda, p.x, p.incx, beta, p.y, p.incy);
    case Routine::Trmv:
      return blas::trmv(p.uplo, p.op, p.diag, p.n, p.a, p.lda, p.x, p.incx);
    case Routine::Trsv:
      return blas::trsv(p.uplo, p.op, p.diag, p.n, p.a, p.lda, p.x, p.incx);
  }
}

template void perform(Problem<double>&);
template void perform(Problem<FComplex>&);

}  // namespace blas_test
