// The GPU's fold of each run of equal neighbouring keys, in the order of core/tree.hpp.
//
// A run's tree is aligned with the run's first step, its *head*. So a run is cut into *chunks* of N
// steps from there on, each of which is a subtree. A thread holds N neighbouring steps, and folds
// the chunks that begin among them, with the help of the next lane. One pass thus finishes every
// run of up to N steps, and leaves the chunks of longer ones to join_chunks.cuh.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/join_chunks.cuh"
#include "skepu/cuda/look_back.cuh"

namespace skepu::detail::gpu {

template <class K, class T>
struct RunTile {
  static constexpr std::size_t kWidest = larger(sizeof(K), sizeof(T));
  static constexpr int kChunk = static_cast<int>(
      smaller<std::size_t>(floorPowerOfTwo(larger<std::size_t>(128 / kWidest, 2)), 16));
  /// A warp's last lane only lends its values, which are also the first of the next warp.
  static constexpr int kWarpSteps = (kWarp - 1) * kChunk;
  static constexpr int kSteps = kWarpsInBlock * kWarpSteps;
  /// The shared memory in which a warp lines up its results. Large ones need none to fill a sector.
  static constexpr std::size_t kStageBytes = kWidest <= 64 ? kWarp * kChunk * kWidest : 0;
  static constexpr int kLeastBlocks = kWidest <= 4 ? 4 : 1;
};

/// The heads among some steps: their number, and the step after the last, or 0.
template <class Count>
struct Heads {
  Count count, afterLast;
};

struct JoinHeads {
  template <class Count>
  SKEPU_DETAIL_DEVICE Heads<Count> operator()(const Heads<Count>& a, const Heads<Count>& b) const {
    return {a.count + b.count, larger(a.afterLast, b.afterLast)};
  }
};

template <class Source, int N>
inline constexpr int kPackInChunk = smaller(packLength(kTraffic<Source>, true), N);

/// The first `count` of a thread's N steps.
template <Shape S, class T, int N, class Source>
SKEPU_DETAIL_DEVICE void readChunk(Slot<T> (&values)[N], const Source& source, std::size_t step,
                                   int count) {
  constexpr int P = kPackInChunk<Source, N>;
  Fetched<P, Source> fetched[N / P];
#pragma unroll
  for (int p = 0; p < N / P; ++p) {
    fetched[p].template fetch<S>(source, step + p * P,
                                 S == Shape::Any ? stepsLeft<P>(p * P, count) : P);
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (S != Shape::Any || k < count)
      values[k].item[0] = static_cast<T>(fetched[k / P].value(source, k % P));
  }
}

/// Folds each chunk into its first value. Bit N + k of `starts` says that one begins at this lane's
/// step k, and a lower bit where the one before those does. Called by the whole warp.
template <class T, int N, class Op>
SKEPU_DETAIL_DEVICE void foldChunks(Slot<T> (&values)[N], unsigned starts, int count,
                                    const Op& op) {
  // On the level of gap g, a step is a right operand if it lies g after the start of a subtree of
  // 2 g steps, with no chunk's start in between.
  unsigned isRight[N];
  isRight[1] = ~starts & ~0U >> (32 - N - count);
#pragma unroll
  for (int gap = 2; gap < N; gap *= 2)
    isRight[gap] = isRight[gap / 2] & isRight[gap / 2] << gap / 2;
#pragma unroll
  for (int gap = N / 2; gap > 0; gap /= 2) starts |= isRight[gap] &= starts << gap;

#pragma unroll
  for (int gap = 1; gap < N; gap *= 2) {
    const unsigned own = isRight[gap] >> N;
    const unsigned next = __shfl_down_sync(~0U, own, 1);
    const unsigned isLeft = (own | (laneIndex() + 1 < kWarp ? next << N : 0)) >> gap;
    // The next lane's operands are those that this level does not change.
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const Slot<T> right =
          k + gap < N ? values[(k + gap) % N] : shuffleDown(values[(k + gap) % N], 1);
      if ((isLeft >> k & 1) != 0)
        values[k].item[0] = gpu::combine(op, values[k].item[0], right.item[0]);
    }
  }
}

