// The GPU's scan of one block of iterations, in one pass. A tile stays in its threads' registers
// from the sweep up, through the look back, to the sweep down.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/scan_order.hpp"
#include "skepu/cuda/look_back.cuh"

namespace skepu::detail::gpu {

/// Each warp takes `kRounds` rounds, in each of which neighbouring lanes take neighbouring packs.
template <class T, class Source, class Out>
struct ScanTile {
  /// On an H100, half as many measured 17 % slower for floats, and twice as many 8 %.
  static constexpr std::size_t kBytesInThread = 128;
  static constexpr Traffic kAll = kTraffic<Source> + Traffic{0, larger(sizeof(T), sizeof(Out))};
  static constexpr int kPackLength = packLength(kAll, true);
  static constexpr int kRounds = static_cast<int>(
      floorPowerOfTwo(kBytesInThread / (kPackLength * larger<std::size_t>(kAll.widest, 4))));
  static constexpr int kRound = kWarp * kPackLength;
  static constexpr int kWarpIterations = kRounds * kRound;
  static constexpr int kIterations = kWarpsInBlock * kWarpIterations;
  /// The least resident blocks for each multiprocessor. 4 limits a thread to 64 registers.
  static constexpr int kLeastBlocks = sizeof(T) <= 8 ? 4 : 1;
};

/// One warp's scan of `length` iterations. Each lane's object keeps that lane's values in registers
/// through `read`, `sweepUp` and `sweepDown`, which the whole warp calls in this order.
template <class T, class Tile>
class WarpScan {
  static constexpr int N = Tile::kPackLength;
  static constexpr int R = Tile::kRounds;

 public:
  SKEPU_DETAIL_DEVICE WarpScan(std::size_t begin, int length) : begin_(begin), length_(length) {}

  template <Shape S, class Source>
  SKEPU_DETAIL_DEVICE void read(const Source& source) {
    Fetched<N, Source> fetched[R];
#pragma unroll
    for (int r = 0; r < R; ++r) fetched[r].template fetch<S>(source, iterationOf(r), countIn<S>(r));
#pragma unroll
    for (int r = 0; r < R; ++r) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if (k < countIn<S>(r)) values_[r][k].item[0] = static_cast<T>(fetched[r].value(source, k));
      }
    }
  }

  /// The last lane gets the warp's fold, if it has all its iterations.
  template <class Op>
  SKEPU_DETAIL_DEVICE const Slot<T>& sweepUp(const Op& op) {
#pragma unroll
    for (int r = 0; r < R; ++r) {
      sweepUpInThread<N>(packAt(r), op, countIn(r));
      sweepUpLanes(values_[r][N - 1], op, wholePacksIn(r));
    }
    sweepUpInThread<R>(roundEnds(), op, roundsOfLane());
    return values_[R - 1][N - 1];
  }

  /// Computes the prefixes from those at the warp's two ends, and passes each pack of them to
  /// `take`.
  template <class Op, class Take>
  SKEPU_DETAIL_DEVICE void sweepDown(const Op& op, Carry<T> before, const Slot<T>& last,
                                     const Take& take) {
    sweepDownInThread<R>(roundEnds(), op, roundsOfLane(), before);
    if (laneIndex() == kWarp - 1) values_[R - 1][N - 1] = last;
#pragma unroll
    for (int r = 0; r < R; ++r) {
      Slot<T>& packEnd = values_[r][N - 1];
      sweepDownLanes(packEnd, op, wholePacksIn(r), before);
      const Carry<T> ofLaneBefore{shuffleUp(packEnd, 1), true};
      const Carry<T> beforePack = laneIndex() == 0 ? before : ofLaneBefore;
      if (r + 1 < R) before = {fromLane(packEnd, kWarp - 1), true};
      sweepDownInThread<N>(packAt(r), op, countIn(r), beforePack);
      take(iterationOf(r), countIn(r), beforePack, values_[r]);
    }
  }

 private:
  SKEPU_DETAIL_DEVICE int offsetOf(int round) const {
    return round * Tile::kRound + laneIndex() * N;
  }
  SKEPU_DETAIL_DEVICE std::size_t iterationOf(int round) const { return begin_ + offsetOf(round); }

  template <Shape S = Shape::Any>
  SKEPU_DETAIL_DEVICE int countIn(int round) const {
    return S == Shape::Any ? iterationsLeft<N>(offsetOf(round), length_) : N;
  }
  SKEPU_DETAIL_DEVICE int wholePacksIn(int round) const { return length_ / N - round * kWarp; }
  /// The last lane holds the ends of the rounds.
  SKEPU_DETAIL_DEVICE int roundsOfLane() const {
    return laneIndex() == kWarp - 1 ? length_ / Tile::kRound : 0;
  }

  /// The values of one pack, as the sweeps of sweep.cuh index them.
  struct PackAt {
    Slot<T> (&pack)[N];
    SKEPU_DETAIL_DEVICE Slot<T>& operator()(int k) const { return pack[k]; }
  };
  /// The last value of each round, likewise.
  struct RoundEnds {
    Slot<T> (&values)[R][N];
    SKEPU_DETAIL_DEVICE Slot<T>& operator()(int r) const { return values[r][N - 1]; }
  };
  SKEPU_DETAIL_DEVICE PackAt packAt(int round) { return {values_[round]}; }
  SKEPU_DETAIL_DEVICE RoundEnds roundEnds() { return {values_}; }

  std::size_t begin_;
  int length_;
  Slot<T> values_[R][N];
};

