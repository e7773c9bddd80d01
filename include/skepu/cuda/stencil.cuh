// The GPU's stencil and pooling, by the plan of stencil_plan.hpp. All loads of a run are in flight
// at once. Neighbours come from registers or the L1 cache, so there is no barrier, and no limit on
// the radius.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/multiple.hpp"
#include "skepu/cuda/grid_point.cuh"
#include "skepu/cuda/stencil_plan.hpp"
#include "skepu/cuda/warp_fold.cuh"
#include "skepu/runtime/stencil_inputs.hpp"

namespace skepu::detail::gpu {

static_assert(kStencilThreads == kBlock);

/// The least resident blocks for each multiprocessor, which limits the registers that the edge
/// handling can take. A function of larger elements needs more itself.
template <class Inputs>
inline constexpr int kStencilBlocks = Inputs::kBytes <= 32 ? 4 : 2;

/// How many outputs a thread computes. A function with many results does much arithmetic between
/// its loads, and is quicker in more threads. Under SKEPU_CHECKED it is one: a thread that fails a
/// check exits, and would skip outputs that might have failed at a lower iteration.
template <class Source, class Inputs, class Outputs>
inline constexpr int kStencilRun =
    kTakesIteration<decltype(Source::function)> || kTraffic<Outputs>.bytes > 32 ? 1
    : Inputs::kIsPool                                                           ? 4
    : kTraffic<Outputs>.bytes > 16                                              ? 2
                                                                                : 8;

/// How many outputs of a run are computed together, and so share their loads. With more than two,
/// nvcc stops unrolling the loops over a radius that it does not know.
SKEPU_FUNCTION constexpr int batchOf(Path path, int run, std::size_t outputBytes) {
  return outputBytes > 16          ? 1
         : outputBytes > 8         ? 2
         : path == Path::Usual     ? run
         : path == Path::RadiusTwo ? 4
                                   : 2;
}

/// Computes `Count` outputs down from `first`, and only then stores them: a store between them
/// would keep the later loads waiting, since it might change what they read.
template <Path P, int Count, bool IsNarrow, class Source, class Inputs, std::size_t... I,
          class... Outputs>
SKEPU_DETAIL_DEVICE void computeBatch(const Source& source, const Inputs& inputs,
                                      const Fields<std::index_sequence<I...>, Outputs...>& outputs,
                                      const Position<Inputs::kRank>& first, int spacing = 0,
                                      std::ptrdiff_t inputSpacing = 0) {
  using GridPoint = StencilPoint<P, 0, Inputs, IsNarrow>;
  Record<Pack<typename Outputs::Element, Count>...> results;
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    const auto& result =
        gpu::atPoint(source, GridPoint{inputs, first, k * spacing, k * inputSpacing});
    ((field<I>(results).item[k] = static_cast<typename Outputs::Element>(component<I>(result))),
     ...);
  }
  const std::ptrdiff_t iteration = inputs.template iterationOf<IsNarrow>(first);
  const std::ptrdiff_t pitch = Inputs::kRank == 1 ? spacing : spacing * inputs.shape.axes[0].pitch;
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    ((*denseAddress(field<I>(outputs), iteration + k * pitch) = field<I>(results).item[k]), ...);
  }
}

/// A whole run of inner outputs.
template <Path P, int Run, class Source, class Inputs, class Outputs>
SKEPU_DETAIL_DEVICE void computeRun(const Source& source, const Inputs& inputs,
                                    const Outputs& outputs, const StencilPlan& plan,
                                    Position<Inputs::kRank> first) {
  constexpr int kBatch = batchOf(P, Run, kTraffic<Outputs>.bytes);
  const int spacing = Inputs::kRank == 1 ? kBlock : P == Path::Inner ? plan.spacing : 1;
  const std::ptrdiff_t inputSpacing =
      P == Path::Inner ? plan.inputSpacing
                       : spacing * StencilPoint<P, 0, Inputs>::strideOf(inputs.shape.axes[0]);
#pragma unroll 1
  for (int done = 0; done < Run; done += kBatch) {
    computeBatch<P, kBatch, true>(source, inputs, outputs, first, spacing, inputSpacing);
    first.x[0] = static_cast<Coordinate<Inputs::kRank>>(first.x[0]) + kBatch * spacing;
  }
}

