// Reading and writing containers through Vec, Mat, MatRow and MatCol.
#include <algorithm>
#include <functional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Index1D;
using skepu::Index2D;
using skepu::Matrix;
using skepu::Vector;

class ProxyTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), ProxyTest);

struct Shape {
  std::size_t rows, cols;
};
constexpr Shape kShapes[] = {{0, 5}, {5, 0}, {1, 1}, {2, 3}, {33, 31}, {1025, 7}, {3, 1025}};

SKEPU_FUNCTION int fromTheEnd(Index1D index, int x, skepu::Vec<const int> v, int scale) {
  return x + scale * v[v.size - 1 - index.i];
}

TEST_P(ProxyTest, VecSeesTheWholeVector) {
  for (const std::size_t n : sizesForProxyOf(sizeof(int))) {
    const auto values = randomValues<int>(n);
    Vector<int> in(values), out(n);
    run(skepu::Map(skepu::fn<fromTheEnd>), out, in, in, 1000);
    EXPECT_TRUE(holds(
        out, tabulate(n, [&](std::size_t i) { return values[i] + 1000 * values[n - 1 - i]; })));
  }
}

SKEPU_FUNCTION int firstAndSize(const skepu::Vec<int>& v) {
  return (v.size == 0 ? 0 : v(0) * 100) + static_cast<int>(v.size);
}

TEST_P(ProxyTest, VecFromAnIteratorRunsToTheEnd) {
  Vector<int> in{1, 2, 3, 4, 5}, out(2);
  run(skepu::Map(skepu::fn<firstAndSize>), out, in.begin() + 3);
  EXPECT_TRUE(holds(out, {402, 402}));
  run(skepu::Map(skepu::fn<firstAndSize>), out, in.end());
  EXPECT_TRUE(holds(out, {0, 0}));
}

SKEPU_FUNCTION int scatter(Index1D index, int x, skepu::Vec<int> target) {
  const int old = target(2 * index.i);
  target[2 * index.i] = x;
  return old;
}

TEST_P(ProxyTest, WritesThroughVecReachTheContainer) {
  for (const std::size_t n : sizesForProxyOf(2 * sizeof(int))) {
    const auto values = randomValues<int>(n, 1), before = randomValues<int>(2 * n, 2);
    Vector<int> target(before), old(n);
    run(skepu::Map(skepu::fn<scatter>), old, Vector<int>(values), target);
    EXPECT_TRUE(holds(old, tabulate(n, [&](std::size_t i) { return before[2 * i]; })));
    EXPECT_TRUE(holds(
        target, tabulate(2 * n, [&](std::size_t i) { return i % 2 ? before[i] : values[i / 2]; })));
  }
}

SKEPU_FUNCTION int transposeBoth(Index2D index, const skepu::Mat<int>& in, skepu::Mat<int> copy) {
  copy(index.col, index.row) += in[index.col * in.cols + index.row];
  return in(index.col, index.row) + static_cast<int>(1000 * in.rows);
}

TEST_P(ProxyTest, MatIsReadAndWrittenByRowAndColumn) {
  for (const Shape shape : kShapes) {
    const auto values = randomValues<int>(shape.rows * shape.cols);
    Matrix<int> in(shape.rows, shape.cols, values), copy(shape.rows, shape.cols, 1);
    Matrix<int> out(shape.cols, shape.rows);
    run(skepu::Map(skepu::fn<transposeBoth>), out, in, copy);
    EXPECT_TRUE(holds(out, tabulate(values.size(), [&](std::size_t i) {
                        return values[i % shape.rows * shape.cols + i / shape.rows] +
                               static_cast<int>(1000 * shape.rows);
                      })));
    EXPECT_TRUE(holds(copy, tabulate(values.size(), [&](std::size_t i) { return values[i] + 1; })));
  }
}

SKEPU_FUNCTION int rowTimesVector(const skepu::MatRow<int>& row, const skepu::Vec<int>& v) {
  int sum = 0;
  for (std::size_t j = 0; j < row.cols; ++j) sum += row(j) * v(j);
  return sum;
}

TEST_P(ProxyTest, MatRowFollowsTheStepWithoutAnIndex) {
  for (const Shape shape : kShapes) {
    const auto a = randomValues<int>(shape.rows * shape.cols, 1);
    const auto x = randomValues<int>(shape.cols, 2);
    std::vector<int> expected(shape.rows);
    for (std::size_t i = 0; i < a.size(); ++i) expected[i / shape.cols] += a[i] * x[i % shape.cols];
    const Matrix<int> matrix(shape.rows, shape.cols, a);
    const Vector<int> vector(x);
    Vector<int> out(shape.rows, -1);
    run(skepu::Map(skepu::fn<rowTimesVector>), out, matrix, vector);
    EXPECT_TRUE(holds(out, expected));
  }
}

