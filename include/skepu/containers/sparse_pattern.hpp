// Where a sparse matrix has its entries: all of SparseMatrix that does not depend on their type.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "skepu/containers/vector.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// Compressed sparse rows. Whatever throws here throws ShapeError.
struct SparsePattern {
  using Indices = std::span<const std::size_t>;

  /// Checks that the arrays describe a matrix of `nnz` entries, none of them twice.
  static void check(std::size_t rows, std::size_t cols, std::size_t nnz, Indices rowPointers,
                    Indices columns);
  /// The same for bare arrays, of which it reads `rows + 1` and `nnz` elements.
  static void check(std::size_t rows, std::size_t cols, std::size_t nnz, const void* values,
                    const std::size_t* rowPointers, const std::size_t* columns);

  /// Sorts `count` coordinates by row and column, and joins those that repeat. Then calls
  /// `take(i, isRepeat)` for each i in that order, the repeats as they were given.
  static SparsePattern fromCoordinates(std::size_t rows, std::size_t cols, std::size_t count,
                                       Indices rowIndices, Indices colIndices,
                                       FunctionRef<void(std::size_t, bool)> take);

  /// `nnz` entries, spread evenly over the rows, in columns that depend only on the arguments.
  static SparsePattern random(std::size_t rows, std::size_t cols, std::size_t nnz);

  /// Calls `move(to, from)` with the new position and the old one of each entry.
  SparsePattern transposed(FunctionRef<void(std::size_t, std::size_t)> move) const;

  /// The position of the first entry of a row; for any row past the last, their number.
  std::size_t offsetOf(std::size_t row) const;
  std::size_t lengthOf(std::size_t row) const;
  /// The position of an entry, or their number if it is absent.
  std::size_t find(std::size_t row, std::size_t col) const;
  std::size_t checkedPosition(std::size_t position) const;

  std::size_t rows() const { return rowPointers.empty() ? 0 : rowPointers.size() - 1; }

  std::size_t cols = 0;
  Vector<std::size_t> rowPointers, columns;
};

/// `count` whole numbers from `min` to `max`, which depend only on the arguments.
std::vector<long long> randomWholeNumbers(std::size_t count, long double min, long double max);

}  // namespace skepu::detail
