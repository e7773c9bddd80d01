// Blurs an image with a box of any size, in the same time for each, through a summed-area table.
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <stdexcept>
#include <string>

#include "png_file.hpp"

using Table = skepu::Matrix<std::int64_t>;

/// A scan runs on through the ends of the rows, so this takes away what the earlier rows added. It
/// also transposes, so that the next scan goes down the columns.
SKEPU_FUNCTION std::int64_t alongRow(skepu::Index2D at, const skepu::Mat<std::int64_t>& scanned) {
  const std::size_t row = at.col;
  return scanned(row, at.row) - (row == 0 ? 0 : scanned(row - 1, scanned.cols - 1));
}

/// The sum of the first `rows` x `cols` pixels.
SKEPU_FUNCTION std::int64_t corner(const skepu::Mat<std::int64_t>& table, std::size_t rows,
                                   std::size_t cols) {
  return rows == 0 || cols == 0 ? 0 : table(rows - 1, cols - 1);
}

/// The mean of the part of the box that lies inside the image, as 8 bits.
SKEPU_FUNCTION std::uint8_t boxMean(skepu::Index2D at, const skepu::Mat<std::int64_t>& table,
                                    std::size_t radius, std::int64_t peak) {
  const std::size_t top = at.row > radius ? at.row - radius : 0;
  const std::size_t left = at.col > radius ? at.col - radius : 0;
  const std::size_t bottom = table.rows - at.row > radius ? at.row + radius + 1 : table.rows;
  const std::size_t right = table.cols - at.col > radius ? at.col + radius + 1 : table.cols;
  const std::int64_t sum = corner(table, bottom, right) - corner(table, top, right) -
                           corner(table, bottom, left) + corner(table, top, left);
  const auto area = static_cast<std::int64_t>((bottom - top) * (right - left));
  return static_cast<std::uint8_t>(255 * sum / (area * peak));
}

std::size_t parseRadius(const std::string& text) {
  std::size_t radius = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), radius);
  if (error == std::errc() && end == text.data() + text.size()) return radius;
  throw std::runtime_error("the radius \"" + text + "\" is no whole number from 0");
}

int main(int argc, char** argv) try {
  if (argc < 3 || argc > 4) {
    std::cerr << "usage: summed_area radius output.png [input.png]\n";
    return 2;
  }
  const std::size_t radius = parseRadius(argv[1]);
  const Image image = argc > 3 ? readPng(argv[3]) : testPattern();

  const std::size_t colours = image.colour ? 3 : 1;
  Table table(image.height, image.width);
  const auto grey = table.write();
  for (std::size_t i = 0; i < grey.size(); ++i) {
    for (std::size_t c = 0; c < colours; ++c) grey[i] += image.samples[i * image.channels() + c];
  }

  auto runningSum = skepu::Scan(std::plus<std::int64_t>());
  auto turn = skepu::Map<0>(skepu::fn<alongRow>);
  Table turned(image.width, image.height);
  turn(turned, runningSum(table, table));
  turn(table, runningSum(turned, turned));

  skepu::Matrix<std::uint8_t> blurred(image.height, image.width);
  skepu::Map<0>(skepu::fn<boxMean>)(blurred, table, radius, colours * image.peak());
  skepu::external(skepu::read(blurred),
                  [&] { writeGreyPng(argv[2], image.width, image.height, blurred.read().data()); });
  skepu::io::cout << "The samples sum to " << table.read().back() << " on "
                  << runningSum.lastBackend().getType() << '\n';
} catch (const std::exception& error) {
  std::cerr << "summed_area: " << error.what() << '\n';
  return 1;
}
