#include <climits>
#include <cstdlib>
#include <numeric>
#include <sstream>

#include "skepu/skepu.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::ShapeError;

static_assert(std::ranges::random_access_range<Matrix<int>>);
static_assert(std::is_nothrow_move_constructible_v<Matrix<int>>);
static_assert(skepu::is_skepu_matrix<Matrix<int>>::value);

Matrix<int> oneToSix() { return {2, 3, countingFrom(1, 6)}; }

TEST(MatrixTest, IsFilledWithZeroAValueOrARange) {
  EXPECT_TRUE(holds(Matrix<int>(1, 2), {0, 0}));
  EXPECT_TRUE(holds(Matrix<double>(2, 1, 7), {7, 7}));
  EXPECT_TRUE(holds(Matrix<int>(1, 2, "name", 4), {4, 4}));
  EXPECT_TRUE(holds(Matrix<int>(new int[2]{1, 2}, 2, 1), {1, 2}));
  EXPECT_ERROR(ShapeError, Matrix<int>(2, 3, countingFrom(1, 5)), "5 values", "2 x 3", "6");
  EXPECT_ERROR(ShapeError, Matrix<int>(nullptr, 2, 3), "null");
}

TEST(MatrixTest, ZeroExtentGivesAnEmptyMatrixThatKeepsItsShape) {
  const Matrix<int> m(0, 5);
  EXPECT_TRUE(m.empty());
  EXPECT_EQ(std::tuple(m.total_rows(), m.total_cols(), m.size_i(), m.size_j(), m.size_k()),
            std::tuple(0u, 5u, 0u, 5u, 0u));
  EXPECT_TRUE(m != Matrix<int>(5, 0));
}

TEST(MatrixTest, RefusesAnAreaThatOverflows) {
  constexpr std::size_t kSide = std::size_t{1} << 32;
  EXPECT_ERROR(ShapeError, Matrix<char>(kSide, kSide), "4294967296 x 4294967296");
  Matrix<int> m = oneToSix();
  EXPECT_ERROR(ShapeError, m.resize(kSide, kSide), "overflow");
  EXPECT_TRUE(m == oneToSix());
}

TEST(MatrixTest, IndexesRowByRowAndChecksEachExtent) {
  Matrix<int> m = oneToSix();
  EXPECT_EQ(
      std::tuple(m(1, 0), m.at(0, 2), m(skepu::Index2D{1, 2}), m(4), m[1], m.hostProxy()(1, 1)),
      std::tuple(4, 3, 6, 5, 2, 5));
  EXPECT_ERROR(ShapeError, m(2, 0), "row 2", "0 to 1");
  EXPECT_ERROR(ShapeError, m(0, 3), "column 3", "0 to 2");
  EXPECT_ERROR(ShapeError, std::as_const(m).at(0, 3), "column 3");
  EXPECT_ERROR(ShapeError, m[6], "index 6", "0 to 5");
}

TEST(MatrixTest, ShapeFollowsTheData) {
  Matrix<int> a = oneToSix(), b(3, 2), c;
  b = a;
  a(0, 0) = 9;
  EXPECT_TRUE(b == oneToSix());
  c = std::move(b);
  EXPECT_EQ(b.size_info(), std::tuple(0u, 0u));  // NOLINT(bugprone-use-after-move)
  a = Matrix<int>(1, 1);
  a.swap(c);
  EXPECT_TRUE(a == oneToSix());
  EXPECT_EQ(c.size_info(), std::tuple(1u, 1u));
}

TEST(MatrixTest, TakesAListOfItsSizeOrOneValue) {
  Matrix<int> m(2, 2);
  m = {1, 2, 3, 4};
  EXPECT_ERROR(ShapeError, (m = {1, 2, 3}), "3 values", "2 x 2");
  EXPECT_TRUE(holds(m, {1, 2, 3, 4}));
  m = m(1, 0);
  EXPECT_TRUE(holds(m, {3, 3, 3, 3}));
}

TEST(MatrixTest, InitAndResizeSetTheShape) {
  Matrix<int> m;
  m.init(1, 3, 7);
  EXPECT_ERROR(ShapeError, m.init(2, 2), "3 elements", "resize");
  EXPECT_EQ(m.size_info(), std::tuple(1u, 3u));
  m.resize(2, 2);
  EXPECT_TRUE(m == Matrix<int>(2, 2, std::vector{7, 7, 7, 0}));
}

