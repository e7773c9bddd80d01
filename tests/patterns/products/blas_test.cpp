// gemv and csrmv, against OpenBLAS in double precision.
#include <cmath>
#include <complex>
#include <limits>

#if SKEPU_TEST_HAS_OPENBLAS
#include <cblas.h>
#endif

#include "patterns/products/calls.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace product_test {
namespace {

using Wide = std::complex<double>;

constexpr Op kOps[] = {Op::NoTrans, Op::Trans, Op::ConjTrans};

template <class T>
T numberOf(double re, [[maybe_unused]] double im) {
  if constexpr (std::is_same_v<T, double>) {
    return re;
  } else {
    return T(re, im);
  }
}

/// A third of them are 0.
template <class T>
std::vector<T> numbers(std::size_t n, std::uint64_t seed) {
  return support::tabulate(n, [&](std::size_t i) {
    const auto part = [&](std::size_t k) { return support::randomValue<double>(seed << 32 | k); };
    return support::mix(i) % 3 == 0 ? T() : numberOf<T>(part(2 * i), part(2 * i + 1));
  });
}

Wide widened(double value) { return value; }
Wide widened(FComplex value) { return {value.re, value.im}; }

template <class Container>
std::vector<Wide> allWidened(const Container& container) {
  const auto values = container.read();
  return support::tabulate(values.size(), [&](std::size_t i) { return widened(values[i]); });
}

struct Case {
  Op op;
  std::size_t m, n;
  int incx = 1, incy = 1;
  double alpha = 1, beta = 0;
  std::size_t spare = 0;  ///< Further rows, columns and elements.
};

/// Has `ours(alpha, a, x, y)` make the call.
template <class T, class Ours>
void compareWithOpenBlas(const skepu::BackendSpec& spec, const Case& call, const Ours& ours) {
  const auto [op, m, n, incx, incy, re, beta, spare] = call;
  SCOPED_TRACE(testing::Message() << static_cast<char>(op) << ", " << m << " x " << n
                                  << ", increments " << incx << " and " << incy << ", alpha " << re
                                  << ", beta " << beta);
  const auto extent = [&](std::size_t count, int increment) {
    return (count - 1) * static_cast<std::size_t>(std::abs(increment)) + 1 + call.spare;
  };
  const T alpha = numberOf<T>(re, re == 1 ? 0 : re / 2);
  const Matrix<T> a(m + spare, n + spare, numbers<T>((m + spare) * (n + spare), 1));
  const Vector<T> x(numbers<T>(extent(op == Op::NoTrans ? n : m, incx), 2));
  Vector<T> y(numbers<T>(extent(op == Op::NoTrans ? m : n, incy), 3));
  std::vector<Wide> expected = allWidened(y);
#if SKEPU_TEST_HAS_OPENBLAS
  const Wide scalars[] = {widened(alpha), beta};
  const auto how = op == Op::NoTrans ? CblasNoTrans : op == Op::Trans ? CblasTrans : CblasConjTrans;
  std::vector<Wide> in = allWidened(x);
  in.resize(in.size() + 8);  // Some of OpenBLAS's kernels read a little further.
  cblas_zgemv(CblasRowMajor, how, static_cast<int>(m), static_cast<int>(n), scalars,
              allWidened(a).data(), static_cast<int>(n + spare), in.data(), incx, scalars + 1,
              expected.data(), incy);
#endif
  Vector<T> onOneCore = y;
  ours(alpha, a, x, y);
  const std::vector<Wide> actual = allWidened(y);
  const double tolerance = 1e3 * std::numeric_limits<skepu::blas::real_type<T>>::epsilon();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_LE(std::abs(actual[i] - expected[i]), tolerance * (10 + std::abs(expected[i]))) << i;
  }
  skepu::setGlobalBackendSpec(skepu::BackendSpec(support::kCpu));
  ours(alpha, a, x, onOneCore);
  skepu::setGlobalBackendSpec(spec);
  EXPECT_TRUE(support::sameElements<T>(y.read(), onOneCore.read()));
}

template <class T>
void checkGemv(const skepu::BackendSpec& spec, const Case& c) {
  compareWithOpenBlas<T>(spec, c,
                         [&](T alpha, const Matrix<T>& a, const Vector<T>& x, Vector<T>& y) {
                           gemv(c.op, c.m, c.n, alpha, a, x, c.incx, c.beta, y, c.incy);
                         });
}

template <class T>
void checkCsrmv(const skepu::BackendSpec& spec, const Case& c) {
  compareWithOpenBlas<T>(spec, c,
                         [&](T alpha, const Matrix<T>& a, const Vector<T>& x, Vector<T>& y) {
                           csrmv(c.op, alpha, SparseMatrix<T>::from_dense(a), x, c.beta, y);
                         });
}

class BlasProductTest : public support::BackendTest {
 protected:
  void SetUp() override {
    REQUIRE(BackendTest::SetUp());
    skepu::setGlobalBackendSpec(spec());
  }
  void TearDown() override { skepu::restoreDefaultGlobalBackendSpec(); }
};
INSTANTIATE_FOR(support::everyBackend(), BlasProductTest);

