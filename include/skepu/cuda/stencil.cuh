// The GPU's stencil and pooling. Neighbouring lanes take neighbouring columns, and each thread a
// *run* of outputs down the outermost axis, all of whose loads are in flight at once. Neighbours
// come from registers or the L1 cache, so there is no barrier, and no limit on the radius.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/multiple.hpp"
#include "skepu/core/neighbours.hpp"
#include "skepu/cuda/site.cuh"
#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

inline constexpr int kStencilRun = 8;
/// A multiprocessor should hold so many blocks, whatever registers the edges would like.
inline constexpr int kStencilBlocks = 4;

struct StencilPlan {
  Stretch steps;
  Stretch slabs;           ///< The outermost indices that have any of those steps.
  Stretch innerSlabs;      ///< Those that have no other steps, and are inner.
  std::ptrdiff_t spacing;  ///< Between the outputs of a run.
  int run;                 ///< `kStencilRun`, or 1.
  int shift;               ///< A block is `1 << shift` columns wide. Its other threads go down.
  unsigned blocksAcross;
};

/// Finds the first output of this thread's run. False if it has none.
template <int Rank>
SKEPU_DETAIL_DEVICE bool findRun(const Stencil& shape, const StencilPlan& plan,
                                 Position<Rank>& first) {
  bool exists = true;
  if constexpr (Rank == 1) {
    first.x[0] = plan.slabs.lo + std::ptrdiff_t{blockIdx.x} * kBlock * plan.run + threadIdx.x;
  } else {
    const unsigned down = blockIdx.x / plan.blocksAcross;
    const std::ptrdiff_t across = blockIdx.x - down * plan.blocksAcross;
    first.x[Rank - 1] = (across << plan.shift) + (threadIdx.x & ((1U << plan.shift) - 1));
    std::size_t line = std::size_t{down} * (kBlock >> plan.shift) + (threadIdx.x >> plan.shift);
#pragma unroll
    for (int d = Rank - 2; d > 0; --d) {
      const auto extent = static_cast<std::size_t>(shape.axes[d].out);
      first.x[d] = static_cast<std::ptrdiff_t>(line % extent);
      line /= extent;
    }
    first.x[0] = plan.slabs.lo + static_cast<std::ptrdiff_t>(line) * plan.run * plan.spacing;
#pragma unroll
    for (int d = 1; d < Rank; ++d) exists &= shape.axes[d].computed.holds(first.x[d]);
  }
  if (shape.colour != Stencil::kNoColour) {
    int parity = shape.colour;
#pragma unroll
    for (int d = 0; d < Rank; ++d) parity ^= shape.axes[d].givesColour ? first.x[d] & 1 : 0;
    // With a spacing of 2, the run begins one slab further down.
    plan.spacing == 2 ? void(first.x[0] += parity) : void(exists &= parity == 0);
  }
  return exists && first.x[0] < plan.slabs.hi;
}

/// Computes `Count` outputs down from `first`, and only then stores them: a store between them
/// would keep the later loads waiting, since it might change what they read.
template <Path P, int Count, class Source, class Input, std::size_t... I, class... Ts>
SKEPU_DETAIL_DEVICE void computeRun(
    const Source& source, const Input& input,
    const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs,
    const Position<Input::kRank>& first, std::ptrdiff_t spacing, bool isNearEdge = false) {
  using Site = StencilSite<P, 0, Input, P == Path::Dense || P == Path::Inner>;
  Record<Pack<Ts, Count>...> results;
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    const auto& result = gpu::atSite(source, Site{input, first, k * spacing, isNearEdge});
    ((field<I>(results).item[k] = static_cast<Ts>(component<I>(result))), ...);
  }
  const std::ptrdiff_t step = input.stepOf(first);
  const std::ptrdiff_t pitch = Input::kRank == 1 ? spacing : spacing * input.shape.axes[0].outPitch;
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    ((field<I>(outputs).data[step + k * pitch] = field<I>(results).item[k]), ...);
  }
}

/// A whole run of inner outputs, `Batch` at a time.
template <Path P, int Batch, class Source, class Input, class Outputs>
SKEPU_DETAIL_DEVICE void computeInnerRun(const Source& source, const Input& input,
                                         const Outputs& outputs, Position<Input::kRank> first,
                                         std::ptrdiff_t spacing) {
#pragma unroll 1
  for (int done = 0; done < kStencilRun; done += Batch, first.x[0] += Batch * spacing) {
    computeRun<P, Batch>(source, input, outputs, first, spacing);
  }
}

/// The runs of the lanes in the mask `owners` go output by output, dealt out to the whole warp. So
/// a warp with one column at an edge takes one further turn, not one for each output of a run.
template <class Source, class Input, class Outputs>
SKEPU_DETAIL_DEVICE void computeOneByOne(const Source& source, const Input& input,
                                         const Outputs& outputs, const StencilPlan& plan,
                                         const Position<Input::kRank>& first, unsigned owners) {
  const unsigned count = __popc(owners);
  const unsigned lane = laneIndex();
#pragma unroll 1
  for (unsigned dealt = 0; dealt < count * plan.run; dealt += kWarp) {
    Position<Input::kRank> output = first;
    unsigned k = (owners >> lane & 1) != 0 ? dealt / kWarp : plan.run;
    if (plan.run > 1 && count < kWarp) {
      k = (dealt + lane) / count;
      const unsigned owner = __fns(owners, 0, static_cast<int>(dealt + lane - k * count) + 1);
#pragma unroll
      for (std::ptrdiff_t& x : output.x) x = __shfl_sync(~0U, x, static_cast<int>(owner));
    }
    output.x[0] += k * plan.spacing;
    if (k < plan.run && input.shape.axes[0].computed.holds(output.x[0]) &&
        plan.steps.holds(input.stepOf(output))) {
      computeRun<Path::Unknown, 1>(source, input, outputs, output, 0, !input.isInner(output));
    }
  }
}

