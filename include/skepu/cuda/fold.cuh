// The GPU's fold of one range, or of several long rows, in one launch.
//
// Each warp folds a span of steps and each block its warps. Blocks then leave their values in
// global memory, in groups. The block that is last to finish in a group folds the group and moves a
// level up, until one value is left. Spans and groups are powers of two, so the tree is the same
// whichever block comes last.
#pragma once

#include <cstddef>

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// The values of blocks that one warp folds together.
template <class T>
inline constexpr unsigned kGroup = FoldTile<T, Elements<const T>>::kSteps;

struct FoldPlan {
  std::size_t begin;     ///< The first step of the first row.
  std::size_t length;    ///< The steps in each row.
  std::size_t firstRow;  ///< The number of the first row's result.
  int span;              ///< The steps for each warp.
  unsigned blocksInRow;
  unsigned partialsInRow;  ///< Over all levels.
  unsigned countersInRow;
  void* partials;
  unsigned* counters;
};

/// Counts one of `members` in, and gives the number before it. The last leaves the counter at 0,
/// and sees what the others wrote before they arrived. This is cheaper than two __threadfence().
SKEPU_DETAIL_DEVICE unsigned arrive(unsigned* counter, unsigned members) {
  unsigned before;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(members - 1)
               : "memory");
  return before;
}

/// Takes the block's value up the levels, for as long as this block is the last of its group.
/// Called by the block's first warp, and true in the one warp that ends with the row's fold.
template <class T, class Op>
SKEPU_DETAIL_DEVICE bool climb(Slot<T>& value, const Op& op, const FoldPlan& plan, unsigned row,
                               unsigned index) {
  T* partials = static_cast<T*>(plan.partials) + std::size_t{row} * plan.partialsInRow;
  unsigned* counters = plan.counters + std::size_t{row} * plan.countersInRow;
#pragma unroll 1
  for (unsigned count = plan.blocksInRow; count > 1;) {
    const unsigned group = index / kGroup<T>;
    const unsigned members = min(kGroup<T>, count - group * kGroup<T>);
    unsigned arrivedBefore = 0;
    if (laneIndex() == 0) {
      partials[index] = value.item[0];
      arrivedBefore = arrive(counters + group, members);
    }
    if (__shfl_sync(~0U, arrivedBefore, 0) != members - 1) return false;
    __syncwarp();  // Passes on to the other lanes what the first has acquired.
    value = foldTile<T, Shape::Any>(Elements<const T>{partials, 1}, op, group * kGroup<T>,
                                    static_cast<int>(members));
    partials += count;
    count = (count + kGroup<T> - 1) / kGroup<T>;
    counters += count;
    index = group;
  }
  return true;
}

template <class T, class Source, class Op, class Results>
__global__ void __launch_bounds__(kBlock)
    foldKernel(const __grid_constant__ Source source, const __grid_constant__ Op op,
               const __grid_constant__ Results results, const __grid_constant__ FoldPlan plan) {
  __shared__ alignas(T) unsigned char shared[kWarpsInBlock * sizeof(T)];
  T* ofWarp = reinterpret_cast<T*>(shared);
  const int warp = static_cast<int>(threadIdx.x / kWarp);
  const int lane = laneIndex();
  const unsigned row = gridDim.x == plan.blocksInRow ? 0 : blockIdx.x / plan.blocksInRow;
  const unsigned block = blockIdx.x - row * plan.blocksInRow;
  const std::size_t offset = std::size_t{block} * kWarpsInBlock * plan.span;
  const auto length =
      static_cast<int>(smaller<std::size_t>(plan.length - offset, kWarpsInBlock * plan.span));

  awaitEarlierKernels();
  Slot<T> value;
  if (warp * plan.span < length) {
    value = foldInWarp<T>(source, op, plan.begin + row * plan.length + offset + warp * plan.span,
                          min(plan.span, length - warp * plan.span));
    if (lane == 0) ofWarp[warp] = value.item[0];
  }
  __syncthreads();
  if (warp != 0) return;

  const int warps = __popc(__ballot_sync(~0U, lane * plan.span < length));
  if (lane < warps) value.item[0] = ofWarp[lane];
  foldLanes(value, op, lane, warps, kWarpsInBlock);
  if (climb(value, op, plan, row, block) && lane == 0) {
    deliver(results, op, plan.firstRow + row, value.item[0]);
  }
}

/// The steps for each warp. Small folds are spread thin, to use the whole GPU, and large ones get
/// longer spans, so that the blocks' partial results stay few.
template <class Tile>
int spanFor(std::size_t rows, std::size_t length) {
  const std::size_t inOneBlock = ceilPowerOfTwo(divideUp(length, kWarpsInBlock));
  if (inOneBlock <= Tile::kSteps && Tile::kSteps > kWarp) {
    return static_cast<int>(larger<std::size_t>(inOneBlock, Tile::kRound));
  }
  constexpr std::size_t kEnoughBlocks = 256;
  constexpr std::size_t kPlentyOfBlocks = 1 << 16;
  const std::size_t steps = rows * length / kWarpsInBlock;
  // On an H200, spans of 1 and 4 tiles measured 8 % and 1 % slower than 16.
  // A function that reads by index may take long at each step, so it gets all the threads it can.
  const std::size_t usual = Tile::kIn.readsByIndex ? Tile::kSteps : 16 * Tile::kSteps;
  const std::size_t wanted = larger(smaller(steps / kEnoughBlocks, usual), steps / kPlentyOfBlocks);
  const std::size_t span = smaller(floorPowerOfTwo(wanted), inOneBlock);
  return static_cast<int>(
      smaller<std::size_t>(larger<std::size_t>(span, Tile::kRound), Tile::kMostSteps));
}

/// Folds `rows` adjacent ranges of `length` > 0 steps, the first of which starts at `begin`.
template <class T, class Source, class Op, class Results>
void foldRanges(Workspace& workspace, const Source& source, const Op& op, const Results& results,
                std::size_t begin, std::size_t length, std::size_t firstRow, std::size_t rows) {
  FoldPlan plan{};
  plan.begin = begin;
  plan.length = length;
  plan.firstRow = firstRow;
  plan.span = spanFor<FoldTile<T, Source>>(rows, length);
  const std::size_t blocksInRow = divideUp(length, std::size_t{kWarpsInBlock} * plan.span);
  plan.blocksInRow = static_cast<unsigned>(blocksInRow);
  for (std::size_t count = blocksInRow; count > 1; count = divideUp(count, kGroup<T>)) {
    plan.partialsInRow += static_cast<unsigned>(count);
    plan.countersInRow += static_cast<unsigned>(divideUp(count, kGroup<T>));
  }
  plan.partials = workspace.scratch(rows * plan.partialsInRow * sizeof(T));
  plan.counters = workspace.counters(rows * plan.countersInRow);
  launch(foldKernel<T, Source, Op, Results>, workspace, rows * blocksInRow, source, op, results,
         plan);
}

/// Posts the fold of `length` > 0 steps from `begin` to `mailbox`.
template <class T, class Source, class Op>
void fold(Workspace& workspace, const Source& source, const Op& op, std::size_t begin,
          std::size_t length, const Mailbox& mailbox) {
  foldRanges<T>(workspace, source, op, mailbox, begin, length, 0, 1);
}

}  // namespace skepu::detail::gpu
