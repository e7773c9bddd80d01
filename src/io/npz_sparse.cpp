#include "io/npz_sparse.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "io/long_arrays.hpp"
#include "io/npy_convert.hpp"
#include "io/npy_header.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

/// One of the arrays that make up the matrix, in memory. `T` is `std::byte` for the values.
template <class T>
struct SparsePart {
  SparsePart(ZipArchive& archive, const char* name, std::size_t rank, NumberType type)
      : file(archive.open(name)),
        header(readNpyHeader(file, rank)),
        values(longArray<T>(header.count * type.size() / sizeof(T))) {
    readNpyArray(file, header, type, values.get());
  }
  SparsePart(ZipArchive& archive, const char* name, std::size_t rank = 1)
      : SparsePart(archive, name, rank, numberTypeOf<T>()) {}

  void checkCount(std::size_t wanted) const {
    if (header.count == wanted) return;
    file.fail(
        concat("it has ", counted(header.count, "element"), ", but the matrix needs ", wanted));
  }

  std::size_t indexAt(std::size_t i, std::size_t extent) const {
    if (values[i] < extent) return values[i];
    file.fail(concat("element ", i, " is ", values[i], ", but must be less than ", extent));
  }

  InputFile file;
  NpyHeader header;
  std::unique_ptr<T[]> values;
};

using IndexPart = SparsePart<std::size_t>;
using ValuePart = SparsePart<std::byte>;

/// The array "format" holds three letters, as bytes or in UTF-32, after its header's newline.
std::string readFormatName(InputFile& file) {
  std::string text = file.readUpTo(kTellingBytes);
  std::erase(text, '\0');
  return text.substr(text.rfind('\n') + 1);
}

/// For csr, csc and bsr. The first two have blocks of one element.
void listCompressed(ZipArchive& archive, const ValuePart& data, bool isByColumns, Listed& listed) {
  const std::vector<std::size_t>& shape = data.header.shape;
  const std::size_t height = shape.size() == 3 ? shape[1] : 1;
  const std::size_t width = shape.size() == 3 ? shape[2] : 1;
  if (height == 0 || width == 0 || listed.rows % height != 0 || listed.cols % width != 0) {
    data.file.fail(concat("blocks of ", height, " x ", width, " do not tile the matrix"));
  }
  const std::size_t lines = isByColumns ? listed.cols : listed.rows / height;
  const std::size_t length = isByColumns ? listed.rows : listed.cols / width;
  const IndexPart pointers(archive, "indptr"), indices(archive, "indices");
  pointers.checkCount(lines + 1);
  indices.checkCount(shape[0]);
  std::size_t block = pointers.indexAt(0, 1);
  for (std::size_t line = 0; line < lines; ++line) {
    const std::size_t end = pointers.indexAt(line + 1, shape[0] + 1);
    if (end < block) pointers.file.fail(concat("element ", line + 1, " is below the one before"));
    for (; block < end; ++block) {
      const std::size_t index = indices.indexAt(block, length);
      const std::size_t top = isByColumns ? index : line * height;
      const std::size_t left = isByColumns ? line : index * width;
      for (std::size_t row = top; row < top + height; ++row) {
        for (std::size_t col = left; col < left + width; ++col) {
          listed.coordinates[listed.count++] = pack(row, col);
        }
      }
    }
  }
}

void listCoordinates(ZipArchive& archive, std::size_t count, Listed& listed) {
  const auto list = [&](const IndexPart& rows, const IndexPart& cols, std::size_t firstCol) {
    for (std::size_t i = 0; i < count; ++i) {
      listed.coordinates[listed.count++] =
          pack(rows.indexAt(i, listed.rows), cols.indexAt(firstCol + i, listed.cols));
    }
  };
  if (archive.has("coords")) {  // The rows and then the columns, in one array.
    const IndexPart both(archive, "coords", 2);
    both.checkCount(2 * count);
    return list(both, both, count);
  }
  const IndexPart rows(archive, "row"), cols(archive, "col");
  rows.checkCount(count);
  cols.checkCount(count);
  list(rows, cols, 0);
}

/// Row d of `data` is the diagonal `offsets[d]`, by columns. As in SciPy, zeros are left out, and
/// so is what lies outside the matrix.
void listDiagonals(ZipArchive& archive, const ValuePart& data, Listed& listed) {
  const SparsePart<std::int64_t> offsets(archive, "offsets");
  offsets.checkCount(data.header.shape[0]);
  const std::size_t length = data.header.shape[1];
  const std::size_t size = listed.type.size();
  const PartOperations part = operationsOn(listed.type);
  for (std::size_t d = 0; d < offsets.header.count; ++d) {
    for (std::size_t col = 0; col < std::min(length, listed.cols); ++col) {
      // A row above the matrix wraps round to a very large one.
      const std::size_t row = col - static_cast<std::size_t>(offsets.values[d]);
      const std::byte* value = &data.values[(d * length + col) * size];
      if (row >= listed.rows || isZeroElement(listed.type, part, value)) continue;
      std::memmove(&data.values[listed.count * size], value, size);
      listed.coordinates[listed.count++] = pack(row, col);
    }
  }
}

}  // namespace

bool holdsSparseMatrix(const ZipArchive& archive) {
  return archive.has("format") && archive.has("shape") && archive.has("data");
}

Listed listSparseNpz(ZipArchive& archive, NumberType type) {
  InputFile formatFile = archive.open("format");
  const std::string format = readFormatName(formatFile);
  if (format != "csr" && format != "csc" && format != "coo" && format != "bsr" && format != "dia") {
    formatFile.fail(concat(quoteWord(format), " is none of csr, csc, coo, bsr and dia"));
  }
  const IndexPart shape(archive, "shape");
  shape.checkCount(2);
  Listed listed;
  listed.type = type;
  listed.rows = shape.values[0];
  listed.cols = shape.values[1];
  if (const std::string fault =
          faultOfShape(listed.rows, listed.cols, listed.rows + 1, sizeof(std::size_t));
      !fault.empty()) {
    shape.file.fail(fault);
  }

  ValuePart data(archive, "data", format == "bsr" ? 3 : (format == "dia" ? 2 : 1), type);
  listed.coordinates = longArray<std::size_t>(data.header.count);
  if (format == "coo") {
    listCoordinates(archive, data.header.count, listed);
  } else if (format == "dia") {
    listDiagonals(archive, data, listed);
  } else {
    listCompressed(archive, data, format == "csc", listed);
  }
  listed.values = std::move(data.values);
  return listed;
}

}  // namespace skepu::detail
