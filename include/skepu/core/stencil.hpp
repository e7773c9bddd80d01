// The geometry of a stencil or a pooling: which outputs are computed, and what each one reads.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <type_traits>

#include "skepu/core/values.hpp"

namespace skepu {

/// What a stencil reads outside its input.
enum class Edge {
  None,       ///< Nothing: only outputs whose whole region lies inside are computed.
  Cyclic,     ///< The other end.
  Duplicate,  ///< The nearest element.
  Pad,        ///< The value of `setPad`.
  Reflect,    ///< The mirror image in the edge itself: `c b a | a b c`.
  Mirror,     ///< The mirror image in the outermost element: `c b | a b c`.
};

/// Where the neighbours of a Region1D lie in a matrix: in the same row, or in the same column.
enum class Overlap { RowWise, ColWise };

/// Which elements a stencil computes. Red ones have an odd sum of indices, black ones an even sum.
enum class UpdateMode { Normal, RedBlack, Red, Black };

std::ostream& operator<<(std::ostream& os, Edge edge);
std::ostream& operator<<(std::ostream& os, Overlap overlap);
std::ostream& operator<<(std::ostream& os, UpdateMode mode);

namespace detail {

/// The positions [lo, hi).
struct Stretch {
  std::ptrdiff_t lo, hi;

  SKEPU_FUNCTION std::ptrdiff_t length() const { return hi - lo; }

  /// The part that `other` also holds. Even an empty one lies between `lo` and `hi`.
  SKEPU_FUNCTION Stretch within(Stretch other) const {
    const std::ptrdiff_t first = smaller(larger(other.lo, lo), hi);
    return {first, smaller(larger(other.hi, first), hi)};
  }

  /// All three must fit an `X`.
  template <class X = std::ptrdiff_t>
  SKEPU_FUNCTION bool holds(std::ptrdiff_t x) const {
    return static_cast<X>(lo) <= static_cast<X>(x) && static_cast<X>(x) < static_cast<X>(hi);
  }
};

/// One dimension of the outputs.
struct Axis {
  std::ptrdiff_t extent;
  std::ptrdiff_t pitch;               ///< The elements between neighbours.
  std::ptrdiff_t stride, refinement;  ///< One of them is 1.
  Stretch computed;                   ///< The outputs that get a value.
  Stretch inner;                      ///< Those of them that read nothing outside any input.
  bool givesColour;                   ///< Whether its index counts towards red and black.

  /// The distance in the input from the *anchor* of output 0 to that of output x; see InputAxis.
  std::ptrdiff_t anchorOf(std::ptrdiff_t x) const { return x * stride / refinement; }
};

/// One dimension of an input.
struct InputAxis {
  std::ptrdiff_t extent, pitch;
  /// Where output 0 is anchored: the centre of its region, or the first corner of its pool.
  std::ptrdiff_t anchor;
  /// The edge mode as a line: a position x before the input reads `before + slope * x`, and one
  /// after it `after + slope * x`.
  std::ptrdiff_t before, after;
  int slope;
  int reach;  ///< The radius of a region, or the size of a pool.
  Edge edge;

  /// Sets the edge mode and its line, for the present extent.
  void setEdge(Edge mode) {
    edge = mode;
    const bool repeatsEdge = mode == Edge::Reflect;
    if (mode == Edge::Cyclic) {
      slope = 1, before = extent, after = -extent;
    } else if (repeatsEdge || (mode == Edge::Mirror && extent > 1)) {
      slope = -1, before = repeatsEdge ? -1 : 0, after = 2 * extent - (repeatsEdge ? 1 : 2);
    } else {
      slope = 0, before = 0, after = extent - 1;
    }
  }

  /// What the outside position x reads, if it lies less than the extent beyond its edge.
  template <class X>
  SKEPU_FUNCTION X foldedOnce(X x) const {
    return static_cast<X>(x < 0 ? before : after) + slope * x;
  }

  /// The same at any distance. Only a radius beyond the extent pays for a division.
  SKEPU_FUNCTION std::ptrdiff_t folded(std::ptrdiff_t x) const {
    const std::ptrdiff_t once = foldedOnce(x);
    if (slope == 0 || (once >= 0 && once < extent)) return once;
    const std::ptrdiff_t period = slope > 0 ? extent : after - before;
    x = (x % period + period) % period;
    return x < extent ? x : after - x;
  }
};

/// One input of a call, with its type erased: a region's, a pool's or an element-wise one.
struct InputRef {
  const void* origin;
  /// The wrap-around halo of a cyclic input, or null. A *slab* is all the elements with one
  /// outermost index. A partition that lacks the slabs at the far end of the input reads them here,
  /// and the line of the outermost axis then gives positions in this halo.
  const void* wrapHalo;
  const void* pad;
  const InputAxis* axes;
  std::size_t elementSize;
};

/// What a loop knows, at compile time, of the outputs that it computes.
enum class Path {
  Usual,      ///< Dense with radius 1; or for a pool, size 2 and stride 2. Loops over that unroll.
  RadiusTwo,  ///< Dense with radius 2, likewise.
  Dense,      ///< Inner, with no stride, no refinement and no colours.
  Inner,      ///< They read nothing outside the input.
  NearEdge,   ///< Nothing is known. Each read is checked against the radius and the edges.
};

/// The outputs of one pass of a stencil or a pooling. It has no element type, so compiled code and
/// kernels both take it.
struct Stencil {
  static constexpr int kNoColour = -1, kBlack = 0, kRed = 1;

  Axis axes[4];
  int rank;
  bool isPool;
  int along;       ///< The axis of a Region1D; otherwise 0.
  int colour;      ///< The outputs of this pass.
  Path innerPath;  ///< The fastest path that is valid for the inner outputs.
  int steps;       ///< The time steps that the pass takes; above 1 only for `iterate`.

  /// Whether the call computes both colours, and neighbouring outputs read neighbouring inputs.
  bool isDense() const { return innerPath != Path::Inner && axes[0].stride == 1; }

  /// The outermost indices that have any of the `iterations`.
  Stretch slabsTouchedBy(Stretch iterations) const {
    const std::ptrdiff_t slab = axes[0].pitch;
    return {iterations.lo / slab, (iterations.hi + slab - 1) / slab};
  }
  /// Those that have no other iterations.
  Stretch slabsCoveredBy(Stretch iterations) const {
    const std::ptrdiff_t slab = axes[0].pitch;
    return {(iterations.lo + slab - 1) / slab, iterations.hi / slab};
  }
};

/// Calls `f.operator()<P>()` with a call's `innerPath`.
template <bool IsPool, class F>
SKEPU_DETAIL_INLINE void withPath(Path path, const F& f) {
  if (path == Path::Usual) return f.template operator()<Path::Usual>();
  if constexpr (!IsPool) {
    if (path == Path::RadiusTwo) return f.template operator()<Path::RadiusTwo>();
  }
  if (path == Path::Dense) return f.template operator()<Path::Dense>();
  f.template operator()<Path::Inner>();
}

/// The type of an index. A GPU computes in 32 bits if the call is *narrow*: small enough for that.
template <int Rank, bool IsNarrow = true>
using Coordinate = std::conditional_t<IsNarrow && Rank != 1, int, std::ptrdiff_t>;

inline constexpr std::ptrdiff_t kMostInNarrow = 1 << 29;  // Sums of a few still fit 32 bits.

/// An index, or an offset, on each axis, outermost first.
template <int Rank>
struct Position {
  std::ptrdiff_t x[Rank];
};

}  // namespace detail
}  // namespace skepu
