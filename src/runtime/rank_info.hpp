// What a process must know of the other ranks to share a node with them.
#pragma once

#include <cstddef>

namespace skepu::detail {

/// This process's position in the MPI job and on its node.
struct RankInfo {
  std::size_t rank = 0, ranks = 1;
  std::size_t ranksOnNode = 1;
  /// Among the node's ranks that see the same GPUs: this one's position, and their number.
  std::size_t gpuPeer = 0, gpuPeers = 1;
  bool mpiTakesDeviceMemory = false;  ///< If not, data on a device is sent through the host.
};

/// This process's RankInfo. Until MPI has started, it is that of a single process.
const RankInfo& rankInfo();
/// Is called once, as MPI starts.
void setRankInfo(const RankInfo& given);

/// The ordinals [first, end) of `count` GPUs that go to a rank. With more ranks than GPUs,
/// neighbours share one.
struct GpuRange {
  std::size_t first, end;
};
GpuRange gpusOf(const RankInfo& rankInfo, std::size_t count);

}  // namespace skepu::detail
