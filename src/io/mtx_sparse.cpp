// Reading a Matrix Market file into compressed sparse rows.
//
// The entries are first kept as they are listed, and then dealt to their rows: the values in one
// pass and the columns in another, so that only three of the four long arrays exist at a time.
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "io/element_copy.hpp"
#include "io/mtx_reader.hpp"
#include "runtime/text.hpp"
#include "skepu/containers/matrix_market.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {
namespace {

using Csr = CsrArrays<std::byte>;

/// Two 32-bit numbers in a word that sorts by the first.
std::size_t pack(std::size_t high, std::size_t low) { return high << 32 | low; }
std::size_t highOf(std::size_t word) { return word >> 32; }
std::size_t lowOf(std::size_t word) { return word & UINT32_MAX; }

/// Small pages would cost more to fault in than the text does to parse.
void adviseHugePages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

template <class T>
std::unique_ptr<T[]> longArray(std::size_t count) {
  auto array = std::make_unique_for_overwrite<T[]>(count);
  adviseHugePages(array.get(), count * sizeof(T));
  return array;
}

/// The entries in the order of the file, before they are mirrored and sorted into rows.
struct Listed {
  std::size_t count = 0;
  std::unique_ptr<std::size_t[]> coordinates;  ///< Rows and columns, packed.
  std::unique_ptr<std::byte[]> values;
};

Listed readListed(MtxReader& reader, std::size_t size) {
  const MtxHeader& header = reader.header();
  Listed listed;
  listed.coordinates = longArray<std::size_t>(header.entries);
  listed.values = longArray<std::byte>(header.entries * size);
  while (const MtxEntry* entry = reader.next()) {
    if (header.isArray && reader.isZero(entry->value.data())) continue;
    listed.coordinates[listed.count] = pack(entry->row, entry->col);
    copyElement(&listed.values[listed.count++ * size], entry->value.data(), size);
  }
  return listed;
}

/// Calls `f(row, col, index, isMirror)` for each listed entry, and for its mirror image.
template <class F>
void forEachEntry(const MtxReader& reader, const Listed& listed, const F& f) {
  for (std::size_t i = 0; i < listed.count; ++i) {
    const std::size_t row = highOf(listed.coordinates[i]);
    const std::size_t col = lowOf(listed.coordinates[i]);
    f(row, col, i, false);
    if (reader.isMirrored(row, col)) f(col, row, i, true);
  }
}

/// Calls `put(position, col, index, isMirror)` with each entry's position in its row, in the file's
/// order, to write `size` bytes of `target`. The row pointers serve as cursors, and are then moved
/// back.
template <class Put>
void deal(const MtxReader& reader, const Listed& listed, Csr& csr, const void* target,
          std::size_t size, const Put& put) {
  constexpr std::size_t kLead = 24;
  std::size_t* pointers = csr.rowPointers.get();
  forEachEntry(reader, listed, [&](std::size_t row, std::size_t col, std::size_t i, bool isMirror) {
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

void sortAndAddRepeats(const MtxReader& reader, Csr& csr, std::byte* values, std::size_t size) {
  std::size_t* columns = csr.columns.get();
  std::vector<std::byte> scratch;
  std::size_t kept = 0;
  for (std::size_t row = 0, begin = 0; row < csr.rows; ++row) {
    const std::size_t end = csr.rowPointers[row + 1];
    if (!std::is_sorted(columns + begin, columns + end)) {
      if (end - begin > MtxReader::kLargestExtent) {
        reader.failAtSizes(concat("row ", row + 1, " has more entries than the limit of ",
                                  MtxReader::kLargestExtent));
      }
      sortRow(columns + begin, values + begin * size, end - begin, size, scratch);
    }
    for (std::size_t i = begin; i < end; ++i) {
      if (i != begin && columns[i] == columns[kept - 1]) {
        reader.add(values + (kept - 1) * size, values + i * size, row, columns[i]);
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

Csr readSparseMtx(const std::string& path, NumberType type,
                  FunctionRef<void*(std::size_t)> allocate) {
  MtxReader reader(path, type);
  const std::size_t size = type.size();
  Csr csr;
  csr.rows = reader.header().rows;
  csr.cols = reader.header().cols;
  reader.checkMemory(csr.rows + 1, sizeof(std::size_t));
  Listed listed = readListed(reader, size);

  csr.rowPointers = longArray<std::size_t>(csr.rows + 1);
  std::size_t* pointers = csr.rowPointers.get();
  std::fill_n(pointers, csr.rows + 1, 0);
  forEachEntry(reader, listed, [&](std::size_t row, auto...) { ++pointers[row + 1]; });
  std::partial_sum(pointers, pointers + csr.rows + 1, pointers);
  const std::size_t count = pointers[csr.rows];

  auto* values = static_cast<std::byte*>(allocate(count));
  adviseHugePages(values, count * size);
  deal(reader, listed, csr, values, size,
       [&](std::size_t at, std::size_t, std::size_t i, bool isMirror) {
         copyElement(values + at * size, &listed.values[i * size], size);
         if (isMirror) reader.mirror(values + at * size);
       });
  listed.values.reset();

  csr.columns = longArray<std::size_t>(count);
  deal(reader, listed, csr, csr.columns.get(), sizeof(std::size_t),
       [&](std::size_t at, std::size_t col, auto...) { csr.columns[at] = col; });
  listed.coordinates.reset();

  sortAndAddRepeats(reader, csr, values, size);
  return csr;
}

}  // namespace skepu::detail
