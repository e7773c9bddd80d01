// The GPU's histogram. A block counts in shared memory if the bins fit there, and adds its counts
// to the tally at its end.
#pragma once

#include <cstddef>
#include <cstdlib>

#include "skepu/core/tally.hpp"
#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

template <class Source>
struct HistogramTile {
  static constexpr int kPackLength = packLength(kTraffic<Source>, true);
  static constexpr int kPacks = packsInFlight(kTraffic<Source>, kPackLength);
  static constexpr int kRound = kBlock * kPackLength;
  static constexpr int kSteps = kPacks * kRound;
};

/// Calls `count(bin)` for this thread's steps among the `length` from `begin` on.
template <class Source, class Count>
SKEPU_DETAIL_DEVICE void forEachBin(const Source& source, std::size_t begin, int length,
                                    const Count& count) {
  using Tile = HistogramTile<Source>;
  constexpr int N = Tile::kPackLength;
  const int own = static_cast<int>(threadIdx.x) * N;
  int done = 0;
  if (gpu::hasShape<N, Shape::Aligned>(source, begin)) {
#pragma unroll 1
    for (; done + Tile::kSteps <= length; done += Tile::kSteps) {
      Fetched<N, Source> fetched[Tile::kPacks];
#pragma unroll
      for (int p = 0; p < Tile::kPacks; ++p) {
        fetched[p].template fetch<Shape::Aligned>(source, begin + done + p * Tile::kRound + own, N);
      }
#pragma unroll
      for (int k = 0; k < Tile::kPacks * N; ++k) count(fetched[k / N].value(source, k % N));
    }
  }
#pragma unroll 4
  for (done += static_cast<int>(threadIdx.x); done < length; done += kBlock) {
    count(valueOfStep<long long>(source, begin + done));
  }
}

SKEPU_DETAIL_DEVICE void addToTally(const Tally& tally, std::size_t bin, unsigned count) {
  if (count == 0) return;
  if (tally.isWide) {
    atomicAdd(static_cast<unsigned long long*>(tally.counts) + bin, count);
  } else {
    atomicAdd(static_cast<unsigned*>(tally.counts) + bin, count);
  }
}

/// With `copies` counters for each bin in shared memory, which the lanes take in turn; or with
/// none.
template <class Source>
__global__ void __launch_bounds__(kBlock)
    histogramKernel(const __grid_constant__ Source source, const Tally tally, std::size_t lo,
                    std::size_t hi, int span, unsigned copies) {
  extern __shared__ unsigned skepuHistogramCounters[];
  unsigned* const counters = skepuHistogramCounters;
  const std::size_t begin = lo + std::size_t{blockIdx.x} * span;
  const auto length = static_cast<int>(smaller<std::size_t>(hi - begin, span));
  beginKernel(source);

  if (copies == 0) {
    // A thread adds equal neighbours at once, or they would all queue for one counter.
    std::size_t last = 0;
    unsigned repeats = 0;
    forEachBin(source, begin, length, [&](auto found) {
      const auto bin = static_cast<std::size_t>(static_cast<long long>(found));
      if (bin >= tally.bins) return;
      if (bin != last) addToTally(tally, last, repeats);
      repeats = bin != last ? 1 : repeats + 1;
      last = bin;
    });
    return addToTally(tally, last, repeats);
  }

  const auto bins = static_cast<unsigned>(tally.bins);
  for (unsigned i = threadIdx.x; i < bins * copies; i += kBlock) counters[i] = 0;
  __syncthreads();
  unsigned* const own = counters + (threadIdx.x & (copies - 1));
  forEachBin(source, begin, length, [&](auto found) {
    // A negative one becomes huge.
    const auto bin =
        static_cast<std::conditional_t<sizeof(found) <= 4, unsigned, std::size_t>>(found);
    if (bin < bins) atomicAdd(own + static_cast<unsigned>(bin) * copies, 1);
  });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += kBlock) {
    unsigned sum = 0;
    for (unsigned k = 0; k < copies; ++k)
      sum += counters[bin * copies + ((bin + k) & (copies - 1))];
    addToTally(tally, bin, sum);
  }
}

inline std::size_t knob(const char* name, std::size_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoul(text, nullptr, 10) : usual;
}

/// Adds 1 to the bin that `source` gives for each step, if there is such a bin.
template <class Source>
void histogram(Workspace& workspace, const Source& source, const Tally& tally, std::size_t lo,
               std::size_t hi) {
  using Tile = HistogramTile<Source>;
  constexpr std::size_t kMostCounters = 11 * 1024;  // With the checks' state, that makes 48 KiB.
  const std::size_t bins = larger<std::size_t>(tally.bins, 1);
  const std::size_t copies =
      bins > kMostCounters
          ? 0
          : smaller<std::size_t>(floorPowerOfTwo(knob("H_COUNTERS", 1024) / bins), kWarp);
  // A block should count much more than it has to clear and to add, but the GPU must be full.
  const std::size_t wanted = larger(knob("H_SPAN", 32768), knob("H_FACTOR", 32) * bins * copies);
  const std::size_t span =
      larger<std::size_t>(floorPowerOfTwo(smaller(wanted, (hi - lo) / 512)), Tile::kSteps);
  launch(histogramKernel<Source>, workspace,
         {divideUp(hi - lo, span), bins * copies * sizeof(unsigned)}, source, tally, lo, hi,
         static_cast<int>(span), static_cast<unsigned>(copies));
}

}  // namespace skepu::detail::gpu