TEST_P(BlasProductTest, AgreesWithOpenBlasAndHasTheBitsOfOneCore) {
  if (SKEPU_TEST_HAS_OPENBLAS == 0) GTEST_SKIP() << "needs OpenBLAS (libopenblas-dev)";
  for (const Op op : kOps) {
    for (const Case& c : {Case{op, 1, 1}, Case{op, 33, 1700}, Case{op, 1700, 5, 1, 1, -0.5, 2},
                          Case{op, 7, 9, 1, 1, 3, 0}, Case{op, 7, 9, 1, 1, 0, 3}}) {
      checkGemv<double>(spec(), c);
      checkGemv<FComplex>(spec(), c);
      checkCsrmv<double>(spec(), c);
      checkCsrmv<FComplex>(spec(), c);
    }
    for (const Case& c : {Case{op, 31, 65, 2, -3, 0.5, 1}, Case{op, 65, 31, -1, 2, 1, 0, 3},
                          Case{op, 5, 4, 1, 1, 1, 0, 1}}) {
      checkGemv<double>(spec(), c);
      checkGemv<FComplex>(spec(), c);
    }
  }
}

TEST_P(BlasProductTest, WhatAZeroMultipliesIsNotRead) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Matrix<double> a(2, 2, std::vector<double>{1, 2, 3, 4});
  const auto sparse = SparseMatrix<double>::from_dense(a);
  Vector<double> y(2, nan);
  gemv(Op::NoTrans, 2, 2, 2.0, a, {1, 1}, 1, 0, y, 1);
  EXPECT_TRUE(support::holds(y, {6, 14}));
  csrmv(Op::NoTrans, 0.0, sparse, {nan, nan}, 2, y);
  EXPECT_TRUE(support::holds(y, {12, 28}));
}

TEST_P(BlasProductTest, AMatrixWithTheRightCountIsReadAsPacked) {
  const Matrix<double> a(3, 2, std::vector<double>{1, 2, 3, 4, 5, 6});
  Vector<double> y(2);
  gemv(Op::NoTrans, 2, 3, 1.0, a, {1, 10, 100}, 1, 0, y, 1, 3);
  EXPECT_TRUE(support::holds(y, {321, 654}));
  gemv(Op::NoTrans, 2, 0, 1.0, a, {}, 1, 2, y, 1);  // A sum of nothing is 0.
  EXPECT_TRUE(support::holds(y, {642, 1308}));
}

TEST_P(BlasProductTest, OneVectorMayBeBothXAndY) {
  const Matrix<double> a(2, 2, std::vector<double>{0, 1, 3, 0});
  Vector<double> v{1, 2};
  gemv(Op::NoTrans, 2, 2, 1.0, a, v, 1, 0, v, 1, 2);
  EXPECT_TRUE(support::holds(v, {2, 3}));
  gemv(Op::Trans, 2, 2, 1.0, a, v, -1, 10, v, 1, 2);
  EXPECT_TRUE(support::holds(v, {26, 33}));
  csrmv(Op::NoTrans, 1.0, SparseMatrix<double>::from_dense(a), v, 0, v);
  EXPECT_TRUE(support::holds(v, {33, 78}));
}

TEST(BlasProductArgumentsTest, YMayWrapTheArrayOfAnInput) {
  Matrix<double> a(2, 2, std::vector<double>{0, 1, 3, 0});
  Vector<double> x{1, 2};
  Vector<double> alsoX(x.data(), 2, skepu::no_dealloc);
  gemv(Op::NoTrans, 2, 2, 1.0, a, x, 1, 0, alsoX, 1);
  EXPECT_TRUE(support::holds(alsoX, {2, 3}));
  Vector<double> lastRow(a.data() + 2, 2, skepu::no_dealloc);
  gemv(Op::NoTrans, 2, 2, 1.0, a, {10, 100}, 1, 0, lastRow, 1);
  EXPECT_TRUE(support::holds(lastRow, {100, 30}));
}

TEST(BlasProductArgumentsTest, AreRefusedBeforeAnythingChanges) {
  using skepu::ShapeError;
  const Matrix<double> a(2, 3, 1.0);
  const auto sparse = SparseMatrix<double>::from_dense(a);
  const Vector<double> x(3, 1.0);
  Vector<double> y{1, 2};
  EXPECT_ERROR(ShapeError, gemv(Op::Trans, 2, 3, 1.0, a, x, 1, 0, y, 1), "gemv",
               "y has 2 elements");
  EXPECT_ERROR(ShapeError, gemv(Op::NoTrans, 3, 3, 1.0, a, x, 1, 0, y, 1), "A is 2 x 3");
  EXPECT_ERROR(ShapeError, gemv(Op::NoTrans, 2, 2, 1.0, a, x, 1, 0, y, 1, 2), "lda is 2",
               "A is 2 x 3", "Pass 3");
  EXPECT_ERROR(ShapeError, gemv(Op::NoTrans, 2, 3, 1.0, Matrix<double>(3, 2), x, 1, 0, y, 1, 2),
               "A is 3 x 2 and lda is 2", "needs 2 x 3");
  EXPECT_ERROR(ShapeError, csrmv(Op::Trans, 1.0, sparse, x, 0, y), "csrmv", "op(A) is 3 x 2",
               "x has 3");
  EXPECT_ERROR(ShapeError, csrmv(static_cast<Op>('X'), 1.0, sparse, x, 0, y), "'X'");
  EXPECT_TRUE(support::holds(y, {1, 2}));
}

}  // namespace
}  // namespace product_test
