// Reading the leaves of a source at a *site*. A stencil and a fold of pairs walk their own index
// space, so they know the coordinates of each step, and no leaf has to divide to find them.
//
// A site has `step()`; `row()` and `column()`; and `ordinal()`, which numbers its random draws.
// A stencil's also has `index(axis)`, `flatIndex()` and the `view` of its input.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/generator.hpp"
#include "skepu/core/source.hpp"

namespace skepu::detail {

template <class T, class Site>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE const T& argumentAt(const Constant<T>& leaf, const Site&) {
  return leaf.value;
}

template <class T, class Site>
SKEPU_DETAIL_INLINE const T& argumentAt(const Borrowed<T>& leaf, const Site&) {
  return *leaf.value;
}

template <class T, class Value, class Site>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Value argumentAt(const Awaited<T, Value>& leaf, const Site&) {
  return leaf.read();
}

template <class Make, bool Flat, class Site>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE typename Make::Value argumentAt(const Located<Make, Flat>& leaf,
                                                                   const Site& site) {
  if constexpr (std::is_same_v<Make, MakeStep>) {
    return site.step();
  } else if constexpr (Flat) {
    return leaf.make(site.flatIndex(), site.flatIndex());
  } else {
    return leaf.make(site.row(), site.column());
  }
}

template <class Index, int Rank, class Site>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Index argumentAt(const InVolume<Index, Rank>&,
                                                    const Site& site) {
  if constexpr (Rank == 4) {
    return {site.index(0), site.index(1), site.index(2), site.index(3)};
  } else {
    return {site.index(0), site.index(1), site.index(2)};
  }
}

template <class Value, class Site>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Value argumentAt(const Drawn<Value>& leaf, const Site& site) {
  return Value(skipAhead<Value::kDraws>(leaf.origin, site.ordinal()));
}

/// A stencil's input. `room` lasts until the function that takes the result has returned.
template <class T, class Site>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE auto argumentAt(const Elements<T>&, const Site& site,
                                                   typename Site::Room&& room = {}) {
  return site.view(room);
}

}  // namespace skepu::detail
