// The GPU's folds of each row, or of each column, of all pairs. Neighbouring lanes take
// neighbouring lines and keep their own elements in registers. They walk the other side in
// lockstep, so one load from the L1 cache serves them all, with no barrier.
//
// Each line is cut into *spans*, subtrees of one length, until there are threads enough. Further
// launches of the same kernel fold the spans' results.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/pairs.hpp"
#include "skepu/cuda/grid_point.cuh"
#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// Pair `first + k` of a line, as a grid point. `first` is a multiple of `Tile`.
template <bool ByRows, int Tile>
struct PairPoint {
  std::size_t line, length, first;
  int k;

  SKEPU_FUNCTION std::size_t row() const { return ByRows ? line : first + k; }
  SKEPU_FUNCTION std::size_t column() const { return ByRows ? first + k : line; }
  SKEPU_FUNCTION std::size_t iteration() const { return line * length + first + k; }
  SKEPU_FUNCTION std::size_t ordinal() const { return iteration(); }
};

/// Element 0 of a device's copy is aligned to kMaxAlignment, so a tile loads in whole words.
template <class T, bool IsVertical, bool ByRows, int Tile>
SKEPU_DETAIL_DEVICE decltype(auto) argumentAt(const Located<MakeSide<T, IsVertical>, false>& leaf,
                                              const PairPoint<ByRows, Tile>& point) {
  if constexpr (kMovesInWords<T, 1>) {
    Pack<T, 1> element;
    loadAligned<1>(element, &leaf.make(point.row(), point.column()));
    return T(element.item[0]);
  } else if constexpr (IsVertical == ByRows) {
    return leaf.make.data[point.line];
  } else {
    const void* tile = __builtin_assume_aligned(leaf.make.data + point.first, kWordSize<T, Tile>);
    return static_cast<const T*>(tile)[point.k];
  }
}

/// The partial results of an earlier launch: `data[k * pitch + line]` is number k of a line.
template <class T>
struct LinePartials {
  T* data;
  std::size_t pitch;
};

template <class T, class GridPoint>
SKEPU_DETAIL_DEVICE const T& atPoint(const LinePartials<T>& partials, const GridPoint& point) {
  return partials.data[point.column() * partials.pitch + point.line];
}

/// The compile-time sizes of `foldSpan`, by how heavy the value and the function are.
template <class T, class Source>
struct PairTile {
  static constexpr bool kIsLight = sizeof(T) <= 32 && !kTraffic<Source>.readsByIndex;
  /// How many pairs of a line are unrolled.
  static constexpr int kPairs = kIsLight ? 16 : 4;
  /// The levels of a span's tree. CUDA reserves local memory for them for every thread that a GPU
  /// can hold.
  static constexpr int kLevels = sizeof(T) <= 128 ? 20 : 12;
};

/// Folds subtrees that come in order and never grow, for each of `Lines` lines, as a binary counter
/// counts. The newest partial result stays in registers, and the others lie in `stack`.
template <class T, int Lines>
class RunningFolds {
 public:
  using Values = Pack<T, Lines>;
  SKEPU_DETAIL_DEVICE explicit RunningFolds(Values* stack) : stack_(stack) {}

  /// `earlier` is the number of subtrees of this size that would make up those before it.
  template <class Op>
  SKEPU_DETAIL_DEVICE void add(const Op& op, const Values& values, unsigned earlier) {
    if (earlier % 2 == 0) {
      if (earlier != 0) stack_[depth_++] = newest_;
      newest_ = values;
      return;
    }
    join(op, newest_, values);
#pragma unroll 1
    while ((earlier /= 2) % 2 != 0) join(op, stack_[--depth_], newest_);
  }

  template <class Op>
  SKEPU_DETAIL_DEVICE const Values& finish(const Op& op) {
#pragma unroll 1
    while (depth_ != 0) join(op, stack_[--depth_], newest_);
    return newest_;
  }

 private:
  template <class Op>
  SKEPU_DETAIL_DEVICE void join(const Op& op, const Values& left, const Values& right) {
#pragma unroll
    for (int m = 0; m < Lines; ++m) newest_.item[m] = gpu::combine(op, left.item[m], right.item[m]);
  }

