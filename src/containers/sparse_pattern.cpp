#include "skepu/containers/sparse_pattern.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <set>

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

using Indices = SparsePattern::Indices;

template <class... Parts>
[[noreturn]] void refuseSparse(const Parts&... parts) {
  throw ShapeError(concat("skepu::SparseMatrix: ", parts...));
}

/// A huge index is a negative one that was converted.
std::ptrdiff_t asSigned(std::size_t index) { return static_cast<std::ptrdiff_t>(index); }

void checkExtents(std::size_t rows, std::size_t cols) {
  if (asSigned(rows) < 0 || asSigned(cols) < 0) {
    refuseSparse("the extents are ", asSigned(rows), " x ", asSigned(cols),
                 ". Check them for a negative number or an overflow.");
  }
}

template <class... Where>
void checkIndex(const char* what, std::size_t index, std::size_t extent, const Where&... where) {
  if (index < extent) return;
  refuseSparse(what, ' ', asSigned(index), where..., " is out of range. ",
               extent == 0 ? "The extent is 0." : concat("Use 0 to ", extent - 1, '.'));
}

void checkRow(std::size_t row, Indices columns, std::size_t cols) {
  for (const std::size_t col : columns) checkIndex("column", col, cols, " in row ", row);
  if (std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end()) return;
  std::vector<std::size_t> sorted(columns.begin(), columns.end());
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    refuseSparse("row ", row, " has column ", *twice,
                 " twice. Build the matrix with from_coo, which adds repeated entries.");
  }
}

/// Where each of `extent` buckets begins, and then the end, if each index names a bucket.
std::vector<std::size_t> bucketsFor(Indices indices, std::size_t extent) {
  std::vector<std::size_t> begins(extent + 1);
  for (const std::size_t index : indices) ++begins[index + 1];
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
  return begins;
}

/// The standard fixes this engine's sequence, but not a distribution's.
std::mt19937_64 fixedEngine() { return {}; }  // NOLINT(cert-msc32-c,cert-msc51-cpp)

}  // namespace

void SparsePattern::check(std::size_t rows, std::size_t cols, std::size_t nnz, Indices rowPointers,
                          Indices columns) {
  checkExtents(rows, cols);
  if (rowPointers.size() != rows + 1) {
    refuseSparse("got ", counted(rowPointers.size(), "row pointer"), " for ", counted(rows, "row"),
                 ". Give one for each row, and then the number of entries.");
  }
  if (columns.size() != nnz) {
    refuseSparse("got ", counted(nnz, "value"), " but ", counted(columns.size(), "column"),
                 ". Give one of each for every entry.");
  }
  if (rowPointers.front() != 0 || rowPointers.back() != nnz) {
    refuseSparse("the row pointers run from ", asSigned(rowPointers.front()), " to ",
                 asSigned(rowPointers.back()), ". They must run from 0 to the number of entries, ",
                 nnz, '.');
  }
  if (const auto fall = std::ranges::adjacent_find(rowPointers, std::greater());
      fall != rowPointers.end()) {
    refuseSparse("row ", fall - rowPointers.begin(), " begins at entry ", asSigned(fall[0]),
                 " but ends at ", asSigned(fall[1]), ". Row pointers must never fall.");
  }
  for (std::size_t row = 0; row < rows; ++row) {
    checkRow(row, columns.subspan(rowPointers[row], rowPointers[row + 1] - rowPointers[row]), cols);
  }
}

void SparsePattern::check(std::size_t rows, std::size_t cols, std::size_t nnz, const void* values,
                          const std::size_t* rowPointers, const std::size_t* columns) {
  checkExtents(rows, cols);
  if (rowPointers == nullptr || (nnz != 0 && (values == nullptr || columns == nullptr))) {
    refuseSparse("an array is null. Pass ", counted(nnz, "value"), ", ",
                 counted(rows + 1, "row pointer"), " and ", counted(nnz, "column"), '.');
  }
  check(rows, cols, nnz, {rowPointers, rows + 1}, {columns, nnz});
}

