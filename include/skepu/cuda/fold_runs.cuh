// The GPU's fold of each run of equal neighbouring keys, in the order of core/tree.hpp.
//
// A run's tree is aligned with the run's head, which find_heads.cuh finds. So a run is cut into
// *chunks* of N iterations from there on, each of which is a subtree. A thread folds the chunks
// that begin among its iterations, with the help of the next lane. That finishes every run of up to
// N iterations, and leaves the chunks of longer ones to join_chunks.cuh.
//
// One pass with a look back would read no key twice, but measured half as fast on an H100.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/find_heads.cuh"
#include "skepu/cuda/join_chunks.cuh"

namespace skepu::detail::gpu {

/// The least resident blocks for each multiprocessor. On an H200, 4 and 6 measured up to 10 %
/// slower.
template <class K, class T>
inline constexpr int kLeastRunBlocks = larger(sizeof(K), sizeof(T)) <= 4 ? 5 : 1;

/// Folds each chunk into its first value. Bit N + k of `starts` is set if a chunk begins at this
/// lane's iteration k. One of the low N bits marks, in the same way, the start of the chunk that
/// goes on from the lane before. Called by the whole warp.
template <class T, int N, class Op>
SKEPU_DETAIL_DEVICE void foldChunks(Slot<T> (&values)[N], unsigned starts, int count,
                                    const Op& op) {
  // On the level of gap g, an iteration is a right operand if it lies g after the start of a
  // subtree of 2 g iterations, with no chunk's start in between.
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

/// Stores the keys of a warp's `count` heads, which lie at `offsets` from `begin`.
template <int N, class K, class Keys>
SKEPU_DETAIL_DEVICE void storeKeys(K* out, const Keys& keys, std::size_t begin,
                                   const std::uint16_t* offsets, int count) {
  // The compiler would not move a load before an earlier store, so several come first.
  constexpr int kBatch = larger(N / 4, 1);
#pragma unroll 1
  for (int first = laneIndex(); first < count; first += kBatch * kWarp) {
    Pack<K, kBatch> batch;
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      const int i = first + k * kWarp;
      if (i < count) batch.item[k] = valueOfIteration<K>(keys, begin + offsets[i]);
    }
#pragma unroll
    for (int k = 0; k < kBatch; ++k) {
      if (first + k * kWarp < count) out[first + k * kWarp] = batch.item[k];
    }
  }
}

template <class K, class T, int N, class Keys, class Values, class Op>
__global__ void __launch_bounds__(kBlock, residentBlocks(kLeastRunBlocks<K, T>))
    foldRunsKernel(const __grid_constant__ Keys keys, const __grid_constant__ Values source,
                   const __grid_constant__ Op op, std::size_t lo, std::size_t iterations,
                   const Heads heads, K* outKeys, T* outValues, const Chunks<T> later,
                   const Mailbox total) {
  // Results go out through shared memory, so that the stores are coalesced. Large ones fill their
  // sectors anyway. The pitch avoids bank conflicts.
  constexpr bool kStages = sizeof(T) <= 64;
  constexpr int kPitch = kWarp + kWarp / 16;
  __shared__ alignas(T) unsigned char stages[kWarpsInBlock][kStages ? N * kPitch * sizeof(T) : 1];
  __shared__ std::uint16_t headLists[kWarpsInBlock][kWarp * N];
  T* const stage = reinterpret_cast<T*>(stages[threadIdx.x / kWarp]);
  std::uint16_t* const headList = headLists[threadIdx.x / kWarp];

  beginKernel(op);
  const RunLane<N> lane(iterations);
  if (lane.length == 0 || gpu::mustGiveUp(op)) return;  // The heads may be undefined then.
  const unsigned bits = lane.count != 0 ? heads.bits[lane.slot()] : 0;
  const HeadCount before = lane.warp != 0 ? heads.upToWarp[lane.warp - 1] : HeadCount{};
  Slot<T> values[N];
  lane.read(values, source, lo);
  if (lane.slot() == 0)
    deliver(total, op, 0, heads.upToWarp[(iterations - 1) / lane.kWarpIterations].count);

  const unsigned ownBits = lane.isLast() ? 0 : bits;
  const int upToLane = sumUpToLane(__popc(ownBits));
  const int earlier = upToLane - __popc(ownBits);
  const int inWarp = __shfl_sync(~0U, upToLane, kWarp - 1);
  if (gpu::mustGiveUp(op)) return;  // Likewise those sums.
#pragma unroll 1
  for (unsigned rest = ownBits, i = earlier; rest != 0; rest &= rest - 1) {
    headList[i++] = static_cast<std::uint16_t>(laneIndex() * N + __ffs(rest) - 1);
  }
  __syncwarp();
  storeKeys<N>(outKeys + before.count, keys, lo + lane.warpBegin, headList, inWarp);

  // The run that began before this thread's iterations has a chunk at `phase`, unless it has ended.
  const std::size_t sinceHead =
      lane.begin() - (earlier != 0 ? lane.warpBegin + headList[earlier - 1] : before.afterLast - 1);
  const auto phase = static_cast<int>(-sinceHead % N);
  const bool goesOn = phase < __ffs(bits | 1U << lane.count) - 1;
  foldChunks(values, (bits | unsigned{goesOn} << phase) << N | 1U << phase, lane.count, op);

  T* const results = outValues + before.count;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if constexpr (kStages) {
      stage[k * kPitch + laneIndex()] = values[k].item[0];
    } else if ((ownBits >> k & 1) != 0) {
      results[earlier + __popc(ownBits & ((1U << k) - 1))] = values[k].item[0];
    }
  }
  __syncwarp();
#pragma unroll 1
  for (int i = laneIndex(); kStages && i < inWarp; i += kWarp) {
    const unsigned head = headList[i];
    results[i] = stage[head % N * kPitch + head / N];
  }
  if (lane.isLast() || lane.count == 0) return;
  if (!goesOn) return later.setNone(lane.slot());
  later.set(lane.slot(), static_cast<unsigned>((sinceHead + phase) / N), before.count + earlier - 1,
            kStages ? stage[phase * kPitch + laneIndex()] : values[phase].item[0]);
}

/// Stores the first key and the fold of each run of the iterations [lo, hi), as if one began at
/// `lo`, and posts their number.
template <class K, class T, class Keys, class Values, class Op>
void foldRuns(Workspace& workspace, const Keys& keys, const Values& values, const Op& op,
              K* outKeys, T* outValues, std::size_t lo, std::size_t hi, const Mailbox& total) {
  constexpr int N = kChunkLength<K, T>;
  const ChunkLevels<T> levels(workspace, divideUp(hi - lo, N), hi - lo);
  const FoundHeads<N> heads(workspace, hi - lo);
  heads.template find<K>(keys, op, lo);
  launch(foldRunsKernel<K, T, N, Keys, Values, Op>, workspace,
         divideUp(heads.warps(), kWarpsInBlock), keys, values, op, lo, hi - lo, heads.view(),
         outKeys, outValues, levels.first(), total);
  levels.join(op, outValues);
}

}  // namespace skepu::detail::gpu