  Values* stack_;
  Values newest_;
  int depth_ = 0;
};

/// Folds `count` > 0 pairs from `begin` on, of `Lines` lines that lie a warp apart.
template <bool ByRows, int Lines, class T, class Source, class Op>
SKEPU_DETAIL_DEVICE Pack<T, Lines> foldSpan(const Source& source, const Op& op, std::size_t line,
                                            std::size_t length, std::size_t begin, unsigned count) {
  using Tile = PairTile<T, Source>;
  Pack<T, Lines> stack[Tile::kLevels];
  RunningFolds<T, Lines> running(stack);
  const auto addTiles = [&]<int N>(std::integral_constant<int, N>, unsigned from, unsigned to) {
#pragma unroll 1
    for (unsigned tile = from; tile < to; ++tile) {
      Pack<T, Lines> values;
#pragma unroll
      for (int m = 0; m < Lines; ++m) {
        const auto valueAt = [&](int k) -> decltype(auto) {
          return gpu::atPoint(source,
                              PairPoint<ByRows, N>{line + m * kWarp, length, begin + tile * N, k});
        };
        values.item[m] = foldInThread<T, N>(valueAt, op, N);
      }
      running.add(op, values, tile);
    }
  };
  addTiles(std::integral_constant<int, Tile::kPairs>{}, 0, count / Tile::kPairs);
  addTiles(std::integral_constant<int, 1>{}, count - count % Tile::kPairs, count);
  return running.finish(op);
}

/// How one launch divides the pairs. A warp is `1 << shift` lanes wide across the lines, and its
/// other lanes take neighbouring spans of the same lines. The warp leaves one partial result for
/// each line, and a line has `partials` of them.
struct PairPlan {
  int shift;
  unsigned span;
  std::size_t warpsAcross, partials;
};

template <class T, std::size_t... I, class... Ts>
SKEPU_DETAIL_DEVICE void storeComponents(
    const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t line,
    const T& value) {
  ((field<I>(outputs).data[line] = static_cast<Ts>(component<I>(value))), ...);
}

template <bool ByRows, int Lines, class T, class Source, class Op, class Outputs>
__global__ void __launch_bounds__(kBlock)
    foldPairsKernel(const __grid_constant__ Source source, const __grid_constant__ Op op,
                    const __grid_constant__ PairFolds<T, Outputs> folds, PairPlan plan,
                    LinePartials<T> partials) {
  const std::size_t warp = std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp;
  const std::size_t partial = warp / plan.warpsAcross;
  const int width = 1 << plan.shift;
  const int ranks = kWarp >> plan.shift;
  const int rank = laneIndex() >> plan.shift;
  const std::size_t line =
      folds.lo + (warp - partial * plan.warpsAcross) * width * Lines + (laneIndex() & (width - 1));
  beginKernel(op);
  if (partial >= plan.partials) return;

  const std::size_t spansLeft = divideUp(folds.length, plan.span) - partial * ranks;
  const int spans = line < folds.hi ? static_cast<int>(smaller<std::size_t>(spansLeft, ranks)) : 0;
  Pack<T, Lines> values;
  if (rank < spans) {
    const std::size_t begin = (partial * ranks + rank) * plan.span;
    const auto count = static_cast<unsigned>(smaller<std::size_t>(folds.length - begin, plan.span));
    values = foldSpan<ByRows, Lines, T>(source, op, line, folds.length, begin, count);
  }
  if constexpr (Lines == 1) foldLanes(values, op, rank, spans, ranks, width);
  if (rank != 0 || spans == 0) return;
#pragma unroll
  for (int m = 0; m < Lines; ++m) {
    const T& value = values.item[m];
    if (plan.partials > 1) {
      partials.data[partial * partials.pitch + line + m * kWarp] = value;
    } else {
      storeComponents(folds.outputs, line + m * kWarp,
                      folds.start.isSet ? gpu::combine(op, folds.start.get(), value) : value);
    }
  }
}