TEST(MatrixTest, IteratorsBoundOneRow) {
  const Matrix<int> m = oneToSix();
  EXPECT_EQ(std::accumulate(m.begin(1), m.end(1), 0), 15);
  const skepu::Index2D index = (m.begin() + 5).getIndex();
  EXPECT_EQ(std::tuple(index.row, index.col), std::tuple(1u, 2u));
  EXPECT_ERROR(ShapeError, m.end(2), "row 2");
}

TEST(MatrixTest, TransposeIsACopyAndChangeLayoutMovesNothing) {
  constexpr std::size_t kRows = 33, kCols = 70;
  const auto values = randomValues<int>(kRows * kCols);
  Matrix<int> m(kRows, kCols, values);
  EXPECT_EQ((~m).size_info(), std::tuple(kCols, kRows));
  EXPECT_TRUE(holds(~m, tabulate(values.size(), [&](std::size_t i) {
    return values[i % kRows * kCols + i / kRows];
  })));
  m = ~~m;
  m.change_layout();
  EXPECT_TRUE(m == Matrix<int>(kCols, kRows, values));
}

TEST(MatrixTest, ArithmeticGoesElementByElement) {
  Matrix<int> m = oneToSix();
  EXPECT_TRUE(holds(m *= m, {1, 4, 9, 16, 25, 36}));
  EXPECT_TRUE(holds(m += oneToSix(), {2, 6, 12, 20, 30, 42}));
  EXPECT_TRUE(holds(m /= oneToSix(), {2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(holds(m -= m(0, 0), {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(holds(((m += 1) *= 10) /= 2, {5, 10, 15, 20, 25, 30}));
  EXPECT_TRUE(holds(((m -= oneToSix()) %= 7) %= oneToSix(), {0, 1, 2, 2, 1, 3}));
}

TEST(MatrixTest, BadArithmeticChangesNothing) {
  Matrix<int> m = oneToSix();
  EXPECT_ERROR(ShapeError, m += Matrix<int>(3, 2), "2 x 3", "3 x 2");
  EXPECT_ERROR(ShapeError, m /= 0, "divisor is 0");
  EXPECT_ERROR(ShapeError, m %= Matrix<int>(2, 3, countingFrom(-5, 6)), "divisor is 0");
  EXPECT_TRUE(m == oneToSix());
}

TEST(MatrixTest, RandomizeIncludesBothEnds) {
  std::srand(5);
  const auto small = tabulate(100, [](std::size_t) { return std::rand() % 3 + 10; });
  const auto wide = tabulate(100, [](std::size_t) { return std::rand() + INT_MIN; });
  const auto reals = tabulate(
      100, [](std::size_t) { return 2 + (std::rand() % RAND_MAX) / double{RAND_MAX} * 3; });
  std::srand(5);
  Matrix<int> m(10, 10);
  m.randomize(10, 12);
  EXPECT_TRUE(holds(m, small));
  m.randomize(INT_MIN, INT_MAX);
  EXPECT_ERROR(ShapeError, m.randomize(2, 1), "randomize(2, 1)");
  EXPECT_TRUE(holds(m, wide));
  Matrix<double> real(10, 10);
  real.randomizeReal(2, 5);
  EXPECT_TRUE(holds(real, reals));
}

TEST(MatrixTest, PrintsAsSkepuDoes) {
  std::ostringstream text;
  text << oneToSix() << Matrix<int>(1, 0);
  EXPECT_EQ(text.str(), "Matrix: (2 X 3)\n1 2 3 \n4 5 6 \n\nMatrix: (1 X 0)\n\n\n");
}

TEST(MatrixTest, IndicesAndModesPrintAsSkepuDoes) {
  std::ostringstream text;
  text << skepu::Index1D{1} << skepu::Index2D{1, 2} << skepu::Index3D{1, 2, 3}
       << skepu::Index4D{1, 2, 3, 4} << skepu::ReduceMode::RowWise << skepu::ReduceMode::ColWise;
  EXPECT_EQ(text.str(), "Index1D(1)Index2D(1, 2)Index3D(1, 2, 3)Index4D(1, 2, 3, 4)RowwiseColwise");
}

}  // namespace
}  // namespace support
