// A force drives a fluid along a channel, by the lattice Boltzmann method with nine velocities. The
// speed across the channel must become a parabola.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <skepu-lib/io.hpp>
#include <skepu/skepu.hpp>
#include <string>

#include "png_file.hpp"

constexpr int kRows = 32, kCols = 64;
constexpr double kRelaxation = 0.933, kViscosity = (kRelaxation - 0.5) / 3, kForce = 2e-5;
constexpr double kTopSpeed = kForce * kRows * kRows / (8 * kViscosity);

/// The fluid that moves in each direction k. Direction 8 - k is the opposite one.
struct Cell {
  double moving[9];
};
SKEPU_FUNCTION constexpr int down(int k) { return k / 3 - 1; }
SKEPU_FUNCTION constexpr int right(int k) { return k % 3 - 1; }

struct Flow {
  double density, u, v;
};

SKEPU_FUNCTION Flow flowOf(const Cell& cell) {
  Flow sum{};
  for (int k = 0; k < 9; ++k) {
    sum = {sum.density + cell.moving[k], sum.u + right(k) * cell.moving[k],
           sum.v + down(k) * cell.moving[k]};
  }
  return {sum.density, sum.u / sum.density, sum.v / sum.density};
}

SKEPU_FUNCTION Cell equilibrium(Flow flow) {
  Cell cell{};
  for (int k = 0; k < 9; ++k) {
    const double weight = (down(k) == 0 ? 4 : 1) * (right(k) == 0 ? 4 : 1) / 36.0;
    const double along = 3 * (right(k) * flow.u + down(k) * flow.v);
    cell.moving[k] = weight * flow.density *
                     (1 + along + along * along / 2 - 1.5 * (flow.u * flow.u + flow.v * flow.v));
  }
  return cell;
}

/// One time step: the fluid arrives from the neighbours, or bounces off a wall, and then collides.
SKEPU_FUNCTION Cell streamed(skepu::Index2D at, skepu::Region2D<Cell> r) {
  Cell cell{};
  for (int k = 0; k < 9; ++k) {
    const int from = static_cast<int>(at.row) - down(k);
    cell.moving[k] =
        from < 0 || from == kRows ? r(0, 0).moving[8 - k] : r(-down(k), -right(k)).moving[k];
  }
  Flow flow = flowOf(cell);
  flow.u += kRelaxation * kForce;
  const Cell calm = equilibrium(flow);
  for (int k = 0; k < 9; ++k)
    cell.moving[k] += (calm.moving[k] - cell.moving[k]) * (1 / kRelaxation);
  return cell;
}

/// As a share of the parabola's top. The force has acted for half a step too long.
SKEPU_FUNCTION double speedOf(const Cell& cell) {
  return (flowOf(cell).u - kForce / 2) / kTopSpeed;
}

SKEPU_FUNCTION double offParabola(skepu::Index2D at, const Cell& cell) {
  const double y = (static_cast<double>(at.row) + 0.5) / kRows;
  return std::fabs(speedOf(cell) - 4 * y * (1 - y));
}

SKEPU_FUNCTION double worse(double a, double b) { return a > b || std::isnan(a) ? a : b; }

SKEPU_FUNCTION std::uint8_t shade(const Cell& cell) {
  return static_cast<std::uint8_t>(250 * speedOf(cell));
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "channel_flow.png";
  if (argc > 2 || path.starts_with('-')) {
    std::cerr << "usage: channel_flow [output.png]\n";
    return 2;
  }

  skepu::Matrix<Cell> fluid(kRows, kCols, equilibrium({1, 0, 0}));
  auto step = skepu::MapOverlap(skepu::fn<streamed>);
  step.setEdgeMode(skepu::Edge::Duplicate, skepu::Edge::Cyclic);  // What leaves comes round again.
  step.iterate(6000, fluid);

  skepu::Matrix<std::uint8_t> picture(kRows, kCols);
  skepu::Map(skepu::fn<shade>)(picture, fluid);
  skepu::external(skepu::read(picture),
                  [&] { writeGreyPng(path, kCols, kRows, picture.read().data()); });
  const double error = skepu::MapReduce(skepu::fn<offParabola>, skepu::fn<worse>)(fluid);
  skepu::io::cout << "Wrote " << path << ", computed on " << step.lastBackend().getType()
                  << "\nLargest distance from the parabola: " << error << '\n';
  return error < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "channel_flow: " << error.what() << '\n';
  return 1;
}
