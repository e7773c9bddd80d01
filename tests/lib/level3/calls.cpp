// Every kernel of the level 3 tests.
#include <stdexcept>
#include <type_traits>

#include "lib/level3/problem.hpp"
#include "skepu/lib/blas/level3.hpp"

namespace level3 {
namespace {

namespace blas = skepu::blas;

template <class T>
void callBeyondGemm(const Problem& p, const Matrix<T>& a, const Matrix<T>& b, Matrix<T>& c) {
  const T alpha = scalarAs<T>(p.alpha);
  const T beta = scalarAs<T>(p.beta);
  switch (p.routine) {
    case Routine::Symm:
      return blas::symm(p.side, p.uplo, p.m, p.n, alpha, a, p.lda, b, p.ldb, beta, c, p.ldc);
    case Routine::Hemm:
      return blas::hemm(p.side, p.uplo, p.m, p.n, alpha, a, p.lda, b, p.ldb, beta, c, p.ldc);
    case Routine::Syrk:
      return blas::syrk(p.uplo, p.opA, p.n, p.k, alpha, a, p.lda, beta, c, p.ldc);
    case Routine::Herk:
      return blas::herk(p.uplo, p.opA, p.n, p.k, p.alpha.re, a, p.lda, p.beta.re, c, p.ldc);
    case Routine::Syr2k:
      return blas::syr2k(p.uplo, p.opA, p.n, p.k, alpha, a, p.lda, b, p.ldb, beta, c, p.ldc);
    case Routine::Her2k:
      return blas::her2k(p.uplo, p.opA, p.n, p.k, alpha, a, p.lda, b, p.ldb, p.beta.re, c, p.ldc);
    case Routine::Trmm:
      return blas::trmm(p.side, p.uplo, p.opA, p.diag, p.m, p.n, alpha, a, p.lda, c, p.ldc);
    default:
      return blas::trsm(p.side, p.uplo, p.opA, p.diag, p.m, p.n, alpha, a, p.lda, c, p.ldc);
  }
}

}  // namespace

template <class T>
GemmVersion call(const Problem& p, const Matrix<T>& a, const Matrix<T>& b, Matrix<T>& c) {
  if (p.routine == Routine::Gemm) {
    return blas::gemm(p.opA, p.opB, p.m, p.n, p.k, scalarAs<T>(p.alpha), a, p.lda, b, p.ldb,
                      scalarAs<T>(p.beta), c, p.ldc);
  }
  if constexpr (std::is_same_v<T, double> || std::is_same_v<T, FComplex>) {
    callBeyondGemm(p, a, b, c);
    return GemmVersion::Skeleton;
  } else {
    throw std::logic_error("only gemm is built for this type");
  }
}

#define INSTANTIATE_CALL(T) \
  template GemmVersion call(const Problem&, const Matrix<T>&, const Matrix<T>&, Matrix<T>&)
INSTANTIATE_CALL(float);
INSTANTIATE_CALL(double);
INSTANTIATE_CALL(FComplex);
INSTANTIATE_CALL(DComplex);

GemmVersion callMixedGemm(const Matrix<float>& a, const Matrix<FComplex>& b, Matrix<DComplex>& c) {
  return blas::gemm(Op::NoTrans, Op::NoTrans, c.total_rows(), c.total_cols(), a.total_cols(), 2, a,
                    0, b, 0, 0.5F, c, 0);
}

}  // namespace level3
