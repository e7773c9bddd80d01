// Writing .npz files, as `numpy.savez` and `scipy.sparse.save_npz` do without compression.
#include <array>
#include <cstdint>

#include "io/compression.hpp"
#include "io/npy_header.hpp"
#include "io/zip_archive.hpp"
#include "skepu/io/formats.hpp"

namespace skepu::detail {
namespace {

ArrayToZip toZip(const char* name, const DenseView& array) {
  std::size_t bytes = array.type.size();
  for (const std::size_t extent : array.extents) bytes *= extent;
  return {name, npyHeaderOf(array.type, array.extents),
          std::string_view(static_cast<const char*>(array.values), bytes)};
}

void writeArchive(const std::string& path, std::span<const ArrayToZip> arrays) {
  requireZlib("save", path);
  writeArrayFile(path, [&](std::ostream& os) { writeZip(os, arrays); });
}

}  // namespace

void writeDenseNpz(const std::string& path, const DenseView& array) {
  writeArchive(path, std::array{toZip("arr_0", array)});
}

void writeSparseNpz(const std::string& path, const SparseView& matrix) {
  const auto list = [](const char* name, NumberType type, const void* values, std::size_t count) {
    return toZip(name, {type, {&count, 1}, values});
  };
  // SciPy's indices are signed. None of ours is large enough for its bits to differ.
  constexpr NumberType kIndex = numberTypeOf<std::ptrdiff_t>();
  const std::size_t noEntries = 0;
  const std::size_t* pointers = matrix.rows == 0 ? &noEntries : matrix.rowPointers;
  const std::size_t count = pointers[matrix.rows];
  const std::array shape = {matrix.rows, matrix.cols};
  writeArchive(path, std::array{ArrayToZip{"format", npyHeaderOf("|S3", {}), "csr"},
                                list("shape", kIndex, shape.data(), shape.size()),
                                list("indptr", kIndex, pointers, matrix.rows + 1),
                                list("indices", kIndex, matrix.columns, count),
                                list("data", matrix.type, matrix.values, count)});
}

}  // namespace skepu::detail
