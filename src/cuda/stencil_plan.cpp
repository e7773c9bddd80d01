#include "skepu/cuda/stencil_plan.hpp"

#include <algorithm>
#include <bit>

#include "skepu/core/values.hpp"

namespace skepu::detail::gpu {
namespace {

constexpr std::size_t kIterationsForRuns = 1 << 18;  // Fewer would leave most of a GPU idle.
/// The largest refinement whose runs interleave; see `StencilPlan::phases`. With a larger one, each
/// output gets a thread of its own.
constexpr std::ptrdiff_t kMostPhases = 64;
constexpr std::size_t kWidestInPlane = 128, kWidestInVolume = 64;  // The columns of a block.

// A block prefetches the input of the block that comes so many after it: its *lead*.
constexpr unsigned kUsualLead = 384;           // Somewhat fewer blocks than an H100 runs at once.
constexpr unsigned kLeadForWideColumns = 192;  // Few enough for their input to fit its L2 cache.
// For long runs of wide columns. These were the quickest for the multigrid of examples/npb.
constexpr unsigned kLeadInVolume = 96, kLeadWithRefinement = 192;

std::size_t sizeOf(std::ptrdiff_t count) { return static_cast<std::size_t>(count); }

/// How many blocks ahead a block prefetches, or 0 if it does not. The more input a block reads, the
/// shorter is the lead. A column is *wide* if an output brings more than 8 bytes of input with it.
unsigned leadFor(const StencilPlan& plan, const Stencil& shape, std::span<const InputRef> inputs) {
  const Axis& outer = shape.axes[0];
  // A long stride may skip slabs, which are then not to be prefetched either.
  if (plan.run == 1 || outer.stride > 2) return 0;
  std::size_t columnBytes = 0;
  for (const InputRef& input : inputs)
    columnBytes += sizeOf(shape.axes[shape.rank - 1].stride) * input.elementSize;
  if (columnBytes <= 8) return kUsualLead;
  if (plan.run <= 2) return kLeadForWideColumns;
  if (outer.refinement != 1) return kLeadWithRefinement;
  // Long runs of wide columns keep the memory busy by themselves, except in a volume with no
  // stride.
  return shape.rank >= 3 && outer.stride == 1 ? kLeadInVolume : 0;
}

/// The slabs that a run reads, and that the run before it does not.
StencilPlan::Prefetch prefetchFor(const StencilPlan& plan, const Stencil& shape,
                                  std::span<const InputRef> inputs) {
  const unsigned lead = leadFor(plan, shape, inputs);
  if (lead == 0) return {};
  if (shape.rank == 1) return {lead, plan.run, 0, plan.inputSpacing};
  const InputAxis& outer = inputs.front().axes[0];
  const std::ptrdiff_t count = plan.run * plan.inputSpacing;
  const std::ptrdiff_t after = shape.isPool ? outer.reach - 1 : outer.reach;
  const std::ptrdiff_t end = count - plan.inputSpacing + after + 1;
  const std::ptrdiff_t begin = std::max<std::ptrdiff_t>(end - count, 0);
  return {lead, static_cast<int>(end - begin), begin * outer.pitch, outer.pitch};
}

bool isNarrow(const Stencil& shape, const InputRef& input) {
  for (int d = 0; d < shape.rank; ++d) {
    const InputAxis& in = input.axes[d];
    const Axis& out = shape.axes[d];
    if (std::max<std::ptrdiff_t>(in.reach, out.stride) > kMostInNarrow) return false;
    if (shape.rank > 1 && std::max(in.extent, out.extent) > kMostInNarrow) return false;
    const std::ptrdiff_t last = in.anchor + out.anchorOf(out.extent - 1);
    const std::ptrdiff_t beyond = in.reach + std::max(-in.anchor, last + 1 - in.extent);
    if (in.slope != 0 && beyond > in.extent - (in.edge == Edge::Mirror ? 1 : 0)) return false;
  }
  return sizeOf(input.axes[0].pitch) * input.elementSize <= INT32_MAX;
}

}  // namespace

Divisor::Divisor(std::size_t value)
    : value_(static_cast<unsigned>(value)),
      shift_(static_cast<unsigned>(std::bit_width(value - 1))),
      scale_(static_cast<unsigned>(divideUp(std::size_t{1} << (31 + shift_), value))) {}

bool isNarrow(const Stencil& shape, std::span<const InputRef> inputs) {
  const Axis& outer = shape.axes[0];
  const std::ptrdiff_t rows = outer.extent * outer.pitch / shape.axes[shape.rank - 1].extent;
  return outer.pitch <= INT32_MAX && rows <= kMostInNarrow &&
         std::ranges::all_of(inputs, [&](const InputRef& input) { return isNarrow(shape, input); });
}

StencilPlan::StencilPlan(const Stencil& shape, std::span<const InputRef> inputs, std::size_t lo,
                         std::size_t hi, int longestRun)
    : iterations{static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)},
      slabs(shape.slabsTouchedBy(iterations)) {
  const Axis& outer = shape.axes[0];
  const bool skipsSlabs = shape.colour != Stencil::kNoColour && outer.givesColour;
  const bool mayInterleave = shape.rank > 1 && !skipsSlabs && outer.refinement <= kMostPhases;
  const int interleaved = mayInterleave ? static_cast<int>(outer.refinement) : 1;
  spacing = shape.rank == 1 ? kStencilThreads : skipsSlabs ? 2 : interleaved;
  inputSpacing = outer.anchorOf(spacing);
  phases = Divisor(sizeOf(interleaved));

  const Stretch whole = shape.slabsCoveredBy(iterations);
  const std::ptrdiff_t first = std::max(whole.lo, outer.inner.lo);
  const std::ptrdiff_t inner = std::min(whole.hi, outer.inner.hi) - first;
  const std::ptrdiff_t span = std::ptrdiff_t{longestRun - 1} * spacing;
  // With too few slabs for an inner run, or with anchors that are not evenly spaced, each output
  // gets a thread of its own.
  run = hi - lo >= kIterationsForRuns && inner > span && spacing % outer.refinement == 0
            ? longestRun
            : 1;
  innerStarts = {first, run > 1 ? first + inner - span : first};
  prefetch = prefetchFor(*this, shape, inputs);

  const std::size_t runs =
      divideUp(sizeOf(slabs.hi - slabs.lo), sizeOf(run) * sizeOf(spacing)) * sizeOf(interleaved);
  blocks = runs;
  if (shape.rank == 1) return;

  const std::size_t columns = sizeOf(shape.axes[shape.rank - 1].extent);
  const std::size_t width =
      std::min(std::bit_ceil(columns), shape.rank == 2 ? kWidestInPlane : kWidestInVolume);
  const std::size_t across = divideUp(columns, width);
  shift = std::countr_zero(width);
  blocksAcross = Divisor(across);
  for (int d = 1; d < shape.rank - 1; ++d) middle[d - 1] = Divisor(sizeOf(shape.axes[d].extent));
  blocks = divideUp(runs * (sizeOf(outer.pitch) / columns), kStencilThreads / width) * across;
}

}  // namespace skepu::detail::gpu
