// Reading a stencil's expression on a GPU. The outputs of a pack share their loads.
#pragma once

#include <cstddef>
#include <cstdint>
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

template <int N, class T, class Source, class Inputs>
struct Fetched<N, StencilValues<T, Source, Inputs>> {
  using Leaf = StencilValues<T, Source, Inputs>;
  Pack<T, N> pack;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const Leaf& leaf, std::size_t iteration, int count) {
    const Position first = leaf.positionOf(iteration);
    if (count == N && leaf.isInner(first) &&
        first.x[kLast] + N <= leaf.inputs.shape.axes[kLast].inner.hi) {
      return fetchInner(leaf, first, std::make_index_sequence<kFields>{},
                        std::make_index_sequence<Inputs::kCount - kFields>{});
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) pack.item[k] = gpu::valueNearEdge(leaf, iteration + k);
    }
  }
  SKEPU_DETAIL_DEVICE const T& value(const Leaf&, int k) const { return pack.item[k]; }

 private:
  static constexpr int kLast = Leaf::kLast;
  static constexpr std::size_t kFields = Inputs::kRegions;
  using Point = StencilPoint<Path::Dense, kLast, Inputs>;
  template <std::size_t K>
  using Input = typename Inputs::template Input<K>;

  /// The values are computed at once, so a thread has only one pack's loads in flight. This keeps
  /// the memory busy all the same.
  template <class Element>
  SKEPU_DETAIL_DEVICE static void prefetchAfter(const Element* newest) {
    constexpr std::size_t kBytesAhead = 2048;
    asm volatile(
        "prefetch.global.L2 [%0];" ::"l"(reinterpret_cast<const char*>(newest) + kBytesAhead));
  }

  template <class Element>
  SKEPU_DETAIL_DEVICE static bool isAligned(const Element* first, std::ptrdiff_t pitch) {
    return (reinterpret_cast<std::uintptr_t>(first) | pitch * sizeof(Element)) %
               kWordSize<Element, N> ==
           0;
  }

  /// For the fields I and the element-wise inputs E.
  template <std::size_t... I, std::size_t... E>
  SKEPU_DETAIL_DEVICE void fetchInner(const Leaf& leaf, const Position<Inputs::kRank>& first,
                                      std::index_sequence<I...>, std::index_sequence<E...>) {
    const auto& all = leaf.inputs.all;
    const Point point{leaf.inputs, first, 0, 0};
    (prefetchAfter(point.elementOfFirst(field<I>(all)) +
                   field<I>(all).axes[0].reach * field<I>(all).axes[0].pitch),
     ...);
    (prefetchAfter(&point.template element<kFields + E>()), ...);
    // Single loads of a pack's elements would keep the L1 cache as busy as the memory.
    if constexpr (Inputs::kRank == 2 && N > 1 && !kTakesIteration<decltype(Source::function)>) {
      if (leaf.inputs.shape.innerPath == Path::Usual &&
          (isAligned(point.elementOfFirst(field<I>(all)), field<I>(all).axes[0].pitch) && ...) &&
          (isAligned(&point.template element<kFields + E>(), 0) && ...)) {
        Record<Window<typename Input<I>::View, 1, N>...> windows;
        Record<Pack<typename Input<kFields + E>::T, N>...> others;
        (field<I>(windows).load(point.elementOfFirst(field<I>(all)), field<I>(all).axes[0].pitch),
         ...);
        (loadAligned<N>(field<E>(others), &point.template element<kFields + E>()), ...);
#pragma unroll
        for (int k = 0; k < N; ++k)
          pack.item[k] = gpu::atPoint(
              leaf.source, WindowPoint<Inputs, decltype(windows), decltype(others), std::ptrdiff_t>{
                               leaf.inputs, windows, others, k, first.x[0], first.x[1] + k});
        return;
      }
    }
#pragma unroll
    for (int k = 0; k < N; ++k)
      pack.item[k] = gpu::atPoint(leaf.source, Point{leaf.inputs, first, k, k});
  }
};

}  // namespace skepu::detail::gpu
