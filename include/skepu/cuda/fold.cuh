// The GPU's fold of the subtrees of a range, or of several long rows, in one launch.
//
// Each warp folds a span of iterations and each block its warps. Blocks then leave their values in
// global memory, in groups. The block that is last to finish in a group folds the group and moves a
// level up, until one value is left. Spans and groups are powers of two, so the tree is the same
// whichever block comes last.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// How many blocks' partial results one warp folds together.
template <class T>
inline constexpr unsigned kGroup = FoldTile<T, Elements<const T>>::kIterations;

/// Iterations that some blocks fold into one result, as one of those blocks sees them.
struct Segment {
  std::size_t begin, length;
  std::size_t result;
  unsigned block, blocks;
  unsigned firstBlock;  ///< In the grid. It locates the segment's partial results and counters.
};

/// A segment for each of some adjacent rows of equal length.
struct RowSegments {
  std::size_t firstRow, length;
  unsigned blocksInRow;

  SKEPU_DETAIL_DEVICE Segment locate(unsigned block, int /*blockShift*/) const {
    const unsigned row = block / blocksInRow;
    const unsigned first = row * blocksInRow;
    return {(firstRow + row) * length, length, firstRow + row, block - first, blocksInRow, first};
  }
};

/// The rows of a matrix, each of which is a source of its own.
template <class T, class E, class Term>
struct RowSources {
  using Line = decltype(rowAt<T>(std::declval<const E*>(), 0, std::declval<Term>()));
  const E* matrix;
  Term term;
};

template <class Source>
SKEPU_DETAIL_DEVICE const Source& sourceOf(const Source& source, const Segment&) {
  return source;
}

template <class T, class E, class Term>
SKEPU_DETAIL_DEVICE auto sourceOf(const RowSources<T, E, Term>& rows, const Segment& segment) {
  return rowAt<T>(rows.matrix, segment.begin, rows.term);
}

/// A segment for each of the largest subtrees of a range. A block finds its own by walking along
/// them, which needs no table among the kernel's parameters. A whole call has one subtree, and a
/// partition a few.
struct SubtreeSegments {
  FoldRange range;

  SKEPU_DETAIL_DEVICE Segment locate(unsigned block, int blockShift) const {
    Segment segment{range.lo, 0, 0, block, 0, 0};
#pragma unroll 1
    for (;; ++segment.result) {
      segment.length = range.subtreeAt(segment.begin);
      segment.blocks = static_cast<unsigned>((segment.length - 1) >> blockShift) + 1;
      if (segment.block < segment.blocks) return segment;
      segment.begin += segment.length;
      segment.block -= segment.blocks;
      segment.firstBlock += segment.blocks;
    }
  }
};

/// How one launch divides its iterations, and the global memory in which its blocks combine their
/// results.
struct FoldPlan {
  int span;            ///< The iterations for each warp.
  int blockShift;      ///< Log2 of the iterations for each block.
  void* partials;      ///< Two for each block, which is enough for all levels.
  unsigned* counters;  ///< One for each block, likewise.
};

/// Counts the arrival of one of `members` blocks, and returns how many came before. The last leaves
/// the counter at 0, and sees what the others wrote before they arrived. This is cheaper than two
/// __threadfence().
SKEPU_DETAIL_DEVICE unsigned arrive(unsigned* counter, unsigned members) {
  unsigned before;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(members - 1)
               : "memory");
  return before;
}

