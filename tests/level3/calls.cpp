// Every kernel of the level 3 tests.
#include <stdexcept>
#include <type_traits>

#include "level3/problem.hpp"
#include "skepu/lib/blas/level3.hpp"

namespace level3 {
namespace {

namespace blas = skepu::blas;

constexpr std::size_t kAnyLd = 12345;  // Leading dimensions are ignored.

template <class T>
void callBeyondGemm(const Problem& p, const Matrix<T>& a, const Matrix<T>& b, Matrix<T>& c) {
  const T alpha = scalarAs<T>(p.alpha);
  const T beta = scalarAs<T>(p.beta);
  switch (p.routine) {
    case Routine::Symm:
      return blas::symm(p.side, p.uplo, p.m, p.n, alpha, a, kAnyLd, b, kAnyLd, beta, c, kAnyLd);
    case Routine::Hemm:
      return blas::hemm(p.side, p.uplo, p.m, p.n, alpha, a, kAnyLd, b, kAnyLd, beta, c, kAnyLd);
    case Routine::Syrk:
      return blas::syrk(p.uplo, p.opA, p.n, p.k, alpha, a, kAnyLd, beta, c, kAnyLd);
    case Routine::Herk:
      return blas::herk(p.uplo, p.opA, p.n, p.k, p.alpha.re, a, kAnyLd, p.beta.re, c, kAnyLd);
    case Routine::Syr2k:
      return blas::syr2k(p.uplo, p.opA, p.n, p.k, alpha, a, kAnyLd, b, kAnyLd, beta, c, kAnyLd);
    case Routine::Her2k:
      return blas::her2k(p.uplo, p.opA, p.n, p.k, alpha, a, 0, b, 0, p.beta.re, c, 0);
    case Routine::Trmm:
      return blas::trmm(p.side, p.uplo, p.opA, p.diag, p.m, p.n, alpha, a, kAnyLd, c, kAnyLd);
    default:
      return blas::trsm(p.side, p.uplo, p.opA, p.diag, p.m, p.n, alpha, a, kAnyLd, c, kAnyLd);
  }
}

}  // namespace

template <class T>
GemmVersion call(const Problem& p, const Matrix<T>& a, const Matrix<T>& b, Matrix<T>& c) {
  if (p.routine == Routine::Gemm) {
    return blas::gemm(p.opA, p.opB, p.m, p.n, p.k, scalarAs<T>(p.alpha), a, kAnyLd, b, 0,
                      scalarAs<T>(p.beta), c, 1);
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
