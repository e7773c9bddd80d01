// The geometry of a stencil or a pooling: which outputs are computed, and what each one reads.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <type_traits>

#include "skepu/core/annotations.hpp"

namespace skepu {

/// What a stencil reads outside its input.
enum class Edge {
  None,       ///< Nothing: only outputs whose whole region lies inside are computed.
  Cyclic,     ///< The other end.
  Duplicate,  ///< The nearest element.
  Pad,        ///< The value of `setPad`.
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

  /// All three must fit an `X`.
  template <class X = std::ptrdiff_t>
  SKEPU_FUNCTION bool holds(std::ptrdiff_t x) const {
    return static_cast<X>(lo) <= static_cast<X>(x) && static_cast<X>(x) < static_cast<X>(hi);
  }
};

/// One dimension. Output x is *anchored* at input `anchor + x * stride`: the centre of a region, or
/// the first corner of a pool.
struct Axis {
  std::ptrdiff_t in, out;            ///< The extents.
  std::ptrdiff_t inPitch, outPitch;  ///< The elements between neighbours.
  std::ptrdiff_t anchor, stride;
  Stretch computed;  ///< The outputs that get a value.
  Stretch inner;     ///< Those of them that read nothing outside the input.
  int reach;         ///< The radius of a region, or the size of a pool.
  Edge edge;
  bool givesColour;  ///< Whether its index counts towards red and black.
};

/// What a loop knows, at compile time, of the outputs that it computes.
enum class Path {
  Usual,      ///< Dense with radius 1; or for a pool, size 2 and stride 2. Loops over that unroll.
  RadiusTwo,  ///< Dense with radius 2, likewise.
  Dense,      ///< Inner, with stride 1 and no colours.
  Inner,      ///< They read nothing outside the input.
  NearEdge,   ///< Nothing is known: they may read outside the input.
};

/// The geometry of one pass of a stencil or a pooling. It has no element type, so compiled code and
/// kernels both take it.
struct Stencil {
  static constexpr int kNoColour = -1, kBlack = 0, kRed = 1;

  Axis axes[4];
  int rank;
  bool isPool;
  int along;       ///< The axis of a Region1D; otherwise 0.
  int colour;      ///< The outputs of this pass.
  Path innerPath;  ///< The fastest path that is valid for the inner outputs.
  /// The wrap-around halo of a cyclic input, or null. A *slab* is all the elements with one
  /// outermost index. A partition that lacks the slabs at the far end of the input reads them here:
  /// first the `slabsBeforeWrap` that come before position 0, then those after the last.
  const void* wrapHalo;
  std::ptrdiff_t slabsBeforeWrap;

  /// Whether the call computes both colours, and neighbouring outputs read neighbouring inputs.
  bool isDense() const { return innerPath != Path::Inner && axes[0].stride == 1; }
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

/// An index, or an offset, on each axis, outermost first.
template <int Rank>
struct Position {
  std::ptrdiff_t x[Rank];
};

}  // namespace detail
}  // namespace skepu
