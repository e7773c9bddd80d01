// Reading a block's iterations at the memory's speed, for kernels that need them in no order.
#pragma once

#include <cstddef>

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// The iterations that a block loads at once: `kPacks` rounds, with a pack for each thread in each.
template <class Source>
struct UnorderedTile {
  static constexpr int kPackLength = packLength(kTraffic<Source>, true);
  static constexpr int kPacks = packsInFlight(kTraffic<Source>, kPackLength);
  static constexpr int kRound = kBlock * kPackLength;
  static constexpr int kIterations = kPacks * kRound;

  /// The iterations for each block: up to `wanted`, but few enough to fill the GPU.
  static std::size_t spanFor(std::size_t iterations, std::size_t wanted) {
    constexpr std::size_t kEnoughBlocks = 512;
    return larger<std::size_t>(floorPowerOfTwo(smaller(wanted, iterations / kEnoughBlocks)),
                               kIterations);
  }
};

/// Calls `take(offset, value)` for this thread's iterations among the `length` from `begin` on.
template <class Source, class Take>
SKEPU_DETAIL_DEVICE void forEachValue(const Source& source, std::size_t begin, int length,
                                      const Take& take) {
  using Tile = UnorderedTile<Source>;
  constexpr int N = Tile::kPackLength;
  const int own = static_cast<int>(threadIdx.x) * N;
  int done = 0;
  if (gpu::hasShape<N, Shape::Aligned>(source, begin)) {
#pragma unroll 1
    for (; done + Tile::kIterations <= length; done += Tile::kIterations) {
      Fetched<N, Source> fetched[Tile::kPacks];
#pragma unroll
      for (int p = 0; p < Tile::kPacks; ++p) {
        fetched[p].template fetch<Shape::Aligned>(source, begin + done + p * Tile::kRound + own, N);
      }
#pragma unroll
      for (int k = 0; k < Tile::kPacks * N; ++k)
        take(done + k / N * Tile::kRound + own + k % N, fetched[k / N].value(source, k % N));
    }
  }
#pragma unroll 4
  for (done += static_cast<int>(threadIdx.x); done < length; done += kBlock) {
    Fetched<1, Source> fetched;
    fetched.template fetch<Shape::Any>(source, begin + done, 1);
    take(done, fetched.value(source, 0));
  }
}

}  // namespace skepu::detail::gpu
