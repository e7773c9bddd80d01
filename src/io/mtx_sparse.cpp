// Reading a Matrix Market file into compressed sparse rows.
#include <utility>

#include "io/element_copy.hpp"
#include "io/long_arrays.hpp"
#include "io/mtx_reader.hpp"
#include "io/readers.hpp"
#include "io/sparse_entries.hpp"

namespace skepu::detail {

CsrArrays<std::byte> readSparseMtx(InputFile& file, NumberType type,
                                   FunctionRef<void*(std::size_t)> allocate) {
  MtxReader reader(file, type);
  const MtxHeader& header = reader.header();
  reader.checkMemory(header.rows + 1, sizeof(std::size_t));
  const std::size_t size = type.size();
  Listed listed;
  listed.type = type;
  listed.rows = header.rows;
  listed.cols = header.cols;
  listed.coordinates = longArray<std::size_t>(header.entries);
  listed.values = longArray<std::byte>(header.entries * size);
  if (header.symmetry != MtxSymmetry::General) {
    listed.mirror = [&](std::byte* value) { reader.mirror(value); };
  }
  while (const MtxEntry* entry = reader.next()) {
    if (header.isArray && reader.isZero(entry->value.data())) continue;
    listed.coordinates[listed.count] = pack(entry->row, entry->col);
    copyElement(&listed.values[listed.count++ * size], entry->value.data(), size);
  }
  return compressRows(file, std::move(listed), allocate);
}

CsrArrays<std::byte> readSparseMtx(const std::string& path, NumberType type,
                                   FunctionRef<void*(std::size_t)> allocate) {
  InputFile file(path);
  return readSparseMtx(file, type, allocate);
}

}  // namespace skepu::detail
