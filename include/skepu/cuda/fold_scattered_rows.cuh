// The GPU's fold of wide sparse rows whose columns are scattered over a vector that is a few times
// as large as the L1 cache. Row after row, nearly every read of the vector would miss that cache.
//
// So a block *sweeps* some hundred rows together. It goes in steps, and in each step takes about
// the same fraction of every row. Columns ascend, so a step reads only a part of the vector, which
// the cache holds. The rows go in *chunks*, which are subtrees of their folds.
#pragma once

#include <cstddef>

#include "skepu/cuda/sparse_terms.cuh"

namespace skepu::detail::gpu {

inline constexpr int kSweepThreads = 1024;
/// A *team* of lanes folds a chunk.
inline constexpr int kChunkEntries = 32, kChunkLanes = 8;

/// Gives all lanes of each team the fold of `count` terms, of which its lane l holds the terms l,
/// l + 8, l + 16 and l + 24. On the first levels, the lanes swap half of their values instead of
/// sending all one way, which halves the shuffles. Called by the whole warp.
template <class T, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldChunk(const Slot<T> (&terms)[4], const Op& op, int count) {
  const int lane = laneIndex() % kChunkLanes, quarter = lane % 4 * kChunkLanes;
  // Of two lanes `gap` apart, the lower joins their `first` values and the upper their `second`.
  // The right operand begins at the term `right`.
  const auto join = [&](const Slot<T>& first, const Slot<T>& second, int gap, int right) {
    const bool isUpper = (lane & gap) != 0;
    Slot<T> left = first, other = second;
    if (isUpper) other = first;
    other = shuffleWords(other, [=](unsigned word) { return __shfl_xor_sync(~0U, word, gap); });
    if (isUpper) left = other, other = second;
    if (right < count) left.item[0] = gpu::combine(op, left.item[0], other.item[0]);
    return left;
  };
  const int pair = lane % 2 * kChunkLanes + (lane | 1);
  const Slot<T> low = join(terms[0], terms[1], 1, pair),
                high = join(terms[2], terms[3], 1, 16 + pair);
  Slot<T> fold = join(low, high, 2, quarter + (lane & 4) + 2);
  fold = join(fold, fold, 4, quarter + 4);
  fold = join(fold, fold, 1, quarter | 8);
  return join(fold, fold, 2, 16);
}

/// The shared memory of a block with so many tiles: where each row begins, and the chunks' folds.
template <class T>
struct SweepLayout {
  SKEPU_FUNCTION SweepLayout(std::size_t tiles, const RowProfile& profile) {
    const std::size_t rows = tiles * profile.mostRowsInTile;
    const std::size_t chunks = tiles * (kTileEntries / kChunkEntries) + rows;
    foldsAt = divideUp((rows + 1) * sizeof(unsigned), 16) * 16;
    bytes = foldsAt + (chunks + chunks / 32) * sizeof(T);
  }

