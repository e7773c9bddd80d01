// Bad arguments, vectors that are passed twice, and mixed types.
#include <climits>
#include <cstdint>
#include <skepu-lib/blas.hpp>
#include <type_traits>

#include "lib/blas/problem.hpp"
#include "support/checks.hpp"

namespace blas_test {
namespace {

using skepu::Matrix;
using skepu::ShapeError;
using skepu::Vector;
using support::holds;

static_assert(std::is_same_v<blas::scalar_type<double, FComplex>, DComplex>);
static_assert(std::is_same_v<blas::scalar_type<int, const float&>, float>);
static_assert(std::is_same_v<blas::real_type<float, DComplex>, double>);
static_assert(std::is_same_v<blas::complex_type<float>, FComplex>);

/// Spoils a good call of each routine from `first` to `last`, which must then change nothing.
template <class Spoil>
void expectRefusal(Routine first, Routine last, const Spoil& spoil, support::Parts parts) {
  for (int i = static_cast<int>(first); i <= static_cast<int>(last); ++i) {
    Problem<double> problem = randomProblem<double>({static_cast<Routine>(i), 4, 2, -3});
    spoil(problem);
    const Problem<double> before = problem;
    SCOPED_TRACE(problem);
    EXPECT_TRUE(support::throws<ShapeError>([&] { perform(problem); }, parts));
    EXPECT_ERROR(ShapeError, perform(problem), std::string("blas::") + kNames[i] + ":");
    EXPECT_TRUE(support::sameElements(problem.x.read(), before.x.read()));
    EXPECT_TRUE(support::sameElements(problem.y.read(), before.y.read()));
    EXPECT_TRUE(support::sameElements(problem.a.read(), before.a.read()));
  }
}

TEST(BlasArgumentsTest, AShortVectorIsRefused) {
  expectRefusal(Routine::Swap, Routine::Trsv, [](auto& p) { p.x.resize(6); },
                {"x has 6 elements, but 4 with increment 2 need 7"});
  for (const auto& [first, last] : {std::pair{Routine::Swap, Routine::Copy},
                                    {Routine::Axpy, Routine::Dotu},
                                    {Routine::Ger, Routine::Geru},
                                    {Routine::Syr2, Routine::Hemv}}) {
    expectRefusal(first, last, [](auto& p) { p.y.resize(9); },
                  {"y has 9 elements, but 4 with increment -3 need 10"});
  }
  expectRefusal(Routine::Swap, Routine::Geru, [](auto& p) { p.m = p.n = SIZE_MAX; },
                {"more than any vector has"});
}

TEST(BlasArgumentsTest, AnIncrementOfZeroIsRefused) {
  expectRefusal(Routine::Swap, Routine::Trsv, [](auto& p) { p.incx = 0; },
                {"the increment of x is 0"});
}

TEST(BlasArgumentsTest, ASmallMatrixIsRefused) {
  expectRefusal(Routine::Ger, Routine::Trsv, [](auto& p) { p.a = Matrix<double>(3, 6); },
                {"A is 3 x 6, but the call needs 4 x 4"});
}

TEST(BlasArgumentsTest, ALeadingDimensionThatSelectsOtherElementsIsRefused) {
  for (const std::size_t lda : {4, 5, 7, 10}) {
    const auto spoil = [&](auto& p) {
      p.a = Matrix<double>(6, 6, 1.0);
      p.lda = lda;
    };
    expectRefusal(Routine::Ger, Routine::Trsv, spoil,
                  {"lda is " + std::to_string(lda), "A is 6 x 6", "Pass 6", "leading 4 x 4"});
  }
}

TEST(BlasArgumentsTest, AnyOtherLeadingDimensionGivesTheLeadingPart) {
  for (const std::size_t lda : {0, 1, 3, 8}) {
    Problem<double> problem{{Routine::Ger, 2}, {1, 2}, {1, 10}, Matrix<double>(3, 3)};
    problem.alpha = 1;
    problem.lda = lda;
    perform(problem);
    EXPECT_TRUE(holds(problem.a, {1, 10, 0, 2, 20, 0, 0, 0, 0})) << lda;
    problem.m = 1;  // A single row is the same for every leading dimension.
    problem.lda = 2;
    perform(problem);
    EXPECT_TRUE(holds(problem.a, {2, 20, 0, 2, 20, 0, 0, 0, 0}));
  }
}

TEST(BlasArgumentsTest, VectorsThatWrapOneArrayAreReadBeforeTheyAreWritten) {
  const auto after = [](Routine routine, int incy) {
    std::vector<double> array{1, 2, 3, 4, 5, 6};
    {
      Problem<double> problem{{routine, 3, 1, incy},
                              Vector<double>(array.data(), 3, skepu::no_dealloc),
                              Vector<double>(array.data() + 1, 5, skepu::no_dealloc)};
      problem.alpha = 10;
      problem.beta = -1;
      perform(problem);
    }
    return array;
  };
  EXPECT_EQ(after(Routine::Copy, 1), (std::vector<double>{1, 1, 2, 3, 5, 6}));
  EXPECT_EQ(after(Routine::Axpy, 2), (std::vector<double>{1, 12, 3, 24, 5, 36}));
  EXPECT_EQ(after(Routine::Axpby, 1), (std::vector<double>{1, 8, 17, 26, 5, 6}));
}

TEST(BlasArgumentsTest, AnUnknownOptionIsRefused) {
  expectRefusal(Routine::Syr, Routine::Trsv, [](auto& p) { p.uplo = blas::Uplo::General; },
                {"uplo is 'G'", "Uplo::Upper"});
  expectRefusal(Routine::Trmv, Routine::Trsv, [](auto& p) { p.op = static_cast<blas::Op>('n'); },
                {"op is 'n'"});
  expectRefusal(Routine::Trmv, Routine::Trsv, [](auto& p) { p.diag = blas::Diag{}; },
                {"diag is 0"});
  expectRefusal(Routine::Rotm, Routine::Rotm, [](auto& p) { p.param[0] = 0.5; },
                {"param[0] is 0.5"});
}

TEST(BlasArgumentsTest, OneElementTakesAnyIncrement) {
  Problem<double> problem{{Routine::Swap, 1, INT_MIN, INT_MAX}, {1, 2}, {3}};
  perform(problem);
  EXPECT_TRUE(holds(problem.x, {3, 2}));
  EXPECT_TRUE(holds(problem.y, {1}));
}

TEST(BlasArgumentsTest, OneVectorMayBeBothIfNoElementIsOverwrittenEarly) {
  Vector<float> v{1, 2, 3};
  blas::axpy(2, 2, v, -2, v, -2);
  blas::swap(3, v, 1, v, 1);
  EXPECT_TRUE(holds(v, {3, 2, 9}));
  EXPECT_ERROR(ShapeError, blas::axpy(2, 1, v, 1, v, 2), "axpy: y and x are one container");
  EXPECT_ERROR(ShapeError, blas::copy(3, v, 1, v, -1), "copy: y and x are one container");
  EXPECT_ERROR(ShapeError, blas::swap(2, v, 1, v, -1), "swap: y and x are one container");
  EXPECT_ERROR(ShapeError, blas::rot(2, v, 1, v, 1, 0, 1), "rot: y and x are one container");
  blas::symv(blas::Uplo::Lower, 3, 1, Matrix<float>(3, 3, 1.F), 3, v, -1, 1, v, 1);
  EXPECT_TRUE(holds(v, {17, 16, 23}));
}

TEST(BlasTypesTest, ScalarsMayDifferFromTheElements) {
  Vector<FComplex> x{{1, 2}, {3, -4}}, y(2);
  blas::scal(2, 2.0, x, 1);
  blas::axpy(2, 0.5F, x, 1, y, 1);
  blas::axpby(2, std::size_t{2}, x, 1, DComplex(0, 1), y, 1);
  EXPECT_TRUE(holds(y, {{2, 9}, {16, -13}}));
  blas::rot(2, x, 1, y, 1, 0, FComplex(0, 1));
  EXPECT_EQ(x(0), FComplex(-9, 2));
  EXPECT_EQ(y(0), FComplex(-4, 2));
}

TEST(BlasTypesTest, ContainersOfDifferentTypesMeetInTheWiderOne) {
  const Vector<double> real{1 + 0x1p-40, 2};
  Vector<FComplex> z{{1, 1}, {0, -1}};
  EXPECT_EQ(blas::dot(2, z, 1, real, 1), DComplex(1 + 0x1p-40, 1 - 0x1p-40));
  blas::axpy(2, -1, real, 1, z, 1);
  EXPECT_TRUE(holds(z, {{-0x1p-40, 1}, {-2, -1}}));

  const Matrix<float> a(2, 2, std::vector<float>{2, 0, 1, 4});
  Vector<DComplex> w(2);
  blas::copy(2, real, -1, w, 1);
  blas::trmv(blas::Uplo::Lower, blas::Op::NoTrans, blas::Diag::NonUnit, 2, a, 2, w, 1);
  EXPECT_EQ(w(1), 6 + 0x1p-38);
  blas::trsv(blas::Uplo::Lower, blas::Op::NoTrans, blas::Diag::NonUnit, 2, a, 2, w, 1);
  EXPECT_EQ(w(1), real(0));

  Matrix<FComplex> b(1, 2);
  blas::ger(1, 2, 3, real, 1, Vector<FComplex>{{0, 1}, {2, 0}}, 1, b, 2);
  EXPECT_EQ(b(0, 0), FComplex(0, -3));
  EXPECT_EQ(b(0, 1), 6);
}

TEST(BlasTypesTest, DsdotMultipliesAndSumsInDouble) {
  const Vector<float> x{4097, 7, 1}, y{1, 4097};
  EXPECT_EQ(blas::dsdot(2, x, 2, y, -1), 4097. * 4097 + 1);
  EXPECT_EQ(blas::sdsdot(2, -0x1p24F, x, 2, y, -1), 8194);
  EXPECT_EQ(blas::sdsdot(0, 3, x, 1, y, 1), 3);
}

}  // namespace
}  // namespace blas_test
