// A quickselect for all cuts at once. For each cut, every rank keeps the *range* of its keys in
// which that cut may still lie. In each round one rank's middle key is the pivot, and the number of
// keys before it says which side is ruled out. It takes about log2 of the size in rounds, and keys
// that are equal cost no more, since the rank and the position tell them apart.
#include "exec/ranks/splitters.hpp"

#include <algorithm>
#include <cstring>

#include "cluster/all_to_all.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/core/generator.hpp"

namespace skepu::detail {
namespace {

/// What a rank offers as the pivot of one cut. Its key follows.
struct Offer {
  /// The highest wins. It is random, but grows with the range, and is 0 if that is empty.
  std::size_t priority;
  std::size_t rank;
};

template <class T>
T valueAt(const std::byte* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

class SplitterSearch {
 public:
  SplitterSearch(const Call& call, const std::byte* keys, const host::MergeOperations& operations)
      : collective_(*call.rankPartition.collective),
        keys_(keys),
        operations_(operations),
        wanted_(fromAllRanks<std::size_t>(collective_, std::array{call.lo()})),
        ranges_(wanted_.size(), {0, call.hi() - call.lo()}),
        pivot_(operations.keyBytes) {}

  /// False once every rank's ranges are empty.
  bool narrow(std::size_t round) {
    const Bytes offers = choosePivots(round);
    std::vector<std::size_t> before(ranges_.size());
    bool isOpen = false;
    for (std::size_t cut = 0; cut < ranges_.size(); ++cut) {
      isOpen |= offerIn(offers, cut).priority != 0;
      before[cut] = keysBefore(offers, cut);
    }
    if (!isOpen) return false;
    const Bytes totals = sumOverRanks(before);
    for (std::size_t cut = 0; cut < ranges_.size(); ++cut) {
      const Offer offer = offerIn(offers, cut);
      if (offer.priority == 0) continue;
      if (valueAt<std::size_t>(&totals[cut * sizeof(std::size_t)]) < wanted_[cut]) {
        ranges_[cut].begin = before[cut] + (offer.rank == rankInfo().rank ? 1 : 0);
      } else {
        ranges_[cut].end = before[cut];
      }
    }
    return true;
  }

  std::optional<std::vector<std::size_t>> cuts(std::size_t size) const {
    std::vector<std::size_t> cuts;
    for (const Interval range : ranges_) cuts.push_back(range.begin);
    cuts.push_back(size);
    const Bytes disordered =
        sumOverRanks(std::array{std::size_t{std::ranges::is_sorted(cuts) ? 0U : 1U}});
    return valueAt<std::size_t>(disordered.data()) == 0 ? std::optional(cuts) : std::nullopt;
  }

 private:
  std::size_t offerBytes() const { return sizeof(Offer) + operations_.keyBytes; }
  Offer offerIn(std::span<const std::byte> offers, std::size_t cut) const {
    return valueAt<Offer>(&offers[cut * offerBytes()]);
  }
  const std::byte* key(std::size_t i) const { return keys_ + i * operations_.keyBytes; }
  static std::size_t middleOf(Interval range) { return range.begin + range.size() / 2; }

  Bytes choosePivots(std::size_t round) const {
    Bytes offers(ranges_.size() * offerBytes());
    for (std::size_t cut = 0; cut < ranges_.size(); ++cut) {
      const Interval range = ranges_[cut];
      if (range.empty()) continue;
      const std::size_t random =
          scrambled((round * ranges_.size() + cut) * ranges_.size() + rankInfo().rank);
      const Offer offer{1 + random % (256 * range.size()), rankInfo().rank};
      std::memcpy(&offers[cut * offerBytes()], &offer, sizeof(offer));
      std::memcpy(&offers[cut * offerBytes() + sizeof(offer)], key(middleOf(range)),
                  operations_.keyBytes);
    }
    collective_.agree(offers, [&](Bytes& left, std::span<const std::byte> right) {
      for (std::size_t cut = 0; cut < ranges_.size(); ++cut) {
        if (offerIn(right, cut).priority > offerIn(left, cut).priority)
          std::memcpy(&left[cut * offerBytes()], &right[cut * offerBytes()], offerBytes());
      }
    });
    return offers;
  }

  /// How many of this rank's keys come before a cut's pivot. It lies in the cut's range, whatever
  /// the comparisons say.
  std::size_t keysBefore(const Bytes& offers, std::size_t cut) const {
    const Offer offer = offerIn(offers, cut);
    const Interval range = ranges_[cut];
    if (offer.rank == rankInfo().rank || range.empty()) return middleOf(range);
    std::memcpy(pivot_.data(), &offers[cut * offerBytes() + sizeof(offer)], operations_.keyBytes);
    Interval left = range;
    while (!left.empty()) {
      const std::size_t i = middleOf(left);
      const bool isBefore = rankInfo().rank < offer.rank
                                ? !operations_.isLess(pivot_.data(), key(i))
                                : operations_.isLess(key(i), pivot_.data());
      left = isBefore ? Interval{i + 1, left.end} : Interval{left.begin, i};
    }
    return left.begin;
  }

  Bytes sumOverRanks(std::span<const std::size_t> own) const {
    Bytes sums;
    kConcatenate(sums, std::as_bytes(own));
    collective_.agree(sums, [](Bytes& left, std::span<const std::byte> right) {
      for (std::size_t at = 0; at < left.size(); at += sizeof(std::size_t)) {
        const std::size_t sum = valueAt<std::size_t>(&left[at]) + valueAt<std::size_t>(&right[at]);
        std::memcpy(&left[at], &sum, sizeof(sum));
      }
    });
    return sums;
  }

  Collective& collective_;
  const std::byte* keys_;
  const host::MergeOperations& operations_;
  std::vector<std::size_t> wanted_;  // For each cut, the keys before it on all ranks.
  std::vector<Interval> ranges_;
  HostScratch pivot_;  // An aligned copy.
};

}  // namespace

std::optional<std::vector<std::size_t>> findSplitters(const Call& call, const std::byte* keys,
                                                      const host::MergeOperations& operations) {
  SplitterSearch search(call, keys, operations);
  for (std::size_t round = 0; search.narrow(round);) ++round;
  return search.cuts(call.hi() - call.lo());
}

}  // namespace skepu::detail