  std::size_t foldsAt, bytes;
};

template <class T, class E, class Term, class Op, class Out>
__global__ void __launch_bounds__(kSweepThreads, 1)
    foldScatteredRowsKernel(const __grid_constant__ TiledRows<E> rows,
                            const __grid_constant__ Term term, const __grid_constant__ Op op,
                            const __grid_constant__ TileResults<T, Out> results, std::size_t lo,
                            std::size_t hi, unsigned tilesInBlock) {
  extern __shared__ uint4 sweepShared[];
  __shared__ int steps;
  auto* const begins = reinterpret_cast<unsigned*>(sweepShared);
  const StagedTerms<T> folds{reinterpret_cast<T*>(
      sweepShared + SweepLayout<T>(tilesInBlock, rows.profile).foldsAt / sizeof(uint4))};
  const auto chunksIn = [](int entries) { return (entries + kChunkEntries - 1) / kChunkEntries; };
  if (threadIdx.x == 0) begins[0] = steps = 0;
  beginKernel(op);
  lo += std::size_t{blockIdx.x} * tilesInBlock;
  hi = smaller<std::size_t>(hi, lo + tilesInBlock);
  const RowTile first = rows.tiles[lo], last = rows.tiles[hi - 1];
  const auto rowCount = static_cast<unsigned>(last.firstRow + last.rows - first.firstRow);
  __syncthreads();
  if (lo + threadIdx.x / kChunkLanes < hi) {
    const RowTile tile = rows.tiles[lo + threadIdx.x / kChunkLanes];
    for (unsigned row = threadIdx.x % kChunkLanes; row < tile.rows; row += kChunkLanes) {
      const RowSpan span(rows.rowEnds + tile.firstRow, row, tile.rows);
      begins[tile.firstRow - first.firstRow + row + 1] =
          static_cast<unsigned>(tile.firstEntry - first.firstEntry) + span.begin + span.count;
      atomicMax(&steps, chunksIn(span.count));
    }
  }
  __syncthreads();

  // The teams take the rows of one step after another, in turn.
  const int allSteps = steps, lane = laneIndex() % kChunkLanes;
  const float inStep = 1.F / static_cast<float>(max(allSteps, 1));
  int step = 0;
#pragma unroll 1
  for (unsigned row = threadIdx.x / kChunkLanes;; row += kSweepThreads / kChunkLanes) {
    for (; row >= rowCount; row -= rowCount) ++step;
    if (__all_sync(~0U, step >= allSteps)) break;
    const unsigned begin = begins[row];
    const auto length = static_cast<int>(begins[row + 1] - begin);
    const auto chunksBefore = [&](int any) {
      return __float2int_rn(static_cast<float>(any * chunksIn(length)) * inStep);
    };
    const int chunk = chunksBefore(step);
    const bool isDue = step < allSteps && chunksBefore(step + 1) != chunk;
    if (!__any_sync(~0U, isDue)) continue;
    const int count = isDue ? length - chunk * kChunkEntries : 0;
    Slot<T> terms[4];
    forEachSparseTerm<T, 4, kChunkLanes>(
        rows, term, first.firstEntry + (begin + chunk * kChunkEntries + lane), count - lane,
        [&](int k, const T& value) { terms[k].item[0] = value; });
    const Slot<T> fold = foldChunk(terms, op, count);
    if (isDue && lane == 0) folds[begin / kChunkEntries + row + chunk] = fold.item[0];
  }
  __syncthreads();

  for (unsigned row = threadIdx.x; row < rowCount; row += kSweepThreads) {
    const int chunks = chunksIn(begins[row + 1] - begins[row]);
    if (chunks == 0) {
      results.ofRows.out[first.firstRow + row] = results.ofEmptyRow;
    } else {
      Slot<T> value;
      folds.template fold<kTileEntries / kChunkEntries>(value, op,
                                                        begins[row] / kChunkEntries + row, chunks);
      deliver(results.ofRows, op, first.firstRow + row, value.item[0]);
    }
  }
}

/// The tiles for each block, which fill whole waves of the GPU; or 0 if a sweep would not pay.
template <class T, class E>
unsigned tilesToSweep(const TiledRows<E>& rows, std::size_t vectorElementBytes, std::size_t tiles) {
  // A larger vector is not read often enough by one block, and a smaller one is cached anyway.
  constexpr std::size_t kLeastBytes = 256 << 10, kMostBytes = 2048 << 10, kMostRowsInTile = 24;
  // More tiles would need over 32 KiB of shared memory, which is taken from the L1 cache.
  constexpr std::size_t kLeastTiles = 44, kMostTiles = 88;
  const std::size_t bytes = rows.profile.scatteredOver * vectorElementBytes;
  if (bytes < kLeastBytes || bytes > kMostBytes || rows.profile.mostRowsInTile > kMostRowsInTile)
    return 0;
  const GpuLimits limits = gpuLimits();
  const std::size_t waves = divideUp(tiles, limits.multiprocessors * kMostTiles);
  const std::size_t each = divideUp(tiles, waves * limits.multiprocessors);
  const bool fits = SweepLayout<T>(each, rows.profile).bytes <= limits.sharedBytes;
  return each >= kLeastTiles && fits ? static_cast<unsigned>(each) : 0;
}

template <class T, class E, class Term, class Op, class Out>
void foldScatteredRows(Workspace& workspace, const TiledRows<E>& rows, const Term& term,
                       const Op& op, const TileResults<T, Out>& results, std::size_t lo,
                       std::size_t hi, unsigned tilesInBlock) {
  launchLarge(foldScatteredRowsKernel<T, E, Term, Op, Out>, workspace,
              {divideUp(hi - lo, tilesInBlock), kSweepThreads / kWarp,
               SweepLayout<T>(tilesInBlock, rows.profile).bytes},
              rows, term, op, results, lo, hi, tilesInBlock);
}

}  // namespace skepu::detail::gpu
