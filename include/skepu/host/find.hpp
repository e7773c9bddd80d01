// The host's search for the first, or the last, iteration that passes a test.
#pragma once

#include <cstddef>

#include "skepu/core/tree.hpp"
#include "skepu/host/evaluate.hpp"
#include "skepu/host/marks.hpp"

namespace skepu::detail::host {

/// The first of the iterations [lo, hi) that passes, or the last, or else kNotFound. The threads
/// take short chunks in the order of the search, and stop beyond a match.
std::size_t search(const Team& team, std::size_t lo, std::size_t hi, Direction direction,
                   Marks::Test test);

/// Stores the first iteration of the range that passes, or kNotFound, once for each of its
/// subtrees.
template <class Test>
void find(const Team& team, const Test& test, FoldRange range, void* results) {
  const std::size_t found =
      search(team.withStack(kStackForLoop<Test>), range.lo, range.hi, Direction::Forwards,
             [&](std::size_t first, std::size_t count, bool* passes) {
               prefetch(test, first, count);
               host::fill(test, first, count, passes);
             });
  auto* next = static_cast<std::size_t*>(results);
  range.forEachSubtree([&](std::size_t, std::size_t) { construct<std::size_t>(next++, found); });
}

}  // namespace skepu::detail::host
