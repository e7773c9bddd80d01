// The stencils of the benchmarks, and the checks of their results.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <utility>

#include "shallow_water.hpp"
#include "workloads.hpp"

namespace bench {

inline constexpr std::ptrdiff_t kSide = 16384, kVolumeSide = 512;

SKEPU_FUNCTION inline float fivePoint(skepu::Region2D<float> r) {
  return 0.2F * (r(0, 0) + r(0, -1) + r(0, 1) + r(-1, 0) + r(1, 0));
}

SKEPU_FUNCTION inline float sevenPoint(skepu::Region3D<float> r) {
  return (r(0, 0, 0) + r(-1, 0, 0) + r(1, 0, 0) + r(0, -1, 0) + r(0, 1, 0) + r(0, 0, -1) +
          r(0, 0, 1)) *
         (1.F / 7);
}

/// The radius is known only at run time.
SKEPU_FUNCTION inline float lineMean(skepu::Region1D<float> r) {
  float sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) sum += r(i);
  return sum / static_cast<float>(2 * r.oi + 1);
}

/// The same for a radius of 8, which the compiler can unroll.
SKEPU_FUNCTION inline float lineMeanOf17(skepu::Region1D<float> r) {
  float sum = 0;
  for (int i = -8; i <= 8; ++i) sum += r(i);
  return sum * (1.F / 17);
}

SKEPU_FUNCTION inline float boxMean(skepu::Region2D<float> r) {
  float sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) {
    for (int j = -r.oj; j <= r.oj; ++j) sum += r(i, j);
  }
  return sum / static_cast<float>((2 * r.oi + 1) * (2 * r.oj + 1));
}

SKEPU_FUNCTION inline float poolMean(skepu::Pool2D<float> p) {
  float sum = 0;
  for (std::size_t i = 0; i < p.si; ++i) {
    for (std::size_t j = 0; j < p.sj; ++j) sum += p(i, j);
  }
  return sum * 0.25F;
}

SKEPU_FUNCTION inline float noiseInVolume(skepu::Index3D at) {
  return noise<float>((at.i * kVolumeSide + at.j) * kVolumeSide + at.k, 1);
}

struct Plates {
  explicit Plates(std::size_t outSide = kSide) : out(outSide, outSide) {}
  const skepu::Matrix<float> in = noiseMatrix(kSide, kSide);
  skepu::Matrix<float> out;
};

struct Volumes {
  Volumes() { skepu::Map(skepu::fn<noiseInVolume>)(in); }
  skepu::Tensor3<float> in{kVolumeSide, kVolumeSide, kVolumeSide};
  skepu::Tensor3<float> out{kVolumeSide, kVolumeSide, kVolumeSide};
};

/// The input at a position, or the nearest one.
inline double noiseNear(std::ptrdiff_t side, std::initializer_list<std::ptrdiff_t> position) {
  std::ptrdiff_t element = 0;
  for (const std::ptrdiff_t x : position) element = element * side + std::clamp(x, {}, side - 1);
  return noise<float>(static_cast<std::size_t>(element), 1);
}

/// Whether `out(i, j)` is `expected(i, j)`, at samples that include two corners.
template <class Expected>
bool holdsInPlate(const skepu::Matrix<float>& out, const Expected& expected) {
  const auto side = static_cast<std::ptrdiff_t>(out.total_cols());
  return holdsAtSamples(out.size(), [&](std::size_t e) {
    const auto [i, j] = std::div(static_cast<std::ptrdiff_t>(e), side);
    return isNear(out(i, j), expected(i, j), 1e-5);
  });
}

/// The mean of the box from `(i, j)` on, of so many rows and columns.
inline double meanOfBox(std::ptrdiff_t i, std::ptrdiff_t j, int rows, int cols) {
  double sum = 0;
  for (int k = 0; k < rows * cols; ++k) sum += noiseNear(kSide, {i + k / cols, j + k % cols});
  return sum / (rows * cols);
}

inline bool isFivePoint(const skepu::Matrix<float>& out) {
  return holdsInPlate(out, [](std::ptrdiff_t i, std::ptrdiff_t j) {
    return (3 * meanOfBox(i - 1, j, 3, 1) + 3 * meanOfBox(i, j - 1, 1, 3) - meanOfBox(i, j, 1, 1)) /
           5;
  });
}

inline bool isSevenPoint(const skepu::Tensor3<float>& out) {
  return holdsAtSamples(out.size(), [&](std::size_t e) {
    const auto [row, k] = std::div(static_cast<std::ptrdiff_t>(e), kVolumeSide);
    const auto [i, j] = std::div(row, kVolumeSide);
    double sum = noiseNear(kVolumeSide, {i, j, k});
    for (const int d : {-1, 1}) {
      sum += noiseNear(kVolumeSide, {i + d, j, k}) + noiseNear(kVolumeSide, {i, j + d, k}) +
             noiseNear(kVolumeSide, {i, j, k + d});
    }
    return isNear(out(i, j, k), sum / 7, 1e-5);
  });
}

