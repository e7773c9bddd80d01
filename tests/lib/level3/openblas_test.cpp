// The level 3 routines against OpenBLAS, in a program that links it.
#include <thread>

#include "lib/level3/problem.hpp"

#if SKEPU_TEST_HAS_OPENBLAS
#include <cblas.h>
#endif

namespace level3 {
namespace {

#if SKEPU_TEST_HAS_OPENBLAS

CBLAS_TRANSPOSE cblasOp(Op op) {
  return op == Op::NoTrans ? CblasNoTrans : op == Op::Trans ? CblasTrans : CblasConjTrans;
}

/// Takes the scalars in the form that its routines for T want, and then those routines.
template <class T, class Scalar, class Real>
std::vector<T> byOpenBlas(const Problem& p, const Operands<T>& x, Scalar alpha, Scalar beta,
                          Real realAlpha, Real realBeta, auto gemm, auto symm, auto hemm, auto syrk,
                          auto herk, auto syr2k, auto her2k, auto trmm, auto trsm) {
  std::vector<T> result = x.c.values;
  const T* a = x.a.values.data();
  const T* b = x.b.values.data();
  T* c = result.data();
  const auto narrow = [](std::size_t value) { return static_cast<blasint>(value); };
  const blasint m = narrow(p.m), n = narrow(p.n), k = narrow(p.k);
  const blasint lda = narrow(x.a.pitch), ldb = narrow(x.b.pitch), ldc = narrow(x.c.pitch);
  const auto rows = CblasRowMajor;
  const auto op = cblasOp(p.opA);
  const auto side = p.side == Side::Left ? CblasLeft : CblasRight;
  const auto uplo = p.uplo == Uplo::Upper ? CblasUpper : CblasLower;
  const auto diag = p.diag == Diag::Unit ? CblasUnit : CblasNonUnit;
  if (p.routine == Routine::Gemm) {
    gemm(rows, op, cblasOp(p.opB), m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  } else if (p.isTriangular()) {
    (p.routine == Routine::Trmm ? trmm : trsm)(rows, side, uplo, op, diag, m, n, alpha, a, lda, c,
                                               ldc);
  } else if (!p.updatesRank()) {
    (p.isHermitian() ? hemm : symm)(rows, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
  } else if (p.routine == Routine::Syrk) {
    syrk(rows, uplo, op, n, k, alpha, a, lda, beta, c, ldc);
  } else if (p.routine == Routine::Herk) {
    herk(rows, uplo, op, n, k, realAlpha, a, lda, realBeta, c, ldc);
  } else if (p.routine == Routine::Syr2k) {
    syr2k(rows, uplo, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  } else {
    her2k(rows, uplo, op, n, k, alpha, a, lda, b, ldb, realBeta, c, ldc);
  }
  return result;
}

std::vector<double> byOpenBlas(const Problem& p, const Operands<double>& x) {
  return byOpenBlas(p, x, p.alpha.re, p.beta.re, p.alpha.re, p.beta.re, cblas_dgemm, cblas_dsymm,
                    cblas_dsymm, cblas_dsyrk, cblas_dsyrk, cblas_dsyr2k, cblas_dsyr2k, cblas_dtrmm,
                    cblas_dtrsm);
}

std::vector<FComplex> byOpenBlas(const Problem& p, const Operands<FComplex>& x) {
  const FComplex alpha = p.alpha;
  const FComplex beta = p.beta;
  return byOpenBlas(p, x, &alpha, &beta, alpha.re, beta.re, cblas_cgemm, cblas_csymm, cblas_chemm,
                    cblas_csyrk, cblas_cherk, cblas_csyr2k, cblas_cher2k, cblas_ctrmm, cblas_ctrsm);
}

template <class T>
void expectAsOpenBlas(const Problem& shape) {
  for (const Problem& problem : withEveryOption(shape, kIsComplex<T>)) {
    const Operands<T> operands = operandsFor<T>(problem);
    ASSERT_TRUE(agree(problem, byOurs(problem, operands), byOpenBlas(problem, operands)));
  }
}

TEST(Level3OpenBlas, TheSkeletonsAgreeWithItForEveryOption) {
  const Using skeletons(skepu::BackendSpec(support::kAuto), GemmChoice::Skeleton);
  for (const Routine routine : kRoutines) {
    for (const Problem& shape :
         {Problem{.routine = routine, .m = 5, .n = 3, .k = 2},
          Problem{.routine = routine, .m = 67, .n = 49, .k = 35, .layout = Layout::Leading}}) {
      expectAsOpenBlas<double>(shape);
      expectAsOpenBlas<FComplex>(shape);
    }
  }
}

TEST(Level3OpenBlas, GemmUsesItAndLeavesItsThreadCount) {
  const Using library(skepu::BackendSpec(support::kCpu), GemmChoice::Library);
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(3);
  const int chosen = openblas_get_num_threads();  // 1 if it was built without threads.
  const auto multiply = [] {
    for (int i = 0; i < 10; ++i) {
      EXPECT_EQ(expectRight<double>({.m = 20, .n = 30, .k = 10}), GemmVersion::CBlas);
    }
  };
  std::thread other(multiply);
  multiply();
  other.join();
  EXPECT_EQ(openblas_get_num_threads(), chosen);
  openblas_set_num_threads(before);
}

TEST(Level3OpenBlas, GemmPassesItEveryOption) {
  const Using library(skepu::BackendSpec(support::kCpu), GemmChoice::Library);
  expectAsOpenBlas<double>({.m = 151, .n = 133, .k = 101, .layout = Layout::Leading});
  expectAsOpenBlas<FComplex>({.m = 151, .n = 133, .k = 101});
}

#else

TEST(Level3OpenBlas, IsInstalled) { GTEST_SKIP() << "needs OpenBLAS and its headers"; }

#endif

}  // namespace
}  // namespace level3
