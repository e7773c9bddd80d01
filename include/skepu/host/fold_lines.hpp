// The host's folds of each row, or of each column, of a row-major matrix.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/host/fold.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {

/// The line of `matrix` that begins at position `first`, as a source whose iterations are
/// positions.
template <class T, class E>
Elements<const E> lineAt(const E* matrix, std::size_t, const Unpaired&) {
  return {matrix, 1};
}

template <class T, class E, class Function, class X>
auto lineAt(const E* matrix, std::size_t first, const Paired<Function, X>& term) {
  using Leaves = Record<Elements<const E>, Elements<const X>>;
  return Apply<T, Function, Leaves>{term.function, {{{matrix, 1}}, {{term.along - first, 1}}}};
}

/// Stores `count` folds as the results from `first` on.
template <class T, class Out, class Op>
void deliver(const FoldResults<T, Out>& results, const Op& op, std::size_t first, const T* folds,
             std::size_t count) {
  Out* out = results.out + first;
  if (results.start.isSet) {
    const T start = results.start.get();
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Out>(combine(op, start, folds[i]));
  } else {
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<Out>(folds[i]);
  }
}

/// The terms of `rows` adjacent rows from `first` on, as an array of T.
template <class T, class E, class Term>
const T* materialiseRows(const E* matrix, std::size_t length, const Term& term, std::size_t first,
                         std::size_t rows, T* buffer) {
  if constexpr (std::is_same_v<Term, Unpaired>) {
    return valuesOf(Elements<const E>{matrix, 1}, first * length, rows * length, buffer);
  } else {
    vectorised(
        [=](T* terms) {
          for (std::size_t row = 0; row < rows; ++row) {
            const E* in = matrix + (first + row) * length;
            T* out = terms + row * length;
            for (std::size_t k = 0; k < length; ++k) construct<T>(out + k, termOf(term, in[k], k));
          }
        },
        buffer);
    return buffer;
  }
}

/// Folds the rows [lo, hi), each of `length` > 0 elements.
template <class T, class E, class Term, class Op, class Out>
void foldRows(const Team& team, const E* matrix, std::size_t length, const Term& term, const Op& op,
              const FoldResults<T, Out>& results, std::size_t lo, std::size_t hi) {
  constexpr std::size_t kBatch = larger<std::size_t>(2048 / sizeof(T), 2);
  const auto sourceOf = [&](std::size_t row) { return lineAt<T>(matrix, row * length, term); };
  if (length > 16 * kTile<T> && hi - lo < 4 * team.threads) {  // Too few rows for the threads.
    for (std::size_t row = lo; row < hi; ++row) {
      Pack<T, 1> value;
      fold<T>(team, sourceOf(row), op, row * length, length, value.item);
      deliver<T>(results, op, row, value.item, 1);
    }
    return;
  }
  const Team workers = team.withStack(kStackForFold<T, E, Out>);
  parallelFor(workers, lo, hi, [&](std::size_t row, std::size_t end) {
    const std::size_t rowsInTile = kBatch / length;
    for (; row < end && rowsInTile < 2; ++row) {
      const T value = foldSerially<T>(sourceOf(row), op, row * length, length);
      deliver(results, op, row, &value, 1);
    }
    // Short rows are folded many at a time, so that they too fill the vector registers.
    alignas(kCacheLine) Pack<T, kBatch> buffer, scratch;
    for (; row < end; row += rowsInTile) {
      const std::size_t rows = smaller(rowsInTile, end - row);
      prefetch(Elements<const E>{matrix, 1}, row * length, rows * length);
      const T* values = materialiseRows(matrix, length, term, row, rows, buffer.item);
      deliver(results, op, row, foldLevels(values, scratch.item, rows, length, op), rows);
    }
  });
}

/// `left[j]` becomes `left[j] op right[j]`.
template <class T, class Op>
void combineEach(T* __restrict left, const T* __restrict right, std::size_t count, const Op op) {
  for (std::size_t j = 0; j < count; ++j) construct<T>(left + j, combine(op, left[j], right[j]));
}

/// How many columns are folded side by side: one *band*.
template <class T>
inline constexpr std::size_t kBand = floorPowerOfTwo(8192 / sizeof(T));

/// As `foldBand`, for 8 rows, 2 or 1.
template <class T, class E, class Op, class Term>
SKEPU_DETAIL_INLINE void foldFewRows(T* out, const E* in, std::size_t pitch, std::size_t rows,
                                     std::size_t width, const Op op, const Term term) {
  const auto one = [&](std::size_t row, std::size_t j) {
    return static_cast<T>(termOf(term, in[row * pitch + j], row));
  };
  const auto two = [&](std::size_t row, std::size_t j) {
    return combine(op, one(row, j), one(row + 1, j));
  };
  const auto four = [&](std::size_t row, std::size_t j) {
    return combine(op, two(row, j), two(row + 2, j));
  };
  if (rows == 8) {
    const auto eight = [&](std::size_t first, std::size_t count) {
      for (std::size_t j = first; j < first + count; ++j) {
        construct<T>(out + j, combine(op, four(0, j), four(4, j)));
      }
    };
    // Each cache line of columns prefetches eight lines of later rows, in the order of their
    // addresses.
    constexpr std::size_t kLine = larger<std::size_t>(kCacheLine / sizeof(E), 1);
    const std::size_t lines = width / kLine;
    const std::size_t rowBytes = pitch * sizeof(E);
    std::size_t ahead = larger(8 * rowBytes, kPrefetchBytes);
    for (std::size_t line = 0, asked = 0; line < lines; ++line) {
      for (int k = 0; k < 8; ++k) {
        prefetchLine(in, ahead + asked * kCacheLine);
        if (++asked < lines) continue;
        asked = 0;
        ahead += rowBytes;
      }
      eight(line * kLine, kLine);
    }
    eight(lines * kLine, width % kLine);
  } else if (rows == 2) {
    for (std::size_t j = 0; j < width; ++j) construct<T>(out + j, two(0, j));
  } else {
    for (std::size_t j = 0; j < width; ++j) construct<T>(out + j, one(0, j));
  }
}

