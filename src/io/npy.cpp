// Reading and writing .npy files.
#include <algorithm>
#include <memory>
#include <ostream>

#include "io/element_copy.hpp"
#include "io/input_file.hpp"
#include "io/npy_convert.hpp"
#include "io/npy_header.hpp"
#include "io/readers.hpp"

namespace skepu::detail {
namespace {

/// From Fortran's order to C's, for 2 to 4 dimensions. For each index between, the first and the
/// last dimension are transposed in tiles, so that both sides use whole cache lines.
void reverseAxes(const std::byte* from, std::byte* to, Extents shape, std::size_t size) {
  constexpr std::size_t kTile = 32;
  const std::size_t first = shape.front();
  const std::size_t last = shape.back();
  const std::size_t second = shape.size() > 2 ? shape[1] : 1;
  const std::size_t third = shape.size() > 3 ? shape[2] : 1;
  const std::size_t planes = second * third;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    const std::byte* in = from + (plane % third * second + plane / third) * first * size;
    std::byte* out = to + plane * last * size;
    for (std::size_t left = 0; left < last; left += kTile) {
      for (std::size_t i = 0; i < first; ++i) {
        for (std::size_t l = left; l < std::min(left + kTile, last); ++l) {
          copyElement(out + (i * planes * last + l) * size, in + (l * planes * first + i) * size,
                      size);
        }
      }
    }
  }
}

}  // namespace

void readNpyArray(InputFile& file, const NpyHeader& header, NumberType type, void* to) {
  auto* values = static_cast<std::byte*>(to);
  if (header.count == 0 || !header.isFortranOrder || header.shape.size() == 1) {
    return readNpyElements(file, header, type, values, 0, header.count);
  }
  const auto reversed = std::make_unique_for_overwrite<std::byte[]>(header.count * type.size());
  readNpyElements(file, header, type, reversed.get(), 0, header.count);
  reverseAxes(reversed.get(), values, header.shape, type.size());
}

void readNpy(InputFile& file, NumberType type, std::size_t rank, MakeDense make) {
  const NpyHeader header = readNpyHeader(file, rank);
  readNpyArray(file, header, type, make(header.shape));
}

void readNpy(const std::string& path, NumberType type, std::size_t rank, MakeDense make) {
  InputFile file(path);
  readNpy(file, type, rank, make);
}

void writeNpy(const std::string& path, const DenseView& array) {
  std::size_t bytes = array.type.size();
  for (const std::size_t extent : array.extents) bytes *= extent;
  writeArrayFile(path, [&](std::ostream& os) {
    os << npyHeaderOf(array.type, array.extents);
    os.write(static_cast<const char*>(array.values), static_cast<std::streamsize>(bytes));
  });
}

}  // namespace skepu::detail