/// The outputs of one block count as near an edge, so that their reads are checked against the
/// radius. The middle block is the most likely to compute any.
SKEPU_DETAIL_DEVICE bool checksReads() { return blockIdx.x == gridDim.x / 2; }

template <bool IsNarrow, class Source, class Inputs, class Outputs>
SKEPU_DETAIL_DEVICE void computeOne(const Source& source, const Inputs& inputs,
                                    const Outputs& outputs, const Position<Inputs::kRank>& output) {
  if (checksReads() || (!Inputs::kIsPool && !inputs.template isInner<IsNarrow>(output))) {
    return computeBatch<Path::NearEdge, 1, IsNarrow>(source, inputs, outputs, output);
  }
  computeBatch<Path::Inner, 1, IsNarrow>(source, inputs, outputs, output);
}

/// Computes the runs of the lanes in the mask `owners` output by output. If they are few, their
/// outputs are distributed over the whole warp, so one column at an edge takes one further turn,
/// and not `Run`.
template <int Run, class Source, class Inputs, class Outputs>
SKEPU_DETAIL_DEVICE void computeOneByOne(const Source& source, const Inputs& inputs,
                                         const Outputs& outputs, const StencilPlan& plan,
                                         const Position<Inputs::kRank>& first, unsigned owners) {
  using X = Coordinate<Inputs::kRank>;
  const int lane = laneIndex();
  const bool isDealt = Run > 1 && plan.run > 1 && __popc(owners) <= kWarp / 2;
#pragma unroll 1
  for (int turn = 0; turn < plan.run && owners != 0; ++turn) {
    Position<Inputs::kRank> output = first;
    unsigned mine = owners >> lane & 1;
    if (isDealt) {
#pragma unroll
      for (int group = 0; group < kWarp / Run; ++group, owners &= owners - 1) {
        if (lane / Run == group) mine = owners;
      }
#pragma unroll
      for (auto& x : output.x) x = __shfl_sync(~0U, static_cast<X>(x), __ffs(mine) - 1);
    }
    output.x[0] += (isDealt ? lane % Run : turn) * plan.spacing;
    if (mine != 0 && inputs.shape.axes[0].computed.template holds<X>(output.x[0]) &&
        plan.iterations.holds(inputs.template iterationOf<true>(output))) {
      computeOne<true>(source, inputs, outputs, output);
    }
  }
}

/// Prefetches what a later block reads into L2, so that the memory stays busy while the threads
/// here compute, or wait for each other's loads.
template <class Inputs, std::size_t... K, std::size_t... E>
SKEPU_DETAIL_DEVICE void prefetchLaterBlock(const Inputs& inputs, const StencilPlan& plan,
                                            std::index_sequence<K...>, std::index_sequence<E...>) {
  constexpr int kGap = StencilPlan::kPrefetchGap;
  const Position first = plan.runOf<Inputs::kRank>(inputs.shape, blockIdx.x + plan.prefetch.lead,
                                                   laneIndex() * kGap + kGap / 2);
  if (!plan.isInner(inputs.shape, first)) return;
  StencilPoint<Path::Inner, 0, Inputs, true> point{inputs, first, 0, 0};
  const auto prefetch = [&](const auto& input) {
    const auto* element = point.elementOfFirst(input) + plan.prefetch.offset;
#pragma unroll 1
    for (int k = 0; k < plan.prefetch.count; ++k, element += plan.prefetch.pitch)
      prefetchToL2(element);
  };
  (prefetch(field<K>(inputs.all)), ...);
#pragma unroll 1
  for (int k = 0; sizeof...(E) != 0 && k < plan.run; ++k, point.ahead += plan.spacing)
    (prefetchToL2(&point.template element<Inputs::kRegions + E>()), ...);
}

