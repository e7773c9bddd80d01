// Reduce with operators that have no identity, with two operators, and over unusual types.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::ReduceMode;
using skepu::Vector;

class ReduceTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), ReduceTest);

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// One type for several operators, so that they share their kernels.
struct Arithmetic {
  enum Kind { Sum, Product, Min, Max } kind;

  SKEPU_FUNCTION double operator()(double a, double b) const {
    if (kind == Min) return a < b ? a : b;
    if (kind == Max) return a > b ? a : b;
    return kind == Sum ? a + b : a * b;
  }
};

TEST_P(ReduceTest, NeedsNoIdentity) {
  EXPECT_EQ(run(skepu::Reduce(Arithmetic{Arithmetic::Max}), Vector<double>{-3, -1, -2}), -1);
  EXPECT_EQ(run(skepu::Reduce(Arithmetic{Arithmetic::Min}), Vector<double>(3, kInfinity)),
            kInfinity);
  EXPECT_EQ(run(skepu::Reduce(Arithmetic{Arithmetic::Product}), Vector<double>{2, 3, 4}), 24);
}

TEST_P(ReduceTest, StartValueTakesTheOperatorsType) {
  auto sum = skepu::Reduce(Arithmetic{Arithmetic::Sum}).setStartValue(0);
  EXPECT_EQ(run(sum, Vector<double>(3, 0.5)), 1.5);
}

TEST_P(ReduceTest, NanMeetsTheOperandsThatTheTreeGivesIt) {
  auto min = skepu::Reduce(Arithmetic{Arithmetic::Min});
  EXPECT_EQ(run(min, Vector<double>{kNan, 4, 1, 9}), 1);
  EXPECT_EQ(run(min, Vector<double>{4, 1, kNan, 9}), 1);  // From left to right it would be 9.
  EXPECT_TRUE(sameBits(run(min, Vector<double>{4, 1, 9, kNan}), kNan));
  EXPECT_TRUE(sameBits(run(min, Vector<double>(1025, kNan)), kNan));
}

TEST_P(ReduceTest, MatrixIsFoldedFlatWhateverTheMode) {
  const auto values = randomValues<double>(std::size_t{33} * 31);
  auto sum = skepu::Reduce(Arithmetic{Arithmetic::Sum}).setReduceMode(ReduceMode::ColWise);
  const Matrix<double> matrix(33, 31, values);
  EXPECT_EQ(run(sum, matrix), referenceFold<double>(values.data(), values.size()));
  EXPECT_EQ(run(sum, matrix.begin(2), matrix.end(2)), referenceFold<double>(&values[62], 31));
}

TEST_P(ReduceTest, LineResultsConvertToTheOutput) {
  const Matrix<double> matrix(2, 2, std::vector{0.75, 0.75, 2.5, 1.25});
  Vector<int> out(2);
  auto sum = skepu::Reduce(Arithmetic{Arithmetic::Sum});
  EXPECT_EQ(&run(sum, out, matrix), &out);
  EXPECT_TRUE(holds(out, {1, 3}));
  EXPECT_TRUE(holds(run(sum.setReduceMode(ReduceMode::ColWise), out, matrix), {3, 2}));
}

TEST_P(ReduceTest, SecondOperatorFoldsTheLinesOfTheFirst) {
  auto largestSum = skepu::Reduce(Arithmetic{Arithmetic::Sum}, Arithmetic{Arithmetic::Max});
  constexpr std::size_t kShapes[][2] = {{1, 1}, {2, 3}, {33, 31}, {1025, 5}, {5, 1025}};
  for (const auto& shape : kShapes) {
    const std::size_t rows = shape[0], cols = shape[1];
    const auto values = randomValues<double>(rows * cols);
    const Matrix<double> matrix(rows, cols, values);
    const auto rowSums = tabulate(
        rows, [&](std::size_t i) { return referenceFold<double>(&values[i * cols], cols); });
    const auto columnSums = tabulate(
        cols, [&](std::size_t j) { return referenceFold<double>(&values[j], rows, cols); });
    EXPECT_EQ(run(largestSum.setReduceMode(ReduceMode::RowWise), matrix),
              *std::max_element(rowSums.begin(), rowSums.end()));
    EXPECT_EQ(run(largestSum.setReduceMode(ReduceMode::ColWise), matrix),
              *std::max_element(columnSums.begin(), columnSums.end()));
  }
}

TEST_P(ReduceTest, StartValueBelongsToTheSecondOperator) {
  auto sumOfProducts = skepu::Reduce(Arithmetic{Arithmetic::Product}, Arithmetic{Arithmetic::Sum});
  sumOfProducts.setStartValue(100);
  EXPECT_EQ(run(sumOfProducts, Matrix<double>(2, 3, countingFrom(1, 6))), 100 + 6 + 120);
  EXPECT_EQ(run(sumOfProducts, Matrix<double>(0, 3)), 100);
}

TEST_P(ReduceTest, VectorUsesOnlyTheFirstOperator) {
  auto product = skepu::Reduce(Arithmetic{Arithmetic::Product}, Arithmetic{Arithmetic::Sum});
  EXPECT_EQ(run(product, Vector<double>{2, 3, 4}), 24);
  EXPECT_EQ(run(product.setStartValue(10), Vector<double>{2, 3, 4}), 240);
}

TEST_P(ReduceTest, FoldsBools) {
  auto all = skepu::Reduce(std::logical_and<bool>());
  Vector<bool> flags(1025, true);
  EXPECT_TRUE(run(all, flags));
  flags(1024) = false;
  EXPECT_FALSE(run(all, flags));
}

struct Reading {
  double value = kNan;
};

SKEPU_FUNCTION Reading operator+(Reading a, Reading b) { return {a.value + b.value}; }

TEST_P(ReduceTest, DefaultValueStaysOutOfAFold) {
  EXPECT_EQ(run(skepu::Reduce(std::plus<Reading>()), Vector<Reading>(1025, Reading{1})).value,
            1025);
}

struct Kilobyte {
  double field[128];
};

SKEPU_FUNCTION Kilobyte addFields(const Kilobyte& a, const Kilobyte& b) {
  Kilobyte sum;
  for (int i = 0; i < 128; ++i) sum.field[i] = a.field[i] + b.field[i];
  return sum;
}

Kilobyte multipleOfPosition(double factor) {
  Kilobyte value;
  for (int i = 0; i < 128; ++i) value.field[i] = factor * (i + 1);
  return value;
}

TEST_P(ReduceTest, FoldsLargeStructs) {
  for (const std::size_t n : {1, 33, 1000, 5001}) {
    EXPECT_TRUE(sameBits(
        run(skepu::Reduce(skepu::fn<addFields>), Vector<Kilobyte>(n, multipleOfPosition(1))),
        multipleOfPosition(static_cast<double>(n))));
  }
}

}  // namespace
}  // namespace support
