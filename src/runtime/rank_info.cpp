#include "runtime/rank_info.hpp"

#include <algorithm>
#include <atomic>

namespace skepu::detail {
namespace {

constexpr RankInfo kLoneRank;
constinit RankInfo givenRankInfo;
constinit std::atomic<const RankInfo*> presentRankInfo = &kLoneRank;

}  // namespace

const RankInfo& rankInfo() { return *presentRankInfo.load(std::memory_order_acquire); }

void setRankInfo(const RankInfo& given) {
  givenRankInfo = given;
  presentRankInfo.store(&givenRankInfo, std::memory_order_release);
}

GpuRange gpusOf(const RankInfo& rankInfo, std::size_t count) {
  const std::size_t first = rankInfo.gpuPeer * count / rankInfo.gpuPeers;
  return {first, std::max(first + 1, (rankInfo.gpuPeer + 1) * count / rankInfo.gpuPeers)};
}

}  // namespace skepu::detail
