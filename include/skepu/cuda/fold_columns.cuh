// The GPU's fold of each column of a row-major matrix. Neighbouring lanes take neighbouring
// columns, so loads are coalesced at any width. A tall matrix is cut into slabs of rows, each a
// subtree of every column, and a further launch folds the slabs' results as a small matrix.
#pragma once

#include <cstddef>

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// A lane's tile: `kRuns` runs of `kRun` adjacent rows of one column, all loaded at once.
template <class T>
struct ColumnTile {
  static constexpr int kRun = sizeof(T) <= 16 ? 4 : 2;
  static constexpr int kRuns = sizeof(T) <= 16 ? 4 : 1;
  /// A slab has at most 2^kLevels tiles.
  static constexpr int kLevels = 5;
};

/// How one launch divides a matrix among warps: each takes one band of columns in one slab of rows.
struct ColumnPlan {
  std::size_t rows, columns, pitch;
  std::size_t firstResult;
  std::size_t bands;     ///< Warps side by side.
  std::size_t slabRows;  ///< The rows for each warp.
  int shift;             ///< A band is `1 << shift` columns wide. The warp's other lanes go down.
};

/// Folds the terms of the first `count` elements of a line. With none, the result is undefined.
template <class T, class E, std::size_t N, class Term, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldTerms(const Pack<E, N>& pack, const Term& term, const Op& op,
                                      int count) {
  Slot<T> result;
  const auto valueAt = [&](int k) -> decltype(auto) { return gpu::termOf(term, pack.item[k], k); };
  if (count > 0) result.item[0] = foldInThread<T, N>(valueAt, op, count);
  return result;
}

/// Folds up to a tile of `rows` into the lanes of rank 0. A lane without a column passes 0 rows.
template <class T, bool Fast, class E, class Term, class Op>
SKEPU_DETAIL_DEVICE Slot<T> foldColumnTile(const E* top, std::size_t pitch, int rows, int shift,
                                           const Term& term, const Op& op) {
  constexpr int kRun = ColumnTile<T>::kRun;
  constexpr int kRuns = ColumnTile<T>::kRuns;
  const int rank = laneIndex() >> shift;
  const int depth = kWarp >> shift;
  Pack<E, kRun> loaded[kRuns];
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    const int first = (r * depth + rank) * kRun;
    const E* from = top + first * pitch;
#pragma unroll
    for (int k = 0; k < kRun; ++k) {
      if (Fast || first + k < rows) loaded[r].item[k] = from[k * pitch];
    }
  }
  Pack<T, kRuns> runs;
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    const int left = rows - r * depth * kRun;
    const int count = Fast ? kRun : iterationsLeft<kRun>(rank * kRun, left);
    Slot<T> slot = foldTerms<T>(loaded[r], term.from((r * depth + rank) * kRun), op, count);
    foldLanes(slot, op, rank, Fast ? kWarp : (left + kRun - 1) / kRun, depth, 1 << shift);
    memcpy(runs.item + r, slot.item, sizeof(T));
  }
  const int count = Fast ? kRuns : ((rows + kRun - 1) / kRun + depth - 1) >> (5 - shift);
  return foldPack<T>(runs, op, rank == 0 ? count : 0);
}

