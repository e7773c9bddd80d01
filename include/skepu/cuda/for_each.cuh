// The GPU's for-each: one result of a source for each step, stored in the outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "skepu/cuda/evaluate.cuh"
#include "skepu/cuda/launch.cuh"

#ifndef K_MAP
#define K_MAP 32
#endif

namespace skepu::detail::gpu {

/// A block's tile: `kPacks` rounds, in each of which neighbouring threads take neighbouring packs.
template <class Source, class Outputs>
struct ForEachTile {
  static constexpr Traffic kIn = kTraffic<Source>;
  static constexpr int kPackLength = packLength(kIn + kTraffic<Outputs>, kIn.bytes != 0);
  static constexpr int kPacks = packsInFlight(kIn, kPackLength, K_MAP);
  static constexpr int kRound = kBlock * kPackLength;
  static constexpr int kSteps = kPacks * kRound;
};

template <int N, bool Fast, class Source, std::size_t... I, class... Ts>
SKEPU_DETAIL_DEVICE void computeAndStore(
    const Source& source, const Fetched<N, Source>& fetched,
    const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t step,
    int count) {
  Record<Pack<Ts, N>...> packs;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) {
      const auto& result = fetched.value(source, k);
      ((field<I>(packs).item[k] = static_cast<Ts>(component<I>(result))), ...);
    }
  }
  (store<N, Fast>(field<I>(outputs), step, count, field<I>(packs)), ...);
}

template <bool Fast, class Source, class Outputs>
SKEPU_DETAIL_DEVICE void forEachInTile(const Source& source, const Outputs& outputs,
                                       std::size_t begin, int length) {
  using Tile = ForEachTile<Source, Outputs>;
  constexpr int N = Tile::kPackLength;
  Fetched<N, Source> fetched[Tile::kPacks];
#pragma unroll
  for (int r = 0; r < Tile::kPacks; ++r) {
    const int offset = r * Tile::kRound + threadIdx.x * N;
    fetched[r].template fetch<Fast>(source, begin + offset,
                                    Fast ? N : stepsLeft<N>(offset, length));
  }
#pragma unroll
  for (int r = 0; r < Tile::kPacks; ++r) {
    const int offset = r * Tile::kRound + threadIdx.x * N;
    computeAndStore<N, Fast>(source, fetched[r], outputs, begin + offset,
                             Fast ? N : stepsLeft<N>(offset, length));
  }
}

/// Tiles start at `body`. The steps before it, fewer than a tile, belong to one further block.
template <class Source, class Outputs>
__global__ void __launch_bounds__(kBlock)
    forEachKernel(const __grid_constant__ Source source, const __grid_constant__ Outputs outputs,
                  std::size_t lo, std::size_t body, std::size_t hi, bool aligned) {
  using Tile = ForEachTile<Source, Outputs>;
  std::size_t begin = body + std::size_t{blockIdx.x} * Tile::kSteps;
  // With one step for each thread a second path would gain nothing, and double the code.
  if constexpr (Tile::kSteps > kBlock) {
    if (aligned && begin + Tile::kSteps <= hi) {
      return forEachInTile<true>(source, outputs, begin, Tile::kSteps);
    }
  }
  std::size_t end = smaller<std::size_t>(begin + Tile::kSteps, hi);
  if (begin >= hi) {
    begin = lo;
    end = body;
  }
  forEachInTile<false>(source, outputs, begin, static_cast<int>(end - begin));
}

template <class Source, class Outputs>
void forEach(Workspace& workspace, const Source& source, const Outputs& outputs, std::size_t lo,
             std::size_t hi) {
  using Tile = ForEachTile<Source, Outputs>;
  // Tiles start where a warp's stores to the first output are whole cache lines. Operands that are
  // off alignment by as many steps as that one then become aligned too.
  constexpr std::size_t kWarpSteps = kWarp * Tile::kPackLength;
  const auto& out = field<0>(outputs);
  const std::size_t position =
      reinterpret_cast<std::uintptr_t>(out.address(lo)) / sizeof(*out.data);
  const std::size_t head = out.stride == 1 && hi - lo > Tile::kSteps ? -position % kWarpSteps : 0;
  const std::size_t body = lo + head;
  const bool aligned = gpu::isAligned<Tile::kPackLength>(source, body) &&
                       gpu::isAligned<Tile::kPackLength>(outputs, body);
  launch(forEachKernel<Source, Outputs>, workspace,
         divideUp(hi - body, Tile::kSteps) + (head != 0 ? 1 : 0), source, outputs, lo, body, hi,
         aligned);
}

}  // namespace skepu::detail::gpu
