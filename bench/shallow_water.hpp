// One step of the shallow-water equations by the Lax-Friedrichs method, for the library's side and
// for the peers.
#pragma once

#include <cstddef>

#include "skepu/core/annotations.hpp"

namespace bench {

inline constexpr std::ptrdiff_t kBasinSide = 4096;

/// A depth, and the flows to the right and downwards.
struct Water {
  double h, p, q;
};

SKEPU_FUNCTION inline Water flowed(Water up, Water down, Water left, Water right) {
  constexpr double kHalfGravity = 4.905, kHalfStep = 0.02;
  const auto across = [](Water w) {
    const double u = w.p / w.h;
    return Water{w.p, w.p * u + kHalfGravity * w.h * w.h, w.q * u};
  };
  const auto along = [](Water w) {
    const double v = w.q / w.h;
    return Water{w.q, w.p * v, w.q * v + kHalfGravity * w.h * w.h};
  };
  const Water a = across(left), b = across(right), c = along(up), d = along(down);
  return {0.25 * (up.h + down.h + left.h + right.h) - kHalfStep * (b.h - a.h + d.h - c.h),
          0.25 * (up.p + down.p + left.p + right.p) - kHalfStep * (b.p - a.p + d.p - c.p),
          0.25 * (up.q + down.q + left.q + right.q) - kHalfStep * (b.q - a.q + d.q - c.q)};
}

/// The three fields of a square basin.
template <class T>
struct BasinArrays {
  T *h, *p, *q;
};

/// For a peer: computes the element `at` from those that lie so many elements away.
SKEPU_FUNCTION inline void flowAt(BasinArrays<double> out, BasinArrays<const double> in,
                                  std::ptrdiff_t at, std::ptrdiff_t up, std::ptrdiff_t down,
                                  std::ptrdiff_t left, std::ptrdiff_t right) {
  const auto water = [&](std::ptrdiff_t e) { return Water{in.h[e], in.p[e], in.q[e]}; };
  const Water next = flowed(water(at - up), water(at + down), water(at - left), water(at + right));
  out.h[at] = next.h;
  out.p[at] = next.p;
  out.q[at] = next.q;
}

}  // namespace bench
