// What an operand's footprint means for a range of iterations.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "memory/buffer_state.hpp"
#include "runtime/text.hpp"
#include "skepu/exec/call/call.hpp"

namespace skepu::detail {

inline std::size_t magnitude(std::ptrdiff_t stride) {
  return static_cast<std::size_t>(std::abs(stride));
}

/// Iteration e touches column e of the `rows` x `cols` elements from `first` on.
inline Footprint columnsFrom(std::size_t first, std::size_t rows, std::size_t cols) {
  return {first, 1, 1, 1, 0, rows, cols};
}

inline Interval touchedByItems(const Halo& halo, std::size_t first, std::size_t last) {
  const auto startOf = [&](std::size_t item) {
    return halo.first + static_cast<std::ptrdiff_t>(item) * halo.stride;
  };
  const std::ptrdiff_t begin = std::clamp<std::ptrdiff_t>(startOf(first), 0, halo.slabs - 1);
  const std::ptrdiff_t end = std::clamp<std::ptrdiff_t>(startOf(last) + halo.count, 1, halo.slabs);
  return {static_cast<std::size_t>(begin) * halo.slab, static_cast<std::size_t>(end) * halo.slab};
}

/// The footprint without its halo: the elements that belong with each iteration, when a container
/// is distributed over devices or ranks.
inline Footprint withoutHalo(const Footprint& footprint) {
  const Halo* halo = footprint.halo;
  if (halo == nullptr) return footprint;
  const auto first =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(halo->anchor, 0)) * halo->slab;
  if (halo->stride == 1 && halo->slab == footprint.period) return {first, 1, 1};
  return {first, footprint.stride, halo->slab, footprint.period};
}

/// The smallest interval that holds every element which the iterations [lo, hi) touch.
inline Interval touched(const Footprint& footprint, std::size_t lo, std::size_t hi) {
  if (lo >= hi || footprint.width == 0) return {};
  if (footprint.halo != nullptr) [[unlikely]] {
    return touchedByItems(*footprint.halo, lo / footprint.period, (hi - 1) / footprint.period);
  }
  if (footprint.bounds != nullptr) [[unlikely]] {
    const Interval listed{footprint.bounds->begins[lo], footprint.bounds->ends[hi - 1]};
    return listed.empty() ? Interval{} : listed;
  }
  const auto startOf = [&](std::size_t iteration) {
    std::size_t item = iteration + footprint.phase;
    if (footprint.period != 1) item /= footprint.period;
    return footprint.first + item * static_cast<std::size_t>(footprint.stride);  // May count down.
  };
  const std::size_t a = startOf(lo);
  const std::size_t b = startOf(hi - 1);
  return {std::min(a, b),
          std::max(a, b) + footprint.width + (footprint.rows - 1) * footprint.pitch};
}

/// What this process's iterations touch of the operand, and what those of all ranks do.
inline Interval touchedHere(const Call& call, const Operand& operand) {
  return touched(operand.footprint, call.lo(), call.hi());
}
inline Interval touchedInAll(const Call& call, const Operand& operand) {
  return touched(operand.footprint, 0, call.iterations);
}

/// The last and the first elements of a stencil's input, which the iterations [lo, hi) read by
/// wrapping round its beginning and its end.
inline std::array<Interval, 2> farEndsOf(const Footprint& footprint, std::size_t lo,
                                         std::size_t hi) {
  const Halo* halo = footprint.halo;
  if (halo == nullptr || !halo->wraps || lo >= hi) return {};
  const auto startOf = [&](std::size_t iteration) {
    return halo->first + static_cast<std::ptrdiff_t>(iteration / footprint.period) * halo->stride;
  };
  const auto elementsIn = [&](std::ptrdiff_t slabs) {
    return static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(slabs, 0, halo->slabs)) * halo->slab;
  };
  const std::size_t size = elementsIn(halo->slabs);
  return {{{size - elementsIn(-startOf(lo)), size},
           {0, elementsIn(startOf(hi - 1) + halo->count - halo->slabs)}}};
}

inline constexpr std::size_t kMostRuns = 1024;

/// Calls `visit` on the few intervals that must move for the iterations [lo, hi): each row of a
/// short band, or else all that they touch.
template <class Visit>
void forEachRun(const Footprint& footprint, std::size_t lo, std::size_t hi, const Visit& visit) {
  const Interval all = touched(footprint, lo, hi);
  if (all.empty()) return;
  if (hi - lo >= footprint.pitch || footprint.rows > kMostRuns) return visit(all);
  for (std::size_t begin = all.begin; begin < all.end; begin += footprint.pitch) {
    visit(Interval{begin, begin + (hi - lo)});
  }
}

/// Whether iterations further on touch elements further on, or further back, so that a partition
/// needs only a slice of the operand.
inline bool isSliced(const Operand& operand) {
  return (operand.role == Role::Element || operand.role == Role::Row ||
          operand.role == Role::Slice) &&
         operand.footprint.width != 0;
}

