// The host's fold of each row of a sparse matrix, tile by tile.
#pragma once

#include <cstddef>

#include "skepu/core/row_tiles.hpp"
#include "skepu/host/fold_lines.hpp"

namespace skepu::detail::host {

/// Folds the terms of runs of entries. It is passed by value, so that no store can alias it.
template <class T, class E, class Term, class Op>
struct EntryFolder {
  static constexpr std::size_t kUnrolled = 16;

  template <std::size_t N>
  SKEPU_DETAIL_INLINE T foldExactly(std::size_t first) const {
    if constexpr (N == 1) {
      return static_cast<T>(termOf(term, values[first], columns[first]));
    } else {
      const T left = foldExactly<N / 2>(first);
      return combine(op, left, foldExactly<N / 2>(first + N / 2));
    }
  }

  /// For 0 < `count` < 2 N. Each bit of the count is a subtree, the highest on the left.
  template <std::size_t N>
  SKEPU_DETAIL_INLINE T foldBelowTwice(std::size_t first,
                                       [[maybe_unused]] std::size_t count) const {
    if constexpr (N == 1) {
      return foldExactly<1>(first);
    } else {
      const std::size_t inLeft = count & N;
      const T left = inLeft != 0 ? foldExactly<N>(first) : T();
      if (inLeft == count) return left;
      const T right = foldBelowTwice<N / 2>(first + inLeft, count - inLeft);
      return inLeft != 0 ? combine(op, left, right) : right;
    }
  }

  [[gnu::noinline]] T foldMany(std::size_t first, std::size_t count) const {
    if (count < 2 * kUnrolled) return foldBelowTwice<kUnrolled>(first, count);
    const std::size_t split = leftLength(count);
    const T left = foldMany(first, split);
    return combine(op, left, foldMany(first + split, count - split));
  }

  SKEPU_DETAIL_INLINE T operator()(std::size_t first, std::size_t count) const {
    return count < 2 * kUnrolled ? foldBelowTwice<kUnrolled>(first, count) : foldMany(first, count);
  }

  const E* values;
  const std::uint32_t* columns;
  Term term;
  Op op;
};

/// Folds the tiles [lo, hi).
template <class T, class E, class Term, class Op, class Out>
void foldTiles(const Team& team, const TiledRows<E>& rows, const Term& term, const Op& op,
               const TileResults<T, Out>& results, std::size_t lo, std::size_t hi) {
  const Team workers = team.withStack(kStackForFold<T, E, Out>);
  parallelFor(workers, lo, hi, [&](std::size_t index, std::size_t last) {
    const EntryFolder<T, E, Term, Op> folder{rows.values, rows.columns, term, op};
    const TileResults<T, Out> to = results;
    for (; index < last; ++index) {
      const RowTile tile = rows.tiles[index];
      if (tile.rows == 0) {
        construct<T>(to.ofPieces + index, folder.foldMany(tile.firstEntry, tile.entries));
      }
      for (std::size_t row = tile.firstRow, begin = 0; row < tile.firstRow + tile.rows; ++row) {
        const std::size_t end = rows.rowEnds[row];
        if (begin == end) {
          to.ofRows.out[row] = to.ofEmptyRow;
          continue;
        }
        const T value = folder(tile.firstEntry + begin, end - begin);
        deliver(to.ofRows, op, row, &value, 1);
        begin = end;
      }
    }
  });
}

/// Folds the results of the pieces of each of `count` rows.
template <class T, class Op, class Out>
void foldPieces(const Team&, const LongRow* rows, std::size_t count, const T* ofPieces,
                const Op& op, const FoldResults<T, Out>& results) {
  runWithStack(kStackForFold<T, Out>, [&] {
    for (const LongRow* row = rows; row != rows + count; ++row) {
      const T value =
          foldSerially<T>(Elements<const T>{ofPieces, 1}, op, row->firstTile, row->pieces);
      deliver(results, op, row->row, &value, 1);
    }
  });
}

}  // namespace skepu::detail::host