/// Stores the results of the first `count` iterations of a pack.
template <int N, class T, class Out, class Op>
SKEPU_DETAIL_DEVICE void storePrefixes(const Elements<Out>& out, std::size_t iteration, int count,
                                       const Carry<T>& before, const Slot<T> (&prefixes)[N],
                                       const ScanForm<T>& form, const Op& op) {
  Pack<Out, N> results;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k >= count) break;
    Slot<T> result = !form.isExclusive ? prefixes[k]
                     : k == 0          ? before.value
                                       : prefixes[k - (k > 0)];
    if (form.isExclusive && k == 0 && !before.isSet) {
      result = form.start.storage;
    } else if (form.addsStart) {
      prepend(form.start.storage, result, op);
    }
    results.item[k] = static_cast<Out>(result.item[0]);
  }
  store<N, Shape::Any>(Elements<Out>{out.data, 1}, iteration, count, results);
}

/// Has the L2 cache load a later tile. A block that waits for earlier ones issues no loads, so
/// without this the memory would idle.
template <class E>
SKEPU_DETAIL_DEVICE void prefetchTile(const Elements<const E>& leaf, std::size_t iteration,
                                      int iterations, std::size_t end) {
  // 6 % quicker than none on an H100. 8 MiB ahead gains little, and 16 MiB loses.
  constexpr std::size_t kBytesAhead = 2 << 20;
  iteration += kBytesAhead / sizeof(E);
  if (iteration + iterations >= end) return;
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(leaf.address(iteration)) / 16 * 16;
  const auto bytes = static_cast<unsigned>(iterations * sizeof(E));
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
  }
#else
  for (unsigned byte = threadIdx.x * 128; byte < bytes; byte += kBlock * 128) {
    prefetchToL2(reinterpret_cast<const void*>(first + byte));
  }
#endif
}

template <class Leaf>
SKEPU_DETAIL_DEVICE void prefetchTile(const Leaf&, std::size_t, int, std::size_t) {}

template <class Result, class Function, std::size_t... I, class... Arguments>
SKEPU_DETAIL_DEVICE void prefetchTile(
    const Apply<Result, Function, Fields<std::index_sequence<I...>, Arguments...>>& node,
    std::size_t iteration, int iterations, std::size_t end) {
  (gpu::prefetchTile(field<I>(node.arguments), iteration, iterations, end), ...);
}