/// For a narrow call, whose inner outputs take the path P.
template <Path P, class Source, class Inputs, class Outputs>
__global__ void __launch_bounds__(kBlock, kStencilBlocks<Inputs>)
    stencilKernel(const __grid_constant__ Source source, const __grid_constant__ Inputs inputs,
                  const __grid_constant__ Outputs outputs,
                  const __grid_constant__ StencilPlan plan) {
  constexpr int kRun = kStencilRun<Source, Inputs, Outputs>;
  const Position first = plan.runOf<Inputs::kRank>(inputs.shape, blockIdx.x, threadIdx.x);
  const bool isInner = kRun > 1 && !checksReads() && plan.isInner(inputs.shape, first);
  const unsigned others = __ballot_sync(~0U, !isInner && plan.exists(inputs.shape, first));
  beginKernel(source);
  if constexpr (kRun > 1) {
    if (threadIdx.x < kWarp && plan.prefetch.lead != 0)
      prefetchLaterBlock(inputs, plan, std::make_index_sequence<Inputs::kRegions>{},
                         std::make_index_sequence<Inputs::kCount - Inputs::kRegions>{});
    if (isInner) computeRun<P, kRun>(source, inputs, outputs, plan, first);
  }
  if (others != 0) computeOneByOne<kRun>(source, inputs, outputs, plan, first, others);
}

/// For any call, with a thread for each of the iterations [lo, hi).
template <class Source, class Inputs, class Outputs>
__global__ void __launch_bounds__(kBlock)
    wideStencilKernel(const __grid_constant__ Source source, const __grid_constant__ Inputs inputs,
                      const __grid_constant__ Outputs outputs, std::size_t lo, std::size_t hi) {
  beginKernel(source);
  std::size_t iteration = lo + std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  bool isComputed = iteration < hi;
  int parity = 0;
  Position<Inputs::kRank> output;
#pragma unroll
  for (int d = Inputs::kRank - 1; d >= 0; --d) {
    const Axis& axis = inputs.shape.axes[d];
    const auto extent = static_cast<std::size_t>(axis.extent);
    output.x[d] = static_cast<std::ptrdiff_t>(d == 0 ? iteration : iteration % extent);
    iteration /= extent;
    isComputed &= axis.computed.holds(output.x[d]);
    parity ^= axis.givesColour ? output.x[d] & 1 : 0;
  }
  if (isComputed && (inputs.shape.colour == Stencil::kNoColour || inputs.shape.colour == parity)) {
    computeOne<false>(source, inputs, outputs, output);
  }
}

template <class Source, class Inputs, class Outputs>
void stencil(Workspace& workspace, const Source& source, const Inputs& inputs,
             const Outputs& outputs, std::size_t lo, std::size_t hi) {
  const auto erased = inputs.erased();
  // A single output gets a single block, which then checks it.
  if (hi - lo == 1 || !isNarrow(inputs.shape, erased)) {
    return launch(wideStencilKernel<Source, Inputs, Outputs>, workspace, divideUp(hi - lo, kBlock),
                  source, inputs, outputs, lo, hi);
  }
  constexpr int kRun = kStencilRun<Source, Inputs, Outputs>;
  const StencilPlan plan(inputs.shape, erased, lo, hi, kRun);
  withPath<Inputs::kIsPool>(inputs.shape.innerPath, [&]<Path P>() {
    constexpr Path kPath = kRun > 1 ? P : Path::Inner;  // Only runs differ by their path.
    launch(stencilKernel<kPath, Source, Inputs, Outputs>, workspace, plan.blocks, source, inputs,
           outputs, plan);
  });
}

}  // namespace skepu::detail::gpu
