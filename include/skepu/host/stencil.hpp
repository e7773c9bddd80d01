// The host's stencil and pooling. Each row goes in strips. The inner loop stores nothing that it
// could also read, so the compiler vectorises it however many neighbours it takes. Where the output
// might be read, or gets non-temporal stores, a short strip is therefore computed in the L1 cache
// first.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/grid_point.hpp"
#include "skepu/core/neighbours.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// A copy of the input of some outputs near an edge, with the edge mode already applied. Those
/// outputs can then be computed as inner ones.
struct PaddedTile {
  const void* origin;
  Position<3> pitches;  ///< Of the outer axes.
};

/// `count` outputs of one row, `spacing` apart.
struct Strip {
  Position<4> first;
  std::size_t iteration;  ///< Of the first.
  std::ptrdiff_t count, spacing;
  Stretch inner;             ///< Counted from the first.
  const PaddedTile* padded;  ///< If not null, the inner outputs read this.
};

/// How `forEachStrip` cuts and orders the strips, and the input that it prefetches and pads.
struct StripWalk {
  std::size_t longest;  ///< The most outputs in a strip, a power of two.
  const void *input, *pad;
  std::size_t elementSize;  ///< Of the input.
  bool isLarge;             ///< Whether the data outgrows the caches.
  bool keepsOrder;          ///< Whether each thread must run its iterations in order.
};

/// Has the team call `visit` on strips that make up what `shape` computes of the iterations
/// [lo, hi).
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

/// A grid point whose region or pool has already been built.
template <class Point>
struct WithView : Point {
  const typename Point::View& built;

  SKEPU_FUNCTION const typename Point::View& view(typename Point::Storage&) const { return built; }
};

/// For a function that is not inlined, each region is copied to the stack. A copy of what has just
/// been stored piece by piece stalls the processor, so the regions are built some way ahead.
template <class PointAt, class Compute>
SKEPU_DETAIL_INLINE void withViewsAhead(Stretch range, const PointAt& pointAt,
                                        const Compute& compute) {
  using Point = decltype(pointAt(0));
  constexpr std::ptrdiff_t kAhead = 32;
  alignas(kCacheLine) Pack<typename Point::View, kAhead> views;
  typename Point::Storage none;
  for (std::ptrdiff_t lo = range.lo; lo < range.hi; lo += kAhead) {
    const std::ptrdiff_t count = smaller(kAhead, range.hi - lo);
    for (std::ptrdiff_t k = 0; k < count; ++k)
      new (views.item + k) typename Point::View(pointAt(lo + k).view(none));
    for (std::ptrdiff_t k = 0; k < count; ++k)
      compute(lo + k, WithView<Point>{pointAt(lo + k), views.item[k]});
  }
}

/// Computes some outputs of a strip. It is flattened because a compiler would find the user's
/// function too large to inline, counting the edge handling that only inlining removes.
template <Path P, class Source, class Input, class... Ts>
[[gnu::flatten]] SKEPU_DETAIL_INLINE void fillStrip(Source source, const Input& input,
                                                    const Strip& strip, Stretch range,
                                                    Ts*... results) {
  forEachLeaf(source, [](auto& leaf) { host::settle(leaf); });
  Position<Input::kRank> first;
  for (int d = 0; d < Input::kRank; ++d) first.x[d] = strip.first.x[d];
  const std::ptrdiff_t spacing = P == Path::Inner || P == Path::NearEdge ? strip.spacing : 1;
  using Point = StencilPoint<P, Input::kRank - 1, Input>;
  if constexpr (kIsIndirect<decltype(source.function)> && P != Path::NearEdge) {
    withViewsAhead(
        range,
        [&](std::ptrdiff_t k) {
          return Point{input, first, k * spacing};
        },
        [&](std::ptrdiff_t k, const WithView<Point>& point) {
          constructEach(std::index_sequence_for<Ts...>{}, host::atPoint(source, point),
                        (results + k)...);
        });
  } else {
    for (std::ptrdiff_t k = range.lo; k < range.hi; ++k) {
      const Point point{input, first, k * spacing};
      constructEach(std::index_sequence_for<Ts...>{}, host::atPoint(source, point),
                    (results + k)...);
    }
  }
}

/// `input`, redirected to read the padded tile.
template <class Input>
Input withPaddedTile(Input input, const PaddedTile& padded) {
  input.origin = static_cast<decltype(input.origin)>(padded.origin);
  for (int d = 0; d < Input::kRank - 1; ++d) input.shape.axes[d].inPitch = padded.pitches.x[d];
  return input;
}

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

template <class Source, class Input, std::size_t... I, class... Ts>
void stencil(const Team& team, const Source& source, const Input& input,
             const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t lo,
             std::size_t hi) {
  using View = typename Input::View;
  constexpr std::size_t kBytes = (sizeof(Ts) + ...);
  constexpr std::size_t kStrip = floorPowerOfTwo(1024 / kBytes);
  constexpr std::size_t kWholeRows = std::size_t{1} << 30;
  constexpr std::size_t kNeverBelow = 1 << 20;
  const Stencil& shape = input.shape;
  const std::size_t bytes = (hi - lo) * kBytes;
  const bool isLarge = bytes >= kNeverBelow && outgrowsCaches(bytes);
  // Non-temporal stores need whole cache lines, and short rows have few of those.
  const bool streams =
      isLarge && shape.axes[Input::kRank - 1].out >= static_cast<std::ptrdiff_t>(kStrip);
  // A red or black pass may work in place, and one output might be stored before a proxy has read
  // it.
  const bool isDirect = !isLarge && shape.colour == Stencil::kNoColour && sizeof...(Ts) == 1;

  const auto compute = [&](const Strip& strip) {
    alignas(kCacheLine) Record<Pack<Ts, kStrip>...> results;
    const auto fill = [&]<Path P>(const Input& from, Stretch range) {
      if (range.lo == range.hi) return;
      vectorised([&](auto*... out) { fillStrip<P>(source, from, strip, range, out...); },
                 (isDirect ? field<I>(outputs).data + strip.iteration : field<I>(results).item)...);
    };
    const auto fillInner = [&](const Input& from) {
      withPath<View::kIsPool>(shape.innerPath,
                              [&]<Path P>() { fill.template operator()<P>(from, strip.inner); });
    };
    if constexpr (View::kIsPool) {
      fillInner(input);
    } else {
      fill.template operator()<Path::NearEdge>(input, {0, strip.inner.lo});
      strip.padded == nullptr ? fillInner(input) : fillInner(withPaddedTile(input, *strip.padded));
      fill.template operator()<Path::NearEdge>(input, {strip.inner.hi, strip.count});
    }
    if (isDirect) return;
    (storeStrip<Ts>(field<I>(outputs).data + strip.iteration, field<I>(results).item, strip,
                    streams),
     ...);
  };
  constexpr bool kIsChecked = kTakesIteration<decltype(Source::function)>;
  forEachStrip(team.withStack(kStackForLoop<Source, Input, Elements<Ts>...>), shape, lo, hi,
               StripWalk{isDirect ? kWholeRows : kStrip, input.origin, input.pad.item,
                         sizeof(*input.origin), isLarge, kIsChecked},
               compute);
}

}  // namespace skepu::detail::host
