// The compiled code that chooses a file's format, and that reads and writes tables and .npz
// archives. It knows no container.
#pragma once

#include <cstddef>
#include <string>

#include "skepu/containers/file_formats.hpp"
#include "skepu/containers/matrix_market.hpp"

namespace skepu::detail {

/// The last three are tables. They differ only in the delimiter with which they are saved.
enum class FileFormat { Unknown, Npy, Npz, Mtx, Csv, Tsv, Txt };

/// By the extension, in any letter case, and before any .gz.
FileFormat formatByName(const std::string& path);

/// The same, but throws IoError unless such a container can be saved in that format.
FileFormat formatToSave(const std::string& path, std::size_t rank, bool isSparse);

/// Has the reader of a table find the delimiter from the text.
inline constexpr char kAnyDelimiter = '\0';

/// What the caller says about a file to be loaded.
struct LoadRequest {
  std::string path;
  std::string array = {};          ///< The name of one in a .npz archive, if any.
  char delimiter = kAnyDelimiter;  ///< With any other, the file is a table.
};

// These two read every format. If the name does not tell it, the first bytes do. Under MPI every
// rank reads the whole file, and rank 0 reads the standard input for all.

void readAnyDense(const LoadRequest& request, NumberType type, std::size_t rank, MakeDense make);
/// As `readSparseMtx`. The zeros of a dense array are left out.
CsrArrays<std::byte> readAnySparse(const LoadRequest& request, NumberType type,
                                   FunctionRef<void*(std::size_t)> allocate);

void writeTable(const std::string& path, const DenseView& array, char delimiter);
void writeDenseNpz(const std::string& path, const DenseView& array);
void writeSparseNpz(const std::string& path, const SparseView& matrix);

}  // namespace skepu::detail
