// The threads of the host's histogram. Each counts in an array of its own, and those are summed at
// the end.
#include "skepu/host/histogram.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>

#include "host/blocks.hpp"
#include "host/reused_memory.hpp"

namespace skepu::detail::host {
namespace {

using FindBins = FunctionRef<void(std::size_t, std::size_t, std::size_t*)>;

constexpr std::size_t kBinsAtOnce = 256, kCopies = 4;

/// Neighbouring iterations count in different copies of the bins, which lie `apart`. Otherwise the
/// increments of one bin would wait for each other. `none` is the bin that does not count.
template <class Count>
void countInCopies(Count* own, std::size_t apart, std::size_t none, std::size_t lo, std::size_t hi,
                   FindBins findBins) {
  std::array<std::size_t, kBinsAtOnce> bins;
  for (; lo < hi; lo += kBinsAtOnce) {
    const std::size_t count = std::min(kBinsAtOnce, hi - lo);
    findBins(lo, count, bins.data());
    for (std::size_t i = count; i % kCopies != 0; ++i) bins[i] = none;
    for (std::size_t i = 0; i < count; i += kCopies) {
      for (std::size_t k = 0; k < kCopies; ++k) ++own[k * apart + bins[i + k]];
    }
  }
}

/// Many bins are counted in bytes, so that more of them stay in the caches. A byte that wraps round
/// carries into `counts`.
template <class Count>
void countInBytes(std::uint8_t* own, Count* counts, std::size_t none, std::size_t lo,
                  std::size_t hi, FindBins findBins) {
  constexpr std::size_t kAhead = 32;
  std::array<std::size_t, kBinsAtOnce + kAhead> bins{};
  for (; lo < hi; lo += kBinsAtOnce) {
    const std::size_t count = std::min(kBinsAtOnce, hi - lo);
    findBins(lo, count, bins.data());
    for (std::size_t i = 0; i < kAhead; ++i) __builtin_prefetch(own + bins[i], 1);
    for (std::size_t i = 0; i < count; ++i) {
      __builtin_prefetch(own + bins[i + kAhead], 1);
      const std::size_t bin = bins[i];
      if (++own[bin] == 0 && bin != none) [[unlikely]]
        std::atomic_ref(counts[bin]).fetch_add(256, std::memory_order_relaxed);
    }
  }
}

/// Gives each thread so many `copies` of the bins, of type Own, and adds them to `counts`.
template <class Own, class Count>
void countPrivately(const Team& team, Count* counts, std::size_t bins, std::size_t copies,
                    std::size_t lo, std::size_t hi, FindBins findBins) {
  const std::size_t pitch = bins + 1 + kCacheLine / sizeof(Own);
  // A thread must count more than it has to clear and to sum.
  const EvenBlocks blocks(team, hi - lo, bins * sizeof(Own) / 8 + 1);
  const ReusedMemory memory(blocks.count() * copies * pitch * sizeof(Own));
  auto* const all = reinterpret_cast<Own*>(memory.data());
  blocks.forEach([&](std::size_t block, std::size_t first, std::size_t last) {
    Own* const own = all + block * copies * pitch;
    std::fill_n(own, copies * pitch, 0);
    if constexpr (sizeof(Own) == 1) {
      countInBytes(own, counts, bins, lo + first, lo + last, findBins);
    } else {
      countInCopies(own, copies > 1 ? pitch : 0, bins, lo + first, lo + last, findBins);
    }
  });
  constexpr std::size_t kCached = 2048;
  EvenBlocks(team, bins, 2 * kCached).forEach([&](std::size_t, std::size_t first, std::size_t end) {
    for (; first < end; first += kCached) {
      const std::size_t length = std::min(kCached, end - first);
      for (std::size_t copy = 0; copy < blocks.count() * copies; ++copy) {
        const Own* const own = all + copy * pitch + first;
        std::transform(own, own + length, counts + first, counts + first, std::plus<Count>());
      }
    }
  });
}

template <class Count>
void countInto(const Team& team, Count* counts, std::size_t bins, std::size_t lo, std::size_t hi,
               FindBins findBins) {
  constexpr std::size_t kFewBins = 1024, kManyBins = 1 << 16;
  if (bins > kManyBins)
    return countPrivately<std::uint8_t>(team, counts, bins, 1, lo, hi, findBins);
  countPrivately<Count>(team, counts, bins, bins <= kFewBins ? kCopies : 1, lo, hi, findBins);
}

}  // namespace

void countBins(const Team& team, const Counters& counters, std::size_t lo, std::size_t hi,
               FindBins findBins) {
  withCounts(counters,
             [&](auto* counts) { countInto(team, counts, counters.bins, lo, hi, findBins); });
}

}  // namespace skepu::detail::host
