#include "memory/buffer_state.hpp"

#include <algorithm>

#include "runtime/faults/failure.hpp"

namespace skepu::detail {
namespace {

void store(std::uint8_t& flag, HostAccess access) {
  __atomic_store_n(&flag, static_cast<std::uint8_t>(access), __ATOMIC_RELEASE);
}

}  // namespace

void BufferState::publish() {
  // Set once, before any access is allowed, so that readers need no lock.
  if (host == nullptr && copies_.hostStorage().data() != nullptr) host = copies_.host();
  const Interval all = copies_.all();
  HostAccess access = HostAccess::None;
  // The next access must take the lock, which ends a loan.
  if (copies_.isOnHost(all) && loans_.empty()) {
    access = copies_.isOnlyOnHost(all) ? HostAccess::Write : HostAccess::Read;
  }
  heldAccess_.store(access, std::memory_order_release);
  __atomic_store_n(&sharedOut, copies_.directory().isSharedOut(), __ATOMIC_RELAXED);
  isWatched_.store(history_.isWatched(), std::memory_order_relaxed);
  store(wholeAccess, std::min(access, history_.unwatchedAccess(copies_.bytes(all))));
}

void BufferState::setHistory(const History& history) {
  const Locked copies = lockFor(history.isWatched() ? Interval{0, size} : Interval{});
  history_ = history;
}

void BufferState::closeBlocks(Interval range) {
  if (range.empty() || openBlocks_.empty()) return;
  const unsigned shift = blockShift(copies_.elementSize());
  const Interval blocks{range.begin >> shift, ((range.end - 1) >> shift) + 1};
  const Interval closing = overlap(blocks, openBlocks_);
  for (std::size_t b = closing.begin; b < closing.end; ++b) store(blocks_[b], HostAccess::None);
  if (blocks.contains(openBlocks_)) openBlocks_ = {};
}

/// The blocks to fetch for `block`. A loop has left a trail of open blocks behind it, and gets as
/// many again in the direction in which it moves: the fetches double until they run at full speed,
/// for each thread and either direction, while a lone access moves one block.
Interval BufferState::withReadAhead(std::size_t block) const {
  constexpr std::size_t kMostBlocks = 8192;  // About 512 MiB.
  std::size_t before = 0;
  while (before < std::min(block, kMostBlocks) && blocks_[block - 1 - before] != 0) ++before;
  std::size_t after = 0;
  const std::size_t toEnd = blocks_.size() - 1 - block;
  while (after < std::min(toEnd, kMostBlocks) && blocks_[block + 1 + after] != 0) ++after;
  return {block - std::min(block, after), block + 1 + std::min(toEnd, before)};
}

void BufferState::openBlock(std::size_t index, HostAccess access) {
  const Locked copies = lock();
  const unsigned shift = blockShift(copies->elementSize());
  const auto elementsOf = [&](Interval blocks) {
    return Interval{blocks.begin << shift, std::min(blocks.end << shift, size)};
  };
  const auto open = [&](Interval range) {
    copies.noteUse(kHost, copies->bytes(range),
                   access == HostAccess::Write ? copies->bytes(range) : 0);
    copies->checkNotLost(range);
    copies->fetchToHost(range);
    if (access == HostAccess::Write) copies->markWritten(range, nullptr);
  };
  // With nothing on a device, going block by block saves nothing. But it tells a watch whether this
  // is a look at a few elements or a loop, which the first sixteenth will do for.
  const bool isCounted = history_.unwatchedAccess(copies->bytes(copies->all()) / 16) < access;
  if (!isCounted && !copies->isOnAnyDevice(copies->all()) && !copies->isLost(copies->all())) {
    return open(copies->all());
  }
  const std::size_t block = index >> shift;
  const Interval elements = elementsOf({block, block + 1});
  if (copies->isLost(elements)) return open({index, index + 1});

  if (blocks_.empty()) {
    blocks_.resize(((size - 1) >> shift) + 1);
    __atomic_store_n(&blockAccess, blocks_.data(), __ATOMIC_RELEASE);
  }
  if (!copies->isOnHost(elements) && !devicesAreLost()) {
    copies->fetchToHost(elementsOf(withReadAhead(block)));
  }
  open(elements);
  publish();  // The host's address, before the flag that lets other threads use it.
  openBlocks_ = hull(openBlocks_, {block, block + 1});
  if (!allowsBlock(block, access)) store(blocks_[block], access);
}

}  // namespace skepu::detail
