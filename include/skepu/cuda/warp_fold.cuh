// Folds within a thread and within a warp, in the order of core/tree.hpp. The operator only ever
// sees true neighbours: there is no padding and no identity element.
#pragma once

#include <cstddef>

#include "skepu/cuda/checked.cuh"
#include "skepu/cuda/evaluate.cuh"
#include "skepu/cuda/launch.cuh"
#include "skepu/cuda/rows.cuh"
#include "skepu/device/pending_value.hpp"

namespace skepu::detail::gpu {

/// A value that a lane may or may not hold.
template <class T>
using Slot = Pack<T, 1>;

SKEPU_DETAIL_DEVICE int laneIndex() { return static_cast<int>(threadIdx.x % kWarp); }

/// Passes each 32 bits of a value through `exchange`.
template <class T, class Exchange>
SKEPU_DETAIL_DEVICE Slot<T> shuffleWords(const Slot<T>& slot, const Exchange& exchange) {
  constexpr int kWords = (sizeof(T) + 3) / 4;
  unsigned words[kWords];
  words[kWords - 1] = 0;
  memcpy(words, slot.item, sizeof(T));
#pragma unroll kWords <= 16 ? kWords : 1
  for (int w = 0; w < kWords; ++w) words[w] = exchange(words[w]);
  Slot<T> result;
  memcpy(result.item, words, sizeof(T));
  return result;
}

template <class T>
SKEPU_DETAIL_DEVICE Slot<T> shuffleUp(const Slot<T>& slot, int distance) {
  return shuffleWords(slot, [=](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
}

template <class T>
SKEPU_DETAIL_DEVICE Slot<T> shuffleDown(const Slot<T>& slot, int distance) {
  return shuffleWords(slot, [=](unsigned word) { return __shfl_down_sync(~0U, word, distance); });
}

template <class T>
SKEPU_DETAIL_DEVICE Slot<T> fromLane(const Slot<T>& slot, int lane) {
  return shuffleWords(slot, [=](unsigned word) { return __shfl_sync(~0U, word, lane); });
}

/// Gives each lane the sum of an integer over itself and the lower lanes.
template <class T>
SKEPU_DETAIL_DEVICE T sumUpToLane(T value) {
#pragma unroll
  for (int gap = 1; gap < kWarp; gap *= 2) {
    const T lower = __shfl_up_sync(~0U, value, gap);
    if (laneIndex() >= gap) value += lower;
  }
  return value;
}

/// The fold of the first `count` > 0 of the values `valueAt(First)` to `valueAt(First + N - 1)`.
/// Depth first, so that few values are alive at once.
template <class T, int N, int First = 0, class ValueAt, class Op>
SKEPU_DETAIL_DEVICE T foldInThread(const ValueAt& valueAt, const Op& op,
                                   [[maybe_unused]] int count) {
  if constexpr (N == 1) {
    return static_cast<T>(valueAt(First));
  } else {
    T fold = foldInThread<T, N / 2, First>(valueAt, op, count);
    if (count > N / 2) {
      fold =
          gpu::combine(op, fold, foldInThread<T, N / 2, First + N / 2>(valueAt, op, count - N / 2));
    }
    return fold;
  }
}

/// Folds the first `count` values of a pack. With none, the result is undefined.
template <class T, class E, std::size_t N, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldPack(const Pack<E, N>& pack, const Op& op, int count) {
  Slot<T> result;
  const auto valueAt = [&](int k) -> const E& { return pack.item[k]; };
  if (count > 0) result.item[0] = foldInThread<T, N>(valueAt, op, count);
  return result;
}

/// Folds across groups of `width` lanes that lie `spacing` apart. `rank` is the lane's index in its
/// group, the first `count` ranks hold values, and rank 0 gets the result. Called by the whole
/// warp.
template <class T, class Op>
SKEPU_DETAIL_DEVICE void foldLanes(Slot<T>& slot, const Op& op, int rank, int count, int width,
                                   int spacing = 1) {
#pragma unroll sizeof(T) <= 64 ? 5 : 1
  for (int level = 0; level < 5; ++level) {
    const int gap = 1 << level;
    if (gap >= width) break;
    const Slot<T> right = shuffleDown(slot, gap * spacing);
    if (rank % (2 * gap) == 0 && rank + gap < count) {
      slot.item[0] = gpu::combine(op, slot.item[0], right.item[0]);
    }
  }
}

/// How many packs a thread loads before it uses the first: about 64 bytes.
constexpr int packsInFlight(Traffic traffic, int packLength) {
  if (traffic.readsByIndex || traffic.readsRegions || traffic.bytes == 0) return 1;
  const std::size_t packs = floorPowerOfTwo(64 / (traffic.bytes * packLength));
  return static_cast<int>(smaller<std::size_t>(packs, 32 / packLength));
}

/// A warp's tile: `kPacks` rounds, in each of which neighbouring lanes take neighbouring packs.
template <class T, class Source>
struct FoldTile {
  static constexpr Traffic kIn = kTraffic<Source>;
  static constexpr bool kFitsRegisters = sizeof(T) <= 32;
  static constexpr int kPackLength = kFitsRegisters ? packLength(kIn, true) : 1;
  static constexpr int kPacks = kFitsRegisters ? packsInFlight(kIn, kPackLength) : 1;
  static constexpr int kRound = kWarp * kPackLength;
  static constexpr int kIterations = kPacks * kRound;
  /// The most that `foldInWarp` takes: each lane keeps the fold of one tile.
  static constexpr int kMostIterations = kWarp * kIterations;
};

/// Folds `length` iterations, from 1 to a tile, into the first lane.
template <class T, Shape S, class Source, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldTile(const Source& source, const Op& op, std::size_t begin,
                                     int length) {
  using Tile = FoldTile<T, Source>;
  constexpr int N = Tile::kPackLength;
  constexpr bool kWhole = S != Shape::Any;
  const int lane = laneIndex();
  Fetched<N, Source> fetched[Tile::kPacks];
#pragma unroll
  for (int r = 0; r < Tile::kPacks; ++r) {
    const int offset = r * Tile::kRound + lane * N;
    if (r * Tile::kRound < length) {
      fetched[r].template fetch<S>(source, begin + offset,
                                   kWhole ? N : iterationsLeft<N>(offset, length));
    }
  }
  Pack<T, Tile::kPacks> rounds;
#pragma unroll
  for (int r = 0; r < Tile::kPacks; ++r) {
    const int left = length - r * Tile::kRound;
    if (left > 0) {
      const int count = kWhole ? N : iterationsLeft<N>(lane * N, left);
      const auto valueAt = [&](int k) -> decltype(auto) { return fetched[r].value(source, k); };
      Slot<T> slot;
      if (count > 0) slot.item[0] = foldInThread<T, N>(valueAt, op, count);
      foldLanes(slot, op, lane, kWhole ? kWarp : (left + N - 1) / N, kWarp);
      memcpy(rounds.item + r, slot.item, sizeof(T));
    }
  }
  return foldPack<T>(rounds, op, lane == 0 ? (length + Tile::kRound - 1) / Tile::kRound : 0);
}

/// The same for a tile that is short or out of alignment. Most rows of a product are the latter,
/// so they get code of their own.
template <class T, class Source, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldOddTile(const Source& source, const Op& op, std::size_t begin,
                                        int length) {
  using Tile = FoldTile<T, Source>;
  if constexpr (kIsPairedRow<Source> && Tile::kPackLength > 1) {
    if (length == Tile::kIterations)
      return foldTile<T, Shape::Contiguous>(source, op, begin, Tile::kIterations);
  }
  return foldTile<T, Shape::Any>(source, op, begin, length);
}

/// Folds `length` iterations, from 1 to FoldTile::kMostIterations, into the first lane.
template <class T, class Source, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldInWarp(const Source& source, const Op& op, std::size_t begin,
                                       int length) {
  using Tile = FoldTile<T, Source>;
  const bool aligned =
      Tile::kIterations > kWarp && gpu::hasShape<Tile::kPackLength, Shape::Aligned>(source, begin);
  const int tiles = (length + Tile::kIterations - 1) / Tile::kIterations;
  Slot<T> mine;  // Lane t keeps the fold of tile t.
#pragma unroll 1
  for (int t = 0; t < tiles; ++t) {
    const int left = length - t * Tile::kIterations;
    const std::size_t first = begin + t * Tile::kIterations;
    const Slot<T> folded =
        fromLane(aligned && left >= Tile::kIterations
                     ? foldTile<T, Shape::Aligned>(source, op, first, Tile::kIterations)
                     : foldOddTile<T>(source, op, first, min(left, Tile::kIterations)),
                 0);
    if (laneIndex() == t) mine = folded;
  }
  foldLanes(mine, op, laneIndex(), tiles, tiles);
  return mine;
}

/// Stores the fold of one row or column.
template <class T, class Out, class Op>
SKEPU_DETAIL_DEVICE void deliver(const FoldResults<T, Out>& results, const Op& op,
                                 std::size_t index, const T& fold) {
  results.out[index] =
      static_cast<Out>(results.start.isSet ? gpu::combine(op, results.start.get(), fold) : fold);
}

/// Posts one of a call's folds to the host.
template <class T, class Op>
SKEPU_DETAIL_DEVICE void deliver(const Mailbox& mailbox, const Op&, std::size_t index,
                                 const T& fold) {
  constexpr int kWords = (sizeof(T) + 3) / 4;
  unsigned words[kWords];
  words[kWords - 1] = 0;
  memcpy(words, &fold, sizeof(T));
  for (int w = 0; w < kWords; ++w) {
    *static_cast<volatile std::uint64_t*>(mailbox.words + index * kWords + w) =
        std::uint64_t{mailbox.ticket} << 32 | words[w];
  }
}

/// Posts a number that earlier kernels have left in device memory.
template <class Count>
__global__ void postKernel(const Count* count, const Mailbox mailbox) {
  awaitEarlierKernels();
  if (threadIdx.x == 0) deliver(mailbox, nullptr, 0, *count);
}

template <class T, class Op>
SKEPU_DETAIL_DEVICE void deliver(const AsyncResults<T>& results, const Op& op, std::size_t index,
                                 const T& fold) {
  const T value =
      results.isWhole && results.start.isSet ? gpu::combine(op, results.start.get(), fold) : fold;
  if (results.isWhole) *results.values = value;
  gpu::deliver(results.mailbox, op, index, value);
}

}  // namespace skepu::detail::gpu
