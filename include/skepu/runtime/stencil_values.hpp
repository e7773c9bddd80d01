// A stencil's results by the number of the iteration, for a call that takes them as an expression.
#pragma once

#include <cstddef>

#include "skepu/core/source.hpp"
#include "skepu/core/wide_divisor.hpp"
#include "skepu/runtime/stencil_inputs.hpp"

namespace skepu::detail {

/// A leaf whose value is `source` at the grid point of each iteration. host/stencil_values.hpp and
/// cuda/stencil_values.cuh say how to read it.
template <class T, class Source, class Inputs>
struct StencilValues {
  static constexpr int kLast = Inputs::kRank - 1;

  Source source;
  Inputs inputs;
  WideDivisor extents[Inputs::kRank];

  SKEPU_FUNCTION Position<Inputs::kRank> positionOf(std::size_t iteration) const {
    Position<Inputs::kRank> position;
    for (int d = kLast; d > 0; --d)
      position.x[d] = static_cast<std::ptrdiff_t>(extents[d].takeFrom(iteration));
    position.x[0] = static_cast<std::ptrdiff_t>(iteration);
    return position;
  }

  /// Whether the output at `position` is an inner one. The first of a row never counts as that, so
  /// that its reads are checked against the radius.
  SKEPU_FUNCTION bool isInner(const Position<Inputs::kRank>& position) const {
    return position.x[kLast] != 0 && inputs.template isInner<false>(position);
  }
};

template <class T, class Function, class Leaves, class Inputs>
auto stencilValues(const Apply<T, Function, Leaves>& source, const Inputs& inputs) {
  return StencilValues<T, Apply<T, Function, Leaves>, Inputs>{source, inputs, {}};
}

template <class T, class Source, class Inputs>
inline constexpr Traffic kTraffic<StencilValues<T, Source, Inputs>> =
    kTraffic<Source> + Traffic{Inputs::kBytes, larger(sizeof(T), Inputs::kWidest), false, true};
template <class T, class Source, class Inputs>
inline constexpr bool kBorrows<StencilValues<T, Source, Inputs>> = kBorrows<Source>;

}  // namespace skepu::detail
