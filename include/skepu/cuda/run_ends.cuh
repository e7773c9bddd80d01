// The heads of runs as a source, and the GPU's search for the RunEnds of a task.
#pragma once

#include <cstddef>

#include "skepu/core/runs.hpp"
#include "skepu/cuda/find.cuh"

namespace skepu::detail {

/// A leaf with the key before each iteration's, and none for iteration `lo`.
template <class K, class Keys>
struct KeyBefore {
  Keys keys;
  std::size_t lo;
};

/// So that a thread takes one iteration at a time.
template <class K, class Keys>
inline constexpr Traffic kTraffic<KeyBefore<K, Keys>>{0, 0, true};

namespace gpu {

template <class K, class Keys>
struct Fetched<1, KeyBefore<K, Keys>> {
  Maybe<K> key;

  template <Shape S>
  SKEPU_DETAIL_DEVICE void fetch(const KeyBefore<K, Keys>& leaf, std::size_t iteration, int) {
    key.isSet = iteration != leaf.lo;
    if (key.isSet) key.storage.item[0] = valueOfIteration<K>(leaf.keys, iteration - 1);
  }
  SKEPU_DETAIL_DEVICE const Maybe<K>& value(const KeyBefore<K, Keys>&, int) const { return key; }
};

template <class K, class Equal>
struct IsHead {
  Equal equal;

  SKEPU_DETAIL_DEVICE bool operator()(const Maybe<K>& before, const K& key) const {
    return !before.isSet || !equal(before.get(), key);
  }
};

/// A source that says whether an iteration is a head, as `lo` is.
template <class K, class Keys, class Equal>
Apply<bool, IsHead<K, Equal>, Record<KeyBefore<K, Keys>, Keys>> headsFrom(std::size_t lo,
                                                                          const Keys& keys,
                                                                          const Equal& equal) {
  return {{equal}, {{{keys, lo}}, {keys}}};
}

template <class K, class Keys>
__global__ void __launch_bounds__(kWarp)
    postRunEndsKernel(const __grid_constant__ Keys keys, std::size_t lo, std::size_t hi,
                      SearchWord* words, const Mailbox mailbox) {
  beginKernel(keys);
  if (threadIdx.x != 0) return;
  const std::size_t forwards = takeDistance(words), backwards = takeDistance(words + 1);
  RunEnds<K> ends;
  ends.heads = forwards == kNotFound ? InnerHeads{kNotFound, kNotFound}
                                     : InnerHeads{lo + 1 + forwards, hi - 1 - backwards};
  ends.keys.item[0] = valueOfIteration<K>(keys, lo);
  ends.keys.item[1] = valueOfIteration<K>(keys, hi - 1);
  deliver(mailbox, nullptr, 0, ends);
}

/// Posts the RunEnds of the iterations [lo, hi).
template <class K, class Keys, class Equal>
void findRunEnds(Workspace& workspace, const Keys& keys, const Equal& equal, std::size_t lo,
                 std::size_t hi, const Mailbox& mailbox) {
  SearchWord* words = searchWords(workspace, 2);
  const auto isHead = headsFrom<K>(lo, keys, equal);
  search(workspace, isHead, lo + 1, hi, Direction::Forwards, words);
  search(workspace, isHead, lo + 1, hi, Direction::Backwards, words + 1);
  launch(postRunEndsKernel<K, Keys>, workspace, {1, 1}, keys, lo, hi, words, mailbox);
}

}  // namespace gpu
}  // namespace skepu::detail