/// Whether threads take runs. Under SKEPU_CHECKED they do not: one that fails a check exits, and
/// with it would go outputs that might have failed at a lower step.
template <class Source, class Outputs>
inline constexpr bool kTakesRuns =
    !kTakesStep<decltype(Source::function)> && kTraffic<Outputs>.bytes <= 32;

template <class Source, class Input, class Outputs>
__global__ void __launch_bounds__(kBlock, kStencilBlocks)
    stencilKernel(const __grid_constant__ Source source, const __grid_constant__ Input input,
                  const __grid_constant__ Outputs outputs,
                  const __grid_constant__ StencilPlan plan) {
  Position<Input::kRank> first;
  const bool exists = findRun(input.shape, plan, first);
  const bool isInner = exists && plan.run > 1 && input.isInner(first, 1) &&
                       plan.innerSlabs.lo <= first.x[0] &&
                       first.x[0] + (kStencilRun - 1) * plan.spacing < plan.innerSlabs.hi;
  const unsigned others = __ballot_sync(~0U, exists && !isInner);
  beginKernel(source);
  if constexpr (kTakesRuns<Source, Outputs>) {
    constexpr int kBatch = kTraffic<Outputs>.bytes <= 8 ? kStencilRun : 2;
    constexpr std::ptrdiff_t kDense = Input::kRank == 1 ? kBlock : 1;
    if (isInner && input.shape.innerPath == Path::Usual) {
      computeInnerRun<Path::Usual, kBatch>(source, input, outputs, first, kDense);
    } else if (isInner && input.shape.innerPath == Path::Dense && !Input::View::kIsPool) {
      computeInnerRun<Path::Dense, kBatch>(source, input, outputs, first, kDense);
    } else if (isInner) {
      computeInnerRun<Path::Inner, 2>(source, input, outputs, first, plan.spacing);
    }
  }
  if (others != 0) computeOneByOne(source, input, outputs, plan, first, others);
}

template <class Source, class Input, class Outputs>
void stencil(Workspace& workspace, const Source& source, const Input& input, const Outputs& outputs,
             std::size_t lo, std::size_t hi) {
  constexpr int kRank = Input::kRank;
  constexpr std::size_t kEnoughForRuns = 1 << 18;  // Fewer steps would leave most of a GPU idle.
  const Stencil& shape = input.shape;
  const Axis& outer = shape.axes[0];
  const auto slab = static_cast<std::size_t>(outer.outPitch);
  const auto stretch = [](std::size_t from, std::size_t to) {
    return Stretch{static_cast<std::ptrdiff_t>(from), static_cast<std::ptrdiff_t>(to)};
  };
  const Stretch whole = stretch(divideUp(lo, slab), hi / slab);
  const bool skipsSlabs = shape.colour != Stencil::kNoColour && outer.givesColour;
  StencilPlan plan{stretch(lo, hi),
                   stretch(lo / slab, divideUp(hi, slab)),
                   {larger(whole.lo, outer.inner.lo), smaller(whole.hi, outer.inner.hi)},
                   kRank == 1   ? kBlock
                   : skipsSlabs ? 2
                                : 1,
                   kTakesRuns<Source, Outputs> && hi - lo >= kEnoughForRuns ? kStencilRun : 1,
                   0,
                   1};
  // A few slabs make no inner run, and had better be spread over more threads.
  if (plan.innerSlabs.hi - plan.innerSlabs.lo < kStencilRun * plan.spacing) plan.run = 1;
  // A run takes the bytes of a slab for an `int`.
  if (static_cast<std::size_t>(outer.inPitch) * sizeof(*input.origin) >> 31 != 0) plan.run = 1;
  // In one dimension these are blocks, and otherwise rows of threads.
  std::size_t lines = divideUp(static_cast<std::size_t>(plan.slabs.hi - plan.slabs.lo),
                               static_cast<std::size_t>(plan.run * plan.spacing));
  if constexpr (kRank > 1) {
    // In a volume, the neighbouring rows should be the same block's too.
    constexpr std::size_t kWidest = kRank == 2 ? kBlock : kBlock / 4;
    const auto columns = static_cast<std::size_t>(shape.axes[kRank - 1].out);
    const std::size_t width = smaller(ceilPowerOfTwo(columns), kWidest);
    plan.shift = __builtin_ctzll(width);
    plan.blocksAcross = static_cast<unsigned>(divideUp(columns, width));
    lines = divideUp(lines * (slab / columns), kBlock / width);
  }
  launch(stencilKernel<Source, Input, Outputs>, workspace, lines * plan.blocksAcross, source, input,
         outputs, plan);
}

}  // namespace skepu::detail::gpu
