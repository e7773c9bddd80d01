// Heat spreads from a hot patch through a plate with insulated edges.
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <string>

#include "png_file.hpp"

SKEPU_FUNCTION float hotPatch(skepu::Index2D at) {
  return at.row >= 96 && at.row < 160 && at.col >= 128 && at.col < 256 ? 1 : 0;
}

/// One explicit time step, which is stable for a rate of at most 1/4.
SKEPU_FUNCTION float diffused(skepu::Region2D<float> r, float rate) {
  return r(0, 0) + rate * (r(-1, 0) + r(1, 0) + r(0, -1) + r(0, 1) - 4 * r(0, 0));
}

SKEPU_FUNCTION std::uint8_t shade(float temperature) {
  return static_cast<std::uint8_t>(255 * temperature);
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "heat.png";
  if (argc > 2 || path.starts_with('-')) {
    std::cerr << "usage: heat [output.png]\n";
    return 2;
  }

  constexpr std::size_t kRows = 256;
  constexpr std::size_t kCols = 384;
  skepu::Matrix<float> plate(kRows, kCols);
  skepu::Map(skepu::fn<hotPatch>)(plate);

  // The default edge repeats the outermost cells, so no heat flows out.
  auto step = skepu::MapOverlap(skepu::fn<diffused>);
  step.iterate(1000, plate, 0.2F);

  skepu::Matrix<std::uint8_t> picture(kRows, kCols);
  skepu::Map(skepu::fn<shade>)(picture, plate);
  skepu::external(skepu::read(picture),
                  [&] { writeGreyPng(path, kCols, kRows, picture.read().data()); });
  skepu::io::cout << "Wrote " << path << ", computed on " << step.lastBackend().getType() << '\n';
} catch (const std::exception& error) {
  std::cerr << "heat: " << error.what() << '\n';
  return 1;
}
