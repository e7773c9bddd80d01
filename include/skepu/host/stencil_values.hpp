// Reading a stencil's expression on the host: a short strip at a time, by the stencil's own loops.
#pragma once

#include <cstddef>

#include "skepu/host/stencil.hpp"
#include "skepu/runtime/stencil_values.hpp"

namespace skepu::detail::host {

/// The `Maker` of a Buffered leaf.
template <class T, class Source, class Inputs>
struct StripMaker {
  StencilValues<T, Source, Inputs> values;

  /// The outputs are all inner ones, or all near an edge, and lie in one row.
  [[gnu::noinline]] std::size_t fill(std::size_t iteration, std::size_t most, T* to) const {
    constexpr int kLast = Inputs::kRank - 1;
    const Inputs& inputs = values.inputs;
    const Axis& columns = inputs.shape.axes[kLast];
    const Position first = values.positionOf(iteration);
    const std::ptrdiff_t column = first.x[kLast],
                         firstInner = larger<std::ptrdiff_t>(columns.inner.lo, 1);
    const bool isInner = values.isInner(first);
    const std::ptrdiff_t end = isInner               ? columns.inner.hi
                               : column < firstInner ? firstInner
                                                     : columns.extent;
    const std::ptrdiff_t count = smaller(end - column, static_cast<std::ptrdiff_t>(most));
    Strip strip{{}, iteration, count, 1, 1, {}, nullptr};
    for (int d = 0; d <= kLast; ++d) strip.first.x[d] = first.x[d];
    const auto compute = [&]<Path P>() {
      vectorised([&](T* out) { fillStrip<P>(values.source, inputs, strip, {0, count}, out); }, to);
    };
    if (!isInner) {
      compute.template operator()<Path::NearEdge>();
    } else {
      prefetchAfter(first, static_cast<std::size_t>(count));
      inputs.shape.innerPath == Path::Usual ? compute.template operator()<Path::Usual>()
                                            : compute.template operator()<Path::Dense>();
    }
    return static_cast<std::size_t>(count);
  }

 private:
  /// Prefetches the furthest slab that each input is read in.
  void prefetchAfter(const Position<Inputs::kRank>& first, std::size_t count) const {
    forEachLeaf(values.inputs.all, [&](const auto& input) {
      std::ptrdiff_t element = input.axes[0].reach * input.axes[0].pitch;
      for (int d = 0; d < Inputs::kRank; ++d)
        element += (input.axes[d].anchor + first.x[d]) * input.axes[d].pitch;
      for (std::size_t byte = 0; byte < count * sizeof(*input.origin); byte += kCacheLine)
        prefetchLine(input.origin + element, kPrefetchBytes + byte);
    });
  }
};

template <class T, class Source, class Inputs>
Buffered<T, StripMaker<T, Source, Inputs>> buffered(
    const StencilValues<T, Source, Inputs>& values) {
  return {{values}};
}

}  // namespace skepu::detail::host

// nvcc 12.1 mistranslates a variable template's specialisation that has a qualified name.
namespace skepu::detail {

template <class T, class Source, class Inputs>
inline constexpr Traffic kTraffic<host::StripMaker<T, Source, Inputs>> =
    kTraffic<StencilValues<T, Source, Inputs>>;
template <class T, class Source, class Inputs>
inline constexpr bool kBorrows<host::StripMaker<T, Source, Inputs>> = kBorrows<Source>;

}  // namespace skepu::detail
