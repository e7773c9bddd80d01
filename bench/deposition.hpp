// Cloud-in-cell deposition of charge on a periodic grid, as the library and its peers all compute
// it.
#pragma once

#include <cstddef>

#include "noise.hpp"
#include "skepu/core/annotations.hpp"

namespace bench {

inline constexpr int kGridSide = 512;
inline constexpr std::size_t kParticles = std::size_t{1} << 23;

struct Particle {
  double x, y, charge;
};

SKEPU_FUNCTION inline Particle particleAt(std::size_t i) {
  return {noise<double>(3 * i, 1) * kGridSide, noise<double>(3 * i + 1, 1) * kGridSide,
          0.5 + noise<double>(3 * i + 2, 1)};
}

/// Calls `grid.put(row, column, charge)` for the four grid points round the particle.
SKEPU_DETAIL_ON_EITHER_SIDE
template <class Grid>
SKEPU_FUNCTION void deposit(const Grid& grid, const Particle& p) {
  const int i = static_cast<int>(p.y), j = static_cast<int>(p.x);
  const int below = (i + 1) % kGridSide, right = (j + 1) % kGridSide;
  const double down = p.y - i, across = p.x - j;
  grid.put(i, j, p.charge * (1 - down) * (1 - across));
  grid.put(i, right, p.charge * (1 - down) * across);
  grid.put(below, j, p.charge * down * (1 - across));
  grid.put(below, right, p.charge * down * across);
}

}  // namespace bench
