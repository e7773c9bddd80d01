// The index space of all pairs: position (i, j) takes element i of each vertical input, and element
// j of each horizontal one.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/multiple.hpp"
#include "skepu/core/source.hpp"

namespace skepu::detail {

/// Reads a vertical or a horizontal input, in a `Located` leaf.
template <class T, bool IsVertical>
struct MakeSide {
  using Value = T;
  const T* data;

  SKEPU_FUNCTION const T& operator()(std::size_t row, std::size_t column) const {
    return data[IsVertical ? row : column];
  }
};

template <class Make>
inline constexpr bool kIsSide = false;
template <class T, bool IsVertical>
inline constexpr bool kIsSide<MakeSide<T, IsVertical>> = true;

/// A source over pairs in rows of `columns`, from one that would read its inputs element by
/// element. Those of its leaves before position `FirstHorizontal` become vertical.
template <std::size_t FirstHorizontal, class Source>
auto overPairs(const Source& source, std::size_t columns) {
  return withLeaves(source, [&]<std::size_t I, class Leaf>(std::integral_constant<std::size_t, I>,
                                                           const Leaf& leaf) {
    if constexpr (kIsElements<Leaf>) {
      using T = std::remove_cvref_t<decltype(*leaf.data)>;
      return Located<MakeSide<T, (I < FirstHorizontal)>, false>{{leaf.data}, 0, columns};
    } else {
      return leaf;
    }
  });
}

/// The folds of the lines [lo, hi), each of `length` > 0 pairs, and where they go. A *line* is a
/// row of the pairs, or a column. Pair k of line r is iteration `r * length + k`.
template <class T, class Outputs>
struct PairFolds {
  std::size_t lo, hi, length;
  Outputs outputs;
  Maybe<T> start;
};

}  // namespace skepu::detail
