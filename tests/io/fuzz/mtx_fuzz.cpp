// Any bytes, read as a .mtx file, give an IoError, or the same matrix in sparse and in dense form.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz.hpp"
#include "io/mtx_reader.hpp"
#include "skepu/containers/matrix_market.hpp"

namespace {

using namespace skepu::detail;
using Bytes = std::vector<std::byte>;

Bytes denseOf(const CsrArrays<std::byte>& csr, const Bytes& values, std::size_t size) {
  Bytes dense(csr.rows * csr.cols * size);
  fuzz::require(csr.rowPointers[0] == 0 && csr.rowPointers[csr.rows] == csr.nnz, "rows hold all");
  for (std::size_t row = 0; row < csr.rows; ++row) {
    for (std::size_t i = csr.rowPointers[row], least = 0; i < csr.rowPointers[row + 1]; ++i) {
      fuzz::require(csr.columns[i] >= least && csr.columns[i] < csr.cols, "columns ascend");
      least = csr.columns[i] + 1;
      std::memcpy(&dense[(row * csr.cols + csr.columns[i]) * size], &values[i * size], size);
    }
  }
  return dense;
}

/// But for the signs of zeros and of NaNs.
template <class T>
bool areEqual(const Bytes& a, const Bytes& b) {
  return std::equal(
      reinterpret_cast<const T*>(a.data()), reinterpret_cast<const T*>(a.data() + a.size()),
      reinterpret_cast<const T*>(b.data()), reinterpret_cast<const T*>(b.data() + b.size()),
      [](T x, T y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string path = fuzz::fileWith(data, size);
  const NumberType type = fuzz::kTypes[size % std::size(fuzz::kTypes)];

  // A short file may rightly describe a large, empty matrix.
  constexpr std::size_t kLargest = 200;
  MtxHeader header;
  if (!fuzz::succeeds([&] {
        InputFile file(path);
        header = MtxReader(file, type).header();
      }))
    return 0;
  fuzz::require(header.entries <= fuzz::mostUnpacked(data, size), "the file can hold its entries");
  if (header.rows > kLargest || header.cols > kLargest) return 0;

  Bytes dense;
  Bytes values;
  CsrArrays<std::byte> csr;
  const bool isDenseRead = fuzz::succeeds([&] {
    readDenseMtx(path, type, 2, [&](Extents shape) { return fuzz::resizeFor(dense, shape, type); });
  });
  const bool isSparseRead = fuzz::succeeds([&] {
    csr = readSparseMtx(path, type, [&](std::size_t n) {
      return fuzz::resizeFor(values, {&n, 1}, type);
    });
  });
  fuzz::require(isDenseRead == isSparseRead, "both readers accept the same files");
  if (!isDenseRead) return 0;
  const Bytes expanded = denseOf(csr, values, type.size());
  fuzz::require(withPartType(type, [&]<class T>(T) { return areEqual<T>(expanded, dense); }),
                "both readers give the same matrix");
  return 0;
}
