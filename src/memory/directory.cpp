#include "memory/directory.hpp"

#include <algorithm>

#include "cluster/digest.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {

std::size_t evenCut(std::size_t count, std::size_t rank, std::size_t ranks) {
  const std::size_t each = count / ranks;
  const std::size_t exact = each * rank + divideUp(count % ranks * rank, ranks);
  const std::size_t round = floorPowerOfTwo(each / 256);
  return rank == ranks ? count : (exact + round / 2) & ~(round - 1);
}

void Directory::forEachHeld(Interval range, FunctionRef<void(Interval)> visit) const {
  isSharedOut_ ? heldBy(rankInfo().rank).forEachPart(range, visit) : visit(range);
}

void Directory::forEachElsewhere(Interval range, FunctionRef<void(Interval)> visit) const {
  if (isSharedOut_) heldBy(rankInfo().rank).forEachGap(range, visit);
}

void Directory::shareOut() {
  if (isSharedOut_) return;
  ranks_.resize(rankInfo().ranks);
  for (OfRank& rank : ranks_) {
    rank.home.clear();
    rank.held.add({0, size_});
  }
  isSharedOut_ = true;
}

void Directory::noteWritten(FunctionRef<Interval(std::size_t)> writtenBy) {
  shareOut();
  written_.clear();
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) written_.add(writtenBy(rank));
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    for (IntervalSet* set : {&ranks_[rank].held, &ranks_[rank].home}) {
      written_.forEachPart(set->extent(), [&](Interval part) { set->remove(part); });
      set->add(writtenBy(rank));
    }
  }
  settle();
}

void Directory::noteWrittenByAll(Interval range) {
  if (!isSharedOut_) return;
  for (OfRank& rank : ranks_) {
    rank.home.remove(range);
    rank.held.add(range);
  }
  settle();
}

void Directory::settle() {
  const Interval all{0, size_};
  isSharedOut_ =
      !std::ranges::all_of(ranks_, [&](const OfRank& rank) { return rank.held.covers(all); });
  Digest digest;
  const auto addPart = [&](Interval part) { digest.add(part.begin, part.end); };
  for (const OfRank& rank : ranks_) {
    std::ranges::for_each(rank.held.parts(), addPart);
    std::ranges::for_each(rank.home.parts(), addPart);
  }
  digest_ = isSharedOut_ ? digest.value() : 0;
}

void Directory::copyFrom(const Directory& other, std::size_t count) {
  if (!other.isSharedOut_) return noteWrittenByAll({0, size_});
  ranks_ = other.ranks_;
  for (OfRank& rank : ranks_) {
    rank.home.remove({count, other.size_});
    rank.held.remove({count, other.size_});
    rank.held.add({count, size_});
  }
  settle();
}

}  // namespace skepu::detail
