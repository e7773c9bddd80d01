// The host's stencil and pooling. Each row goes in strips. The inner loop stores nothing that it
// could also read, so the compiler vectorises it however many neighbours it takes. Where the output
// might be read, or gets non-temporal stores, a short strip is therefore computed in the L1 cache
// first.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/grid_point.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/stencil_inputs.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// A copy of a part of one input, with the edge mode already applied. The outputs that read it can
/// then be computed as inner ones.
struct PaddedTile {
  const void* origin;
  Position<3> pitches;  ///< Of the outer axes.
};

/// `count` outputs of one row, `spacing` apart, whose anchors are `inputSpacing` apart.
struct Strip {
  Position<4> first;
  std::size_t iteration;  ///< Of the first.
  std::ptrdiff_t count, spacing, inputSpacing;
  Stretch inner;             ///< Counted from the first.
  const PaddedTile* padded;  ///< If not null, one for each region, which the inner outputs read.
};

/// How `forEachStrip` cuts and orders the strips, and the inputs that it prefetches and pads.
struct StripWalk {
  std::size_t longest;  ///< The most outputs in a strip, a power of two.
  std::span<const InputRef> inputs;
  std::size_t regions;  ///< How many of those are not element-wise.
  bool isLarge;         ///< Whether the data outgrows the caches.
  bool keepsOrder;      ///< Whether each thread must run its iterations in order.
};

/// Has the team call `visit` on strips that make up what `shape` computes of the iterations
/// [lo, hi). A thread's first output never counts as inner, so its reads are checked.
void forEachStrip(const Team& team, const Stencil& shape, std::size_t lo, std::size_t hi,
                  const StripWalk& walk, FunctionRef<void(const Strip&)> visit);

/// Uses the leaf's cursor, so that consecutive grid points need no skip ahead.
template <class Value, class GridPoint>
SKEPU_DETAIL_INLINE Value argumentAt(Drawn<Value>& leaf, const GridPoint& point) {
  std::size_t run = 1;
  host::seek(leaf, point.ordinal(), run);
  return host::at<true>(leaf, point.ordinal());
}

template <class T, class Value, class GridPoint>
SKEPU_DETAIL_INLINE const Value& argumentAt(Awaited<T, Value>& leaf, const GridPoint&) {
  return leaf.known.item[0];
}
using detail::argumentAt;

template <class GridPoint, class Result, class Function, std::size_t... I, class... Leaves>
SKEPU_DETAIL_INLINE Result
atPoint(Apply<Result, Function, Fields<std::index_sequence<I...>, Leaves...>>& node,
        const GridPoint& point) {
  return node.function(host::argumentAt(field<I>(node.arguments), point)...);
}

/// A grid point whose first region or pool has already been built.
template <class Point>
struct WithView : Point {
  const typename Point::template View<0>& built;

  template <std::size_t K>
  SKEPU_FUNCTION decltype(auto) view(typename Point::template Storage<K>& storage) const {
    if constexpr (K == 0) {
      return built;
    } else {
      return Point::template view<K>(storage);
    }
  }
};

/// For a function that is not inlined, each region is copied to the stack. A copy of what has just
/// been stored piece by piece stalls the processor, so the regions are built some way ahead.
template <class PointAt, class Compute>
SKEPU_DETAIL_INLINE void withViewsAhead(Stretch range, const PointAt& pointAt,
                                        const Compute& compute) {
  using Point = decltype(pointAt(0));
  using View = typename Point::template View<0>;
  constexpr std::ptrdiff_t kAhead = 32;
  alignas(kCacheLine) Pack<View, kAhead> views;
  Record<> none;
  for (std::ptrdiff_t lo = range.lo; lo < range.hi; lo += kAhead) {
    const std::ptrdiff_t count = smaller(kAhead, range.hi - lo);
    for (std::ptrdiff_t k = 0; k < count; ++k)
      new (views.item + k) View(pointAt(lo + k).template view<0>(none));
    for (std::ptrdiff_t k = 0; k < count; ++k)
      compute(lo + k, WithView<Point>{pointAt(lo + k), views.item[k]});
  }
}

/// Computes some outputs of a strip. It is flattened because a compiler would find the user's
/// function too large to inline, counting the edge handling that only inlining removes.
template <Path P, class Source, class Inputs, class... Ts>
[[gnu::flatten]] SKEPU_DETAIL_INLINE void fillStrip(Source source, const Inputs& inputs,
                                                    const Strip& strip, Stretch range,
                                                    Ts*... results) {
  forEachLeaf(source, [](auto& leaf) { host::settle(leaf); });
  constexpr int kLast = Inputs::kRank - 1;
  using Point = StencilPoint<P, kLast, Inputs>;
  Position<Inputs::kRank> first;
  for (int d = 0; d <= kLast; ++d) first.x[d] = strip.first.x[d];
  constexpr bool kIsSpaced = P == Path::Inner || P == Path::NearEdge;
  const std::ptrdiff_t spacing = kIsSpaced ? strip.spacing : 1;
  const std::ptrdiff_t inputSpacing =
      kIsSpaced ? strip.inputSpacing : Point::strideOf(inputs.shape.axes[kLast]);
  if constexpr (kIsIndirect<decltype(source.function)> && P != Path::NearEdge) {
    withViewsAhead(
        range,
        [&](std::ptrdiff_t k) {
          return Point{inputs, first, k * spacing, k * inputSpacing};
        },
        [&](std::ptrdiff_t k, const WithView<Point>& point) {
          constructEach(std::index_sequence_for<Ts...>{}, host::atPoint(source, point),
                        (results + k)...);
        });
  } else {
    for (std::ptrdiff_t k = range.lo; k < range.hi; ++k) {
      const Point point{inputs, first, k * spacing, k * inputSpacing};
      constructEach(std::index_sequence_for<Ts...>{}, host::atPoint(source, point),
                    (results + k)...);
    }
  }
}

