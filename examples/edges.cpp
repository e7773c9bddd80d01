// Finds the edges in an image, with Sobel's operator.
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>

#include "png_file.hpp"

SKEPU_FUNCTION std::uint8_t edgeStrength(skepu::Region2D<std::uint8_t> r) {
  const int across = r(-1, 1) + 2 * r(0, 1) + r(1, 1) - r(-1, -1) - 2 * r(0, -1) - r(1, -1);
  const int down = r(1, -1) + 2 * r(1, 0) + r(1, 1) - r(-1, -1) - 2 * r(-1, 0) - r(-1, 1);
  const int strength = std::abs(across) + std::abs(down);
  return static_cast<std::uint8_t>(strength < 255 ? strength : 255);
}

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    std::cerr << "usage: edges output.png [input.png]\n";
    return 2;
  }
  const Image image = argc > 2 ? readPng(argv[2]) : testPattern();
  const skepu::Matrix<std::uint8_t> grey(image.height, image.width, greyOf(image));
  skepu::Matrix<std::uint8_t> edges(image.height, image.width);

  auto sobel = skepu::MapOverlap(skepu::fn<edgeStrength>);
  sobel(edges, grey);

  skepu::external(skepu::read(edges),
                  [&] { writeGreyPng(argv[1], image.width, image.height, edges.read().data()); });
  skepu::io::cout << "Wrote " << argv[1] << ", computed on " << sobel.lastBackend().getType()
                  << '\n';
} catch (const std::exception& error) {
  std::cerr << "edges: " << error.what() << '\n';
  return 1;
}
