// A row of a matrix as a source on a GPU. Its iterations are positions in the matrix.
#pragma once

#include <cstddef>

#include "skepu/cuda/evaluate.cuh"

namespace skepu::detail {

/// A row, paired with a vector. Its folds begin at whole packs of the vector, so only the matrix
/// can be out of alignment.
template <class T, class E, class Function, class X>
struct PairedRow {
  const E* matrix;
  Paired<Function, X> term;  ///< Shifted, so that it too is indexed by position.
};

template <class Source>
inline constexpr bool kIsPairedRow = false;
template <class T, class E, class Function, class X>
inline constexpr bool kIsPairedRow<PairedRow<T, E, Function, X>> = true;

/// The vector comes from the caches, so it does not count among the bytes in flight.
template <class T, class E, class Function, class X>
inline constexpr Traffic kTraffic<PairedRow<T, E, Function, X>>{larger(sizeof(E), sizeof(X)),
                                                                larger(sizeof(E), sizeof(X))};

namespace gpu {

template <class T, class E>
SKEPU_FUNCTION Elements<const E> rowAt(const E* matrix, std::size_t, const Unpaired&) {
  return {matrix, 1};
}

template <class T, class E, class Function, class X>
SKEPU_FUNCTION PairedRow<T, E, Function, X> rowAt(const E* matrix, std::size_t first,
                                                  const Paired<Function, X>& term) {
  return {matrix, {term.function, term.along - first}};
}

template <int N, Shape S, class T, class E, class Function, class X>
SKEPU_FUNCTION bool hasShape(const PairedRow<T, E, Function, X>& row, std::size_t iteration) {
  return gpu::hasShape<N, S>(Elements<const E>{row.matrix, 1}, iteration);
}

template <int N, class T, class E, class Function, class X>
struct Fetched<N, PairedRow<T, E, Function, X>> {
  using Row = PairedRow<T, E, Function, X>;
  Pack<E, N> elements;
  Pack<X, N> partners;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Row& row, std::size_t iteration, int count) {
    if constexpr (S == Shape::Contiguous && sizeof(E) >= 4) {
      // With no test of the alignment between them, all loads of a tile are in flight at once.
#pragma unroll
      for (int k = 0; k < N; ++k) elements.item[k] = row.matrix[iteration + k];
    } else {
      load<N, S>(elements, Elements<const E>{row.matrix, 1}, iteration, count);
    }
    constexpr Shape kOfVector = S == Shape::Any ? S : Shape::Aligned;
    load<N, kOfVector>(partners, Elements<const X>{row.term.along, 1}, iteration, count);
  }
  SKEPU_DETAIL_DEVICE T value(const Row& row, int k) const {
    return row.term.function(elements.item[k], partners.item[k]);
  }
};

}  // namespace gpu
}  // namespace skepu::detail
