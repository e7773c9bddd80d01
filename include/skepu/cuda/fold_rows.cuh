// The GPU's fold of each row of a row-major matrix. By its length, a row shares a block with many
// others, gets a warp, or gets blocks of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/fold.cuh"

namespace skepu::detail::gpu {

/// Divides by a fixed divisor with a multiplication. Both numbers must be below 2^16.
struct SmallDivisor {
  explicit SmallDivisor(std::size_t divisor)
      : scaled(static_cast<unsigned>(((std::uint64_t{1} << 31) + divisor - 1) / divisor)) {}
  SKEPU_DETAIL_DEVICE int divide(int n) const { return static_cast<int>(__umulhi(2 * n, scaled)); }

  unsigned scaled;
};

/// A block copies as many short rows as fit into shared memory, with coalesced loads at any row
/// length. Each thread then folds runs of 16 values, and the runs' results likewise.
template <class T, class E>
struct RowStage {
  static constexpr std::size_t kWidest = larger(sizeof(T), sizeof(E));
  static constexpr bool kIsUsed = kWidest <= 16;
  static constexpr int kLoads = kWidest <= 4 ? 16 : kWidest <= 8 ? 8 : 4;
  static constexpr int kElements = kLoads * kBlock;
  static constexpr int kLongestRow = kElements / 4;
  static constexpr int kRun = 16;
};

/// The row length and the rows in each block of `foldShortRowsKernel`, with their divisors.
struct RowStagePlan {
  int length, rowsInBlock;
  SmallDivisor byLength, byRows;
};

/// Folds the runs of each of `rows` rows, and calls `take(row, run, value)` on the results.
/// Neighbouring threads take the same run of neighbouring rows, so a warp's runs are equally long.
template <class T, int Run, class E, class Term, class Op, class Take>
SKEPU_DETAIL_DEVICE void foldRowRuns(const E* in, int pitch, int length, int rows,
                                     const RowStagePlan& plan, const Term& term, const Op& op,
                                     const Take& take) {
  const int tasks = (length + Run - 1) / Run * plan.rowsInBlock;
#pragma unroll 1
  for (int task = static_cast<int>(threadIdx.x); task < tasks; task += kBlock) {
    const int run = plan.byRows.divide(task);
    const int row = task - run * plan.rowsInBlock;
    const E* values = in + row * pitch + run * Run;
    const auto valueAt = [&](int k) -> decltype(auto) {
      return gpu::termOf(term, values[k], run * Run + k);
    };
    if (row < rows) take(row, run, foldInThread<T, Run>(valueAt, op, length - run * Run));
  }
}

template <class T, class E, class Term, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldShortRowsKernel(const E* matrix, const __grid_constant__ RowStagePlan plan,
                        const __grid_constant__ Term term, const __grid_constant__ Op op,
                        const __grid_constant__ FoldResults<T, Out> results, std::size_t lo,
                        std::size_t hi) {
  using Stage = RowStage<T, E>;
  constexpr int kRun = Stage::kRun;
  __shared__ alignas(16) unsigned char elementBytes[Stage::kElements / 4 * 5 * sizeof(E)];
  __shared__ alignas(16) unsigned char runBytes[(Stage::kElements / 4 + 128) * sizeof(T)];
  E* elements = reinterpret_cast<E*>(elementBytes);
  const std::size_t first = lo + std::size_t{blockIdx.x} * plan.rowsInBlock;
  const auto rows = static_cast<int>(smaller<std::size_t>(hi - first, plan.rowsInBlock));
  const int thread = static_cast<int>(threadIdx.x);
  const int count = rows * plan.length;
  // Rows whose length is a multiple of 4 are padded by one element, to avoid bank conflicts.
  const int gap = plan.length % 4 == 0 ? 1 : 0;

  beginKernel(op);
  const E* from = matrix + first * plan.length + thread;
  Pack<E, Stage::kLoads> loaded;
#pragma unroll
  for (int k = 0; k < Stage::kLoads; ++k) {
    if (k * kBlock + thread < count) loaded.item[k] = from[k * kBlock];
  }
#pragma unroll
  for (int k = 0; k < Stage::kLoads; ++k) {
    const int i = k * kBlock + thread;
    if (i < count) elements[i + gap * plan.byLength.divide(i)] = loaded.item[k];
  }
  __syncthreads();

  T* out = reinterpret_cast<T*>(runBytes);
  int runs = (plan.length + kRun - 1) / kRun;
  const auto take = [&](int row, int run, const T& value) {
    if (runs == 1) {
      deliver(results, op, first + row, value);
    } else {
      out[row * (runs | 1) + run] = value;
    }
  };
  foldRowRuns<T, kRun>(elements, plan.length + gap, plan.length, rows, plan, term, op, take);
#pragma unroll 1
  while (runs > 1) {
    __syncthreads();
    const T* in = out;
    const int length = runs;
    out += Stage::kElements / 4;
    runs = (runs + kRun - 1) / kRun;
    foldRowRuns<T, kRun>(in, length | 1, length, rows, plan, Unpaired{}, op, take);
  }
}

/// A warp for each row.
template <class T, class E, class Term, class Op, class Out>
__global__ void __launch_bounds__(kBlock)
    foldRowsInWarpsKernel(const E* matrix, int length, const __grid_constant__ Term term,
                          const __grid_constant__ Op op,
                          const __grid_constant__ FoldResults<T, Out> results, std::size_t lo,
                          std::size_t hi) {
  const std::size_t row = lo + std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp;
  beginKernel(op);
  if (row >= hi) return;
  const Slot<T> value =
      foldInWarp<T>(rowAt<T>(matrix, row * length, term), op, row * length, length);
  if (laneIndex() == 0) deliver(results, op, row, value.item[0]);
}

/// Folds the rows [lo, hi), each of `length` > 0 elements.
template <class T, class E, class Term, class Op, class Out>
void foldRows(Workspace& workspace, const E* matrix, std::size_t length, const Term& term,
              const Op& op, const FoldResults<T, Out>& results, std::size_t lo, std::size_t hi) {
  using Line = typename RowSources<T, E, Term>::Line;
  using Tile = FoldTile<T, Line>;
  constexpr std::size_t kEnoughWarps = 8192;
  // A warp reads a product's vector with coalesced loads, so for a product the kernel with a warp
  // for each row takes a wider range of lengths.
  constexpr std::size_t kLongestStaged = RowStage<T, E>::kLongestRow / (kIsPairedRow<Line> ? 2 : 1);
  constexpr std::size_t kLongestInWarp =
      kIsPairedRow<Line> ? Tile::kMostIterations - 1 : Tile::kMostIterations / 2;
  const std::size_t rows = hi - lo;
  if constexpr (RowStage<T, E>::kIsUsed) {
    if (length <= kLongestStaged) {
      const std::size_t rowsInBlock = RowStage<T, E>::kElements / length;
      const RowStagePlan plan{static_cast<int>(length), static_cast<int>(rowsInBlock),
                              SmallDivisor(length), SmallDivisor(rowsInBlock)};
      return launch(foldShortRowsKernel<T, E, Term, Op, Out>, workspace,
                    divideUp(rows, rowsInBlock), matrix, plan, term, op, results, lo, hi);
    }
  }
  if (length <= (rows >= kEnoughWarps ? kLongestInWarp : 2 * Tile::kIterations)) {
    launch(foldRowsInWarpsKernel<T, E, Term, Op, Out>, workspace, divideUp(rows, kWarpsInBlock),
           matrix, static_cast<int>(length), term, op, results, lo, hi);
  } else {
    foldLongRows(workspace, RowSources<T, E, Term>{matrix, term}, op, results, length, lo, hi);
  }
}

}  // namespace skepu::detail::gpu
