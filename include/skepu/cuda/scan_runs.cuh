// The GPU's scan of each run of equal neighbouring keys, in the order of core/scan_order.hpp.
//
// That order counts from a run's head, so a run is cut into *chunks* of N iterations from there on.
// One kernel folds each whole chunk. Those folds, one to a lane's slot, are again runs, and are
// scanned in the same way. That gives the prefix at the end of each chunk, from which a last kernel
// computes the others.
//
// An iteration's *number* is its position in its run, from 1. It alone says which operations the
// iteration takes part in. All operands lie less than N iterations back, so a thread needs only its
// own values and those of the lane before.
#pragma once

#include <cstddef>

#include "skepu/cuda/find_heads.cuh"

namespace skepu::detail::gpu {

/// Where a lane's iterations lie in their runs.
struct LaneRuns {
  unsigned heads;       ///< A bit for each iteration.
  std::size_t earlier;  ///< The number of the iteration before the first.
};

/// The runs of the keys.
struct RunsByHeads {
  Heads heads;

  template <int N>
  SKEPU_DETAIL_DEVICE LaneRuns of(const RunLane<N>& lane) const {
    const unsigned bits = lane.count != 0 ? heads.bits[lane.slot()] : 0;
    const std::size_t afterLast = lane.warp != 0 ? heads.upToWarp[lane.warp - 1].afterLast : 1;
    const int nearest = 31 - __clz(__ballot_sync(~0U, bits != 0) & ((1U << laneIndex()) - 1));
    const int lastInNearest = 31 - __clz(__shfl_sync(~0U, bits, nearest));
    return {bits, lane.begin() -
                      (nearest < 0 ? afterLast - 1 : lane.warpBegin + nearest * N + lastInNearest)};
  }
};

/// The runs of the chunks' folds. A slot with no chunk has number 0, and is a run by itself.
struct RunsByNumbers {
  const unsigned* numbers;

  template <int N>
  SKEPU_DETAIL_DEVICE LaneRuns of(const RunLane<N>& lane) const {
    Slot<unsigned> own[N];
    lane.read(own, Elements<const unsigned>{numbers, 1}, 0);
    unsigned bits = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) bits |= k < lane.count && own[k].item[0] <= 1 ? 1U << k : 0;
    return {bits, lane.count != 0 && (bits & 1) == 0 ? own[0].item[0] - 1 : 0};
  }
};

/// The bits below `end`, and the position of the lowest bit of `bits`, if it is below `none`.
SKEPU_DETAIL_DEVICE unsigned bitsBelow(int end) { return (1U << end) - 1; }
SKEPU_DETAIL_DEVICE int firstBitOr(unsigned bits, int none) { return __ffs(bits | 1U << none) - 1; }

/// A lane's values, and the sweeps of sweep.cuh over the chunks that they belong to. What it knows
/// of the numbers are masks, with a bit for each iteration.
template <class T, int N>
class LaneChunks {
  static constexpr int kLevels = N == 16 ? 4 : N == 8 ? 3 : N / 2;
  static_assert(N == 1 << kLevels);

 public:
  Slot<T> values[N];
  unsigned starts, ends;  ///< Of chunks; and of whole ones, of which there is at most one.

  SKEPU_DETAIL_DEVICE LaneChunks(const LaneRuns& runs, int count) {
    // These masks have 2 N bits: the low N for the lane before, and the high N for this one. An
    // *origin* is a head, or the start of the chunk that goes on from the lane before.
    const unsigned first = 1U << (N - runs.earlier % N), origins = runs.heads << N | first;
    heads_ = runs.earlier < N ? origins : runs.heads << N;
    // A number is a multiple of 2^k if the next position and its run's origin agree in k bits.
    unsigned multiples = ~0U;
#pragma unroll
    for (int level = 0; level < kLevels; ++level) {
      multiples_[level] = multiples >> N;
      const unsigned hasBit = ~(~0U / ((1U << (1 << level)) + 1));  // 0xAAAAAAAA, 0xCCCCCCCC, ...
      const unsigned marked = origins & hasBit;
      // The sum's carry runs from each marked origin to the next origin.
      const unsigned originHasBit = marked | (~((marked << 1) + ~origins) & ~origins);
      multiples &= ~(originHasBit ^ hasBit >> 1);
    }
    multiples_[kLevels] = multiples >> N;
    starts = (origins | (multiples & -first) << 1) >> N;
    ends = multiples_[kLevels] & bitsBelow(count);
  }