SparsePattern SparsePattern::fromCoordinates(std::size_t rows, std::size_t cols, std::size_t count,
                                             Indices rowIndices, Indices colIndices,
                                             FunctionRef<void(std::size_t, bool)> take) {
  checkExtents(rows, cols);
  if (rowIndices.size() != count || colIndices.size() != count) {
    refuseSparse("got ", counted(rowIndices.size(), "row"), ", ",
                 counted(colIndices.size(), "column"), " and ", counted(count, "value"),
                 ". Give one of each for every entry.");
  }
  for (std::size_t i = 0; i < count; ++i) {
    checkIndex("row", rowIndices[i], rows, " of entry ", i);
    checkIndex("column", colIndices[i], cols, " of entry ", i);
  }
  std::vector<std::size_t> next = bucketsFor(rowIndices, rows);
  std::vector<std::pair<std::size_t, std::size_t>> order(count);  // Each column, and its entry.
  for (std::size_t i = 0; i < count; ++i) order[next[rowIndices[i]]++] = {colIndices[i], i};

  SparsePattern pattern{cols, Vector<std::size_t>(rows + 1), {}};
  const std::span<std::size_t> pointers = Internals::write(pattern.rowPointers);
  std::vector<std::size_t> kept;
  kept.reserve(count);
  for (std::size_t row = 0, begin = 0; row < rows; begin = next[row++]) {
    const auto entries = std::span(order).subspan(begin, next[row] - begin);
    std::ranges::sort(entries);
    for (const auto& [col, entry] : entries) {
      const bool isRepeat = kept.size() != pointers[row] && kept.back() == col;
      if (!isRepeat) kept.push_back(col);
      take(entry, isRepeat);
    }
    pointers[row + 1] = kept.size();
  }
  pattern.columns = Vector<std::size_t>(kept);
  return pattern;
}

SparsePattern SparsePattern::random(std::size_t rows, std::size_t cols, std::size_t nnz) {
  checkExtents(rows, cols);
  std::size_t area = 0;
  if (__builtin_mul_overflow(rows, cols, &area)) area = SIZE_MAX;
  if (rows < 2 || cols < 2 || nnz < rows || nnz > area / 2) {
    refuseSparse("a random ", rows, " x ", cols, " matrix cannot have ", asSigned(nnz),
                 " entries. Both extents must be at least 2, and the entries at least one for each "
                 "row and at most half of all.");
  }
  SparsePattern pattern{cols, Vector<std::size_t>(rows + 1), Vector<std::size_t>(nnz)};
  const std::span<std::size_t> pointers = Internals::write(pattern.rowPointers);
  const std::span<std::size_t> all = Internals::write(pattern.columns);
  std::mt19937_64 engine = fixedEngine();
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t length = nnz / rows + (row < nnz % rows ? 1 : 0);
    std::set<std::size_t> chosen;
    while (chosen.size() < length) chosen.insert(engine() % cols);
    std::ranges::copy(chosen, all.subspan(pointers[row]).begin());
    pointers[row + 1] = pointers[row] + length;
  }
  return pattern;
}

SparsePattern SparsePattern::transposed(FunctionRef<void(std::size_t, std::size_t)> move) const {
  const Indices pointers = Internals::read(rowPointers);
  const Indices old = Internals::read(columns);
  std::vector<std::size_t> next = bucketsFor(old, cols);
  SparsePattern result{rows(), Vector<std::size_t>(next), Vector<std::size_t>(old.size())};
  const std::span<std::size_t> fresh = Internals::write(result.columns);
  for (std::size_t row = 0; row < rows(); ++row) {
    for (std::size_t from = pointers[row]; from < pointers[row + 1]; ++from) {
      const std::size_t to = next[old[from]]++;
      fresh[to] = row;
      move(to, from);
    }
  }
  return result;
}

std::size_t SparsePattern::offsetOf(std::size_t row) const {
  return row < rows() ? rowPointers(row) : columns.size();
}

std::size_t SparsePattern::lengthOf(std::size_t row) const {
  checkIndex("row", row, rows());
  return rowPointers(row + 1) - rowPointers(row);
}

std::size_t SparsePattern::find(std::size_t row, std::size_t col) const {
  const std::size_t length = lengthOf(row);
  checkIndex("column", col, cols);
  const Indices line = Internals::read(columns).subspan(offsetOf(row), length);
  const auto offset = static_cast<std::size_t>(std::ranges::find(line, col) - line.begin());
  return offset != length ? offsetOf(row) + offset : columns.size();
}

std::size_t SparsePattern::checkedPosition(std::size_t position) const {
  checkIndex("entry", position, columns.size());
  return position;
}

std::vector<long long> randomWholeNumbers(std::size_t count, long double min, long double max) {
  constexpr long double kLargest = 0x1p61L;
  const long double low = std::max(std::ceil(min), -kLargest);
  const long double high = std::min(std::floor(max), kLargest);
  if (!(low <= high)) {
    refuseSparse("no whole number lies from ", static_cast<double>(min), " to ",
                 static_cast<double>(max), ". Pass a maximum that is at least the minimum.");
  }
  const auto first = static_cast<long long>(low);
  const auto choices = static_cast<std::uint64_t>(static_cast<long long>(high) - first) + 1;
  std::mt19937_64 engine = fixedEngine();
  engine.discard(1);  // So that the values do not follow the columns.
  std::vector<long long> numbers(count);
  for (long long& number : numbers) number = first + static_cast<long long>(engine() % choices);
  return numbers;
}

}  // namespace skepu::detail
