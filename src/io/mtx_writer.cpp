// Writing Matrix Market files. They are always general, and every value reads back exactly.
#include <array>
#include <charconv>
#include <ostream>

#include "io/compression.hpp"
#include "io/numbers.hpp"
#include "io/sparse_entries.hpp"
#include "runtime/text.hpp"
#include "skepu/containers/file_formats.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

/// Writes the lines of a file whose values lie in one array.
class MtxWriter {
 public:
  MtxWriter(std::ostream& os, const char* format, NumberType type, const void* values)
      : os_(os),
        type_(type),
        print_(operationsOn(type).print),
        values_(static_cast<const std::byte*>(values)) {
    const char* real = type.parts == 2 ? "complex" : "real";
    os << "%%MatrixMarket matrix " << format << ' '
       << (type.kind == NumberType::Kind::Real ? real : "integer") << " general\n";
  }

  /// `indices` count from 0 here, and from 1 in the file.
  void writeLine(std::initializer_list<std::size_t> indices, std::size_t position) {
    char* end = line_.data();
    for (const std::size_t index : indices) {
      end = std::to_chars(end, end + PartOperations::kLongestText, index + 1).ptr;
      *end++ = ' ';
    }
    for (std::size_t i = 0; i < type_.parts; ++i) {
      end = print_(end, values_ + position * type_.size() + i * type_.partSize);
      *end++ = ' ';
    }
    end[-1] = '\n';
    os_.write(line_.data(), end - line_.data());
  }

 private:
  std::ostream& os_;
  NumberType type_;
  decltype(PartOperations::print) print_;
  const std::byte* values_;
  std::array<char, 4 * (PartOperations::kLongestText + 1)> line_{};
};

void checkExtents(const std::string& path, std::size_t rows, std::size_t cols) {
  if (rows <= kLargestExtent && cols <= kLargestExtent) return;
  throwFileError(
      "save", path,
      concat("the matrix is ", rows, " x ", cols, ", but the limit for each is ", kLargestExtent));
}

}  // namespace

void writeDenseMtx(const std::string& path, const DenseView& array) {
  const std::size_t rows = array.extents[0];
  const std::size_t cols = array.extents.size() == 2 ? array.extents[1] : 1;
  checkExtents(path, rows, cols);
  writeArrayFile(path, [&](std::ostream& os) {
    MtxWriter writer(os, "array", array.type, array.values);
    os << rows << ' ' << cols << '\n';
    for (std::size_t col = 0; col < cols && rows != 0 && os; ++col) {
      for (std::size_t row = 0; row < rows; ++row) writer.writeLine({}, row * cols + col);
    }
  });
}

void writeSparseMtx(const std::string& path, const SparseView& matrix) {
  checkExtents(path, matrix.rows, matrix.cols);
  writeArrayFile(path, [&](std::ostream& os) {
    MtxWriter writer(os, "coordinate", matrix.type, matrix.values);
    const std::size_t* pointers = matrix.rowPointers;
    os << matrix.rows << ' ' << matrix.cols << ' ' << (matrix.rows == 0 ? 0 : pointers[matrix.rows])
       << '\n';
    for (std::size_t row = 0; row < matrix.rows && os; ++row) {
      for (std::size_t i = pointers[row]; i < pointers[row + 1]; ++i) {
        writer.writeLine({row, matrix.columns[i]}, i);
      }
    }
  });
}

}  // namespace skepu::detail