/// The result of slab s for column c goes to `firstResult + s * columns + c`.
template <class T, class E, class Term, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldColumnsKernel(const E* matrix, const __grid_constant__ ColumnPlan plan,
                      const __grid_constant__ Term term, const __grid_constant__ Op op,
                      const __grid_constant__ FoldResults<T, Out> results) {
  using Tile = ColumnTile<T>;
  const std::size_t warp = std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp;
  const std::size_t slab = plan.rows <= plan.slabRows ? (warp >= plan.bands) : warp / plan.bands;
  const std::size_t firstRow = slab * plan.slabRows;
  beginKernel(op);
  if (firstRow >= plan.rows) return;
  const auto rows = static_cast<int>(smaller(plan.slabRows, plan.rows - firstRow));
  const std::size_t column =
      ((warp - slab * plan.bands) << plan.shift) + (laneIndex() & ((1 << plan.shift) - 1));
  // Lanes beyond the last column repeat it, which keeps the warp together and costs no traffic.
  const E* top = matrix + firstRow * plan.pitch + smaller(column, plan.columns - 1);
  const bool leads = laneIndex() >> plan.shift == 0 && column < plan.columns;
  const int tileRows = Tile::kRuns * Tile::kRun * (kWarp >> plan.shift);

  // A binary counter of subtrees: `pending[l]` holds 2^l tiles while bit l of `tiles` is set.
  Pack<T, Tile::kLevels + 1> pending;
  int tiles = 0;
#pragma unroll 1
  for (int left = rows; left > 0; left -= tileRows, top += tileRows * plan.pitch, ++tiles) {
    const Term here = term.from(firstRow + (rows - left));
    Slot<T> value = left >= tileRows
                        ? foldColumnTile<T, true>(top, plan.pitch, tileRows, plan.shift, here, op)
                        : foldColumnTile<T, false>(top, plan.pitch, left, plan.shift, here, op);
    const int carries = __ffs(~tiles) - 1;
#pragma unroll
    for (int l = 0; l <= Tile::kLevels; ++l) {
      if (leads && l < carries) value.item[0] = gpu::combine(op, pending.item[l], value.item[0]);
      if (l == carries) memcpy(pending.item + l, value.item, sizeof(T));
    }
  }
  if (!leads) return;
  Slot<T> fold;
  const int lowest = __ffs(tiles) - 1;
#pragma unroll
  for (int l = 0; l <= Tile::kLevels; ++l) {
    if (l == lowest) fold.item[0] = pending.item[l];
    if (l > lowest && (tiles >> l & 1) != 0) {
      fold.item[0] = gpu::combine(op, pending.item[l], fold.item[0]);
    }
  }
  deliver(results, op, plan.firstResult + slab * plan.columns + column, fold.item[0]);
}

/// At most `Rows` rows. A thread takes several columns, to have enough loads in flight.
template <int Rows, int Columns, class T, class E, class Term, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldShortColumnsKernel(const E* matrix, const __grid_constant__ ColumnPlan plan,
                           const __grid_constant__ Term term, const __grid_constant__ Op op,
                           const __grid_constant__ FoldResults<T, Out> results) {
  const std::size_t first = std::size_t{blockIdx.x} * (Columns * kBlock) + threadIdx.x;
  const auto rows = static_cast<int>(plan.rows);
  beginKernel(op);
  if (first >= plan.columns) return;
  const auto reach = static_cast<int>(smaller<std::size_t>(plan.columns - first, Columns * kBlock));
  Pack<E, Rows> loaded[Columns];
  const E* row = matrix + first;
#pragma unroll
  for (int k = 0; k < Rows; ++k, row += plan.pitch) {
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      if (k < rows && c * kBlock < reach) loaded[c].item[k] = row[c * kBlock];
    }
  }
#pragma unroll
  for (int c = 0; c < Columns; ++c) {
    if (c * kBlock < reach) {
      deliver(results, op, plan.firstResult + first + c * kBlock,
              foldTerms<T>(loaded[c], term, op, rows).item[0]);
    }
  }
}

template <int Rows, int Columns, class T, class E, class Term, class Op, class Out>
void launchShortColumns(Workspace& workspace, const E* matrix, const ColumnPlan& plan,
                        const Term& term, const Op& op, const FoldResults<T, Out>& results) {
  launch(foldShortColumnsKernel<Rows, Columns, T, E, Term, Op, Out>, workspace,
         divideUp(plan.columns, Columns * kBlock), matrix, plan, term, op, results);
}

