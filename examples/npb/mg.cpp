// MG: V-cycles of multigrid for a periodic Poisson problem in three dimensions.
//
// NASA's coarse point I lies on the fine point 2 I + 1. Here every axis is stored backwards, which
// puts it on 2 I, where a stride and a refinement have it. The stencils are symmetric.
#include <cstddef>
#include <functional>
#include <skepu-lib/util.hpp>
#include <skepu/skeletons/top_k.hpp>
#include <vector>

#include "../hash.hpp"
#include "npb.hpp"

namespace npb {
namespace mg {

using Grid = skepu::Tensor3<double>;
using Region = skepu::Region3D<double>;

/// The weights of the smoother. That of the corners is 0.
struct Smoother {
  double centre, faces, edges;
};

struct Problem {
  std::size_t side;
  int cycles;
  Smoother smoother;
  double norm;
};

constexpr Smoother kForSmall{-3.0 / 8, 1.0 / 32, -1.0 / 64},
    kForLarge{-3.0 / 17, 1.0 / 33, -1.0 / 61};
constexpr Problem kProblems[] = {
    {32, 4, kForSmall, 0.5307707005734e-4},
    {256, 4, kForSmall, 0.2433365309069e-5},
    {256, 20, kForLarge, 0.1800564401355e-5},
    {512, 20, kForLarge, 0.5706732285740e-6},
};

/// The sums over the 6, the 12 and the 8 neighbours at each distance.
struct Shells {
  double faces, edges, corners;
};

/// It goes plane by plane, since the points above and below share those sums.
SKEPU_FUNCTION Shells shellsOf(const Region& g) {
  const auto sides = [&](int i) { return g(i, -1, 0) + g(i, 1, 0) + g(i, 0, -1) + g(i, 0, 1); };
  const auto diagonals = [&](int i) {
    return g(i, -1, -1) + g(i, -1, 1) + g(i, 1, -1) + g(i, 1, 1);
  };
  return {g(-1, 0, 0) + sides(0) + g(1, 0, 0), sides(-1) + diagonals(0) + sides(1),
          diagonals(-1) + diagonals(1)};
}

SKEPU_FUNCTION double residual(Region u, double v) {
  const Shells around = shellsOf(u);
  return v + 8.0 / 3 * u(0, 0, 0) - 1.0 / 6 * around.edges - 1.0 / 12 * around.corners;
}

SKEPU_FUNCTION double smoothed(Region r, double u, Smoother by) {
  const Shells around = shellsOf(r);
  return u + by.centre * r(0, 0, 0) + by.faces * around.faces + by.edges * around.edges;
}

SKEPU_FUNCTION double restricted(Region r) {
  const Shells around = shellsOf(r);
  return r(0, 0, 0) / 2 + around.faces / 4 + around.edges / 8 + around.corners / 16;
}

/// On each axis, an odd point lies midway between two coarse ones, and an even one counts twice.
SKEPU_FUNCTION double interpolated(skepu::Index3D at, Region z) {
  const int i = at.i % 2 != 0, j = at.j % 2 != 0, k = at.k % 2 != 0;
  return (z(0, 0, 0) + z(0, 0, k) + z(0, j, 0) + z(0, j, k) + z(i, 0, 0) + z(i, 0, k) + z(i, j, 0) +
          z(i, j, k)) /
         8;
}

SKEPU_FUNCTION double corrected(skepu::Index3D at, Region z, double u) {
  return u + interpolated(at, z);
}

SKEPU_FUNCTION double drawn(skepu::Index3D at, std::size_t side) {
  return Generator(side * side * side - 1 - ((at.i * side + at.j) * side + at.k)).next();
}

SKEPU_FUNCTION double chargeOf(double number, double low, double high) {
  return number >= high ? 1 : number <= low ? -1 : 0;
}

SKEPU_FUNCTION skepu::multiple<double, double> squareAndMagnitude(double r) {
  return skepu::ret(r * r, std::abs(r));
}

/// +1 at the points with the ten largest random numbers, and -1 at those with the ten smallest.
Grid chargesOf(std::size_t side) {
  Grid v(side, side, side);
  skepu::Map<0>(skepu::fn<drawn>)(v, side);
  skepu::Vector<double> largest(10), smallest(10);
  skepu::TopK(std::less<double>())(smallest, v);
  skepu::TopK(std::greater<double>())(largest, v);
  skepu::Map<1>(skepu::fn<chargeOf>)(v, v, smallest(9), largest(9));
  return v;
}

}  // namespace mg

Result runMg(Class size) {
  using mg::Grid;
  using skepu::fn;
  constexpr skepu::Edge kPeriodic = skepu::Edge::Cyclic;
  const mg::Problem problem = mg::kProblems[size];
  auto findResidual = skepu::MapOverlap<1>(fn<mg::residual>).setEdgeMode(kPeriodic);
  auto smooth = skepu::MapOverlap<1>(fn<mg::smoothed>).setEdgeMode(kPeriodic);
  auto coarsen = skepu::MapOverlap(fn<mg::restricted>).setEdgeMode(kPeriodic).setStride(2);
  auto interpolate =
      skepu::MapOverlap(fn<mg::interpolated>).setEdgeMode(kPeriodic).setRefinement(2);
  auto correct = skepu::MapOverlap<1>(fn<mg::corrected>).setEdgeMode(kPeriodic).setRefinement(2);
  auto measure = skepu::MapReduce(fn<mg::squareAndMagnitude>,
                                  skepu::each(std::plus<>(), fn<skepu::util::max<double>>));

  // Level 0 is the finest, where z is the solution. On the others it is a correction.
  std::vector<Grid> z, r;
  for (std::size_t side = problem.side; side >= 2; side /= 2) {
    z.emplace_back(side, side, side);
    r.emplace_back(side, side, side);
  }
  const Grid v = mg::chargesOf(problem.side), zeros(2, 2, 2);
  const std::size_t coarsest = z.size() - 1;
  const auto points = static_cast<double>(v.size());
  const auto norm = [&] { return std::sqrt(std::get<0>(measure(r[0])) / points); };

  const auto solve = [&](int cycles) {
    findResidual(r[0], z[0], v);
    const double first = norm();
    for (int cycle = 0; cycle < cycles; ++cycle) {
      for (std::size_t level = 1; level <= coarsest; ++level) coarsen(r[level], r[level - 1]);
      smooth(z[coarsest], r[coarsest], zeros, problem.smoother);
      for (std::size_t level = coarsest; level-- > 0;) {
        level == 0 ? correct(z[0], z[1], z[0]) : interpolate(z[level], z[level + 1]);
        findResidual(r[level], z[level], level == 0 ? v : r[level]);
        smooth(z[level], r[level], z[level], problem.smoother);
      }
      findResidual(r[0], z[0], v);
    }
    return std::pair(first, norm());
  };

  solve(1);
  z[0].fill(0);
  std::pair<double, double> norms;
  const double seconds = secondsOf([&] { norms = solve(problem.cycles); });

  const bool isVerified = norms.second < norms.first && isWithin(1e-8, norms.second, problem.norm);
  return {"norm",
          norms.second,
          isVerified,
          seconds,
          58.0 * problem.cycles * points,
          hashOf(z[0].read()),
          findResidual.lastBackend()};
}

}  // namespace npb
