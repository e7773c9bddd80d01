// The GPU's search for the first, or the last, iteration that passes a test. Blocks start in the
// order of the search, and one that starts beyond a match ends at once.
#pragma once

#include <climits>
#include <cstddef>

#include "skepu/cuda/tiles.cuh"

namespace skepu::detail::gpu {

/// The word of a search holds the complement of the best match's distance from where the search
/// began. So it is 0 until there is one, and the workspace's counters can serve.
using SearchWord = unsigned long long;

inline SearchWord* searchWords(Workspace& workspace, std::size_t count) {
  return reinterpret_cast<SearchWord*>(workspace.counters(2 * count));
}

/// Returns the distance, or kNotFound, and leaves the word at 0.
SKEPU_DETAIL_DEVICE std::size_t takeDistance(SearchWord* word) { return ~atomicExch(word, 0); }

template <class Test>
__global__ void __launch_bounds__(kBlock)
    searchKernel(const __grid_constant__ Test test, std::size_t lo, std::size_t hi, int span,
                 Direction direction, SearchWord* word) {
  const std::size_t skipped = std::size_t{blockIdx.x} * span;
  const auto length = static_cast<int>(smaller<std::size_t>(hi - lo - skipped, span));
  const bool isForwards = direction == Direction::Forwards;
  beginKernel(test);
  if (~*static_cast<volatile SearchWord*>(word) < skipped) return;
  int first = INT_MAX, last = -1;
  forEachValue(test, isForwards ? lo + skipped : hi - skipped - length, length,
               [&](int offset, const auto& passes) {
                 if (!static_cast<bool>(passes)) return;
                 first = min(first, offset);
                 last = offset;
               });
  if (last < 0) return;
  const SearchWord own = ~(skipped + (isForwards ? first : length - 1 - last));
  if (*static_cast<volatile SearchWord*>(word) < own) atomicMax(word, own);
}

template <class Test>
void search(Workspace& workspace, const Test& test, std::size_t lo, std::size_t hi,
            Direction direction, SearchWord* word) {
  if (lo == hi) return;
  const std::size_t span = UnorderedTile<Test>::spanFor(hi - lo, 1 << 14);
  launch(searchKernel<Test>, workspace, divideUp(hi - lo, span), test, lo, hi,
         static_cast<int>(span), direction, word);
}

template <class Word>
__global__ void postFoundKernel(Word* word, FoldRange range, const Mailbox mailbox) {
  awaitEarlierKernels();
  if (threadIdx.x != 0) return;
  const std::size_t distance = takeDistance(word);
  std::size_t subtree = 0;
  for (std::size_t begin = range.lo; begin < range.hi; begin += range.subtreeAt(begin))
    deliver(mailbox, nullptr, subtree++, distance == kNotFound ? kNotFound : range.lo + distance);
}

/// Posts the first iteration of the range that passes, or kNotFound, once for each of its subtrees.
template <class Test>
void find(Workspace& workspace, const Test& test, FoldRange range, const Mailbox& mailbox) {
  SearchWord* word = searchWords(workspace, 1);
  search(workspace, test, range.lo, range.hi, Direction::Forwards, word);
  launch(postFoundKernel<SearchWord>, workspace, {1, 1}, word, range, mailbox);
}

}  // namespace skepu::detail::gpu
