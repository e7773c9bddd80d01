// Reading a stencil's expression on a GPU. The outputs of a pack share their loads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "skepu/cuda/evaluate.cuh"
#include "skepu/cuda/grid_point.cuh"
#include "skepu/cuda/window.cuh"
#include "skepu/runtime/stencil_values.hpp"

namespace skepu::detail::gpu {

/// A kernel reads its source in many places, so this rare case is compiled only once.
template <class T, class Source, class Inputs>
__device__ __noinline__ T valueNearEdge(const StencilValues<T, Source, Inputs>& leaf,
                                        std::size_t iteration) {
  using Point = StencilPoint<Path::NearEdge, 0, Inputs>;
  return gpu::atPoint(leaf.source, Point{leaf.inputs, leaf.positionOf(iteration), 0, 0});
}

/// Regions take so many registers that a thread has few loads in flight. Prefetching what follows
/// the `newest` element that it reads for `iteration` keeps the memory busy all the same.
///
/// In a large fold each warp reads kSpan consecutive iterations, and nothing past those is
/// prefetched. Another warp reads that data much earlier, so it would come from memory twice.
template <int N, class T>
SKEPU_DETAIL_DEVICE void prefetchAfter(const T* newest, std::size_t iteration) {
  constexpr unsigned kTile = kWarp * N, kAhead = 2 * kTile, kSpan = kWarp * kTile;
  if (static_cast<unsigned>(iteration) % kSpan < kSpan - kAhead) prefetchToL2(newest + kAhead);
}

/// A pack that is computed as soon as it is fetched, which suits any stencil.
template <int N, class T, class Source, class Inputs>
struct ComputedPack {
  using Leaf = StencilValues<T, Source, Inputs>;
  Pack<T, N> pack;

  SKEPU_DETAIL_DEVICE void fetch(const Leaf& leaf, std::size_t iteration, int count) {
    constexpr int kLast = Leaf::kLast;
    const Position first = leaf.positionOf(iteration);
    if (count == N && leaf.isInner(first) &&
        first.x[kLast] + N <= leaf.inputs.shape.axes[kLast].inner.hi) {
      prefetchInputs(leaf.inputs, first, iteration, std::make_index_sequence<Inputs::kCount>{});
#pragma unroll
      for (int k = 0; k < N; ++k) {
        pack.item[k] = gpu::atPoint(
            leaf.source, StencilPoint<Path::Dense, kLast, Inputs>{leaf.inputs, first, k, k});
      }
      return;
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) pack.item[k] = gpu::valueNearEdge(leaf, iteration + k);
    }
  }

 private:
  template <std::size_t... K>
  SKEPU_DETAIL_DEVICE static void prefetchInputs(const Inputs& inputs,
                                                 const Position<Inputs::kRank>& first,
                                                 std::size_t iteration, std::index_sequence<K...>) {
    const StencilPoint<Path::Dense, 0, Inputs> point{inputs, first, 0, 0};
    const auto prefetch = [&](const auto& input) {
      const InputAxis& outer = input.axes[0];
      gpu::prefetchAfter<N>(point.elementOfFirst(input) + outer.reach * outer.pitch, iteration);
    };
    (prefetch(field<K>(inputs.all)), ...);
  }
};

/// A pack of a plane with radius 1, for the fields I and the element-wise inputs E. It loads whole
/// words, since single loads of its elements would keep the L1 cache as busy as the memory.
template <int N, class Leaf, class FieldNumbers, class OtherNumbers>
struct WindowedPack;