/// `inputs`, with the first `count` redirected to read `tiles`.
template <class Inputs>
Inputs withTiles(Inputs inputs, const PaddedTile* tiles, std::size_t count) {
  const PaddedTile* tile = tiles;
  forEachLeaf(inputs.all, [&](auto& input) {
    if (tile == tiles + count) return;
    input.origin = static_cast<decltype(input.origin)>(tile->origin);
    for (int d = 0; d < Inputs::kRank - 1; ++d) input.axes[d].pitch = tile->pitches.x[d];
    ++tile;
  });
  return inputs;
}

/// The stack that a thread needs to compute a stencil.
template <class Source, class Inputs, class Outputs>
inline constexpr std::size_t kStackForStencil = larger(kStackForLoop<Source, Inputs, Outputs>,
                                                       32 * Inputs::kBytes);

template <class T>
void storeStrip(T* out, const T* results, const Strip& strip, bool streams) {
  const std::size_t bytes = static_cast<std::size_t>(strip.count) * sizeof(T);
  if (strip.spacing != 1) {
    for (std::ptrdiff_t k = 0; k < strip.count; ++k)
      construct<T>(out + k * strip.spacing, results[k]);
  } else {
    storeBytes(out, results, bytes, streams);
  }
}

template <class Source, class Inputs, std::size_t... I, class... Outputs>
void stencil(const Team& team, const Source& source, const Inputs& inputs,
             const Fields<std::index_sequence<I...>, Outputs...>& outputs, std::size_t lo,
             std::size_t hi) {
  constexpr std::size_t kBytes = (sizeof(typename Outputs::Element) + ...);
  constexpr std::size_t kStrip =
      floorPowerOfTwo(1024 / largest(sizeof(typename Outputs::Element)...));
  constexpr std::size_t kWholeRows = std::size_t{1} << 30;
  constexpr std::size_t kNeverBelow = 1 << 20;
  const Stencil& shape = inputs.shape;
  const Axis& columns = shape.axes[Inputs::kRank - 1];
  const auto erased = inputs.erased();
  const std::size_t bytes = (hi - lo) * kBytes;
  const bool isLarge = bytes >= kNeverBelow && outgrowsCaches(bytes);
  // Non-temporal stores need whole cache lines, and short rows have few of those.
  const bool streams = isLarge && columns.extent >= static_cast<std::ptrdiff_t>(kStrip);
  // Results go straight to an output only if they lie side by side there, and nothing reads it.
  bool isDirect = !isLarge && shape.colour == Stencil::kNoColour && columns.refinement == 1 &&
                  sizeof...(I) == 1;
  for (std::size_t k = Inputs::kRegions; k < Inputs::kCount; ++k)
    isDirect &= erased.each[k].origin != field<0>(outputs).data;

  const auto compute = [&](const Strip& strip) {
    alignas(kCacheLine) Record<Pack<typename Outputs::Element, kStrip>...> results;
    const auto fill = [&]<Path P>(const Inputs& from, Stretch range) {
      if (range.lo == range.hi) return;
      vectorised([&](auto*... out) { fillStrip<P>(source, from, strip, range, out...); },
                 (isDirect ? denseAddress(field<I>(outputs), strip.iteration)
                           : field<I>(results).item)...);
    };
    const auto fillInner = [&](const Inputs& from) {
      withPath<Inputs::kIsPool>(shape.innerPath,
                                [&]<Path P>() { fill.template operator()<P>(from, strip.inner); });
    };
    fill.template operator()<Path::NearEdge>(inputs, {0, strip.inner.lo});
    strip.padded == nullptr ? fillInner(inputs)
                            : fillInner(withTiles(inputs, strip.padded, Inputs::kRegions));
    fill.template operator()<Path::NearEdge>(inputs, {strip.inner.hi, strip.count});
    if (isDirect) return;
    (storeStrip(denseAddress(field<I>(outputs), strip.iteration), field<I>(results).item, strip,
                streams),
     ...);
  };
  constexpr bool kIsChecked = kTakesIteration<decltype(Source::function)>;
  forEachStrip(
      team.withStack(kStackForStencil<Source, Inputs, Record<Outputs...>>), shape, lo, hi,
      StripWalk{isDirect ? kWholeRows : kStrip, erased, Inputs::kRegions, isLarge, kIsChecked},
      compute);
}

}  // namespace skepu::detail::host
