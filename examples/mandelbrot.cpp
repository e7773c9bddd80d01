// Draws the Mandelbrot set. The Map has no input: each step works from its index and two uniforms.
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <string>

#include "png_file.hpp"

/// Black inside the set; outside it, the lighter the longer a point takes to escape.
SKEPU_FUNCTION std::uint8_t shade(skepu::Index2D pixel, double pixelSize, int mostSteps) {
  const double re = -2.25 + static_cast<double>(pixel.col) * pixelSize;
  const double im = 1.125 - static_cast<double>(pixel.row) * pixelSize;
  double x = 0;
  double y = 0;
  for (int step = 0; step < mostSteps; ++step) {
    if (x * x + y * y > 4) return static_cast<std::uint8_t>(255 * step / (step + 16));
    const double nextX = x * x - y * y + re;
    y = 2 * x * y + im;
    x = nextX;
  }
  return 0;
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "mandelbrot.png";
  if (argc > 2 || path.starts_with('-')) {
    std::cerr << "usage: mandelbrot [output.png]\n";
    return 2;
  }

  constexpr std::size_t kWidth = 1024;
  constexpr std::size_t kHeight = 768;
  skepu::Matrix<std::uint8_t> picture(kHeight, kWidth);

  auto draw = skepu::Map<0>(skepu::fn<shade>);
  draw(picture, 3.0 / kWidth, 500);

  skepu::external(skepu::read(picture),
                  [&] { writeGreyPng(path, kWidth, kHeight, picture.read().data()); });
  skepu::io::cout << "Wrote " << path << ", drawn on " << draw.lastBackend().getType() << '\n';
} catch (const std::exception& error) {
  std::cerr << "mandelbrot: " << error.what() << '\n';
  return 1;
}
