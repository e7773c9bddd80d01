// A round dam breaks in a basin of shallow water with walls. No water may be lost.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <string>

#include "png_file.hpp"

using skepu::Index2D;
using Field = skepu::Region2D<double>;

constexpr std::size_t kRows = 192, kCols = 288;
constexpr double kGravity = 9.81;
constexpr double kStep = 0.08;  // The time step over the width of a cell.

SKEPU_FUNCTION double behindTheDam(Index2D at) {
  const double y = static_cast<double>(at.row) - 70, x = static_cast<double>(at.col) - 90;
  return x * x + y * y < 30 * 30 ? 2 : 1;
}

/// A cell's depth, and its flows across one of its faces and along it.
struct Water {
  double depth, across, along;
};

/// What passes a face in unit time, by the Lax-Friedrichs method.
SKEPU_FUNCTION Water flux(Water a, Water b) {
  const double speedA = a.across / a.depth, speedB = b.across / b.depth, damping = 1 / (4 * kStep);
  const double pressure = kGravity / 4 * (a.depth * a.depth + b.depth * b.depth);
  return {(a.across + b.across) / 2 - damping * (b.depth - a.depth),
          (a.across * speedA + b.across * speedB) / 2 + pressure - damping * (b.across - a.across),
          (a.along * speedA + b.along * speedB) / 2 - damping * (b.along - a.along)};
}

/// The net inflow along one axis. Behind a wall lies the mirror image of a cell, which flows the
/// other way.
SKEPU_FUNCTION Water inflow(Water before, Water here, Water after, std::size_t i, std::size_t n) {
  if (i == 0) before.across = -before.across;
  if (i == n - 1) after.across = -after.across;
  const Water in = flux(before, here), out = flux(here, after);
  return {in.depth - out.depth, in.across - out.across, in.along - out.along};
}

/// One time step of the depth h, the flow p to the right, and the flow q downwards.
SKEPU_FUNCTION skepu::multiple<double, double, double> flowed(Index2D at, Field h, Field p,
                                                              Field q) {
  const Water x = inflow({h(0, -1), p(0, -1), q(0, -1)}, {h(0, 0), p(0, 0), q(0, 0)},
                         {h(0, 1), p(0, 1), q(0, 1)}, at.col, kCols);
  const Water y = inflow({h(-1, 0), q(-1, 0), p(-1, 0)}, {h(0, 0), q(0, 0), p(0, 0)},
                         {h(1, 0), q(1, 0), p(1, 0)}, at.row, kRows);
  return skepu::ret(h(0, 0) + kStep * (x.depth + y.depth), p(0, 0) + kStep * (x.across + y.along),
                    q(0, 0) + kStep * (x.along + y.across));
}

SKEPU_FUNCTION std::uint8_t shade(double depth) {
  return static_cast<std::uint8_t>(std::fmin(std::fmax(128 + 512 * (depth - 1), 0.0), 255.0));
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "dam_break.png";
  if (argc > 2 || path.starts_with('-')) {
    std::cerr << "usage: dam_break [output.png]\n";
    return 2;
  }

  skepu::Matrix<double> depth(kRows, kCols), right(kRows, kCols), down(kRows, kCols);
  skepu::Map(skepu::fn<behindTheDam>)(depth);
  const auto volume = skepu::Reduce(std::plus<double>());
  const double before = volume(depth);

  auto step = skepu::MapOverlap(skepu::fn<flowed>);
  step.setEdgeMode(skepu::Edge::Reflect);
  step.iterate(400, depth, right, down);

  skepu::Matrix<std::uint8_t> picture(kRows, kCols);
  skepu::Map(skepu::fn<shade>)(picture, depth);
  skepu::external(skepu::read(picture),
                  [&] { writeGreyPng(path, kCols, kRows, picture.read().data()); });
  const double change = std::abs(volume(depth) / before - 1);
  skepu::io::cout << "Wrote " << path << ", computed on " << step.lastBackend().getType()
                  << "\nRelative change of the volume: " << change << '\n';
  return change < 1e-13 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "dam_break: " << error.what() << '\n';
  return 1;
}