/// Makes slabs as tall as possible while the GPU still has enough warps, and never so short that
/// their partial results are a noticeable amount of data beside the matrix.
template <class T>
ColumnPlan planColumns(std::size_t rows, std::size_t columns, std::size_t pitch) {
  using Tile = ColumnTile<T>;
  constexpr std::size_t kEnoughWarps = 16384;
  constexpr std::size_t kLeastRows = 128;
  const std::size_t width = smaller<std::size_t>(ceilPowerOfTwo(columns), kWarp);
  const std::size_t bands = divideUp(columns, width);
  const std::size_t tileRows = Tile::kRuns * Tile::kRun * (kWarp / width);
  const std::size_t wanted = larger(floorPowerOfTwo(rows * bands / kEnoughWarps), kLeastRows);
  const std::size_t slabRows = smaller(larger(wanted, tileRows), tileRows << Tile::kLevels);
  return {rows, columns, pitch, 0, bands, slabRows, __builtin_ctzll(width)};
}

template <class T, class E, class Term, class Op, class Out>
void launchColumns(Workspace& workspace, const E* matrix, const ColumnPlan& plan, const Term& term,
                   const Op& op, const FoldResults<T, Out>& results) {
  if constexpr (larger(sizeof(T), sizeof(E)) <= 8) {
    if (plan.rows <= plan.slabRows) {
      if (plan.rows <= 4)
        return launchShortColumns<4, 4>(workspace, matrix, plan, term, op, results);
      if (plan.rows <= 16)
        return launchShortColumns<16, 2>(workspace, matrix, plan, term, op, results);
      if (plan.rows <= 32)
        return launchShortColumns<32, 1>(workspace, matrix, plan, term, op, results);
    }
  }
  launch(foldColumnsKernel<T, E, Term, Op, Out>, workspace,
         divideUp(divideUp(plan.rows, plan.slabRows) * plan.bands, kWarpsInBlock), matrix, plan,
         term, op, results);
}

/// Folds the columns [lo, hi) of a matrix with `rows` > 0 rows of `pitch` elements. With `slabRows`
/// a power of two, it folds all columns, and each slab of so many rows into its own row of results.
template <class T, class E, class Term, class Op, class Out>
void foldColumns(Workspace& workspace, const E* matrix, std::size_t rows, std::size_t pitch,
                 std::size_t slabRows, const Term& term, const Op& op,
                 const FoldResults<T, Out>& results, std::size_t lo, std::size_t hi) {
  const std::size_t columns = hi - lo;
  std::size_t left = slabRows != 0 ? slabRows : ceilPowerOfTwo(rows);  // Rows for each result.
  ColumnPlan plan = planColumns<T>(rows, columns, pitch);
  const auto isLastPass = [&] { return smaller(rows, left) <= plan.slabRows; };
  const auto finish = [&](const auto* in, const auto& ofIn) {
    plan.slabRows = smaller(plan.slabRows, left);
    plan.firstResult = lo;
    launchColumns(workspace, in, plan, ofIn, op, results);
  };
  const auto shrink = [&](const auto* in, const auto& ofIn, T* out) {
    launchColumns(workspace, in, plan, ofIn, op, FoldResults<T, T>{out, {}});
    rows = divideUp(rows, plan.slabRows);
    left /= plan.slabRows;
    plan = planColumns<T>(rows, columns, columns);
  };
  if (isLastPass()) return finish(matrix + lo, term);

  // The passes take turns between two parts of the scratch. Each leaves at most 1/64 of its rows.
  const std::size_t slabs = divideUp(rows, plan.slabRows);
  T* in = static_cast<T*>(workspace.scratch((slabs + divideUp(slabs, 64)) * columns * sizeof(T)));
  T* out = in + slabs * columns;
  for (shrink(matrix + lo, term, in); !isLastPass(); std::swap(in, out)) {
    shrink(in, Unpaired{}, out);
  }
  finish(in, Unpaired{});
}

}  // namespace skepu::detail::gpu
