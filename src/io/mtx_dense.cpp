// Reading a Matrix Market file into a Matrix or a Vector.
#include <algorithm>
#include <array>

#include "io/element_copy.hpp"
#include "io/mtx_reader.hpp"
#include "io/readers.hpp"
#include "io/sparse_entries.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {

void readDenseMtx(InputFile& file, NumberType type, std::size_t rank, MakeDense make) {
  MtxReader reader(file, type);
  const MtxHeader& header = reader.header();
  if (rank == 1 && header.rows > 1 && header.cols > 1) {
    reader.failAtSizes(concat("the matrix is ", header.rows, " x ", header.cols,
                              ", but a Vector takes one column or one row. Load it as a Matrix"));
  }
  const std::size_t count = header.rows * header.cols;
  const std::size_t size = type.size();
  if (!header.isArray) reader.checkMemory(count, size);
  const std::array extents = {rank == 1 ? count : header.rows, header.cols};
  auto* values = static_cast<std::byte*>(make({extents.data(), rank}));
  if (!header.isArray || header.symmetry == MtxSymmetry::Skew) {
    std::fill_n(values, count * size, std::byte{0});
  }

  const auto store = [&](std::size_t row, std::size_t col, const MtxValue& value) {
    std::byte* element = values + (row * header.cols + col) * size;
    // The first value is copied, since adding -0 to 0 would lose its sign.
    if (header.isArray ||
        std::all_of(element, element + size, [](auto b) { return b == std::byte{0}; })) {
      copyElement(element, value.data(), size);
    } else {
      addEntry(file, type, element, value.data(), row, col);
    }
  };
  while (const MtxEntry* entry = reader.next()) {
    store(entry->row, entry->col, entry->value);
    if (!reader.isMirrored(entry->row, entry->col)) continue;
    MtxValue mirrored = entry->value;
    reader.mirror(mirrored.data());
    store(entry->col, entry->row, mirrored);
  }
}

void readDenseMtx(const std::string& path, NumberType type, std::size_t rank, MakeDense make) {
  InputFile file(path);
  readDenseMtx(file, type, rank, make);
}

}  // namespace skepu::detail
