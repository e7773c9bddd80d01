// The two-stream instability, by the particle-in-cell method. Two cold beams of electrons pass
// through each other in a periodic box, over a fixed background of ions. A small ripple in their
// density grows exponentially, at a rate that linear theory gives.
//
// Time is in units of the inverse plasma frequency, and the beams' speed is 1.
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <numbers>
#include <skepu/algorithms.hpp>
#include <skepu/portable.hpp>

#include "command_line.hpp"
#include "hash.hpp"

namespace {

using Vector = skepu::Vector<double>;

/// The box holds one wave of the number that grows fastest, sqrt(3 / 8). Its rate is 1 / sqrt(8).
constexpr double kWaveNumber = 0.6123724356957945, kTheory = std::numbers::sqrt2 / 4;
constexpr double kLength = 2 * std::numbers::pi / kWaveNumber, kTimeStep = 0.05, kRipple = 1e-7;
/// The rate is measured between these steps: after the stable waves have ceased to matter, and
/// before the beams trap each other.
constexpr std::size_t kFirstStep = 400, kLastStep = 600;

/// The beams take turns, and each is evenly spaced but for the ripple. Returns a position, as a
/// fraction of the box, and a velocity.
SKEPU_FUNCTION skepu::multiple<double, double> launched(skepu::Index1D at, std::size_t inBeam) {
  const std::size_t numberInBeam = at.i / 2;
  const double even = (static_cast<double>(numberInBeam) + 0.5) / static_cast<double>(inBeam);
  return skepu::ret(even + kRipple * skepu::portable::sin(2 * std::numbers::pi * even),
                    at.i % 2 == 0 ? 1 : -1);
}

/// The two grid points around a particle, and the share of it that the right one has.
struct Between {
  std::size_t left, right;
  double share;
};

SKEPU_FUNCTION Between locate(double x, std::size_t cells) {
  const double scaled = x * static_cast<double>(cells), whole = std::floor(scaled);
  const auto left = static_cast<std::size_t>(whole);
  return {left % cells, (left + 1) % cells, scaled - whole};
}

SKEPU_FUNCTION void deposit(skepu::Target<double> charge, double x, double each,
                            std::size_t cells) {
  const Between at = locate(x, cells);
  charge.put(at.left, each * (1 - at.share));
  charge.put(at.right, each * at.share);
}

/// Gauss's law, from the charge up to the right edge of a point's cell.
SKEPU_FUNCTION double fieldOf(double upToEdge, double charge) { return upToEdge - charge / 2; }

/// One leapfrog step. The field in a periodic box has no mean, so `mean` is taken off.
SKEPU_FUNCTION skepu::multiple<double, double> pushed(double x, double v,
                                                      const skepu::Vec<double>& field,
                                                      double mean) {
  const Between at = locate(x, field.size);
  v -= kTimeStep * (field(at.left) * (1 - at.share) + field(at.right) * at.share - mean);
  x += kTimeStep * v / kLength;
  return skepu::ret(x - std::floor(x), v);
}

ExitStatus simulate(std::size_t cells, std::size_t perCell, std::size_t steps) {
  const std::size_t inBeam = cells * perCell;
  Vector x(2 * inBeam), v(2 * inBeam), charge(cells), field(cells);
  skepu::Map<0>(skepu::fn<launched>)(x, v, inBeam);

  auto depositAll = skepu::Scatter<1>(skepu::fn<deposit>, std::plus<double>());
  auto accumulate = skepu::Scan(std::plus<double>());
  auto solve = skepu::Map(skepu::fn<fieldOf>);
  auto push = skepu::Map<2>(skepu::fn<pushed>);

  double firstVariance = 0, lastVariance = 0;
  for (std::size_t step = 0; step <= steps; ++step) {
    charge.fill(kLength / static_cast<double>(cells));  // The ions.
    depositAll(charge, x, -kLength / static_cast<double>(x.size()), cells);
    solve(field, accumulate(field, charge), charge);
    const auto [mean, variance] = skepu::meanVariance(field);
    push(x, v, x, v, field, mean);
    if (step == kFirstStep) firstVariance = variance;
    if (step == kLastStep) lastVariance = variance;
  }

  // The variance is the field's energy, which grows twice as fast as its amplitude.
  const double rate =
      std::log(lastVariance / firstVariance) / (2 * kTimeStep * (kLastStep - kFirstStep));
  std::printf("Particles: %zu in %zu cells, for %zu steps\n", x.size(), cells, steps);
  std::printf("Back end:  %s\n", describe(depositAll.lastBackend()).c_str());
  std::printf("Growth:    %.4f (theory: %.4f)\n", rate, kTheory);
  std::printf("Hash:      %s\n", hashOf(x.read()).c_str());
  return kDone;
}

}  // namespace

int main(int argc, char** argv) {
  std::size_t cells = 128, perCell = 32, steps = 1200;
  CommandLine line("two_stream", "Simulates the two-stream instability, and measures its growth.");
  line.count("--cells", cells, 8, 1 << 20, "The cells of the grid");
  line.count("--per-cell", perCell, 1, 1 << 20, "The particles of each beam in a cell");
  line.count("--steps", steps, kLastStep, 1'000'000'000, "After about 900 the motion is chaotic");
  return line.run(argc, argv, [&] { return simulate(cells, perCell, steps); });
}
