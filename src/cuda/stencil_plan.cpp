#include "skepu/cuda/stencil_plan.hpp"

#include <algorithm>
#include <bit>

#include "skepu/core/values.hpp"

namespace skepu::detail::gpu {
namespace {

constexpr std::size_t kIterationsForRuns = 1 << 18;  // Fewer would leave most of a GPU idle.
constexpr std::size_t kWidestInPlane = 128, kWidestInVolume = 64;
constexpr unsigned kPrefetchLead = 384;  // Somewhat fewer blocks than an H100 runs at once.

std::size_t sizeOf(std::ptrdiff_t count) { return static_cast<std::size_t>(count); }

Stretch stretch(std::size_t lo, std::size_t hi) {
  return {static_cast<std::ptrdiff_t>(lo), static_cast<std::ptrdiff_t>(hi)};
}

/// The slabs that a run reads, and that the run before it does not.
StencilPlan::Prefetch prefetchFor(const StencilPlan& plan, const Stencil& shape,
                                  std::size_t elementSize) {
  const Axis& outer = shape.axes[0];
  const std::size_t columnBytes = sizeOf(shape.axes[shape.rank - 1].stride) * elementSize;
  // Wider columns keep the memory busy by themselves. A stride may skip what is not to be read.
  if (plan.run == 1 || columnBytes > 8 || outer.stride > 2) return {};
  if (shape.rank == 1) return {kPrefetchLead, plan.run, 0, plan.spacing * outer.stride};
  const std::ptrdiff_t count = plan.run * (plan.spacing * outer.stride);
  const std::ptrdiff_t after = shape.isPool ? outer.reach - 1 : outer.reach;
  const std::ptrdiff_t end = count - plan.spacing * outer.stride + after + 1;
  const std::ptrdiff_t begin = std::max<std::ptrdiff_t>(end - count, 0);
  return {kPrefetchLead, static_cast<int>(end - begin), begin * outer.inPitch, outer.inPitch};
}

}  // namespace

Divisor::Divisor(std::size_t value)
    : value_(static_cast<unsigned>(value)),
      shift_(static_cast<unsigned>(std::bit_width(value - 1))),
      scale_(static_cast<unsigned>(divideUp(std::size_t{1} << (31 + shift_), value))) {}

bool isNarrow(const Stencil& shape, std::size_t elementSize) {
  constexpr std::ptrdiff_t kMost = 1 << 29;  // Sums of a few still fit.
  for (int d = 0; d < shape.rank; ++d) {
    const Axis& axis = shape.axes[d];
    if (std::max<std::ptrdiff_t>(axis.reach, axis.stride) > kMost) return false;
    if (shape.rank > 1 && std::max(axis.in, axis.out) > kMost) return false;
    const std::ptrdiff_t last = axis.anchor + (axis.out - 1) * axis.stride + axis.reach;
    const bool wrapsOnce = axis.anchor - axis.reach >= -axis.in && last < 2 * axis.in;
    if (axis.edge == Edge::Cyclic && !wrapsOnce) return false;
  }
  const Axis& outer = shape.axes[0];
  const std::ptrdiff_t rows = outer.out * outer.outPitch / shape.axes[shape.rank - 1].out;
  return sizeOf(outer.inPitch) * elementSize <= INT32_MAX && outer.outPitch <= INT32_MAX &&
         rows <= kMost;
}

StencilPlan::StencilPlan(const Stencil& shape, std::size_t elementSize, std::size_t lo,
                         std::size_t hi, int longestRun)
    : iterations(stretch(lo, hi)) {
  const Axis& outer = shape.axes[0];
  const std::size_t slab = sizeOf(outer.outPitch);
  slabs = stretch(lo / slab, divideUp(hi, slab));
  const bool skipsSlabs = shape.colour != Stencil::kNoColour && outer.givesColour;
  spacing = shape.rank == 1 ? kStencilThreads : skipsSlabs ? 2 : 1;

  const Stretch whole = stretch(divideUp(lo, slab), hi / slab);
  const std::ptrdiff_t first = std::max(whole.lo, outer.inner.lo);
  const std::ptrdiff_t inner = std::min(whole.hi, outer.inner.hi) - first;
  const std::ptrdiff_t span = std::ptrdiff_t{longestRun - 1} * spacing;
  // With too few slabs for an inner run, each output gets a thread of its own.
  run = hi - lo >= kIterationsForRuns && inner > span ? longestRun : 1;
  innerStarts = {first, run > 1 ? first + inner - span : first};
  prefetch = prefetchFor(*this, shape, elementSize);

  const std::size_t runs = divideUp(sizeOf(slabs.hi - slabs.lo), sizeOf(run) * sizeOf(spacing));
  blocks = runs;
  if (shape.rank == 1) return;

  const std::size_t columns = sizeOf(shape.axes[shape.rank - 1].out);
  const std::size_t width =
      std::min(std::bit_ceil(columns), shape.rank == 2 ? kWidestInPlane : kWidestInVolume);
  const std::size_t across = divideUp(columns, width);
  shift = std::countr_zero(width);
  blocksAcross = Divisor(across);
  for (int d = 1; d < shape.rank - 1; ++d) middle[d - 1] = Divisor(sizeOf(shape.axes[d].out));
  blocks = divideUp(runs * (slab / columns), kStencilThreads / width) * across;
}

}  // namespace skepu::detail::gpu
