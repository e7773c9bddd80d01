// The host's selection (stream compaction): stores contiguously the values of the iterations that
// pass a test.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/host/evaluate.hpp"
#include "skepu/host/marks.hpp"

namespace skepu::detail::host {

/// Stores the selected values at `out`, and their number at `total`, as a `std::size_t`.
template <class T, class Values, class Test>
void select(const Team& team, const Values& values, const Test& test, T* out, std::size_t lo,
            std::size_t hi, void* total) {
  const Team workers = team.withStack(kStackForLoop<T, Values, Test>);
  const Marks kept(workers, lo, hi, [&](std::size_t first, std::size_t count, bool* passes) {
    prefetch(test, first, count);
    host::fill(test, first, count, passes);
  });
  kept.forEach([&](std::span<const std::size_t> iterations, std::size_t earlier) {
    vectorised([&] {
      T* next = out + earlier;
      for (const std::size_t iteration : iterations) {
        generate<true>(values, iteration, 1,
                       [&](std::size_t, const T& value) { construct<T>(next++, value); });
      }
    });
  });
  construct<std::size_t>(total, kept.size());
}

}  // namespace skepu::detail::host
