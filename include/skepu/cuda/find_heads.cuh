// The first pass of fold_runs.cuh: which iterations begin a run of equal keys. Such an iteration is
// a *head*.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/scan.cuh"

namespace skepu::detail::gpu {

/// The iterations of one lane. In both passes a thread takes N neighbouring ones. A warp's last
/// lane has none of its own: in the second pass it reads those of the next warp's first lane.
template <int N>
struct RunLane {
  static constexpr int kWarpIterations = (kWarp - 1) * N;

  SKEPU_DETAIL_DEVICE explicit RunLane(std::size_t iterations)
      : warp(std::size_t{blockIdx.x} * kWarpsInBlock + threadIdx.x / kWarp),
        warpBegin(warp * kWarpIterations),
        length(warpBegin < iterations
                   ? static_cast<int>(smaller<std::size_t>(iterations - warpBegin, kWarp * N))
                   : 0),
        count(iterationsLeft<N>(laneIndex() * N, length)) {}

  SKEPU_DETAIL_DEVICE std::size_t slot() const { return warp * (kWarp - 1) + laneIndex(); }
  SKEPU_DETAIL_DEVICE std::size_t begin() const { return slot() * N; }
  SKEPU_DETAIL_DEVICE bool isLast() const { return laneIndex() == kWarp - 1; }

  template <class T, class Source>
  SKEPU_DETAIL_DEVICE void read(Slot<T> (&values)[N], const Source& source) const {
    if (length == kWarp * N && gpu::hasShape<kPack<Source>, Shape::Aligned>(source, warpBegin)) {
      readAs<Shape::Aligned>(values, source);
    } else {
      readAs<Shape::Any>(values, source);
    }
  }

  std::size_t warp, warpBegin;
  int length, count;  ///< The iterations that the warp, and the lane, can read.

 private:
  template <class Source>
  static constexpr int kPack = smaller(packLength(kTraffic<Source>, true), N);

  template <Shape S, class T, class Source>
  SKEPU_DETAIL_DEVICE void readAs(Slot<T> (&values)[N], const Source& source) const {
    constexpr int P = kPack<Source>;
    Fetched<P, Source> fetched[N / P];
#pragma unroll
    for (int p = 0; p < N / P; ++p) {
      fetched[p].template fetch<S>(source, begin() + p * P,
                                   S == Shape::Any ? iterationsLeft<P>(p * P, count) : P);
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (S != Shape::Any || k < count)
        values[k].item[0] = static_cast<T>(fetched[k / P].value(source, k % P));
    }
  }
};

/// The heads among some iterations: their number, and the iteration after the last, or 0.
struct alignas(16) HeadCount {
  std::size_t count, afterLast;
};

/// The operator by which HeadCounts are scanned.
struct JoinHeadCounts {
  SKEPU_DETAIL_DEVICE HeadCount operator()(const HeadCount& a, const HeadCount& b) const {
    return {a.count + b.count, larger(a.afterLast, b.afterLast)};
  }
};

/// The result of the first pass, in device memory.
struct Heads {
  std::uint16_t* bits;  ///< For each lane's slot, a bit for each iteration.
  HeadCount* upToWarp;  ///< From iteration 0 to the end of each warp.
};

/// Gives each lane the sum of `value` over itself and the lower lanes.
SKEPU_DETAIL_DEVICE int sumUpToLane(int value) {
#pragma unroll
  for (int gap = 1; gap < kWarp; gap *= 2) {
    const int lower = __shfl_up_sync(~0U, value, gap);
    if (laneIndex() >= gap) value += lower;
  }
  return value;
}

/// Sets `bits`, and stores each warp's own HeadCount in `upToWarp`. `findHeads` then scans those.
template <class K, int N, class Keys, class Op>
__global__ void __launch_bounds__(kBlock)
    findHeadsKernel(const __grid_constant__ Keys source, const __grid_constant__ Op op,
                    std::size_t iterations, const Heads heads) {
  beginKernel(op);
  const RunLane<N> lane(iterations);
  if (lane.length == 0) return;
  Slot<K> keys[N], keyBefore;
  if (laneIndex() == 0 && lane.warp != 0)
    keyBefore.item[0] = valueOfIteration<K>(source, lane.warpBegin - 1);
  lane.read(keys, source);
  const Slot<K> ofLaneBefore = shuffleUp(keys[N - 1], 1);
  if (laneIndex() != 0) keyBefore = ofLaneBefore;

  const int count = lane.isLast() ? 0 : lane.count;
  unsigned bits =
      count != 0 && (lane.slot() == 0 || !(keyBefore.item[0] == keys[0].item[0])) ? 1 : 0;
#pragma unroll
  for (int k = 1; k < N; ++k) {
    if (k < count && !(keys[k - 1].item[0] == keys[k].item[0])) bits |= 1U << k;
  }
  if (count != 0) heads.bits[lane.slot()] = static_cast<std::uint16_t>(bits);
  const auto upToLane = static_cast<std::size_t>(sumUpToLane(__popc(bits)));
  if (laneIndex() == 31 - __clz(__ballot_sync(~0U, bits != 0) | 1)) {
    heads.upToWarp[lane.warp] = {upToLane, bits != 0 ? lane.begin() + 32 - __clz(bits) : 0};
  }
}

/// Fills in `heads` for the iterations from 0 on. `op` only says where a failed check goes.
template <class K, int N, class Keys, class Op>
void findHeads(Workspace& workspace, const Keys& keys, const Op& op, std::size_t iterations,
               const Heads& heads) {
  const std::size_t warps = divideUp(iterations, RunLane<N>::kWarpIterations);
  launch(findHeadsKernel<K, N, Keys, Op>, workspace, divideUp(warps, kWarpsInBlock), keys, op,
         iterations, heads);
  scan(workspace, Elements<const HeadCount>{heads.upToWarp, 1},
       Elements<HeadCount>{heads.upToWarp, 1}, JoinHeadCounts(),
       ScanForm<HeadCount>{false, false, {}}, OwnedScanBlock<HeadCount>({0, warps}));
}

}  // namespace skepu::detail::gpu
