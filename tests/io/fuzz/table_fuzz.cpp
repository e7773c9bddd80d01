// Any bytes, read as a table, give an IoError, or values that are the same after a save and a load.
#include <algorithm>
#include <cmath>

#include "fuzz.hpp"
#include "io/readers.hpp"
#include "skepu/io/formats.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace skepu::detail;
  const std::string path = fuzz::fileWith(data, size);
  std::vector<std::byte> values;
  std::vector<std::size_t> shape;
  const auto read = [&](NumberType type, std::size_t rank, char delimiter = kAnyDelimiter) {
    return fuzz::succeeds([&] {
      InputFile file(path);
      const auto make = [&](Extents extents) {
        shape.assign(extents.begin(), extents.end());
        return fuzz::resizeFor(values, extents, type);
      };
      readTable(file, type, rank, make, delimiter);
    });
  };
  read(fuzz::kTypes[size % std::size(fuzz::kTypes)], 1 + size / 16 % 2, "\0,;\t "[size % 5]);

  constexpr NumberType kDouble = numberTypeOf<double>();
  if (!read(kDouble, 2)) return 0;
  const auto doubles = [&] {
    const auto* first = reinterpret_cast<const double*>(values.data());
    return std::vector(first, first + values.size() / sizeof(double));
  };
  const auto before = doubles();
  const auto shapeBefore = shape;
  const int file = std::stoi(path.substr(path.rfind('/') + 1));
  fuzz::require(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0, "the file was emptied");
  writeTable(path, {kDouble, shape, values.data()}, ",\t "[size % 3]);
  fuzz::require(read(kDouble, 2) && shape == shapeBefore, "a saved table loads, with its shape");
  const auto isSame = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  fuzz::require(std::ranges::equal(before, doubles(), isSame), "and with its values");
  return 0;
}
