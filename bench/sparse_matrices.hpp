// The sparse matrices of the benchmarks.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "noise.hpp"

namespace bench {

inline constexpr std::size_t kSparseEntries = 50'000'000;

/// A square matrix.
struct Csr {
  std::size_t rows() const { return rowPointers.size() - 1; }

  std::vector<std::size_t> rowPointers{0}, columns;
  std::vector<double> values;
};

/// With an odd `width`. It is symmetric and positive definite, and so ill-conditioned that
/// conjugate gradients never run out of work.
inline Csr bandedMatrix(std::size_t width, std::size_t entries = kSparseEntries) {
  const std::size_t rows = entries / width;
  Csr matrix;
  matrix.columns.reserve(entries);
  matrix.values.reserve(entries);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t end = std::min(row + width / 2 + 1, rows);
    for (std::size_t col = row - std::min(row, width / 2); col < end; ++col) {
      matrix.columns.push_back(col);
      matrix.values.push_back(col == row ? static_cast<double>(width - 1) : -1);
    }
    matrix.rowPointers.push_back(matrix.values.size());
  }
  return matrix;
}

/// Rows of between a half and one and a half times `width` entries, in ascending random columns.
inline Csr scatteredMatrix(std::size_t rows, std::size_t width) {
  Csr matrix;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto begin = static_cast<std::ptrdiff_t>(matrix.columns.size());
    for (std::size_t left = width / 2 + noise<std::size_t>(row, 4) % width; left > 0; --left)
      matrix.columns.push_back(noise<std::size_t>(matrix.values.size() + left, 3) % rows);
    const std::ranges::subrange own(matrix.columns.begin() + begin, matrix.columns.end());
    std::ranges::sort(own);
    matrix.columns.erase(std::ranges::unique(own).begin(), own.end());
    while (matrix.values.size() < matrix.columns.size())
      matrix.values.push_back(noise<double>(matrix.values.size(), 1));
    matrix.rowPointers.push_back(matrix.values.size());
  }
  return matrix;
}

/// 2^22 rows in a scattered order, of which the r-th longest has a length in proportion to
/// `r ^ -exponent`. Each has its entries at random all over its length.
inline Csr powerLawMatrix(double exponent) {
  constexpr std::size_t kRows = 1 << 22;
  const auto weightOf = [&](std::size_t row) {
    return std::pow(static_cast<double>(row * 0x9E3779B1 % kRows + 1), -exponent);
  };
  double weights = 0;
  for (std::size_t row = 0; row < kRows; ++row) weights += weightOf(row);
  Csr matrix;
  matrix.columns.reserve(kSparseEntries);
  matrix.values.reserve(kSparseEntries);
  double due = 0;
  for (std::size_t row = 0; row < kRows; ++row) {
    due += weightOf(row) / weights * kSparseEntries;
    const std::size_t length = static_cast<std::size_t>(due) - matrix.values.size();
    for (std::size_t k = 0; k < length; ++k) {
      const std::size_t first = k * kRows / length;
      const auto choice = noise<std::size_t>(matrix.values.size(), 3);
      matrix.columns.push_back(first + choice % ((k + 1) * kRows / length - first));
      matrix.values.push_back(noise<double>(matrix.values.size(), 1));
    }
    matrix.rowPointers.push_back(matrix.values.size());
  }
  return matrix;
}

}  // namespace bench
