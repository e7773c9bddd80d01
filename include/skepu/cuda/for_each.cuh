// The GPU's for-each: one result of a source for each iteration, stored in the outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "skepu/cuda/checked.cuh"
#include "skepu/cuda/evaluate.cuh"
#include "skepu/cuda/launch.cuh"

namespace skepu::detail::gpu {

/// Each thread takes one pack, and neighbouring threads take neighbouring packs. Two packs a thread
/// measured 3 to 5 % slower on an H200.
template <class Source, class Outputs>
struct ForEachTile {
  static constexpr Traffic kAll = kTraffic<Source> + kTraffic<Outputs>;
  static constexpr int kPackLength = packLength(kAll, kTraffic<Source>.bytes != 0);
  static constexpr int kIterations = kBlock * kPackLength;
  /// The shape for which the kernel has a path without guards. For long packs that path takes
  /// unaligned operands too.
  static constexpr Shape kUsual = kPackLength > 4 ? Shape::Contiguous : Shape::Aligned;
};

template <int N, Shape S, class Source, std::size_t... I, class... Ts>
SKEPU_DETAIL_DEVICE void forEachInPack(
    const Source& source,
    [[maybe_unused]] const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs,
    std::size_t iteration, int count) {
  Fetched<N, Source> fetched;
  fetched.template fetch<S>(source, iteration, count);
  [[maybe_unused]] Record<Pack<Ts, N>...> packs;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) {
      [[maybe_unused]] const auto& result = fetched.value(source, k);
      ((field<I>(packs).item[k] = static_cast<Ts>(component<I>(result))), ...);
    }
  }
  (store<N, S>(field<I>(outputs), iteration, count, field<I>(packs)), ...);
}

/// Tiles start at `body`, and the first `usualTiles` of them are whole and have the usual shape.
/// The iterations before `body`, fewer than a tile, belong to one further block.
template <class Source, class Outputs>
__global__ void __launch_bounds__(kBlock)
    forEachKernel(const __grid_constant__ Source source, const __grid_constant__ Outputs outputs,
                  std::size_t lo, std::size_t body, std::size_t hi,
                  [[maybe_unused]] unsigned usualTiles) {
  using Tile = ForEachTile<Source, Outputs>;
  constexpr int N = Tile::kPackLength;
  const int offset = static_cast<int>(threadIdx.x) * N;
  std::size_t begin = body + std::size_t{blockIdx.x} * Tile::kIterations;
  beginKernel(source);
  // With one iteration for each thread a second path would gain nothing, and double the code.
  if constexpr (N > 1) {
    if (blockIdx.x < usualTiles) {
      return forEachInPack<N, Tile::kUsual>(source, outputs, begin + offset, N);
    }
  }
  std::size_t end = smaller<std::size_t>(begin + Tile::kIterations, hi);
  if (begin >= hi) {
    begin = lo;
    end = body;
  }
  const int count = iterationsLeft<N>(offset, static_cast<int>(end - begin));
  if (count > 0) forEachInPack<N, Shape::Any>(source, outputs, begin + offset, count);
}

/// For a call with a block, whose rows begin at any alignment. A thread's iterations lie a whole
/// block of threads apart, so that each access of a warp is to neighbouring elements.
template <int N, class Source, std::size_t... I, class... Outputs>
SKEPU_DETAIL_DEVICE void forEachApart(
    const Source& source,
    [[maybe_unused]] const Fields<std::index_sequence<I...>, Outputs...>& outputs,
    std::size_t first, std::size_t hi) {
  Fetched<1, Source> fetched[N];
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (first + k * kBlock < hi)
      fetched[k].template fetch<Shape::Any>(source, first + k * kBlock, 1);
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (first + k * kBlock >= hi) return;
    [[maybe_unused]] const auto& result = fetched[k].value(source, 0);
    ((*field<I>(outputs).address(first + k * kBlock) =
          static_cast<typename Outputs::Element>(component<I>(result))),
     ...);
  }
}

template <int N, class Source, class Outputs>
__global__ void __launch_bounds__(kBlock)
    forEachApartKernel(const __grid_constant__ Source source,
                       const __grid_constant__ Outputs outputs, std::size_t lo, std::size_t hi) {
  beginKernel(source);
  forEachApart<N>(source, outputs, lo + std::size_t{blockIdx.x} * (N * kBlock) + threadIdx.x, hi);
}

template <class Source, class Outputs>
requires(ForEachTile<Source, Outputs>::kAll.hasBlock) void forEach(Workspace& workspace,
                                                                   const Source& source,
                                                                   const Outputs& outputs,
                                                                   std::size_t lo, std::size_t hi) {
  constexpr int N = smaller(ForEachTile<Source, Outputs>::kPackLength, 8);
  launch(forEachApartKernel<N, Source, Outputs>, workspace, divideUp(hi - lo, N * kBlock), source,
         outputs, lo, hi);
}

template <class Source, class Outputs>
void forEach(Workspace& workspace, const Source& source, const Outputs& outputs, std::size_t lo,
             std::size_t hi) {
  using Tile = ForEachTile<Source, Outputs>;
  // Tiles start where a warp's stores to the first output are whole cache lines. Operands that are
  // off alignment by as many iterations as that one then become aligned too.
  std::size_t head = 0;
  if constexpr (kTraffic<Outputs>.bytes != 0) {
    constexpr std::size_t kWarpIterations = kWarp * Tile::kPackLength;
    const auto& out = field<0>(outputs);
    const std::size_t position =
        reinterpret_cast<std::uintptr_t>(out.address(lo)) / sizeof(*out.data);
    head = out.stride == 1 && hi - lo > Tile::kIterations ? -position % kWarpIterations : 0;
  }
  const std::size_t body = lo + head;
  const bool isUsual = gpu::hasShape<Tile::kPackLength, Tile::kUsual>(source, body) &&
                       gpu::hasShape<Tile::kPackLength, Tile::kUsual>(outputs, body);
  launch(forEachKernel<Source, Outputs>, workspace,
         divideUp(hi - body, Tile::kIterations) + (head != 0 ? 1 : 0), source, outputs, lo, body,
         hi, isUsual ? static_cast<unsigned>((hi - body) / Tile::kIterations) : 0);
}

}  // namespace skepu::detail::gpu
