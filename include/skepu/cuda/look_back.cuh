// How a block of a scan learns the prefix before its tile, in the same launch: a decoupled
// look-back. Blocks post their folds on the *board*, an array in global memory.
//
// Each tile posts its fold, the last of 32 tiles posts theirs, the last of 32 such groups posts
// theirs, and so on. A prefix takes up to 31 folds from each level. They are subtrees, so it has
// the same bits whichever block is quick, and it never waits for a chain of more than a few blocks.
// Those started earlier, since a GPU starts blocks in order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/cuda/sweep.cuh"

namespace skepu::detail::gpu {

/// The entries of the board for so many tiles: each level has half as many as the one below.
constexpr std::size_t boardSizeFor(std::size_t tiles) { return 2 * tiles; }

SKEPU_DETAIL_DEVICE std::size_t boardIndex(int level, unsigned index) {
  const std::size_t size = 2 * std::size_t{gridDim.x};
  return size - (size >> level) + index;
}

template <class T, class Op>
SKEPU_DETAIL_DEVICE Slot<T> awaitPosted(const Mailbox& board, std::size_t entry, const Op& op) {
  constexpr int kWords = (sizeof(T) + 3) / 4;
  const volatile std::uint64_t* posted = board.words + entry * kWords;
  std::uint64_t seen[kWords <= 4 ? kWords : 1];
  unsigned words[kWords];
  if constexpr (kWords <= 4) {  // All at once, which is one trip if they are there.
#pragma unroll
    for (int w = 0; w < kWords; ++w) seen[w] = posted[w];
  }
#pragma unroll kWords <= 4 ? kWords : 1
  for (int w = 0; w < kWords; ++w) {
    std::uint64_t word = kWords <= 4 ? seen[w] : posted[w];
    for (; word >> 32 != board.ticket && !gpu::mustGiveUp(op); word = posted[w]) __nanosleep(100);
    words[w] = static_cast<unsigned>(word);
  }
  Slot<T> value;
  memcpy(value.item, words, sizeof(T));
  return value;
}

/// Gives lane k the fold of member k of the tile's group on one level, if that member comes
/// earlier, and `own` otherwise.
template <class T, class Op>
SKEPU_DETAIL_DEVICE Slot<T> gatherGroup(const Mailbox& board, int level, const Slot<T>& own,
                                        const Op& op) {
  const unsigned index = blockIdx.x >> 5 * level;
  const unsigned member = index / kWarp * kWarp + laneIndex();
  return member < index ? awaitPosted<T>(board, boardIndex(level, member), op) : own;
}

/// Called by one warp of each block. `before` comes as the prefix before the first tile, and
/// becomes that before this one. If the tile `isWhole`, `fold` becomes the prefix at its end.
template <class T, class Op>
SKEPU_DETAIL_DEVICE void lookBack(const Mailbox& board, Carry<T>& before, Slot<T>& fold,
                                  bool isWhole, const Op& op) {
  const unsigned tile = blockIdx.x;
  int ownLevel = 0;  // The lowest at which the tile does not end its group.
#pragma unroll 1
  for (; isWhole; ++ownLevel) {
    const unsigned index = tile >> 5 * ownLevel;
    if (laneIndex() == 0 && tile + 1 != gridDim.x) {
      deliver(board, op, boardIndex(ownLevel, index), fold.item[0]);
    }
    if (index % kWarp != kWarp - 1) break;
    Slot<T> value = gatherGroup(board, ownLevel, fold, op);
    sweepUpLanes(value, op, kWarp);
    fold = fromLane(value, kWarp - 1);
  }
#pragma unroll 1
  for (int level = (31 - __clz(tile + 1)) / 5; level >= 0; --level) {
    const auto earlier = static_cast<int>((tile >> 5 * level) % kWarp);
    const bool takesPart = isWhole && level == ownLevel;
    if (earlier == 0 && !takesPart) continue;
    Slot<T> value = gatherGroup(board, level, fold, op);
    sweepUpLanes(value, op, earlier + takesPart);
    sweepDownLanes(value, op, earlier + takesPart, before);
    if (takesPart) fold = fromLane(value, earlier);
    if (earlier != 0) before = {fromLane(value, earlier - 1), true};
  }
}

}  // namespace skepu::detail::gpu
