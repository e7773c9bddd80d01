#include "skepu/host/histogram.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "host/blocks.hpp"

namespace skepu::detail::host {

void countBins(const Team& team, const Counters& counters, std::size_t lo, std::size_t hi,
               FunctionRef<void(std::size_t, std::size_t, std::size_t*)> findBins) {
  // Neighbouring iterations count in different copies of the bins, or increments of one bin would
  // wait for each other.
  constexpr std::size_t kCopies = 4, kFewBins = 1024, kStrip = 256;
  const std::size_t copies = counters.bins <= kFewBins ? kCopies : 1;
  const std::size_t pitch = counters.bins + 1 + kCacheLine / sizeof(std::uint64_t);
  // A thread must count more than it has to clear and to sum.
  const EvenBlocks blocks(team, hi - lo, counters.bins + 1);
  const HostTemporary memory(blocks.count() * copies * pitch * sizeof(std::uint64_t));
  auto* const all = static_cast<std::uint64_t*>(memory.data());

  blocks.forEach([&](std::size_t block, std::size_t first, std::size_t last) {
    std::uint64_t* const own = all + block * copies * pitch;
    const std::size_t apart = copies > 1 ? pitch : 0;
    std::fill_n(own, copies * pitch, 0);
    std::array<std::size_t, kStrip> bins;
    for (; first < last; first += kStrip) {
      const std::size_t count = std::min(kStrip, last - first);
      findBins(lo + first, count, bins.data());
      for (std::size_t i = count; i % kCopies != 0; ++i) bins[i] = counters.bins;
      for (std::size_t i = 0; i < count; i += kCopies) {
        for (std::size_t k = 0; k < kCopies; ++k) ++own[k * apart + bins[i + k]];
      }
    }
  });
  EvenBlocks(team, counters.bins, 4096).forEach([&](std::size_t, std::size_t bin, std::size_t end) {
    for (; bin < end; ++bin) {
      std::uint64_t sum = 0;
      for (std::size_t copy = 0; copy < blocks.count() * copies; ++copy)
        sum += all[copy * pitch + bin];
      if (counters.isWide) {
        static_cast<std::uint64_t*>(counters.counts)[bin] += sum;
      } else {
        static_cast<std::uint32_t*>(counters.counts)[bin] += static_cast<std::uint32_t>(sum);
      }
    }
  });
}

}  // namespace skepu::detail::host
