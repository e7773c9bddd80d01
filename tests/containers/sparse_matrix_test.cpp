#include <gtest/gtest.h>

#include <cmath>
#include <sstream>
#include <utility>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/checks.hpp"

namespace sparse_matrix_test {
namespace {

using skepu::ShapeError;
using Sparse = skepu::SparseMatrix<int>;
using Rows = std::vector<std::vector<int>>;

Sparse sample() { return Sparse::from_csr(3, 4, {0, 2, 2, 3}, {3, 0, 1}, {1, 2, 3}); }

Rows rowsOf(const Sparse& s) {
  Rows rows(s.total_rows(), std::vector<int>(s.total_cols()));
  for (std::size_t r = 0; r < s.total_rows(); ++r) {
    for (std::size_t c = 0; c < s.total_cols(); ++c) rows[r][c] = s(r, c);
  }
  return rows;
}

TEST(SparseMatrixTest, GivesItsSizesAndEntries) {
  const Sparse s = sample();
  EXPECT_EQ(rowsOf(s), (Rows{{2, 0, 0, 1}, {0, 0, 0, 0}, {0, 3, 0, 0}}));
  EXPECT_EQ(s.total_nnz(), 3U);
  EXPECT_EQ(s.get_rowSize(0), 2U);
  EXPECT_EQ(s.get_rowSize(1), 0U);
  EXPECT_EQ(s.get_rowOffsetFromStart(2), 2U);
  EXPECT_EQ(s.get_rowOffsetFromStart(9), 3U);
  EXPECT_EQ(s.at(2), 3);
  auto row = s.begin();
  EXPECT_EQ(row.size(), 2U);
  EXPECT_EQ(row[1], 2);
  EXPECT_EQ(*row++, 1);
  EXPECT_EQ(*row, 2);
  EXPECT_EQ(skepu::Reduce(std::plus<int>())(s.values()), 6);
  EXPECT_ERROR(ShapeError, s(3, 0), "row 3", "0 to 2");
  EXPECT_ERROR(ShapeError, s.at(0, 4), "column 4", "0 to 3");
  EXPECT_ERROR(ShapeError, s.at(3), "entry 3");
  EXPECT_ERROR(ShapeError, Sparse().begin(), "row 0", "extent is 0");
}

TEST(SparseMatrixTest, UsesOrOwnsTheProgramsArrays) {
  int values[] = {5};
  std::size_t pointers[] = {0, 0, 1};
  std::size_t columns[] = {1};
  Sparse borrowing(2, 2, 1, values, pointers, columns, skepu::no_dealloc, -1);
  EXPECT_EQ(rowsOf(~borrowing), (Rows{{-1, -1}, {-1, 5}}));
  skepu::external([&] { columns[0] = 0; }, skepu::write(borrowing));
  EXPECT_EQ(rowsOf(~borrowing), (Rows{{-1, 5}, {-1, -1}}));

  const Sparse owning(1, 2, 1, new int[1]{7}, new std::size_t[2]{0, 1}, new std::size_t[1]{1});
  EXPECT_EQ(rowsOf(owning), (Rows{{0, 7}}));
  columns[0] = 2;
  EXPECT_ERROR(ShapeError, Sparse(2, 2, 1, values, pointers, columns), "column 2 in row 1");
  EXPECT_ERROR(ShapeError, Sparse(2, 2, 1, nullptr, pointers, columns), "null");
}

TEST(SparseMatrixTest, RefusesArraysThatAreNoMatrix) {
  EXPECT_ERROR(ShapeError, Sparse::from_csr(2, 2, {0, 1}, {0}, {1}), "2 row pointers for 2 rows");
  EXPECT_ERROR(ShapeError, Sparse::from_csr(1, 2, {0, 1}, {0, 1}, {1}), "1 value but 2 columns");
  EXPECT_ERROR(ShapeError, Sparse::from_csr(1, 2, {1, 2}, {0}, {1}), "from 1 to 2", "from 0");
  EXPECT_ERROR(ShapeError, Sparse::from_csr(2, 2, {0, 5, 1}, {0}, {1}), "row 1 begins at entry 5");
  EXPECT_ERROR(ShapeError, Sparse::from_csr(1, 3, {0, 3}, {1, 0, 1}, {1, 2, 3}), "column 1 twice",
               "from_coo");
  EXPECT_ERROR(ShapeError, Sparse::from_coo(2, 2, {0}, {0, 1}, {1}),
               "1 row, 2 columns and 1 value");
  EXPECT_ERROR(ShapeError, Sparse::from_coo(2, 2, {0, SIZE_MAX}, {0, 1}, {1, 2}),
               "row -1 of entry 1");
  EXPECT_ERROR(ShapeError, Sparse::from_coo(SIZE_MAX, 2, {}, {}, {}), "-1 x 2");
  EXPECT_ERROR(skepu::IoError, Sparse("a.mat", skepu::MATLAB_FORMAT), "a.mat", "MATLAB");
}

TEST(SparseMatrixTest, CoordinatesAreSortedAndRepeatsAddedInTheirOrder) {
  const Sparse s = Sparse::from_coo(3, 3, {2, 0, 2, 2, 0}, {2, 2, 0, 2, 2}, {1, 2, 3, 4, 5});
  EXPECT_EQ(rowsOf(s), (Rows{{0, 0, 7}, {0, 0, 0}, {3, 0, 5}}));
  EXPECT_TRUE(support::holds(s.values(), {7, 3, 5}));
  const auto sum =
      skepu::SparseMatrix<double>::from_coo(1, 1, {0, 0, 0}, {0, 0, 0}, {1e30, -1e30, 1});
  EXPECT_EQ(sum(0, 0), 1);
}

TEST(SparseMatrixTest, CopiesAreDeepAndTheTransposeFollowsWrites) {
  Sparse s = sample();
  const Sparse copy = s;
  Sparse& turned = ~s;
  EXPECT_EQ(rowsOf(turned), (Rows{{2, 0, 0}, {0, 0, 3}, {0, 0, 0}, {1, 0, 0}}));
  *s.begin(2) = 9;
  EXPECT_EQ(&~s, &turned);
  EXPECT_EQ(turned(1, 2), 9);
  turned.get_values()[0] = 8;
  EXPECT_EQ((~s)(0, 0), 2);
  EXPECT_EQ(copy(2, 1), 3);
  s = ~s;
  EXPECT_EQ(s(1, 2), 9);
  EXPECT_EQ((~s)(2, 1), 9);
  const Sparse moved = std::move(s);
  EXPECT_EQ((~moved)(2, 1), 9);
}

TEST(SparseMatrixTest, RandomOnesAreEvenAndAlwaysTheSame) {
  const Sparse s(7, 20, 31, -2, 3);
  std::vector<int> seen(6);
  for (std::size_t r = 0; r < 7; ++r) {
    EXPECT_EQ(s.get_rowSize(r), r < 3 ? 5U : 4U);
    for (std::size_t n = s.get_rowOffsetFromStart(r) + 1; n < s.get_rowOffsetFromStart(r + 1);
         ++n) {
      EXPECT_LT(s.get_col_indices()[n - 1], s.get_col_indices()[n]);
    }
  }
  for (const int value : s.values()) ++seen.at(value + 2);
  EXPECT_GT(seen.front() * seen.back(), 0);
  EXPECT_EQ(rowsOf(s), rowsOf(Sparse(7, 20, 31, -2, 3)));
  EXPECT_EQ(skepu::SparseMatrix<float>(2, 2, 2, 0.5F, 1.5F).at(1), 1);
  EXPECT_ERROR(ShapeError, Sparse(4, 4, 9, 0, 1), "4 x 4", "9 entries");
  EXPECT_ERROR(ShapeError, Sparse(4, 4, 4, 2, 1), "from 2 to 1");
}

TEST(SparseMatrixTest, Prints) {
  const Sparse s = Sparse::from_coo(2, 2, {1}, {0}, {42});
  std::ostringstream text;
  text << s;
  EXPECT_EQ(text.str(),
            "Matrix rows=2, cols=2, nnz=1\nrow:        1, col:        0, value          42\n\n");
  testing::internal::CaptureStderr();
  s.printMatrixInDenseFormat();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "0 0 \n42 0 \n");
}

}  // namespace
}  // namespace sparse_matrix_test