/// `out[j]` becomes the fold of column j < `width` of `rows` > 0 rows that lie `pitch` apart.
template <class T, class E, class Op, class Term = Unpaired>
void foldBand(T* out, const E* in, std::size_t pitch, std::size_t rows, std::size_t width,
              const Op& op, const Term& term = {}) {
  if (rows == 8 || rows <= 2)
    return vectorised([&](T* folds) { foldFewRows(folds, in, pitch, rows, width, op, term); }, out);
  const std::size_t split = leftLength(rows);
  alignas(kCacheLine) Pack<T, kBand<T>> right;
  foldBand(out, in, pitch, split, width, op, term);
  foldBand(right.item, in + split * pitch, pitch, rows - split, width, op, term.from(split));
  combineEach(out, right.item, width, op);
}

/// Folds the columns [lo, hi) of a matrix with `rows` > 0 rows of `pitch` elements.
template <class T, class E, class Term, class Op, class Out>
void foldWholeColumns(const Team& team, const E* matrix, std::size_t rows, std::size_t pitch,
                      const Term& term, const Op& op, const FoldResults<T, Out>& results,
                      std::size_t lo, std::size_t hi) {
  constexpr std::size_t kStack = kStackForFold<T, E, Out>;
  const std::size_t columns = hi - lo;
  const std::size_t bands = divideUp(columns, kBand<T>);
  const auto widthOf = [&](std::size_t band) {
    return smaller(kBand<T>, columns - band * kBand<T>);
  };
  const auto finish = [&](const Team& workers, const auto* in, std::size_t count,
                          std::size_t inPitch, const auto& ofIn) {
    parallelFor(
        workers.forTasks().withStack(kStack), 0, bands, [&](std::size_t band, std::size_t end) {
          alignas(kCacheLine) Pack<T, kBand<T>> folds;
          for (; band < end; ++band) {
            foldBand(folds.item, in + band * kBand<T>, inPitch, count, widthOf(band), op, ofIn);
            deliver<T>(results, op, lo + band * kBand<T>, folds.item, widthOf(band));
          }
        });
  };

  // Where there are too few bands for the threads, the rows are divided into slabs as well. A slab
  // is a subtree of each column, and is tall enough that the partial results stay below 1 % of the
  // matrix. A watched loop on one core needs them too, since it may get more threads.
  const std::size_t threads = team.threads == 1 && team.watch != nullptr ? 8 : team.threads;
  const std::size_t wantedSlabs = threads == 1 ? 1 : divideUp(16 * threads, bands);
  const std::size_t slabRows =
      larger<std::size_t>(ceilPowerOfTwo(divideUp(rows, wantedSlabs)), 128);
  const std::size_t slabs = divideUp(rows, slabRows);
  if (slabs == 1) return finish(team, matrix + lo, rows, pitch, term);

  const HostScratch scratch(slabs * columns * sizeof(T));
  T* partials = reinterpret_cast<T*>(scratch.data());
  parallelFor(team.forTasks().withStack(kStack), 0, slabs * bands,
              [&](std::size_t task, std::size_t end) {
                // Folded in a local array and then copied, since the partial results of a narrow
                // matrix share cache lines.
                alignas(kCacheLine) Pack<T, kBand<T>> folds;
                for (; task < end; ++task) {
                  const std::size_t slab = task / bands;
                  const std::size_t band = task % bands;
                  foldBand(folds.item, matrix + slab * slabRows * pitch + lo + band * kBand<T>,
                           pitch, smaller(slabRows, rows - slab * slabRows), widthOf(band), op,
                           term.from(slab * slabRows));
                  deliver<T>(FoldResults<T, T>{partials, {}}, op, slab * columns + band * kBand<T>,
                             folds.item, widthOf(band));
                }
              });
  finish(bands > 1 ? team : Team{}, static_cast<const T*>(partials), slabs, columns, Unpaired{});
}

/// The same, or with `slabRows` above 0, each slab of so many rows into its own row of results.
template <class T, class E, class Term, class Op, class Out>
void foldColumns(const Team& team, const E* matrix, std::size_t rows, std::size_t pitch,
                 std::size_t slabRows, const Term& term, const Op& op, FoldResults<T, Out> results,
                 std::size_t lo, std::size_t hi) {
  const std::size_t height = slabRows != 0 ? slabRows : rows;
  Out* const out = results.out;
  for (std::size_t top = 0; top < rows; top += height) {
    results.out = out + top / height * pitch;
    foldWholeColumns(team, matrix + top * pitch, smaller(height, rows - top), pitch, term.from(top),
                     op, results, lo, hi);
  }
}

}  // namespace skepu::detail::host
