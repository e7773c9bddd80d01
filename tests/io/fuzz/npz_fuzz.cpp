// Any bytes, read as a .npz archive, give an IoError, an array or a well-formed sparse matrix.
#include <utility>

#include "fuzz.hpp"
#include "io/npz_sparse.hpp"
#include "io/readers.hpp"

/// Replaces zlib's checksum, which would refuse every changed array before its values are used. The
/// seeds have a checksum of 0.
extern "C" unsigned long crc32_z(unsigned long, const unsigned char*, std::size_t) { return 0; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace skepu::detail;
  const auto raw = std::make_shared<RawFile>("input", std::string(data, data + size));
  const NumberType type = fuzz::kTypes[size % std::size(fuzz::kTypes)];
  std::vector<std::byte> values;
  const auto make = [&](Extents shape) { return fuzz::resizeFor(values, shape, type); };
  try {
    ZipArchive archive(raw);
    if (!holdsSparseMatrix(archive)) {
      InputFile file = archive.open("");
      readNpy(file, type, 1 + size / 16 % 2, make);
      return 0;
    }
    Listed listed = listSparseNpz(archive, type);
    if (listed.rows > 1000) return 0;  // A short file may rightly describe a large, empty matrix.
    const auto csr = compressRows(InputFile(raw), std::move(listed), [&](std::size_t n) {
      return make({&n, 1});
    });
    fuzz::require(csr.rowPointers[0] == 0 && csr.rowPointers[csr.rows] == csr.nnz, "rows hold all");
    for (std::size_t i = 0; i < csr.nnz; ++i) fuzz::require(csr.columns[i] < csr.cols, "in range");
  } catch (const skepu::IoError& error) {
    fuzz::require(std::string_view(error.what()).find('\n') == std::string_view::npos,
                  "the message is one line");
  }
  return 0;
}
