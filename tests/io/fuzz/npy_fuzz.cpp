// Any bytes, read as a .npy file of each rank, give an array or an IoError.
#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace skepu::detail;
  const std::string path = fuzz::fileWith(data, size);
  const NumberType type = fuzz::kTypes[size == 0 ? 0 : data[size - 1] % std::size(fuzz::kTypes)];
  for (std::size_t rank = 1; rank <= 4; ++rank) {
    std::vector<std::byte> values;
    fuzz::succeeds([&] {
      readNpy(path, type, rank,
              [&](Extents shape) { return fuzz::resizeFor(values, shape, type); });
    });
    fuzz::require(values.size() <= fuzz::mostUnpacked(data, size) * type.size(),
                  "the file can hold what was allocated");
  }
  return 0;
}
