// How the GPU's folds of sparse rows load their entries, and keep their terms.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/row_tiles.hpp"
#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// A load with the evict-first hint, for data that is read once. That keeps the vector in the
/// caches.
template <class T>
SKEPU_DETAIL_DEVICE void loadOnce(Slot<T>& slot, const T* from) {
  if constexpr (kWordSize<T, 1> == sizeof(T)) {
    const auto word = __ldcs(reinterpret_cast<const Word<sizeof(T)>*>(from));
    memcpy(slot.item, &word, sizeof(T));
  } else {
    loadAligned<1>(slot, from);
  }
}

/// The terms of a tile, in shared memory. A gap after every 32 avoids bank conflicts for rows of
/// any equal length.
template <class T>
struct StagedTerms {
  static constexpr int kCapacity = kTileEntries + kTileEntries / 32;

  SKEPU_DETAIL_DEVICE T& operator[](unsigned i) const { return data[i + i / 32]; }

  /// Folds 0 < `count` < 2 * Most terms. Each bit of the count is a subtree, so from the lowest bit
  /// on, each is the left operand of all before it.
  template <int Most, int N = 1, class Op>
  SKEPU_DETAIL_DEVICE void fold(Slot<T>& slot, const Op& op, unsigned first, unsigned count) const {
    if ((count & N) != 0) {
      const unsigned begin = first + (count & ~(2U * N - 1));
      const T left =
          foldInThread<T, N>([&](int k) -> const T& { return (*this)[begin + k]; }, op, N);
      slot.item[0] = (count & (N - 1)) != 0 ? gpu::combine(op, left, slot.item[0]) : left;
    }
    if constexpr (N < Most) fold<Most, 2 * N>(slot, op, first, count);
  }

  /// Folds `count` > 0 terms into the first lane. Called by the whole warp.
  template <class Op>
  SKEPU_DETAIL_DEVICE Slot<T> foldTogether(const Op& op, int first, int count) const {
    const int shift = 32 - __clz((count - 1) / kWarp);
    const int own = min(count - (laneIndex() << shift), 1 << shift);
    Slot<T> slot;
    if (own > 0) fold<kTileEntries / kWarp>(slot, op, first + (laneIndex() << shift), own);
    foldLanes(slot, op, laneIndex(), ((count - 1) >> shift) + 1, kWarp);
    return slot;
  }

  T* data;
};

/// The entries of a row, counted from the first of its tile.
struct RowSpan {
  int begin = 0, count = 0;

  RowSpan() = default;
  SKEPU_DETAIL_DEVICE RowSpan(const std::uint16_t* ends, int row, int rows) {
    if (row >= rows) return;
    begin = row != 0 ? ends[row - 1] : 0;
    count = ends[row] - begin;
  }
};

/// Calls `take(k, term)` for the N entries that lie `Spacing` apart from `first` on, as far as they
/// are among the next `left`. All their loads are in flight together. Called by the whole warp.
template <class T, int N, int Spacing, class E, class Function, class X, class Take>
SKEPU_DETAIL_DEVICE void forEachSparseTerm(const TiledRows<E>& rows,
                                           const Paired<Function, X>& term, std::size_t first,
                                           int left, const Take& take) {
  const std::uint32_t* firstColumn = rows.columns + first;
  const E* firstValue = rows.values + first;
  Slot<std::uint32_t> columns[N];
  Slot<E> values[N];
  Slot<X> partners[N];
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k * Spacing < left) loadOnce(columns[k], firstColumn + k * Spacing);
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k * Spacing < left) loadOnce(values[k], firstValue + k * Spacing);
  }
  __syncwarp();  // Or nvcc waits for the columns before it loads the values.
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k * Spacing < left) loadAligned<1>(partners[k], term.along + columns[k].item[0]);
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k * Spacing < left)
      take(k, static_cast<T>(term.function(values[k].item[0], partners[k].item[0])));
  }
}

}  // namespace skepu::detail::gpu