/// Takes the block's value up the levels, for as long as this block is the last of its group.
/// Called by the block's first warp, and true in the one warp that ends with the segment's fold.
template <class T, class Op>
SKEPU_DETAIL_DEVICE bool climb(Slot<T>& value, const Op& op, const FoldPlan& plan,
                               const Segment& segment) {
  T* partials = static_cast<T*>(plan.partials) + 2 * std::size_t{segment.firstBlock};
  unsigned* counters = plan.counters + segment.firstBlock;
  unsigned index = segment.block;
#pragma unroll 1
  for (unsigned count = segment.blocks; count > 1;) {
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

template <class T, class Source, class Op, class Results, class Segments>
__global__ void __launch_bounds__(kBlock)
    foldKernel(const __grid_constant__ Source source, const __grid_constant__ Op op,
               const __grid_constant__ Results results, const __grid_constant__ Segments segments,
               const __grid_constant__ FoldPlan plan) {
  __shared__ alignas(T) unsigned char shared[kWarpsInBlock * sizeof(T)];
  T* ofWarp = reinterpret_cast<T*>(shared);
  const int warp = static_cast<int>(threadIdx.x / kWarp);
  const int lane = laneIndex();
  const Segment segment = segments.locate(blockIdx.x, plan.blockShift);
  const std::size_t offset = std::size_t{segment.block} << plan.blockShift;
  const auto length =
      static_cast<int>(smaller<std::size_t>(segment.length - offset, kWarpsInBlock * plan.span));

  beginKernel(op);
  Slot<T> value;
  if (warp * plan.span < length) {
    value = foldInWarp<T>(sourceOf(source, segment), op, segment.begin + offset + warp * plan.span,
                          min(plan.span, length - warp * plan.span));
    if (lane == 0) ofWarp[warp] = value.item[0];
  }
  __syncthreads();
  if (warp != 0) return;

  const int warps = __popc(__ballot_sync(~0U, lane * plan.span < length));
  if (lane < warps) value.item[0] = ofWarp[lane];
  foldLanes(value, op, lane, warps, kWarpsInBlock);
  if (climb(value, op, plan, segment) && lane == 0) {
    deliver(results, op, segment.result, value.item[0]);
  }
}

/// For a source that reads a stencil's regions. The warps of a block take spans that lie a row
/// apart, so that they find each other's rows in the L1 cache; without that, the L2 cache is the
/// limit. Such spans are not neighbours in the tree, so each warp climbs as if it were a block.
template <class T, class Source, class Op, class Results>
__global__ void __launch_bounds__(kBlock, 3)
    foldRegionsKernel(const __grid_constant__ Source source, const __grid_constant__ Op op,
                      const __grid_constant__ Results results,
                      const __grid_constant__ SubtreeSegments segments,
                      const __grid_constant__ FoldPlan plan, unsigned spans, unsigned spansInRow) {
  const unsigned row = blockIdx.x / spansInRow * kWarpsInBlock + threadIdx.x / kWarp;
  const unsigned span = row * spansInRow + blockIdx.x % spansInRow;
  beginKernel(op);
  if (span >= spans) return;
  const Segment segment = segments.locate(span, plan.blockShift);
  const std::size_t offset = std::size_t{segment.block} << plan.blockShift;
  Slot<T> value =
      foldInWarp<T>(source, op, segment.begin + offset,
                    static_cast<int>(smaller<std::size_t>(segment.length - offset, plan.span)));
  if (climb(value, op, plan, segment) && laneIndex() == 0) {
    deliver(results, op, segment.result, value.item[0]);
  }
}

/// The iterations for each warp. Small folds get short spans, to use the whole GPU, and large ones
/// longer spans, so that the blocks' partial results stay few.
template <class Tile>
int spanFor(std::size_t rows, std::size_t length) {
  const std::size_t inOneBlock = ceilPowerOfTwo(divideUp(length, kWarpsInBlock));
  if (inOneBlock <= Tile::kIterations && Tile::kIterations > kWarp) {
    return static_cast<int>(larger<std::size_t>(inOneBlock, Tile::kRound));
  }
  constexpr std::size_t kEnoughBlocks = 256;
  constexpr std::size_t kPlentyOfBlocks = 1 << 16;
  const std::size_t iterations = rows * length / kWarpsInBlock;
  // On an H200, spans of 1 and 4 tiles measured 8 % and 1 % slower than 16. A function that reads
  // by index may take long at each iteration, so it gets all the threads it can.
  const std::size_t usual = Tile::kIn.readsByIndex   ? Tile::kIterations
                            : Tile::kIn.readsRegions ? Tile::kMostIterations
                                                     : 16 * Tile::kIterations;
  const std::size_t wanted =
      larger(smaller(iterations / kEnoughBlocks, usual), iterations / kPlentyOfBlocks);
  const std::size_t span = smaller(floorPowerOfTwo(wanted), inOneBlock);
  return static_cast<int>(
      smaller<std::size_t>(larger<std::size_t>(span, Tile::kRound), Tile::kMostIterations));
}

/// For `climbing` blocks that each fold so many spans.
template <class T>
FoldPlan foldPlan(Workspace& workspace, int span, int spansInBlock, std::size_t climbing) {
  return {span, __builtin_ctz(static_cast<unsigned>(spansInBlock * span)),
          workspace.scratch(2 * climbing * sizeof(T)), workspace.counters(climbing)};
}

template <class T, class Source, class Op, class Results, class Segments>
void launchFold(Workspace& workspace, const Source& source, const Op& op, const Results& results,
                const Segments& segments, int span, Blocks blocks, bool climbs) {
  const FoldPlan plan = foldPlan<T>(workspace, span, kWarpsInBlock, climbs ? blocks.count : 0);
  launch(foldKernel<T, Source, Op, Results, Segments>, workspace, blocks, source, op, results,
         segments, plan);
}

/// Folds the rows [lo, hi) of `length` > 0 iterations each, with blocks of their own.
template <class T, class E, class Term, class Op, class Results>
void foldLongRows(Workspace& workspace, const RowSources<T, E, Term>& source, const Op& op,
                  const Results& results, std::size_t length, std::size_t lo, std::size_t hi) {
  const int span = spanFor<FoldTile<T, typename RowSources<T, E, Term>::Line>>(hi - lo, length);
  const std::size_t blocksInRow = divideUp(length, std::size_t{kWarpsInBlock} * span);
  // Idle warps would take the registers of other blocks.
  const auto warps = static_cast<int>(smaller<std::size_t>(divideUp(length, span), kWarpsInBlock));
  launchFold<T>(workspace, source, op, results,
                RowSegments{lo, length, static_cast<unsigned>(blocksInRow)}, span,
                {(hi - lo) * blocksInRow, warps}, blocksInRow > 1);
}

/// The last extent of the stencils in a source.
template <class Source>
std::size_t rowLengthOf(const Source& source) {
  std::size_t length = 0;
  forEachLeaf(source, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (kTraffic<Leaf>.readsRegions) length = leaf.extents[Leaf::kLast].value();
  });
  return length;
}

/// Delivers the folds of the largest subtrees of a range, which is not empty, to `results`: a
/// Mailbox or AsyncResults.
template <class T, class Source, class Op, class Results>
void fold(Workspace& workspace, const Source& source, const Op& op, FoldRange range,
          const Results& results) {
  const int span = spanFor<FoldTile<T, Source>>(1, range.hi - range.lo);
  const auto piecesOf = [&](std::size_t iterations) {
    std::size_t pieces = 0;
    range.forEachSubtree(
        [&](std::size_t, std::size_t length) { pieces += divideUp(length, iterations); });
    return pieces;
  };
  if constexpr (kTraffic<Source>.readsRegions) {
    const std::size_t spans = piecesOf(span), nearest = (rowLengthOf(source) + span / 2) / span;
    const std::size_t inRow = larger<std::size_t>(smaller(nearest, spans / kWarpsInBlock), 1);
    launch(foldRegionsKernel<T, Source, Op, Results>, workspace,
           divideUp(spans, kWarpsInBlock * inRow) * inRow, source, op, results,
           SubtreeSegments{range}, foldPlan<T>(workspace, span, 1, spans),
           static_cast<unsigned>(spans), static_cast<unsigned>(inRow));
  } else {
    const std::size_t blocks = piecesOf(std::size_t{kWarpsInBlock} * span);
    launchFold<T>(workspace, source, op, results, SubtreeSegments{range}, span, blocks, blocks > 1);
  }
}

}  // namespace skepu::detail::gpu
