// Reading the leaves of a source at a *grid point*. A stencil and a fold of pairs walk their own
// index space, so they know the coordinates of each iteration, and no leaf has to divide to find
// them.
//
// A GridPoint type has `iteration()`; `row()` and `column()`; and `ordinal()`, which numbers its
// random draws. A stencil's also has `index(axis)`, `flatIndex()`, and the `view` or the `element`
// of each input.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/generator.hpp"
#include "skepu/core/source.hpp"

namespace skepu::detail {

template <class T, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T& argumentAt(const Constant<T>& leaf, const GridPoint&) {
  return leaf.value;
}

template <class T, class GridPoint>
SKEPU_DETAIL_INLINE const T& argumentAt(const Borrowed<T>& leaf, const GridPoint&) {
  return *leaf.value;
}

template <class T, class Value, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Value argumentAt(const Awaited<T, Value>& leaf,
                                                    const GridPoint&) {
  return leaf.read();
}

template <class Make, bool Flat, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE typename Make::Value argumentAt(const Located<Make, Flat>& leaf,
                                                                   const GridPoint& point) {
  if constexpr (std::is_same_v<Make, MakeIteration>) {
    return point.iteration();
  } else if constexpr (Flat) {
    return leaf.make(point.flatIndex(), point.flatIndex());
  } else {
    return leaf.make(point.row(), point.column());
  }
}

template <class Index, int Rank, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Index argumentAt(const InVolume<Index, Rank>& leaf,
                                                    const GridPoint& point) {
  if constexpr (Rank == 4) {
    return leaf.fromCorner(point.index(0), point.index(1), point.index(2), point.index(3));
  } else {
    return leaf.fromCorner(point.index(0), point.index(1), point.index(2));
  }
}

template <class Value, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Value argumentAt(const Drawn<Value>& leaf,
                                                    const GridPoint& point) {
  return Value(skipAhead<Value::kDraws>(leaf.origin, point.ordinal()));
}

/// The leaves for input K of a stencil: a region or a pool, and an element-wise input.
template <std::size_t K>
struct ViewOfInput {};
template <std::size_t K>
struct ElementOfInput {};

/// The view may refer to `storage`, a temporary that lives until the user function has returned.
template <std::size_t K, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE decltype(auto) argumentAt(
    const ViewOfInput<K>&, const GridPoint& point,
    typename GridPoint::template Storage<K>&& storage = {}) {
  return point.template view<K>(storage);
}

template <std::size_t K, class GridPoint>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE const auto& argumentAt(const ElementOfInput<K>&,
                                                          const GridPoint& point) {
  return point.template element<K>();
}

}  // namespace skepu::detail
