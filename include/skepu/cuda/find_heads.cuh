// The first pass of fold_runs.cuh and scan_runs.cuh: which iterations begin a run of equal keys.
// Such an iteration is a *head*. Here iterations count from the task's first, `lo`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/scan.cuh"

namespace skepu::detail::gpu {

/// The iterations that a thread takes, for keys K and values T.
template <class K, class T>
inline constexpr int kChunkLength = static_cast<int>(smaller<std::size_t>(
    floorPowerOfTwo(larger<std::size_t>(128 / larger(sizeof(K), sizeof(T)), 2)), 16));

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

  /// The source's function is called only where `wanted` has a bit.
  template <class T, class Source>
  SKEPU_DETAIL_DEVICE void read(Slot<T> (&values)[N], const Source& source, std::size_t lo,
                                unsigned wanted = ~0U) const {
    if (length == kWarp * N &&
        gpu::hasShape<kPack<Source>, Shape::Aligned>(source, lo + warpBegin)) {
      readAs<Shape::Aligned>(values, source, lo, wanted);
    } else {
      readAs<Shape::Any>(values, source, lo, wanted);
    }
  }

  std::size_t warp, warpBegin;
  int length, count;  ///< The iterations that the warp, and the lane, can read.

  /// The iterations that it moves at once.
  template <class Source>
  static constexpr int kPack = smaller(packLength(kTraffic<Source>, true), N);

 private:
  template <Shape S, class T, class Source>
  SKEPU_DETAIL_DEVICE void readAs(Slot<T> (&values)[N], const Source& source, std::size_t lo,
                                  unsigned wanted) const {
    constexpr int P = kPack<Source>;
    Fetched<P, Source> fetched[N / P];
#pragma unroll
    for (int p = 0; p < N / P; ++p) {
      fetched[p].template fetch<S>(source, lo + begin() + p * P,
                                   S == Shape::Any ? iterationsLeft<P>(p * P, count) : P);
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if ((S != Shape::Any || k < count) && (kIsElements<Source> || (wanted >> k & 1) != 0))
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

/// Sets `bits`, and stores each warp's own HeadCount in `upToWarp`. FoundHeads then scans those.
template <class K, int N, class Keys, class Op>
__global__ void __launch_bounds__(kBlock)
    findHeadsKernel(const __grid_constant__ Keys source, const __grid_constant__ Op op,
                    std::size_t lo, std::size_t iterations, const Heads heads) {
  beginKernel(op);
  const RunLane<N> lane(iterations);
  if (lane.length == 0) return;
  Slot<K> keys[N], keyBefore;
  if (laneIndex() == 0 && lane.warp != 0)
    keyBefore.item[0] = valueOfIteration<K>(source, lo + lane.warpBegin - 1);
  lane.read(keys, source, lo);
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

/// Owns the Heads of so many iterations.
template <int N>
class FoundHeads {
 public:
  FoundHeads(Workspace& workspace, std::size_t iterations)
      : workspace_(workspace),
        iterations_(iterations),
        memory_(workspace,
                warps() * sizeof(HeadCount) + divideUp(iterations, N) * sizeof(std::uint16_t)) {}

  std::size_t warps() const { return divideUp(iterations_, RunLane<N>::kWarpIterations); }

  Heads view() const {
    auto* const upToWarp = static_cast<HeadCount*>(memory_.data());
    return {reinterpret_cast<std::uint16_t*>(upToWarp + warps()), upToWarp};
  }

  /// `op` only says where a failed check goes.
  template <class K, class Keys, class Op>
  void find(const Keys& keys, const Op& op, std::size_t lo) const {
    const Heads heads = view();
    launch(findHeadsKernel<K, N, Keys, Op>, workspace_, divideUp(warps(), kWarpsInBlock), keys, op,
           lo, iterations_, heads);
    scan(workspace_, Elements<const HeadCount>{heads.upToWarp, 1},
         Elements<HeadCount>{heads.upToWarp, 1}, JoinHeadCounts(),
         ScanForm<HeadCount>{false, false, {}}, OwnedScanBlock<HeadCount>({0, warps()}));
  }

 private:
  Workspace& workspace_;
  std::size_t iterations_;
  DeviceTemporary memory_;
};

}  // namespace skepu::detail::gpu