template <class T>
SKEPU_FUNCTION T diffused(skepu::Region2D<T> r) {
  return r(0, 0) + T(0.2) * (r(-1, 0) + r(1, 0) + r(0, -1) + r(0, 1) - 4 * r(0, 0));
}

template <class T>
SKEPU_FUNCTION std::size_t differs(T a, T b) {
  return a == b ? 0 : 1;
}

/// The steps in one timed call of `iterate`.
inline constexpr int kTimeSteps = 32;

/// A grid for `iterate`, and an equal one for single steps.
template <class Grid, auto Function>
struct TimeLoops {
  explicit TimeLoops(const Grid& start) : ours(start), now(start), next(start) {}

  void iterate() { stencil.iterate(kTimeSteps, ours); }
  void takeSingleSteps() {
    for (int step = 0; step < kTimeSteps; ++step) std::swap(now, stencil(next, now));
  }
  bool agree() const {
    using T = typename Grid::value_type;
    return skepu::MapReduce(skepu::fn<differs<T>>, std::plus<std::size_t>())(ours, now) == 0;
  }

  Grid ours, now, next;
  decltype(skepu::MapOverlap(skepu::fn<Function>)) stencil = skepu::MapOverlap(skepu::fn<Function>);
};

SKEPU_FUNCTION inline double noiseInPlate(skepu::Index2D at, std::size_t side, unsigned seed,
                                          double least) {
  return least + noise<float>(at.row * side + at.col, seed);
}

template <class T>
skepu::Matrix<T> noisePlate(std::size_t side, unsigned seed = 1, double least = 0) {
  return skepu::Map<0>(skepu::fn<noiseInPlate>)(skepu::Matrix<T>(side, side), side, seed, least);
}

SKEPU_FUNCTION inline float residualOf(skepu::Region2D<float> u, float f) {
  return f + (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0));
}
SKEPU_FUNCTION inline float squareOf(float x) { return x * x; }

/// The squared norm of a residual, in one pass.
struct Residual {
  void fold() { norm = sum(square.lazy(residual.lazy(u, f))); }
  /// Whether it has the bits that separate passes give.
  bool isRight() const {
    return norm == sum(square.lazy(residual(skepu::container_like(u), u, f)));
  }

  const skepu::Matrix<float> u = noisePlate<float>(kSide, 1), f = noisePlate<float>(kSide, 2);
  float norm = 0;
  decltype(skepu::MapOverlap<1>(skepu::fn<residualOf>)) residual =
      skepu::MapOverlap<1>(skepu::fn<residualOf>);
  decltype(skepu::Map(skepu::fn<squareOf>)) square = skepu::Map(skepu::fn<squareOf>);
  decltype(skepu::Reduce(std::plus<float>())) sum = skepu::Reduce(std::plus<float>());
};

/// A Map over the interior of a plate.
struct Interior : Plates {
  void map() { square(out.block(kInner, kInner), in.block(kInner, kInner)); }
  bool isRight() const {
    return holdsInPlate(out, [](std::ptrdiff_t i, std::ptrdiff_t j) {
      const bool isInner = std::min(i, j) > 0 && std::max(i, j) < kSide - 1;
      return isInner ? squareOf(noise<float>(static_cast<std::size_t>(i * kSide + j), 1)) : 0;
    });
  }

  static constexpr skepu::Range kInner{1, kSide - 1};
  decltype(skepu::Map(skepu::fn<squareOf>)) square = skepu::Map(skepu::fn<squareOf>);
};

SKEPU_FUNCTION inline skepu::multiple<double, double, double> flowedFields(
    skepu::Region2D<double> h, skepu::Region2D<double> p, skepu::Region2D<double> q) {
  const auto at = [&](int i, int j) { return Water{h(i, j), p(i, j), q(i, j)}; };
  const Water next = flowed(at(-1, 0), at(1, 0), at(0, -1), at(0, 1));
  return skepu::ret(next.h, next.p, next.q);
}

/// The fields of shallow water, at first noise.
struct Basin {
  bool isNear(const Basin& other) const {
    return holdsAtSamples(h.size(), [&](std::size_t e) {
      const std::size_t i = e / kBasinSide, j = e % kBasinSide;
      return std::abs(h(i, j) - other.h(i, j)) + std::abs(p(i, j) - other.p(i, j)) +
                 std::abs(q(i, j) - other.q(i, j)) <
             1e-12;
    });
  }

  skepu::Matrix<double> h = noisePlate<double>(kBasinSide, 1, 1),
                        p = noisePlate<double>(kBasinSide, 2),
                        q = noisePlate<double>(kBasinSide, 3);
};

/// One step of ours, and the place for a peer's.
struct Basins {
  void step() { stencil(ours.h, ours.p, ours.q, in.h, in.p, in.q); }

  const Basin in{};
  Basin ours, theirs;
  decltype(skepu::MapOverlap(skepu::fn<flowedFields>)) stencil =
      skepu::MapOverlap(skepu::fn<flowedFields>);
};

}  // namespace bench
