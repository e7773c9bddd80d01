// Which thread of a GPU computes which outputs of a stencil. Neighbouring lanes take neighbouring
// columns, and each thread a *run* of outputs down the outermost axis. This is plain C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "skepu/core/stencil.hpp"

namespace skepu::detail::gpu {

inline constexpr int kStencilThreads = 256;

/// Divides by a fixed divisor with a multiplication. Both numbers must be below 2^31.
class Divisor {
 public:
  explicit Divisor(std::size_t value = 1);

  /// Leaves the quotient in `n`, and returns the remainder.
  SKEPU_FUNCTION unsigned takeFrom(unsigned& n) const {
    const unsigned whole = n;
    n = static_cast<unsigned>(std::uint64_t{2 * n} * scale_ >> 32) >> shift_;
    return whole - n * value_;
  }

 private:
  unsigned value_, shift_, scale_;
};

/// Whether the call is *narrow*: 32 bits suffice for its positions and pitches, and no region wraps
/// round more than once. Only then does it have a plan.
bool isNarrow(const Stencil& shape, std::span<const InputRef> inputs);

/// The grid of one launch, and the map from a block and a thread to the run that it computes. The
/// host builds it, and the kernel takes it as a parameter.
struct StencilPlan {
  /// For the iterations [lo, hi), with runs of `longestRun` where they pay, and otherwise of 1.
  StencilPlan(const Stencil& shape, std::span<const InputRef> inputs, std::size_t lo,
              std::size_t hi, int longestRun);

  Stretch iterations;
  Stretch slabs;        ///< The outermost indices that have any of those iterations.
  Stretch innerStarts;  ///< Those at which a run lies in inner slabs that have no other iterations.
  int spacing;          ///< Between the outputs of a run.
  std::ptrdiff_t inputSpacing;  ///< Between their anchors.
  int run;                      ///< The outputs of one thread.
  /// How many runs interleave. Under a refinement r of the outermost axis, a run takes every r-th
  /// output, since those read neighbouring inputs. So r runs share the same slabs, and a run's
  /// *phase* is its offset among them. Otherwise this is 1.
  Divisor phases;
  int shift = 0;  ///< A block is `1 << shift` columns wide. Its other threads take further rows.
  std::size_t blocks;
  Divisor blocksAcross;
  Divisor middle[2];  ///< The extents between the outermost and the last.

  /// Each block prefetches into L2 the regions of the block `lead` further on, unless that is
  /// 0: `count` addresses, `pitch` elements apart, from `offset` beyond the anchor of a run.
  struct Prefetch {
    unsigned lead = 0;
    int count = 0;
    std::ptrdiff_t offset = 0, pitch = 0;
  } prefetch;

  /// One thread in so many prefetches.
  static constexpr int kPrefetchGap = 8;

  /// The first output of a thread's run. Any part of that may lie outside the call.
  template <int Rank>
  SKEPU_FUNCTION Position<Rank> runOf(const Stencil& shape, unsigned block, unsigned thread) const {
    Coordinate<Rank> x[Rank];
    if constexpr (Rank == 1) {
      x[0] = slabs.lo + std::ptrdiff_t{block} * (kStencilThreads * run) + thread;
    } else {
      const unsigned across = blocksAcross.takeFrom(block);
      x[Rank - 1] = static_cast<int>(across << shift | (thread & ((1U << shift) - 1)));
      unsigned down = block * (kStencilThreads >> shift) + (thread >> shift);
      for (int d = Rank - 2; d > 0; --d) x[d] = static_cast<int>(middle[d - 1].takeFrom(down));
      const unsigned phase = phases.takeFrom(down);
      x[0] = static_cast<int>(slabs.lo) + static_cast<int>(down * (run * spacing) + phase);
    }
    if (shape.colour != Stencil::kNoColour) {
      int parity = shape.colour;
      for (int d = 0; d < Rank; ++d) parity ^= shape.axes[d].givesColour ? x[d] & 1 : 0;
      // A run of the other colour begins one slab further down, or else is left out.
      if (parity != 0) x[0] = spacing == 2 ? x[0] + 1 : static_cast<Coordinate<Rank>>(slabs.hi);
    }
    Position<Rank> first;
    for (int d = 0; d < Rank; ++d) first.x[d] = x[d];
    return first;
  }

  /// Whether every output of the run is inner, and among the iterations.
  template <int Rank>
  SKEPU_FUNCTION bool isInner(const Stencil& shape, const Position<Rank>& first) const {
    bool holds = innerStarts.holds<Coordinate<Rank>>(first.x[0]);
    for (int d = 1; d < Rank; ++d) holds &= shape.axes[d].inner.holds<int>(first.x[d]);
    return holds;
  }

  /// False only if no output of the run is to be computed.
  template <int Rank>
  SKEPU_FUNCTION bool exists(const Stencil& shape, const Position<Rank>& first) const {
    bool holds = slabs.holds<Coordinate<Rank>>(first.x[0]);
    for (int d = 1; d < Rank; ++d) holds &= shape.axes[d].computed.holds<int>(first.x[d]);
    return holds;
  }
};

}  // namespace skepu::detail::gpu
