// The GPU's histogram. A block counts in shared memory if the bins fit there, and adds its counts
// to the global counters at its end.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/values.hpp"
#include "skepu/cuda/tiles.cuh"

namespace skepu::detail::gpu {

SKEPU_DETAIL_DEVICE void addToCounters(const Counters& counters, std::size_t bin, unsigned count) {
  if (count == 0) return;
  if (counters.isWide) {
    atomicAdd(static_cast<unsigned long long*>(counters.counts) + bin, count);
  } else {
    atomicAdd(static_cast<unsigned*>(counters.counts) + bin, count);
  }
}

/// For bins that do not fit shared memory. A thread merges consecutive increments of one bin, and
/// at the end so does a warp, or their atomics would all contend for one counter.
template <class Source>
SKEPU_DETAIL_DEVICE void countInCounters(const Source& source, const Counters& counters,
                                         std::size_t begin, int length) {
  std::size_t last = 0;
  unsigned repeats = 0;
  forEachValue(source, begin, length, [&](int, auto found) {
    const auto bin = static_cast<std::size_t>(static_cast<long long>(found));
    if (bin >= counters.bins) return;
    if (bin != last) addToCounters(counters, last, repeats);
    repeats = bin != last ? 1 : repeats + 1;
    last = bin;
  });
  if (__all_sync(~0U, last == __shfl_sync(~0U, last, 0))) {
    for (int gap = kWarp / 2; gap > 0; gap /= 2) repeats += __shfl_xor_sync(~0U, repeats, gap);
    if (laneIndex() != 0) return;
  }
  addToCounters(counters, last, repeats);
}

/// The hardware joins a warp's increments of one counter, so one bin is no slower than many.
template <class Source>
SKEPU_DETAIL_DEVICE void countInBlock(const Source& source, const Counters& counters,
                                      std::size_t begin, int length) {
  extern __shared__ unsigned blockCounters[];
  const auto bins = static_cast<unsigned>(counters.bins);
  for (unsigned bin = threadIdx.x; bin < bins; bin += kBlock) blockCounters[bin] = 0;
  __syncthreads();
  forEachValue(source, begin, length, [&](int, auto found) {
    // A negative bin becomes huge. One more counter takes all such, which spares a branch.
    using Bin = std::conditional_t<sizeof(found) <= 4, unsigned, std::size_t>;
    atomicAdd(blockCounters + static_cast<unsigned>(smaller<Bin>(static_cast<Bin>(found), bins)),
              1);
  });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += kBlock)
    addToCounters(counters, bin, blockCounters[bin]);
}

/// With the state of the checks, that is within the 48 KiB that a block may have.
inline constexpr std::size_t kMostBinsInBlock = 11 * 1024;

template <class Source>
__global__ void __launch_bounds__(kBlock)
    histogramKernel(const __grid_constant__ Source source, const Counters counters, std::size_t lo,
                    std::size_t hi, int span) {
  const std::size_t begin = lo + std::size_t{blockIdx.x} * span;
  const auto length = static_cast<int>(smaller<std::size_t>(hi - begin, span));
  beginKernel(source);
  counters.bins <= kMostBinsInBlock ? countInBlock(source, counters, begin, length)
                                    : countInCounters(source, counters, begin, length);
}

/// Adds 1 to the bin that `source` gives for each iteration, if there is such a bin.
template <class Source>
void histogram(Workspace& workspace, const Source& source, const Counters& counters, std::size_t lo,
               std::size_t hi) {
  // A block should count much more than it has to clear and to add.
  const std::size_t span =
      UnorderedTile<Source>::spanFor(hi - lo, counters.bins <= 1024 ? 1 << 16 : 1 << 17);
  const std::size_t sharedCounters = counters.bins <= kMostBinsInBlock ? counters.bins + 1 : 0;
  launch(histogramKernel<Source>, workspace,
         {divideUp(hi - lo, span), kWarpsInBlock, sharedCounters * sizeof(unsigned)}, source,
         counters, lo, hi, static_cast<int>(span));
}

}  // namespace skepu::detail::gpu