/// Stores the warp's `total` items at `heads` side by side. `earlier` lie in lower lanes.
template <std::size_t StageBytes, class T, int N>
SKEPU_DETAIL_DEVICE void storeHeads(T* out, void* stage, const Slot<T> (&items)[N], unsigned heads,
                                    int earlier, int total) {
  T* const first = StageBytes != 0 ? static_cast<T*>(stage) : out;
  // The gaps spare conflicts between banks where every step is a head.
  const auto placeOf = [](unsigned i) { return StageBytes != 0 ? i + i / kWarp : i; };
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if ((heads >> k & 1) != 0) first[placeOf(earlier++)] = items[k].item[0];
  }
  if constexpr (StageBytes != 0) {
    __syncwarp();
    for (int i = laneIndex(); i < total; i += kWarp) out[i] = first[placeOf(i)];
    __syncwarp();
  }
}

/// The heads before each warp of the block, given its own. Called by all threads.
template <class Op>
SKEPU_DETAIL_DEVICE Heads<std::size_t> headsBeforeWarp(Heads<unsigned> ofWarp,
                                                       std::size_t tileBegin, const Mailbox& board,
                                                       const Mailbox& total, const Op& op) {
  __shared__ Heads<unsigned> ofWarps[kWarpsInBlock];
  __shared__ Heads<std::size_t> beforeTile;
  const int warp = static_cast<int>(threadIdx.x / kWarp);
  const auto ofFirstWarps = [&](int warps) {
    Heads<unsigned> heads{};
#pragma unroll
    for (int w = 0; w < kWarpsInBlock; ++w) {
      if (w < warps) heads = JoinHeads()(heads, ofWarps[w]);
    }
    return Heads<std::size_t>{heads.count, heads.count != 0 ? tileBegin + heads.afterLast : 0};
  };
  if (laneIndex() == 0) ofWarps[warp] = ofWarp;
  __syncthreads();
  if (warp == 0) {
    Carry<Heads<std::size_t>> before{{}, true};
    before.value.item[0] = {};
    Slot<Heads<std::size_t>> all;
    all.item[0] = ofFirstWarps(kWarpsInBlock);
    lookBack(board, before, all, true, withChecksOf(op, JoinHeads()));
    if (laneIndex() == 0) beforeTile = before.value.item[0];
    if (laneIndex() == 0 && blockIdx.x + 1 == gridDim.x) deliver(total, op, 0, all.item[0].count);
  }
  __syncthreads();
  return JoinHeads()(beforeTile, ofFirstWarps(warp));
}

template <class K, class T, class Keys, class Values, class Op>
__global__ void __launch_bounds__(kBlock, RunTile<K, T>::kLeastBlocks)
    foldRunsKernel(const __grid_constant__ Keys keySource,
                   const __grid_constant__ Values valueSource, const __grid_constant__ Op op,
                   K* outKeys, T* outValues, std::size_t steps, const Chunks<T> later,
                   const Mailbox board, const Mailbox total) {
  using Tile = RunTile<K, T>;
  constexpr int N = Tile::kChunk;
  __shared__ alignas(
      64) unsigned char stages[kWarpsInBlock][larger<std::size_t>(Tile::kStageBytes, 1)];
  const int warp = static_cast<int>(threadIdx.x / kWarp);
  const int lane = laneIndex();
  const std::size_t tileBegin = std::size_t{blockIdx.x} * Tile::kSteps;
  const int length = static_cast<int>(smaller<std::size_t>(steps - tileBegin, Tile::kSteps + N));
  const int offset = warp * Tile::kWarpSteps + lane * N;
  const std::size_t begin = tileBegin + offset;
  const int count = stepsLeft<N>(offset, length);

  beginKernel(op);
  Slot<K> keys[N], keyBefore;
  Slot<T> values[N];
  if (lane == 0 && count != 0 && begin != 0)
    keyBefore.item[0] = valueOfStep<K>(keySource, begin - 1);
  if (length == Tile::kSteps + N &&
      gpu::hasShape<kPackInChunk<Keys, N>, Shape::Aligned>(keySource, tileBegin) &&
      gpu::hasShape<kPackInChunk<Values, N>, Shape::Aligned>(valueSource, tileBegin)) {
    readChunk<Shape::Aligned>(keys, keySource, begin, N);
    readChunk<Shape::Aligned>(values, valueSource, begin, N);
  } else {
    readChunk<Shape::Any>(keys, keySource, begin, count);
    readChunk<Shape::Any>(values, valueSource, begin, count);
  }
  prefetchTile(keySource, tileBegin, Tile::kSteps, steps);
  prefetchTile(valueSource, tileBegin, Tile::kSteps, steps);

  const Slot<K> ofLaneBefore = shuffleUp(keys[N - 1], 1);
  if (lane != 0) keyBefore = ofLaneBefore;
  unsigned heads = 0;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const K& before = (k == 0 ? keyBefore : keys[k - (k > 0)]).item[0];
    if (k < count && (begin + k == 0 || !(before == keys[k].item[0]))) heads |= 1U << k;
  }
  const unsigned ownHeads = lane + 1 < kWarp ? heads : 0;
  int upToLane = __popc(ownHeads);
