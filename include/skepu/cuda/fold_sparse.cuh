// The GPU's fold of each row of a sparse matrix. A block takes a tile. Its threads first compute
// the terms into shared memory, with loads that are coalesced whatever the rows are like. Then a
// thread folds each narrow row, and a warp each wide one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/fold_pairs.cuh"
#include "skepu/cuda/fold_scattered_rows.cuh"

namespace skepu::detail::gpu {

/// On an H100, six blocks with 40 registers take a tenth less time than eight with 32.
template <class T, class E, class Term, class Op, class Out>
__global__ void __launch_bounds__(kBlock, residentBlocks(sizeof(T) <= 8 ? 6 : 2))
    foldTilesKernel(const __grid_constant__ TiledRows<E> rows, const __grid_constant__ Term term,
                    const __grid_constant__ Op op,
                    const __grid_constant__ TileResults<T, Out> results, std::size_t lo) {
  __shared__ alignas(16) alignas(T) unsigned char bytes[StagedTerms<T>::kCapacity * sizeof(T)];
  const StagedTerms<T> staged{reinterpret_cast<T*>(bytes)};
  const int thread = static_cast<int>(threadIdx.x);
  beginKernel(op);
  const RowTile tile = rows.tiles[lo + blockIdx.x];
  const std::uint16_t* ends = rows.rowEnds + tile.firstRow;
  RowSpan span(ends, thread, tile.rows);
  forEachSparseTerm<T, kTileEntries / kBlock, kBlock>(
      rows, term, tile.firstEntry + threadIdx.x, tile.entries - thread,
      [&](int k, const T& value) { staged[k * kBlock + threadIdx.x] = value; });
  __syncthreads();

#pragma unroll 1
  for (int row = thread; row < tile.rows; row += kBlock, span = RowSpan(ends, row, tile.rows)) {
    if (span.count == 0) {
      results.ofRows.out[tile.firstRow + row] = results.ofEmptyRow;
    } else if (span.count < kWideRow) {
      Slot<T> value;
      staged.template fold<kWideRow / 2>(value, op, span.begin, span.count);
      deliver(results.ofRows, op, tile.firstRow + row, value.item[0]);
    }
  }
  const bool isPiece = tile.rows == 0;
  if (tile.hasWideRow == 0 && !isPiece) return;

    // Neighbouring rows go to different warps. The last warps have the fewest narrow rows.
#pragma unroll 1
  for (int first = kWarpsInBlock - 1 - thread / kWarp; first < max(int{tile.rows}, 1);
       first += kBlock) {
    span = RowSpan(ends, first + laneIndex() * kWarpsInBlock, tile.rows);
    if (isPiece) span.count = tile.entries;
    unsigned wide = isPiece ? 1 : __ballot_sync(~0U, span.count >= kWideRow);
#pragma unroll 1
    for (; wide != 0; wide &= wide - 1) {
      const int lane = __ffs(static_cast<int>(wide)) - 1;
      const Slot<T> value = staged.foldTogether(op, __shfl_sync(~0U, span.begin, lane),
                                                __shfl_sync(~0U, span.count, lane));
      if (laneIndex() != 0) continue;
      if (isPiece) {
        results.ofPieces[lo + blockIdx.x] = value.item[0];
      } else {
        deliver(results.ofRows, op, tile.firstRow + first + lane * kWarpsInBlock, value.item[0]);
      }
    }
  }
}

/// Folds the tiles [lo, hi).
template <class T, class E, class Term, class Op, class Out>
void foldTiles(Workspace& workspace, const TiledRows<E>& rows, const Term& term, const Op& op,
               const TileResults<T, Out>& results, std::size_t lo, std::size_t hi) {
  if constexpr (sizeof(T) <= 8 && !kIsChecked<Op>) {
    if (const unsigned tiles = tilesToSweep<T>(rows, sizeof(*term.along), hi - lo); tiles != 0)
      return foldScatteredRows(workspace, rows, term, op, results, lo, hi, tiles);
  }
  launch(foldTilesKernel<T, E, Term, Op, Out>, workspace, hi - lo, rows, term, op, results, lo);
}

/// A block for each row, and a thread for each span of its pieces.
template <class T, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldPiecesKernel(const LongRow* rows, const T* ofPieces, const __grid_constant__ Op op,
                     const __grid_constant__ FoldResults<T, Out> results) {
  __shared__ alignas(T) unsigned char bytes[kWarpsInBlock * sizeof(T)];
  T* ofWarp = reinterpret_cast<T*>(bytes);
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = laneIndex();
  beginKernel(op);
  const LongRow row = rows[blockIdx.x];
  const int shift = 64 - __clzll(static_cast<long long>((row.pieces - 1) / kBlock));
  const int threads = static_cast<int>((row.pieces - 1) >> shift) + 1;
  Slot<T> value;
  if (thread < threads) {
    const std::size_t begin = std::size_t{threadIdx.x} << shift;
    const auto count = static_cast<unsigned>(smaller(row.pieces - begin, std::size_t{1} << shift));
    value = foldSpan<true, 1, T>(LinePartials<const T>{ofPieces + row.firstTile, 1}, op, 0,
                                 row.pieces, begin, count);
  }
  foldLanes(value, op, lane, threads - (thread - lane), kWarp);
  if (lane == 0 && thread < threads) ofWarp[thread / kWarp] = value.item[0];
  __syncthreads();
  if (thread >= kWarp) return;
  const int warps = (threads + kWarp - 1) / kWarp;
  if (lane < warps) value.item[0] = ofWarp[lane];
  foldLanes(value, op, lane, warps, kWarpsInBlock);
  if (lane == 0) deliver(results, op, row.row, value.item[0]);
}

/// Folds the results of the pieces of each of `count` > 0 rows.
template <class T, class Op, class Out>
void foldPieces(Workspace& workspace, const LongRow* rows, std::size_t count, const T* ofPieces,
                const Op& op, const FoldResults<T, Out>& results) {
  launch(foldPiecesKernel<T, Op, Out>, workspace, count, rows, ofPieces, op, results);
}

}  // namespace skepu::detail::gpu
