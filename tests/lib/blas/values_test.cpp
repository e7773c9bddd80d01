// Extreme values, ties, and operands that must not be read, on every back end.
#include <cmath>
#include <limits>
#include <thread>
#include <vector>

#include "lib/blas/problem.hpp"
#include "support/checks.hpp"

namespace blas_test {
namespace {

using support::holds;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
double resultOf(Routine routine, const std::vector<T>& x, int increment = 1) {
  Problem<T> problem{{routine, x.size(), increment}, skepu::Vector<T>(x)};
  perform(problem);
  return problem.result.re;
}

class BlasValuesTest : public GlobalBackendTest {};
INSTANTIATE_FOR(support::wholeBackends(), BlasValuesTest);

TEST_P(BlasValuesTest, NormIsExactFromTheLeastNumberToTheLargest) {
  for (int exponent = -1074; exponent <= 1021; exponent += 5) {
    const double unit = std::ldexp(1., exponent);
    ASSERT_EQ(resultOf<double>(Routine::Nrm2, {3 * unit, 0, -4 * unit}), 5 * unit);
  }
  for (int exponent = -149; exponent <= 125; exponent += 2) {
    const double unit = std::ldexp(1., exponent);
    ASSERT_EQ(resultOf<FComplex>(Routine::Nrm2, {{2 * unit, 3 * unit}, {0, -6 * unit}}), 7 * unit);
  }
}

TEST_P(BlasValuesTest, NormSurvivesWhatOnlyTheSumOrOnlyTheSquaresCannotHold) {
  // Each square is finite in the first. In the second each loses digits, but their sum is normal.
  for (const float element : {0x1.234568p+60F, 0x1.234568p-69F}) {
    EXPECT_FLOAT_EQ(resultOf(Routine::Nrm2, std::vector<FComplex>(1 << 16, element)),
                    256 * element);
  }
  EXPECT_EQ(resultOf<double>(Routine::Nrm2, {1e-300, 1e300, 1}), 1e300);
}

TEST_P(BlasValuesTest, NormOfSpecialValues) {
  EXPECT_TRUE(support::sameBits(resultOf<double>(Routine::Nrm2, {-0., 0.}), 0.));
  EXPECT_EQ(resultOf<double>(Routine::Nrm2, {1.5e308, 1.5e308}), kInfinity);
  EXPECT_EQ(resultOf<double>(Routine::Nrm2, {1, -kInfinity, kInfinity}), kInfinity);
  EXPECT_TRUE(std::isnan(resultOf<double>(Routine::Nrm2, {kInfinity, kNan, 1})));
}

TEST_P(BlasValuesTest, TheFirstExtremeOrTheFirstNanWins) {
  std::vector<double> x(100'003, 2);
  EXPECT_EQ(resultOf(Routine::Iamax, x), 0);
  EXPECT_EQ(resultOf(Routine::Iamin, x), 0);
  x[40'001] = -kInfinity;
  x[40'002] = x[99'000] = kInfinity;
  x[77] = 0;
  x[70'000] = -0.;
  EXPECT_EQ(resultOf(Routine::Iamax, x), 40'001);
  EXPECT_EQ(resultOf(Routine::Iamin, x), 77);
  EXPECT_EQ(resultOf(Routine::Iamax, x, -1), 100'002 - 99'000);
  for (const std::size_t position : {100'002, 65'536, 65'535, 0}) {
    x[position] = kNan;
    EXPECT_EQ(resultOf(Routine::Iamax, x), position);
    EXPECT_EQ(resultOf(Routine::Iamin, x), position);
  }
  EXPECT_EQ(resultOf<FComplex>(Routine::Iamax, {{5, 0}, {3, -3}}), 1) << "by |re| + |im|";
}

TEST_P(BlasValuesTest, WhatZeroMultipliesIsNotRead) {
  const auto yAfter = [](Routine routine, double alpha, double x, double beta, double y) {
    Problem<double> problem{{routine, 1}, {x}, {y}, skepu::Matrix<double>(1, 1, x)};
    problem.alpha = alpha;
    problem.beta = beta;
    perform(problem);
    return routine == Routine::Ger ? problem.a.read()[0] : problem.y.read()[0];
  };
  EXPECT_EQ(yAfter(Routine::Axpy, 0, kNan, 1, 3), 3);
  EXPECT_EQ(yAfter(Routine::Ger, 0, 3, 1, kNan), 3);
  for (const Routine routine : {Routine::Axpby, Routine::Symv, Routine::Hemv}) {
    EXPECT_EQ(yAfter(routine, 0, kNan, 2, 3), 6);
    EXPECT_EQ(yAfter(routine, 5, 1, 0, kNan), 5);
    EXPECT_EQ(yAfter(routine, 0, kNan, 0, kNan), 0);
  }
}

TEST_P(BlasValuesTest, ScalingByZeroKeepsANan) {
  Problem<double> problem{{Routine::Scal, 2}, {kNan, 1}};
  problem.alpha = 0;
  perform(problem);
  EXPECT_TRUE(std::isnan(problem.x.read()[0]));
  EXPECT_EQ(problem.x(1), 0);
}

TEST_P(BlasValuesTest, OnlyTheTriangleTakesPart) {
  for (const Routine routine : {Routine::Trmv, Routine::Trsv}) {
    Problem<double> problem{{routine, 2}, {kInfinity, 3}};
    problem.diag = blas::Diag::Unit;
    problem.a = skepu::Matrix<double>(2, 2, std::vector<double>{kNan, 2, kNan, kNan});
    perform(problem);
    EXPECT_TRUE(holds(problem.x, {kInfinity, 3})) << nameOf(routine);
  }
}

TEST_P(BlasValuesTest, AMatrixOfAnotherShapeIsReadAsPacked) {
  for (const Routine routine : {Routine::Ger, Routine::Syr2, Routine::Symv, Routine::Trsv}) {
    for (const std::size_t rows : {1, 9, 324}) {
      Problem<double> expected = randomProblem<double>({routine, 36});
      Problem<double> packed = expected;
      packed.a = skepu::Matrix<double>(rows, 36 * 36 / rows, expected.a.read());
      perform(expected);
      perform(packed);
      EXPECT_TRUE(support::sameElements(packed.a.read(), expected.a.read())) << packed;
      EXPECT_TRUE(support::sameElements(packed.x.read(), expected.x.read())) << packed;
      EXPECT_TRUE(support::sameElements(packed.y.read(), expected.y.read())) << packed;
    }
  }
}

TEST_P(BlasValuesTest, SumsHaveTheSameBitsWhateverTheIncrement) {
  constexpr std::size_t kCount = 1000;
  for (const Routine routine : {Routine::Dot, Routine::Nrm2, Routine::Asum}) {
    Problem<double> plain = randomProblem<double>({routine, kCount});
    perform(plain);
    for (const std::size_t spare : {0, 2}) {
      Problem<double> spread = randomProblem<double>({routine, kCount, -3}, spare);
      for (std::size_t i = 0; i < kCount; ++i) spread.x[3 * (kCount - 1 - i)] = plain.x[i];
      perform(spread);
      EXPECT_TRUE(support::sameBits(spread.result, plain.result)) << spread;
    }
  }
}

class BlasThreadsTest : public GlobalBackendTest {};
INSTANTIATE_FOR(support::wholeBackends(), BlasThreadsTest);

TEST_P(BlasThreadsTest, ThreadsCallWithScalarsAndIncrementsOfTheirOwn) {
  const auto work = [](int increment) {
    Problem<double> problem = randomProblem<double>({Routine::Axpy, 40, increment, -increment});
    problem.a = randomProblem<double>({Routine::Trsv, 40}).a;
    problem.alpha = 0.125 * increment;
    for (int round = 0; round < 5; ++round) {
      for (const Routine routine : {Routine::Axpy, Routine::Trsv, Routine::Symv, Routine::Dot}) {
        problem.routine = routine;
        perform(problem);
      }
    }
    return problem.result.re;
  };
  double results[4];
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) threads.emplace_back([&, t] { results[t] = work(t + 1); });
  for (std::thread& thread : threads) thread.join();
  for (int t = 0; t < 4; ++t) EXPECT_EQ(results[t], work(t + 1));
}

}  // namespace
}  // namespace blas_test