inline bool isProxy(const Operand& operand) {
  return operand.role == Role::Whole || operand.role == Role::Row || operand.role == Role::Column;
}

/// Whether the operand has a stride that leaves out elements between its own.
inline bool hasGaps(const Operand& operand) {
  return operand.role == Role::Element &&
         magnitude(operand.footprint.stride) > operand.footprint.width;
}

/// Whether a partition needs only a band of the operand's columns.
inline bool isBanded(const Operand& operand) { return operand.footprint.pitch != 0; }

/// Whether the function may index the operand anywhere, so that a device needs all of it at once.
inline bool mustBeWhole(const Operand& operand) {
  return !isSliced(operand) && !isBanded(operand) && operand.footprint.width != 0;
}

/// Whether each iteration touches the same elements through both, so that one copy serves them.
inline bool coincide(const Operand& a, const Operand& b) {
  return a.buffer == b.buffer && a.footprint == b.footprint;
}

/// Whether the function may write any element of the operand. Copies of it could not be merged
/// again, so the call runs on the host alone or on one device.
inline bool isWrittenAnywhere(const Operand& operand) {
  return operand.writes && mustBeWhole(operand);
}

/// Whether a call replaces all that it touches of the operand, so that the old values need not
/// move.
inline bool overwrites(const Operand& operand) {
  return operand.writes && operand.role == Role::Element &&
         operand.oldValues == OldValues::Replaced &&
         magnitude(operand.footprint.stride) == operand.footprint.width;
}

/// Whether the results depend on what the call itself writes over.
inline bool isUpdated(const Operand& operand) {
  return operand.writes && (operand.role != Role::Element || operand.oldValues == OldValues::Read);
}

/// Whether a call that fails half-way leaves the operand without values. A proxy, and an output
/// with gaps, hold elements that the call never meant to write, so they keep whatever they have.
inline bool isLostOnFailure(const Operand& operand) {
  return operand.writes && operand.role == Role::Element && !hasGaps(operand);
}

/// For an operand that is not empty.
inline BufferState& stateOf(const Operand& operand) { return BufferState::of(*operand.buffer); }

/// As in `argument 2 ("weights")`.
inline std::string nameOf(const Operand& operand) {
  const bool labelled = operand.label != nullptr && !operand.label->empty();
  return concat(operand.isFused ? "an input of the expression in " : "", "argument ",
                operand.argument, labelled ? " (" + quote(*operand.label) + ')' : "");
}

/// Groups of `iterations` iterations that stay in one partition. A group begins where
/// `iteration + phase` is a multiple of that size.
struct Grain {
  std::size_t iterations = 1, phase = 0;

  /// The number of the group that holds `iteration`, and the first iteration of a group.
  std::size_t groupOf(std::size_t iteration) const { return (iteration + phase) / iterations; }
  std::size_t startOf(std::size_t group) const {
    return std::max(group * iterations, phase) - phase;
  }
  /// The end of the group that holds `iteration`.
  std::size_t endOf(std::size_t iteration) const { return startOf(groupOf(iteration) + 1); }
};

/// The iterations that touch one item of the footprint: a row, where many iterations share it.
inline Grain grainOf(const Footprint& footprint) {
  return {footprint.period, footprint.phase % footprint.period};
}

/// The groups of iterations that must stay in one partition, since they write one row.
inline Grain grainOf(const Call& call) {
  for (const Operand& operand : call.operands) {
    if (operand.writes && operand.footprint.period != 1) return grainOf(operand.footprint);
  }
  return {call.grain, 0};
}

/// The most bytes that an out-of-core chunk of `iterations` takes for the operand. Where iterations
/// share a row, the chunk must be whole rows or lie within one.
inline std::size_t bytesInChunk(const Operand& operand, std::size_t iterations) {
  const Footprint& footprint = operand.footprint;
  const std::size_t items = divideUp(iterations, footprint.period);
  const std::size_t elements =
      footprint.rows * ((items - 1) * magnitude(footprint.stride) + footprint.width);
  // The elements lie as in a device slice, which may begin with padding and end with it.
  return (divideUp(elements * stateOf(operand).elementSize(), kMaxAlignment) + 1) * kMaxAlignment;
}

/// The bytes of the device slices that a device needs for the iterations [lo, hi): one for each
/// container.
inline std::size_t bytesToHold(const Call& call, std::size_t lo, std::size_t hi) {
  std::size_t total = 0;
  for (const Operand& operand : call.operands) {
    Interval range;
    for (const Operand& use : call.operands) {
      if (use.buffer != operand.buffer) continue;
      if (&use < &operand) break;  // That one has counted it.
      range = hull(range, touched(use.footprint, lo, hi));
    }
    if (!range.empty()) total += DeviceSlice::bytesFor(range, stateOf(operand).elementSize());
  }
  return total;
}

}  // namespace skepu::detail
