// The host's histogram. Only the loop that finds the bins is a template.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/values.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// Calls `use` with the counters, as an array of their own type.
template <class Use>
void withCounts(const Counters& counters, const Use& use) {
  counters.isWide ? use(static_cast<std::uint64_t*>(counters.counts))
                  : use(static_cast<std::uint32_t*>(counters.counts));
}

/// Counts the iterations [lo, hi). `findBins(first, count, bins)` gives the bins of `count`
/// iterations, with `counters.bins` for one that falls in no bin.
void countBins(const Team& team, const Counters& counters, std::size_t lo, std::size_t hi,
               FunctionRef<void(std::size_t, std::size_t, std::size_t*)> findBins);

/// Adds 1 to the bin that `source` gives for each iteration, if there is such a bin.
template <class Source>
void histogram(const Team& team, const Source& source, const Counters& counters, std::size_t lo,
               std::size_t hi) {
  const Team workers = team.withStack(kStackForLoop<Source>);
  countBins(
      workers, counters, lo, hi, [&](std::size_t first, std::size_t count, std::size_t* bins) {
        prefetch(source, first, count);
        vectorised([&] {
          generate<true>(
              source, first, count, [bins, none = counters.bins](std::size_t i, auto bin) {
                // A negative bin converts to a huge one, and so is ignored too.
                bins[i] = smaller(static_cast<std::size_t>(static_cast<long long>(bin)), none);
              });
        });
      });
}

}  // namespace skepu::detail::host