#pragma unroll
  for (int gap = 1; gap < kWarp; gap *= 2) {
    const int lower = __shfl_up_sync(~0U, upToLane, gap);
    if (lane >= gap) upToLane += lower;
  }
  const int earlier = upToLane - __popc(ownHeads);
  const unsigned lanesWithHeads = __ballot_sync(~0U, ownHeads != 0);
  const auto afterLastHeadIn = [&](unsigned lanes) {
    return __shfl_sync(~0U, static_cast<unsigned>(offset + 32 - __clz(ownHeads)),
                       31 - __clz(lanes));
  };
  const unsigned afterLastInWarp = afterLastHeadIn(lanesWithHeads);
  const unsigned afterLastBeforeLane = afterLastHeadIn(lanesWithHeads & ((1U << lane) - 1));
  const int inWarp = __shfl_sync(~0U, upToLane, kWarp - 1);
  const Heads<std::size_t> before =
      headsBeforeWarp({static_cast<unsigned>(inWarp), inWarp != 0 ? afterLastInWarp : 0}, tileBegin,
                      board, total, op);
  if (gpu::mustGiveUp(op)) return;  // The positions may be rubbish.
  if (inWarp != 0) {
    storeHeads<Tile::kStageBytes>(outKeys + before.count, stages[warp], keys, ownHeads, earlier,
                                  inWarp);
  }

  // The run that began before this thread's steps has a chunk at `phase`, unless it has ended.
  const std::size_t sinceHead =
      begin + 1 - (earlier != 0 ? tileBegin + afterLastBeforeLane : before.afterLast);
  const auto phase = static_cast<int>(-sinceHead % N);
  const bool goesOn = phase < __ffs(heads | 1U << count) - 1;
  foldChunks(values, (heads | unsigned{goesOn} << phase) << N | 1U << phase, count, op);

  if (inWarp != 0) {
    storeHeads<Tile::kStageBytes>(outValues + before.count, stages[warp], values, ownHeads, earlier,
                                  inWarp);
  }
  if (lane + 1 == kWarp || count == 0) return;
  if (!goesOn) return later.setNone(begin / N);
  Slot<T> chunk;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k == phase) chunk = values[k];
  }
  later.set(begin / N, static_cast<unsigned>((sinceHead + phase) / N), before.count + earlier - 1,
            chunk.item[0]);
}

/// Stores the first key and the fold of each run of the steps from 0 on, and posts their number.
template <class K, class T, class Keys, class Values, class Op>
void foldRuns(Workspace& workspace, const Keys& keys, const Values& values, const Op& op,
              K* outKeys, T* outValues, std::size_t steps, const Mailbox& total) {
  using Tile = RunTile<K, T>;
  const std::size_t tiles = divideUp(steps, Tile::kSteps);
  const ChunkLevels<T> levels(workspace, divideUp(steps, Tile::kChunk));
  launch(foldRunsKernel<K, T, Keys, Values, Op>, workspace, tiles, keys, values, op, outKeys,
         outValues, steps, levels.first(),
         workspace.openBoard(boardSizeFor(tiles) * Mailbox::wordsFor(sizeof(Heads<std::size_t>))),
         total);
  levels.join(op, outValues);
}

}  // namespace skepu::detail::gpu
