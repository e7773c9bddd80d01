// Choosing the reader for a file, and converting between dense and sparse where the file is one and
// the container is the other.
#include "skepu/io/formats.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "io/long_arrays.hpp"
#include "io/npz_sparse.hpp"
#include "io/readers.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/files.hpp"

namespace skepu::detail {
namespace {

constexpr const char* kTooManyDimensions =
    "this format holds at most 2 dimensions. Use .npy or .npz for a tensor";

SharedRawFile openOnEveryRank(const std::string& path) {
  if (!isStandardInput(path) || !isCollective()) return std::make_shared<RawFile>(path);
  constexpr const char* kWhat = "the loading of the standard input";
  std::string bytes;
  runOnFirstRank(kWhat, [&] { bytes = readFile(path); });
  takeFromFirstRank(kWhat, bytes);
  return std::make_shared<RawFile>(path, std::move(bytes));
}

FileFormat formatByContents(const SharedRawFile& raw) {
  const std::string start = InputFile(raw).readUpTo(kTellingBytes);
  if (start.starts_with("\x93NUMPY")) return FileFormat::Npy;
  if (start.starts_with("PK\3\4")) return FileFormat::Npz;
  // As a table, the entries of a Matrix Market file would load with no error. So this is lenient.
  return normalised(start).find("%matrixmarket") != start.npos ? FileFormat::Mtx : FileFormat::Txt;
}

/// A file of any format, open at the array that is wanted.
struct OpenArray {
  explicit OpenArray(const LoadRequest& request)
      : raw(openOnEveryRank(request.path)),
        file(raw),
        format(formatByName(request.path)),
        delimiter(request.delimiter) {
    const std::string& array = request.array;
    if (delimiter != kAnyDelimiter) {
      format = FileFormat::Txt;
    } else if (format != FileFormat::Npy && format != FileFormat::Npz &&
               format != FileFormat::Mtx) {
      format = formatByContents(raw);
    }
    if (format == FileFormat::Npz) {
      archive.emplace(raw);
      if (array.empty() && holdsSparseMatrix(*archive)) return;
      file = archive->open(array);
      format = FileFormat::Npy;
    } else if (!array.empty()) {
      raw->fail(concat("the array ", quote(array),
                       " was asked for, but only a .npz archive has names. Leave out the name"));
    }
  }

  SharedRawFile raw;
  InputFile file;
  FileFormat format;  ///< Npz only for a sparse matrix, which is several arrays.
  char delimiter;
  std::optional<ZipArchive> archive;
};

void checkShape(const InputFile& file, std::size_t rows, std::size_t cols, std::size_t count,
                std::size_t size) {
  if (const std::string fault = faultOfShape(rows, cols, count, size); !fault.empty()) {
    file.fail(fault);
  }
}

void expandSparseNpz(OpenArray& source, NumberType type, std::size_t rank, MakeDense make) {
  const Listed listed = listSparseNpz(*source.archive, type);
  if (rank == 1 && listed.rows > 1 && listed.cols > 1) {
    source.file.fail(concat("the matrix is ", listed.rows, " x ", listed.cols,
                            ", but a Vector takes one column or one row. Load it as a Matrix"));
  }
  const std::size_t count = listed.rows * listed.cols;
  const std::size_t size = type.size();
  checkShape(source.file, listed.rows, listed.cols, count, size);
  const std::array extents = {rank == 1 ? count : listed.rows, listed.cols};
  auto* values = static_cast<std::byte*>(make({extents.data(), rank}));
  std::fill_n(values, count * size, std::byte{0});
  for (std::size_t i = 0; i < listed.count; ++i) {
    const std::size_t row = highOf(listed.coordinates[i]);
    const std::size_t col = lowOf(listed.coordinates[i]);
    addEntry(source.file, type, values + (row * listed.cols + col) * size, &listed.values[i * size],
             row, col);
  }
}

void readDense(OpenArray& source, NumberType type, std::size_t rank, MakeDense make) {
  if (source.format == FileFormat::Npy) return readNpy(source.file, type, rank, make);
  if (rank > 2) source.file.fail(kTooManyDimensions);
  if (source.format == FileFormat::Npz) return expandSparseNpz(source, type, rank, make);
  if (source.format == FileFormat::Mtx) return readDenseMtx(source.file, type, rank, make);
  readTable(source.file, type, rank, make, source.delimiter);
}

Listed listNonzeros(OpenArray& source, NumberType type) {
  const std::size_t size = type.size();
  Listed listed;
  listed.type = type;
  readDense(source, type, 2, [&](Extents extents) -> void* {
    listed.rows = extents[0];
    listed.cols = extents[1];
    checkShape(source.file, listed.rows, listed.cols, listed.rows + 1, sizeof(std::size_t));
    listed.values = longArray<std::byte>(listed.rows * listed.cols * size);
    return listed.values.get();
  });
  listed.coordinates = longArray<std::size_t>(listed.rows * listed.cols);
  const PartOperations part = operationsOn(type);
  const std::byte* value = listed.values.get();
  for (std::size_t row = 0; row < listed.rows; ++row) {
    for (std::size_t col = 0; col < listed.cols; ++col, value += size) {
      if (isZeroElement(type, part, value)) continue;
      std::memmove(&listed.values[listed.count * size], value, size);
      listed.coordinates[listed.count++] = pack(row, col);
    }
  }
  return listed;
}

}  // namespace

FileFormat formatByName(const std::string& path) {
  constexpr std::pair<std::string_view, FileFormat> kExtensions[] = {
      {".npy", FileFormat::Npy}, {".npz", FileFormat::Npz}, {".mtx", FileFormat::Mtx},
      {".csv", FileFormat::Csv}, {".tsv", FileFormat::Tsv}, {".txt", FileFormat::Txt}};
  std::string name = normalised(path);
  if (hasGzipName(name)) name.resize(name.rfind('.'));
  for (const auto& [extension, format] : kExtensions) {
    if (name.ends_with(extension)) return format;
  }
  return FileFormat::Unknown;
}

FileFormat formatToSave(const std::string& path, std::size_t rank, bool isSparse) {
  const FileFormat format = formatByName(path);
  const auto refuse = [&](const char* cause) { throwFileError("save", path, cause); };
  if (format == FileFormat::Unknown) {
    refuse(
        "its name gives no format. End it in .npy, .npz, .mtx, .csv, .tsv or .txt, and add .gz "
        "for compression");
  }
  if (isSparse && format != FileFormat::Mtx && format != FileFormat::Npz) {
    refuse("this format holds a dense array. Use .mtx or .npz for a SparseMatrix");
  }
  if (rank > 2 && format != FileFormat::Npy && format != FileFormat::Npz)
    refuse(kTooManyDimensions);
  if (format == FileFormat::Npz || hasGzipName(path)) requireZlib("save", path);
  return format;
}

void readAnyDense(const LoadRequest& request, NumberType type, std::size_t rank, MakeDense make) {
  OpenArray source(request);
  readDense(source, type, rank, make);
}

CsrArrays<std::byte> readAnySparse(const LoadRequest& request, NumberType type,
                                   FunctionRef<void*(std::size_t)> allocate) {
  OpenArray source(request);
  if (source.format == FileFormat::Mtx) return readSparseMtx(source.file, type, allocate);
  return compressRows(source.file,
                      source.format == FileFormat::Npz ? listSparseNpz(*source.archive, type)
                                                       : listNonzeros(source, type),
                      allocate);
}

}  // namespace skepu::detail