  /// Only the iterations in `bits` take part in a sweep.
  template <class Op>
  SKEPU_DETAIL_DEVICE void sweepUp(const Op& op, unsigned bits) {
#pragma unroll
    for (int level = 0; level < kLevels; ++level)
      prependWhere(op, 1 << level, bits & multiples_[level + 1]);
  }

  template <class Op>
  SKEPU_DETAIL_DEVICE void sweepDown(const Op& op, unsigned bits) {
#pragma unroll
    for (int level = kLevels - 1; level >= 0; --level) {
      const int gap = 1 << level;
      const unsigned hasNoneBefore = heads_ >> (N - gap + 1);
      prependWhere(op, gap, bits & multiples_[level] & ~multiples_[level + 1] & ~hasNoneBefore);
    }
  }

  /// The value `gap` iterations before iteration k. Called by the whole warp.
  SKEPU_DETAIL_DEVICE Slot<T> before(int k, int gap) const {
    return k >= gap ? values[(N + k - gap) % N] : shuffleUp(values[(N + k - gap) % N], 1);
  }

 private:
  /// No left operand is changed on its own level.
  template <class Op>
  SKEPU_DETAIL_DEVICE void prependWhere(const Op& op, int gap, unsigned bits) {
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const Slot<T> left = before(k, gap);
      if ((bits >> k & 1) != 0) prepend(left, values[k], op);
    }
  }

  unsigned heads_;                   ///< With N bits for the lane before.
  unsigned multiples_[kLevels + 1];  ///< The numbers that are multiples of 1, 2, 4, ..., N.
};

/// Gives each slot the fold of the whole chunk that ends there, and that chunk's number in its run.
/// A warp's first lane only supplies operands.
template <class T, int N, class Runs, class Values, class Op>
__global__ void __launch_bounds__(kBlock)
    foldChunksKernel(const Runs runs, const __grid_constant__ Values source,
                     const __grid_constant__ Op op, std::size_t lo, std::size_t iterations,
                     unsigned* numbers, T* folds) {
  beginKernel(op);
  const RunLane<N> lane(iterations);
  if (lane.length == 0 || gpu::mustGiveUp(op)) return;  // The heads may be undefined then.
  const LaneRuns own = runs.of(lane);
  LaneChunks<T, N> chunks(own, lane.count);
  const bool stores = lane.count != 0 && (laneIndex() != 0 || lane.warp == 0);
  const int end = firstBitOr(chunks.ends, N);
  if (stores) {
    const std::size_t earlier = (own.heads & 1) != 0 ? 0 : own.earlier;
    numbers[lane.slot()] = end != N ? static_cast<unsigned>((earlier + end + 1) / N) : 0;
  }
  if (!__any_sync(~0U, stores && end != N)) return;
  lane.read(chunks.values, source, lo);
  chunks.sweepUp(
      op, bitsBelow(lane.count) & ~bitsBelow(laneIndex() == 0 ? firstBitOr(chunks.starts, N) : 0));
  Slot<T> fold = chunks.values[0];
#pragma unroll
  for (int k = 1; k < N; ++k) {
    if (k == end) fold = chunks.values[k];
  }
  if (stores && end != N) folds[lane.slot()] = fold.item[0];
}

/// Stores the values of all lanes that have a bit in `stored`, which must leave no gap between
/// them. They go through shared memory, so that neighbouring lanes store neighbouring ones.
template <class Out, class T, int N>
SKEPU_DETAIL_DEVICE void storeInWarp(Out* to, const Slot<T> (&values)[N], unsigned stored) {
  constexpr int kPitch = N + 1;
  constexpr bool kStages = kPitch * sizeof(Out) <= 136;
  __shared__ alignas(
      Out) unsigned char stages[kWarpsInBlock][kStages ? kWarp * kPitch * sizeof(Out) : 1];
  Out* const stage = reinterpret_cast<Out*>(stages[threadIdx.x / kWarp]);
  const unsigned lane = laneIndex();
  Out* const own = kStages ? stage + lane * kPitch : to + lane * N;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if ((stored >> k & 1) != 0) own[k] = static_cast<Out>(values[k].item[0]);
  }
  if constexpr (kStages) {
    const int begin = firstBitOr(__shfl_sync(~0U, stored, 0), N);
    const int count = __shfl_sync(~0U, sumUpToLane(__popc(stored)), kWarp - 1);
    const int first = static_cast<int>(lane) - begin;
    __syncwarp();
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if ((k != 0 || first >= 0) && first + k * kWarp < count)
        to[k * kWarp + lane] = stage[k * (kWarp + kWarp / N) + lane + lane / N];
    }
  }
}