template <int N, class T, class Source, class Inputs, std::size_t... I, std::size_t... E>
struct WindowedPack<N, StencilValues<T, Source, Inputs>, std::index_sequence<I...>,
                    std::index_sequence<E...>> {
  using Leaf = StencilValues<T, Source, Inputs>;

  /// Whether the packs from `iteration` on each lie in one row, and are aligned in every input.
  SKEPU_FUNCTION static bool suits(const Leaf& leaf, std::size_t iteration) {
    const auto& all = leaf.inputs.all;
    const Point corner{leaf.inputs, {}, 0, 0};
    return leaf.inputs.shape.innerPath == Path::Usual && iteration % N == 0 &&
           leaf.inputs.shape.axes[1].extent % N == 0 &&
           (suits(corner.elementOfFirst(field<I>(all)), field<I>(all).axes) && ...) &&
           (suits(&corner.template element<kFields + E>(), field<kFields + E>(all).axes) && ...);
  }

  SKEPU_DETAIL_DEVICE void fetch(const Leaf& leaf, std::size_t iteration) {
    const auto& all = leaf.inputs.all;
    const Axis* axes = leaf.inputs.shape.axes;
    const Position first = leaf.positionOf(iteration);
    y_ = static_cast<int>(first.x[0]);
    x_ = static_cast<int>(first.x[1]);
    const Point point{leaf.inputs, first, 0, 0};
    const bool isRowInner = axes[0].inner.holds<int>(y_);
    // With radius 1, only a row's first and last output can be near an edge. The first always
    // counts as that, as in `isInner`.
    const bool hasLeft = x_ != 0, hasRight = axes[1].inner.holds<int>(x_ + N - 1);
    nearEdge_ = isRowInner ? (hasLeft ? 0 : 1) | (hasRight ? 0 : 1U << (N - 1)) : ~0U;
    const auto loadWindow = [&](auto& window, const auto& input) {
      const auto* centre = point.elementOfFirst(input);
      const int pitch = isRowInner ? static_cast<int>(input.axes[0].pitch) : 0;
      window.load(centre, pitch, hasLeft, hasRight);
      gpu::prefetchAfter<N>(centre + pitch, iteration);
    };
    (loadWindow(field<I>(windows_), field<I>(all)), ...);
    (loadAligned<N>(field<E>(others_), &point.template element<kFields + E>()), ...);
    (gpu::prefetchAfter<N>(&point.template element<kFields + E>(), iteration), ...);
  }

  /// The edges are inlined too, since a call would make the windows spill.
  SKEPU_DETAIL_DEVICE T value(const Leaf& leaf, int k) const {
    const Position<2> at{{y_, x_ + k}};
    if (__builtin_expect((nearEdge_ >> k & 1) != 0, false)) {
      return gpu::atPoint(leaf.source,
                          StencilPoint<Path::NearEdge, 0, Inputs, true>{leaf.inputs, at, 0, 0});
    }
    return gpu::atPoint(
        leaf.source, WindowPoint<Inputs, Windows, Others>{leaf.inputs, windows_, others_, k, at});
  }

 private:
  static constexpr std::size_t kFields = sizeof...(I);
  using Point = StencilPoint<Path::Dense, 1, Inputs, true>;
  using Windows = Record<Window<typename Inputs::template Input<I>::View, 1, N>...>;
  using Others = Record<Pack<typename Inputs::template Input<kFields + E>::T, N>...>;

  /// Whether every row of an input is aligned, and its positions fit 32 bits.
  template <class Element>
  SKEPU_FUNCTION static bool suits(const Element* first, const InputAxis* axes) {
    const std::uintptr_t bits =
        reinterpret_cast<std::uintptr_t>(first) | axes[0].pitch * sizeof(Element);
    return bits % kWordSize<Element, N> == 0 &&
           larger(axes[0].extent, axes[0].pitch) <= kMostInNarrow;
  }

  Windows windows_;
  Others others_;
  int y_, x_;
  unsigned nearEdge_;  // A bit for each output.
};

template <int N, class T, class Source, class Inputs>
struct Fetched<N, StencilValues<T, Source, Inputs>> {
  using Leaf = StencilValues<T, Source, Inputs>;

  SKEPU_FUNCTION static bool isAligned([[maybe_unused]] const Leaf& leaf,
                                       [[maybe_unused]] std::size_t iteration) {
    if constexpr (kHasWindows) {
      return Windowed::suits(leaf, iteration);
    } else {
      return true;
    }
  }

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Leaf& leaf, std::size_t iteration, int count) {
    isWindowed_ = kHasWindows && S == Shape::Aligned;
    if constexpr (kHasWindows && S == Shape::Aligned) {
      windowed_.fetch(leaf, iteration);
    } else {
      computed_.fetch(leaf, iteration, count);
    }
  }
  SKEPU_DETAIL_DEVICE T value([[maybe_unused]] const Leaf& leaf, int k) const {
    if constexpr (kHasWindows) {
      if (isWindowed_) return windowed_.value(leaf, k);
    }
    return computed_.pack.item[k];
  }

 private:
  static constexpr bool kHasWindows =
      Inputs::kRank == 2 && N > 1 && !kTakesIteration<decltype(Source::function)>;
  using Windowed = WindowedPack<N, Leaf, std::make_index_sequence<Inputs::kRegions>,
                                std::make_index_sequence<Inputs::kCount - Inputs::kRegions>>;

  // The shape is a constant, so only one of these takes registers.
  bool isWindowed_ = false;
  ComputedPack<N, T, Source, Inputs> computed_;
  std::conditional_t<kHasWindows, Windowed, Record<>> windowed_;
};

}  // namespace skepu::detail::gpu