template <class T, class Source, class Out, class Op>
__global__ void __launch_bounds__(kBlock, ScanTile<T, Source, Out>::kLeastBlocks)
    scanKernel(const __grid_constant__ Source source, const Elements<Out> out,
               const __grid_constant__ Op op, const __grid_constant__ ScanForm<T> form,
               const __grid_constant__ OwnedScanBlock<T> block, const Mailbox board) {
  using Tile = ScanTile<T, Source, Out>;
  constexpr int kWarpLevels = 3;
  static_assert(1 << kWarpLevels == kWarpsInBlock);
  // First `ends[w + 1]` is the fold of warp w, and later `ends[w]` is the prefix before it.
  __shared__ alignas(T) unsigned char shared[(kWarpsInBlock + 1) * sizeof(T)];
  Slot<T>* ends = reinterpret_cast<Slot<T>*>(shared);
  const int warp = static_cast<int>(threadIdx.x / kWarp);
  const int lane = laneIndex();
  const std::size_t offset = std::size_t{blockIdx.x} * Tile::kIterations;
  const auto length =
      static_cast<int>(smaller<std::size_t>(block.length - offset, Tile::kIterations));
  const std::size_t begin = block.begin + offset;

  beginKernel(op);
  WarpScan<T, Tile> mine(
      begin + warp * Tile::kWarpIterations,
      iterationsLeft<Tile::kWarpIterations>(warp * Tile::kWarpIterations, length));
  prefetchTile(source, begin, Tile::kIterations, block.begin + block.length);
  if (length == Tile::kIterations &&
      gpu::hasShape<Tile::kPackLength, Shape::Aligned>(source, begin)) {
    mine.template read<Shape::Aligned>(source);
  } else {
    mine.template read<Shape::Any>(source);
  }
  const Slot<T>& fold = mine.sweepUp(op);
  if (lane == kWarp - 1) ends[warp + 1] = fold;
  __syncthreads();

  if (warp == 0) {
    const int wholeWarps = length / Tile::kWarpIterations;
    Slot<T> end = ends[min(lane + 1, kWarpsInBlock)];
    sweepUpLanes<kWarpLevels>(end, op, wholeWarps);
    Slot<T> last = fromLane(end, kWarpsInBlock - 1);
    Carry<T> before{block.before.storage, block.before.isSet};
    lookBack(board, before, last, length == Tile::kIterations, op);
    sweepDownLanes<kWarpLevels>(end, op, wholeWarps, before);
    __syncwarp();
    if (lane < kWarpsInBlock) ends[lane + 1] = lane + 1 < kWarpsInBlock ? end : last;
    if (lane == 0) ends[0] = before.value;
  }
  __syncthreads();

  const bool isFirst = blockIdx.x == 0 && warp == 0 && !block.before.isSet;
  mine.sweepDown(
      op, {ends[warp], !isFirst}, ends[warp + 1],
      [&](std::size_t iteration, int count, const Carry<T>& before, const auto& prefixes) {
        storePrefixes(out, iteration, count, before, prefixes, form, op);
      });
  // The same thread has stored what follows from `block.before`.
  const int lastPack = (length - 1) / Tile::kPackLength;
  if (block.last.isSet && !form.isExclusive && blockIdx.x + 1 == gridDim.x &&
      lastPack % kWarp == lane && (length - 1) / Tile::kWarpIterations == warp) {
    // With no copy between, on which Clang 22 would crash for a large T.
    using Stored = std::conditional_t<std::is_same_v<T, Out>, const Out&, Out>;
    *out.address(begin + length - 1) = static_cast<Stored>(block.last.get());
  }
}

template <class T, class Source, class Out, class Op>
void scan(Workspace& workspace, const Source& source, const Elements<Out>& out, const Op& op,
          const ScanForm<T>& form, const OwnedScanBlock<T>& block) {
  const std::size_t tiles = divideUp(block.length, ScanTile<T, Source, Out>::kIterations);
  launch(scanKernel<T, Source, Out, Op>, workspace, tiles, source, out, op, form, block,
         workspace.openBoard(boardSizeFor(tiles) * Mailbox::wordsFor(sizeof(T))));
}

}  // namespace skepu::detail::gpu