/// Computes the prefixes from `atEnds`, which has each slot's at the end of a chunk.
///
/// Two warps share a slot. They part at its first head or end of a chunk, since no later iteration
/// needs an earlier one's value. Neither uses what the other stores, so the scan may be in place.
template <class T, int N, class Runs, class Values, class Out, class Op>
__global__ void __launch_bounds__(kBlock, residentBlocks(N * sizeof(T) <= 64 ? 5 : 1))
    scanChunksKernel(const Runs runs, const __grid_constant__ Values source,
                     const __grid_constant__ Op op, const __grid_constant__ ScanForm<T> form,
                     std::size_t lo, std::size_t iterations, const T* atEnds, Out* out) {
  beginKernel(op);
  const RunLane<N> lane(iterations);
  if (lane.length == 0 || gpu::mustGiveUp(op)) return;
  const LaneRuns own = runs.of(lane);
  LaneChunks<T, N> chunks(own, lane.count);
  const auto ownBits = [&](int border) {
    return laneIndex() == 0 ? bitsBelow(lane.count) & ~bitsBelow(border)
                            : bitsBelow(lane.isLast() ? min(border, lane.count) : lane.count);
  };
  const int border = firstBitOr(own.heads | chunks.ends, lane.count);
  const unsigned computed = ownBits(border) & ~chunks.ends;
  Slot<T> atEnd;
  if (chunks.ends != 0) atEnd.item[0] = atEnds[lane.slot()];
  lane.read(chunks.values, source, lo, computed);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if ((chunks.ends >> k & 1) != 0) chunks.values[k] = atEnd;
  }
  chunks.sweepUp(op, computed);
  chunks.sweepDown(op, computed);

  // An exclusive result is the prefix of the iteration before, and so that one's warp stores it.
  const unsigned stored = ownBits(border + (form.isExclusive ? chunks.ends >> border & 1 : 0));
  if (form.isExclusive) {
    const Slot<T> first = chunks.before(0, 1);
#pragma unroll
    for (int k = N - 1; k >= 0; --k) {
      chunks.values[k] = k != 0 ? chunks.before(k, 1) : first;
      if ((own.heads >> k & 1) != 0) chunks.values[k] = form.start.storage;
    }
  }
  if (form.addsStart) {
    const unsigned bits = form.isExclusive ? stored & ~own.heads : stored;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if ((bits >> k & 1) != 0) prepend(form.start.storage, chunks.values[k], op);
    }
  }
  storeInWarp(out + lo + lane.warpBegin, chunks.values, stored);
}

/// Scans one level. `numbers` and `folds` have space for the slots of this level and all above.
template <int N, class T, class Runs, class Values, class Out, class Op>
void scanLevel(Workspace& workspace, const Runs& runs, const Values& values, Out* out, const Op& op,
               const ScanForm<T>& form, std::size_t lo, std::size_t iterations, unsigned* numbers,
               T* folds) {
  const std::size_t slots = divideUp(iterations, N), padded = divideUp(slots, 16) * 16;
  const std::size_t blocks = divideUp(divideUp(slots, kWarp - 1), kWarpsInBlock);
  if (iterations >= N) {
    launch(foldChunksKernel<T, N, Runs, Values, Op>, workspace, blocks, runs, values, op, lo,
           iterations, numbers, folds);
  }
  if (slots > 1) {
    scanLevel<N>(workspace, RunsByNumbers{numbers}, Elements<const T>{folds, 1}, folds, op,
                 ScanForm<T>{}, 0, slots, numbers + padded, folds + padded);
  }
  launch(scanChunksKernel<T, N, Runs, Values, Out, Op>, workspace, blocks, runs, values, op, form,
         lo, iterations, folds, out);
}

/// Scans each run of the iterations [lo, hi), as if one began at `lo`.
template <class K, class T, class Keys, class Values, class Out, class Op>
void scanRuns(Workspace& workspace, const Keys& keys, const Values& values,
              const Elements<Out>& out, const Op& op, const ScanForm<T>& form, std::size_t lo,
              std::size_t hi) {
  constexpr int N = kChunkLength<K, T>;
  constexpr std::size_t kPadding = 64 * 17;  // For each of the levels.
  const std::size_t slots = divideUp(hi - lo, N - 1) + kPadding;
  const FoundHeads<N> heads(workspace, hi - lo);
  const DeviceTemporary numbers(workspace, slots * sizeof(unsigned)),
      folds(workspace, slots * sizeof(T));
  heads.template find<K>(keys, op, lo);
  scanLevel<N>(workspace, RunsByHeads{heads.view()}, values, out.data, op, form, lo, hi - lo,
               static_cast<unsigned*>(numbers.data()), static_cast<T*>(folds.data()));
}

}  // namespace skepu::detail::gpu
