// The skeleton version of every level 3 routine.
#include <cmath>
#include <limits>

#include "lib/level3/problem.hpp"
#include "support/checks.hpp"

namespace level3 {
namespace {

using skepu::ShapeError;

const skepu::BackendSpec kOneCore(support::kCpu);

template <class T>
void expectRightWithEveryOption(const Problem& shape) {
  for (const Problem& problem : withEveryOption(shape, kIsComplex<T>)) {
    EXPECT_EQ(expectRight<T>(problem), GemmVersion::Skeleton);
    if (testing::Test::HasFailure()) return;
  }
}

void expectEveryRoutineRight(Problem shape) {
  const Using skeletons(kOneCore, GemmChoice::Skeleton);
  for (const Routine routine : kRoutines) {
    shape.routine = routine;
    expectRightWithEveryOption<double>(shape);
    expectRightWithEveryOption<FComplex>(shape);
  }
}

TEST(Level3, IsRightAtAwkwardSizes) {
  // On both sides of a tile, of a panel and of a system that is solved in one step.
  constexpr std::size_t kExtents[][3] = {{1, 1, 1},  {4, 4, 4},    {3, 5, 2},   {1, 17, 9},
                                         {16, 1, 3}, {15, 16, 17}, {33, 18, 1}, {7, 49, 5}};
  for (const auto& [m, n, k] : kExtents) expectEveryRoutineRight({.m = m, .n = n, .k = k});
}

TEST(Level3, TakesLeadingPartsAndPackedMatrices) {
  for (const Layout layout : {Layout::Leading, Layout::Packed}) {
    expectEveryRoutineRight({.m = 6, .n = 19, .k = 5, .layout = layout});
    expectEveryRoutineRight({.m = 3, .n = 1, .k = 1, .layout = layout});
  }
}

TEST(Level3, TakesExtentsOfZero) {
  for (const Layout layout : {Layout::Exact, Layout::Leading, Layout::Packed}) {
    for (std::size_t zeros = 1; zeros < 8; ++zeros) {
      const auto extent = [&](std::size_t bit) { return (zeros & bit) != 0 ? 0 : bit + 2; };
      expectEveryRoutineRight({.m = extent(1), .n = extent(2), .k = extent(4), .layout = layout});
    }
  }
}

TEST(Level3, IgnoresNanThatAZeroScalarMultiplies) {
  expectEveryRoutineRight({.m = 5, .n = 6, .k = 7, .beta = 0});
  expectEveryRoutineRight({.m = 5, .n = 6, .k = 7, .alpha = 0});
  expectEveryRoutineRight({.m = 5, .n = 6, .k = 7, .alpha = 0, .beta = 0});
}

TEST(Level3, ATrianglesZerosDoNotSpreadAnInfinity) {
  const Using skeletons(kOneCore, GemmChoice::Skeleton);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Matrix<double> ones(6, 6, 1.0);
  Matrix<double> b(6, 1, std::vector<double>{1, 1, kInfinity, 1, 1, 1});
  call({.routine = Routine::Trmm, .m = 6, .n = 1, .alpha = 1}, ones, ones, b);
  EXPECT_TRUE(support::holds(b, {kInfinity, kInfinity, kInfinity, 3, 2, 1}));
}

TEST(Level3, ASingularTriangleGivesAnInfinity) {
  const Using skeletons(kOneCore, GemmChoice::Skeleton);
  const Matrix<double> zero(1, 1, 0.0);
  Matrix<double> b(1, 1, 1.0);
  call({.routine = Routine::Trsm, .m = 1, .n = 1}, zero, zero, b);
  EXPECT_TRUE(std::isinf(b(0, 0)));
}

TEST(Level3, RefusesAMatrixThatDoesNotFitAndChangesNothing) {
  const Matrix<double> fit(4, 4, 1.0);
  for (const Routine routine : kRoutines) {
    const Problem problem{.routine = routine, .m = 4, .n = 4, .k = 4};
    SCOPED_TRACE(problem);
    Matrix<double> c = fit;
    Matrix<double> small(3, 5, 2.0);
    EXPECT_ERROR(ShapeError, call(problem, small, fit, c), "A is 3 x 5", "needs 4 x 4");
    EXPECT_ERROR(ShapeError, call(problem, fit, fit, small),
                 problem.isTriangular() ? "B is 3 x 5" : "C is 3 x 5");
    if (!problem.isTriangular() && routine != Routine::Syrk && routine != Routine::Herk) {
      EXPECT_ERROR(ShapeError, call(problem, fit, small, c), "B is 3 x 5");
    }
    EXPECT_TRUE(support::holds(c, std::vector(16, 1.0)));
    EXPECT_TRUE(support::holds(small, std::vector(15, 2.0)));
  }
}

TEST(Level3, RefusesExtentsWhoseProductWrapsRound) {
  constexpr std::size_t kHuge = std::size_t{1} << 32;
  Matrix<double> none;
  EXPECT_ERROR(ShapeError, call({.m = kHuge, .n = kHuge, .k = kHuge}, none, none, none), "gemm",
               "4294967296 x 4294967296");
}

TEST(Level3, RefusesOptionsThatMeanNothing) {
  Matrix<FComplex> x(2, 2);
  const auto refused = [&](Problem problem, const char* words) {
    problem.m = problem.n = problem.k = 2;
    return support::throws<ShapeError>([&] { call(problem, x, x, x); }, {words});
  };
  EXPECT_TRUE(refused({.opA = Op{'n'}}, "gemm: opA is 'n'"));
  EXPECT_TRUE(refused({.opB = Op{0}}, "gemm: opB is 0"));
  EXPECT_TRUE(refused({.routine = Routine::Symm, .side = Side{'X'}}, "symm: side is 'X'"));
  EXPECT_TRUE(refused({.routine = Routine::Hemm, .uplo = Uplo::General}, "hemm: uplo is 'G'"));
  EXPECT_TRUE(refused({.routine = Routine::Syr2k, .uplo = Uplo::General}, "syr2k: uplo is 'G'"));
  EXPECT_TRUE(refused({.routine = Routine::Syrk, .opA = Op::ConjTrans}, "syrk: op is 'C'"));
  EXPECT_TRUE(refused({.routine = Routine::Her2k, .opA = Op::Trans}, "her2k: op is 'T'"));
  EXPECT_TRUE(refused({.routine = Routine::Trmm, .opA = Op{'X'}}, "trmm: op is 'X'"));
  EXPECT_TRUE(refused({.routine = Routine::Trsm, .diag = Diag{'X'}}, "trsm: diag is 'X'"));
}

TEST(Level3LeadingDimensionTest, IsTheMatrixsOwnOrIsRefused) {
  for (const Routine routine : kRoutines) {
    // The matrices are 6 x 7.
    Problem problem{.routine = routine, .m = 4, .n = 4, .k = 4, .layout = Layout::Leading};
    problem.lda = problem.ldb = problem.ldc = 7;
    expectRight<double>(problem);

    const auto refuses = [&](std::size_t Problem::*ld, const std::string& name) {
      Problem spoilt = problem;
      spoilt.*ld = 4;
      const Matrix<double> ones(6, 7, 1.0);
      Matrix<double> c = ones;
      EXPECT_ERROR(ShapeError, call(spoilt, ones, ones, c), name + " is 4", "6 x 7", "Pass 7");
      EXPECT_TRUE(c == ones);
    };
    refuses(&Problem::lda, "lda");
    refuses(&Problem::ldc, problem.isTriangular() ? "ldb" : "ldc");
    if (!problem.isTriangular() && routine != Routine::Syrk && routine != Routine::Herk) {
      refuses(&Problem::ldb, "ldb");
    }
  }
}

TEST(Level3OverlapTest, TheOutputMayWrapTheArrayOfAnInput) {
  for (const Routine routine : kRoutines) {
    const Using library(kOneCore, GemmChoice::Library);
    const Problem problem{.routine = routine, .m = 18, .n = 18, .k = 18};
    const Stored<double> start = operandsFor<double>({.m = 18, .n = 18}).c;
    std::vector<double> array = start.values;
    {
      const Matrix<double> in(array.data(), 18, 18, skepu::no_dealloc);
      Matrix<double> out(array.data(), 18, 18, skepu::no_dealloc);
      call(problem, in, in, out);
    }
    EXPECT_TRUE(agree(problem, array, byOurs<double>(problem, {start, start, start})));
  }
}

class Level3Backends : public support::BackendTest {
 protected:
  /// With a sample of the options, which all take the same kernels.
  template <class T>
  static void expectBitsOfOneCore(const Problem& shape) {
    const std::vector<Problem> problems = withEveryOption(shape, kIsComplex<T>);
    for (std::size_t i = 0; i<problems.size(); i += problems.size()> 9 ? 5 : 3) {
      const Problem& problem = problems[i];
      const Operands<T> operands = operandsFor<T>(problem);
      const auto resultOn = [&](const skepu::BackendSpec& backend) {
        const Using skeletons(backend, GemmChoice::Skeleton);
        return byOurs(problem, operands);
      };
      const std::vector<T> result = resultOn(spec());
      ASSERT_TRUE(agree(problem, result, byPlainLoops(problem, operands)));
      ASSERT_TRUE(support::sameElements<T>(result, resultOn(kOneCore))) << problem;
    }
  }
};

TEST_P(Level3Backends, EveryRoutineHasTheBitsOfOneCore) {
  for (const Routine routine : kRoutines) {
    expectBitsOfOneCore<double>(
        {.routine = routine, .m = 37, .n = 22, .k = 19, .layout = Layout::Leading});
    expectBitsOfOneCore<FComplex>(
        {.routine = routine, .m = 18, .n = 35, .k = 7, .layout = Layout::Packed});
    expectBitsOfOneCore<double>({.routine = routine, .m = 3, .n = 2, .k = 0, .alpha = 0});
  }
  expectBitsOfOneCore<float>({.m = 70, .n = 65, .k = 9, .beta = 0});
  expectBitsOfOneCore<DComplex>({.m = 9, .n = 70, .k = 33});
}

TEST_P(Level3Backends, TheOutputMayBeAnInputToo) {
  for (const Routine routine : kRoutines) {
    const Using library(spec(), GemmChoice::Library);
    const Problem problem{.routine = routine, .m = 18, .n = 18, .k = 18};
    const Stored<double> start = operandsFor<double>({.m = 18, .n = 18}).c;
    Matrix<double> all = start.matrix();
    EXPECT_EQ(call(problem, all, all, all), GemmVersion::Skeleton);
    skepu::blas::setGemmChoice(GemmChoice::Skeleton);
    EXPECT_TRUE(support::holds(all, byOurs<double>(problem, {start, start, start}))) << problem;
  }
}

INSTANTIATE_FOR(support::everyBackend(), Level3Backends);

}  // namespace
}  // namespace level3
