// The entries are dealt to their rows: the values in one pass and the columns in another, so that
// only three of the four long arrays exist at a time.
#include "io/sparse_entries.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "io/element_copy.hpp"
#include "io/long_arrays.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

using Csr = CsrArrays<std::byte>;

/// Calls `f(row, col, index, isMirror)` for each listed entry, and for its mirror image.
template <class F>
void forEachEntry(const Listed& listed, const F& f) {
  const bool isMirrored = listed.mirror != nullptr;
  for (std::size_t i = 0; i < listed.count; ++i) {
    const std::size_t row = highOf(listed.coordinates[i]);
    const std::size_t col = lowOf(listed.coordinates[i]);
    f(row, col, i, false);
    if (isMirrored && row != col) f(col, row, i, true);
  }
}

/// Calls `put(position, col, index, isMirror)` with each entry's position in its row, in the file's
/// order, to write `size` bytes of `target`. The row pointers serve as cursors, and are then moved
/// back.
template <class Put>
void deal(const Listed& listed, Csr& csr, const void* target, std::size_t size, const Put& put) {
  constexpr std::size_t kLead = 24;
  std::size_t* pointers = csr.rowPointers.get();
  forEachEntry(listed, [&](std::size_t row, std::size_t col, std::size_t i, bool isMirror) {
    // In a shuffled file, each row's cursor and the element that it points to would miss the
    // caches.
    if (i + 2 * kLead < listed.count) {
      __builtin_prefetch(pointers + highOf(listed.coordinates[i + 2 * kLead]));
      const std::size_t later = pointers[highOf(listed.coordinates[i + kLead])];
      __builtin_prefetch(static_cast<const std::byte*>(target) + later * size);
    }
    put(pointers[row]++, col, i, isMirror);
  });
  std::copy_backward(pointers, pointers + csr.rows, pointers + csr.rows + 1);
  pointers[0] = 0;
}

/// Keeps the order of equal columns, so that their sum does not depend on the sorting algorithm.
void sortRow(std::size_t* columns, std::byte* values, std::size_t count, std::size_t size,
             std::vector<std::byte>& scratch) {
  for (std::size_t i = 0; i < count; ++i) columns[i] = pack(columns[i], i);
  std::sort(columns, columns + count);
  scratch.assign(values, values + count * size);
  for (std::size_t i = 0; i < count; ++i) {
    copyElement(values + i * size, &scratch[lowOf(columns[i]) * size], size);
    columns[i] = highOf(columns[i]);
  }
}

void sortAndAddRepeats(const InputFile& file, NumberType type, Csr& csr, std::byte* values) {
  const std::size_t size = type.size();
  std::size_t* columns = csr.columns.get();
  std::vector<std::byte> scratch;
  std::size_t kept = 0;
  for (std::size_t row = 0, begin = 0; row < csr.rows; ++row) {
    const std::size_t end = csr.rowPointers[row + 1];
    if (!std::is_sorted(columns + begin, columns + end)) {
      if (end - begin > kLargestExtent) {
        file.fail(concat("row ", row + 1, " has more entries than the limit of ", kLargestExtent));
      }
      sortRow(columns + begin, values + begin * size, end - begin, size, scratch);
    }
    for (std::size_t i = begin; i < end; ++i) {
      if (i != begin && columns[i] == columns[kept - 1]) {
        addEntry(file, type, values + (kept - 1) * size, values + i * size, row, columns[i]);
      } else if (kept++ != i) {
        columns[kept - 1] = columns[i];
        copyElement(values + (kept - 1) * size, values + i * size, size);
      }
    }
    csr.rowPointers[row + 1] = kept;
    begin = end;
  }
  csr.nnz = kept;
}

}  // namespace

std::string faultOfShape(std::size_t rows, std::size_t cols, std::size_t count, std::size_t size) {
  if (rows > kLargestExtent || cols > kLargestExtent) {
    return concat("the matrix is ", rows, " x ", cols, ", but the limit for each is ",
                  kLargestExtent);
  }
  if (count <= halfOfMemory() / size) return {};
  return concat("in this container, a matrix of ", rows, " x ", cols, " needs more than ",
                byteSize(halfOfMemory()), ", which is half of the machine's memory");
}

void addEntry(const InputFile& file, NumberType type, std::byte* sum, const std::byte* term,
              std::size_t row, std::size_t col) {
  const auto add = operationsOn(type).add;
  for (std::size_t at = 0; at < type.size(); at += type.partSize) {
    if (add(sum + at, term + at)) continue;
    file.fail(concat("the entries at row ", row + 1, " and column ", col + 1,
                     " add up to more than ", nameOf(type), " can hold"));
  }
}

Csr compressRows(const InputFile& file, Listed listed, FunctionRef<void*(std::size_t)> allocate) {
  const std::size_t size = listed.type.size();
  Csr csr;
  csr.rows = listed.rows;
  csr.cols = listed.cols;
  csr.rowPointers = longArray<std::size_t>(csr.rows + 1);
  std::size_t* pointers = csr.rowPointers.get();
  std::fill_n(pointers, csr.rows + 1, 0);
  forEachEntry(listed, [&](std::size_t row, auto...) { ++pointers[row + 1]; });
  std::partial_sum(pointers, pointers + csr.rows + 1, pointers);
  const std::size_t count = pointers[csr.rows];

  auto* values = static_cast<std::byte*>(allocate(count));
  adviseHugePages(values, count * size);
  deal(listed, csr, values, size, [&](std::size_t at, std::size_t, std::size_t i, bool isMirror) {
    copyElement(values + at * size, &listed.values[i * size], size);
    if (isMirror) listed.mirror(values + at * size);
  });
  listed.values.reset();

  csr.columns = longArray<std::size_t>(count);
  deal(listed, csr, csr.columns.get(), sizeof(std::size_t),
       [&](std::size_t at, std::size_t col, auto...) { csr.columns[at] = col; });
  listed.coordinates.reset();

  sortAndAddRepeats(file, listed.type, csr, values);
  return csr;
}

}  // namespace skepu::detail