TEST_P(ProxyTest, MatRowOfARangeIsTheRowOfItsPosition) {
  const Matrix<int> matrix(4, 2, countingFrom(1, 8));
  const Vector<int> weights{1, 10};
  Vector<int> out(4, -1);
  run(skepu::Map(skepu::fn<rowTimesVector>), out.begin() + 1, out.begin() + 3, matrix, weights);
  EXPECT_TRUE(holds(out, {-1, 43, 65, -1}));
}

SKEPU_FUNCTION int rowTimesColumn(const skepu::MatRow<int>& row, skepu::MatCol<const int> column) {
  int sum = 0;
  for (std::size_t k = 0; k < column.rows; ++k) sum += row[k] * column[k];
  return sum;
}

TEST_P(ProxyTest, MatRowAndMatColMultiplyMatrices) {
  constexpr std::size_t kInner = 5;
  for (const Shape shape : kShapes) {
    const auto a = randomValues<int>(shape.rows * kInner, 1);
    const auto b = randomValues<int>(kInner * shape.cols, 2);
    const auto expected = tabulate(shape.rows * shape.cols, [&](std::size_t i) {
      int sum = 0;
      for (std::size_t k = 0; k < kInner; ++k) {
        sum += a[i / shape.cols * kInner + k] * b[k * shape.cols + i % shape.cols];
      }
      return sum;
    });
    Matrix<int> left(shape.rows, kInner, a), right(kInner, shape.cols, b);
    Matrix<int> out(shape.rows, shape.cols);
    run(skepu::Map(skepu::fn<rowTimesColumn>), out, left, right);
    EXPECT_TRUE(holds(out, expected));
  }
}

SKEPU_FUNCTION int shiftRow(Index1D index, skepu::MatRow<int> row) {
  for (std::size_t j = 0; j < row.cols; ++j) row(j) += static_cast<int>(index.i);
  return static_cast<int>(row.cols);
}

SKEPU_FUNCTION int shiftColumn(Index1D index, skepu::MatCol<int> column) {
  for (std::size_t i = 0; i < column.rows; ++i) column(i) += static_cast<int>(index.i);
  return static_cast<int>(column.rows);
}

TEST_P(ProxyTest, WritesThroughMatRowReachOnlyTheirRows) {
  for (const Shape shape : kShapes) {
    auto values = randomValues<int>((shape.rows + 1) * shape.cols);
    Matrix<int> matrix(shape.rows + 1, shape.cols, values);
    Vector<int> out(shape.rows);
    run(skepu::Map(skepu::fn<shiftRow>), out, matrix);
    for (std::size_t i = 0; i < shape.rows * shape.cols; ++i) {
      values[i] += static_cast<int>(i / shape.cols);
    }
    EXPECT_TRUE(holds(matrix, values));
    EXPECT_TRUE(holds(out, std::vector<int>(shape.rows, static_cast<int>(shape.cols))));
  }
}

TEST_P(ProxyTest, WritesThroughMatColReachOnlyTheirColumns) {
  for (const Shape shape : kShapes) {
    const std::size_t pitch = shape.cols + 1;
    auto values = randomValues<int>(shape.rows * pitch);
    Matrix<int> matrix(shape.rows, pitch, values);
    Vector<int> out(shape.cols);
    run(skepu::Map(skepu::fn<shiftColumn>), out, matrix);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i % pitch < shape.cols) values[i] += static_cast<int>(i % pitch);
    }
    EXPECT_TRUE(holds(matrix, values));
    EXPECT_TRUE(holds(out, std::vector<int>(shape.cols, static_cast<int>(shape.rows))));
  }
}

TEST_P(ProxyTest, FoldMayWriteThroughAProxy) {
  Matrix<int> matrix(1025, 3);
  auto shift = skepu::MapReduce(skepu::fn<shiftRow>, std::plus<int>());
  EXPECT_EQ(run(shift.setDefaultSize(1025), matrix), 3 * 1025);
  EXPECT_TRUE(holds(
      matrix, tabulate(matrix.size(), [](std::size_t i) { return static_cast<int>(i / 3); })));
}

}  // namespace
}  // namespace support