template <class T, class Source>
PairPlan planPairs(std::size_t lines, std::size_t length, int linesInThread) {
  using Tile = PairTile<T, Source>;
  // Several times what a GPU holds at once, so that little of it idles at the end.
  constexpr std::size_t kThreads = (std::size_t{1} << 19) / divideUp(sizeof(T), 32);
  const std::size_t width = smaller<std::size_t>(ceilPowerOfTwo(lines), kWarp);
  const std::size_t warpsAcross = divideUp(lines, width * linesInThread);
  const std::size_t wantedSpans = divideUp(kThreads, warpsAcross * width);
  const std::size_t span =
      smaller(larger<std::size_t>(ceilPowerOfTwo(divideUp(length, wantedSpans)), Tile::kPairs),
              std::size_t{1} << Tile::kLevels);
  return {__builtin_ctzll(width), static_cast<unsigned>(span), warpsAcross,
          divideUp(length, span * (kWarp / width))};
}

/// The bytes for the partial results of the first two launches. Later launches alternate between
/// the same two arrays.
template <class T>
std::size_t scratchFor(std::size_t lines, const PairPlan& first) {
  if (first.partials == 1) return 0;
  const std::size_t next = planPairs<T, LinePartials<T>>(lines, first.partials, 1).partials;
  return (first.partials + (next > 1 ? next : 0)) * lines * sizeof(T);
}

/// With more than one line in a thread, the lines must make up whole warps.
template <bool ByRows, int Lines, class T, class Source, class Op, class Outputs>
void foldPairsInStages(Workspace& workspace, const Source& source, const Op& op,
                       PairFolds<T, Outputs> folds) {
  const std::size_t lines = folds.hi - folds.lo;
  PairPlan plan = planPairs<T, Source>(lines, folds.length, Lines);
  const auto blocks = [&] { return divideUp(plan.warpsAcross * plan.partials, kWarpsInBlock); };
  LinePartials<T> partials{nullptr, lines};
  LinePartials<T> spare = partials;
  if (plan.partials > 1) {
    partials.data = static_cast<T*>(workspace.scratch(scratchFor<T>(lines, plan))) - folds.lo;
    spare.data = partials.data + plan.partials * lines;
  }
  launch(foldPairsKernel<ByRows, Lines, T, Source, Op, Outputs>, workspace, blocks(), source, op,
         folds, plan, partials);
  for (; plan.partials > 1; std::swap(partials, spare)) {
    folds.length = plan.partials;
    plan = planPairs<T, LinePartials<T>>(lines, folds.length, 1);
    launch(foldPairsKernel<true, 1, T, LinePartials<T>, Op, Outputs>, workspace, blocks(), partials,
           op, folds, plan, spare);
  }
}

template <bool ByRows, class T, class Source, class Op, class Outputs>
void foldPairs(Workspace& workspace, const Source& source, const Op& op,
               PairFolds<T, Outputs> folds) {
  // Lines in one thread share their loads, which takes an eighth off an N-body time step. Not under
  // SKEPU_CHECKED, where a thread that fails a check in one line would never reach a lower
  // iteration in the other.
  constexpr int kLines = 2;
  if constexpr (PairTile<T, Source>::kIsLight && !kTakesIteration<decltype(Source::function)>) {
    constexpr std::size_t kInWarp = kLines * kWarp;
    // The lines left over take launches of their own, which pays only for a large call.
    constexpr std::size_t kMany = std::size_t{1} << 26;
    const std::size_t hi = folds.hi;
    const std::size_t whole = (hi - folds.lo) / kInWarp * kInWarp;
    if (whole * folds.length >= kMany) {
      folds.hi = folds.lo + whole;
      // A task that runs out of memory is run again, so it must allocate everything before its
      // first launch.
      if (const std::size_t rest = hi - folds.hi; rest != 0) {
        workspace.scratch(scratchFor<T>(rest, planPairs<T, Source>(rest, folds.length, 1)));
      }
      foldPairsInStages<ByRows, kLines>(workspace, source, op, folds);
      folds.lo = std::exchange(folds.hi, hi);
    }
  }
  if (folds.lo != folds.hi) foldPairsInStages<ByRows, 1>(workspace, source, op, folds);
}

}  // namespace skepu::detail::gpu
