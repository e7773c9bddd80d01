// The GPU's fold of each row of a row-major matrix. A row gets a few lanes, a warp or several
// blocks, by its length.
#pragma once

#include <cstddef>

#include "skepu/cuda/fold.cuh"

namespace skepu::detail::gpu {

/// Rows of at most one round. A warp takes kPacks rounds of adjacent rows, with `1 << shift` lanes
/// for each row.
template <class T, class E, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldShortRowsKernel(const E* matrix, int length, int shift, const __grid_constant__ Op op,
                        const __grid_constant__ FoldResults<T, Out> results, std::size_t lo,
                        std::size_t hi) {
  using Source = Elements<const E>;
  using Tile = FoldTile<T, Source>;
  constexpr int N = Tile::kPackLength;
  const Source source{matrix, 1};
  const int rowsInRound = kBlock >> shift;
  const std::size_t first = lo + std::size_t{blockIdx.x} * (Tile::kPacks * rowsInRound);
  const auto rows = static_cast<int>(smaller<std::size_t>(hi - first, Tile::kPacks * rowsInRound));
  const int rank = static_cast<int>(threadIdx.x) & ((1 << shift) - 1);
  const int myRow = static_cast<int>(threadIdx.x) >> shift;
  const int count = stepsLeft<N>(rank * N, length);

  Fetched<N, Source> fetched[Tile::kPacks];
#pragma unroll
  for (int r = 0; r < Tile::kPacks; ++r) {
    const int row = r * rowsInRound + myRow;
    fetched[r].template fetch<false>(source, first * length + (row * length + rank * N),
                                     row < rows ? count : 0);
  }
#pragma unroll
  for (int r = 0; r < Tile::kPacks; ++r) {
    const int row = r * rowsInRound + myRow;
    Slot<T> value = foldFetched<T>(source, fetched[r], op, row < rows ? count : 0);
    foldLanes(value, op, rank, row < rows ? (length + N - 1) / N : 0, 1 << shift);
    if (rank == 0 && row < rows) deliver(results, op, first + row, value.item[0]);
  }
}

/// A warp for each row.
template <class T, class E, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldRowsInWarpsKernel(const E* matrix, int length, const __grid_constant__ Op op,
                          const __grid_constant__ FoldResults<T, Out> results, std::size_t lo,
                          std::size_t hi) {
  const std::size_t row = lo + std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp;
  if (row >= hi) return;
  const Slot<T> value = foldInWarp<T>(Elements<const E>{matrix, 1}, op, row * length, length);
  if (laneIndex() == 0) deliver(results, op, row, value.item[0]);
}

/// Folds the rows [lo, hi), each of `length` > 0 elements.
template <class T, class E, class Op, class Out>
void foldRows(Workspace& workspace, const E* matrix, std::size_t length, const Op& op,
              const FoldResults<T, Out>& results, std::size_t lo, std::size_t hi) {
  using Tile = FoldTile<T, Elements<const E>>;
  constexpr std::size_t kEnoughWarps = 8192;
  const std::size_t rows = hi - lo;
  const std::size_t mostInWarp = rows >= kEnoughWarps ? Tile::kMostSteps / 2 : 2 * Tile::kSteps;
  if (length <= Tile::kRound) {
    const int shift = __builtin_ctzll(ceilPowerOfTwo(divideUp(length, Tile::kPackLength)));
    launch(foldShortRowsKernel<T, E, Op, Out>, workspace,
           divideUp(rows, Tile::kPacks * (kBlock >> shift)), matrix, static_cast<int>(length),
           shift, op, results, lo, hi);
  } else if (length <= mostInWarp) {
    launch(foldRowsInWarpsKernel<T, E, Op, Out>, workspace, divideUp(rows, kWarpsInBlock), matrix,
           static_cast<int>(length), op, results, lo, hi);
  } else {
    foldRanges<T>(workspace, Elements<const E>{matrix, 1}, op, results, lo * length, length, lo,
                  rows);
  }
}

}  // namespace skepu::detail::gpu
