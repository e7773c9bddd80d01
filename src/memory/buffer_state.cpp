#include "memory/buffer_state.hpp"

#include <algorithm>

#include "runtime/inside_call.hpp"

namespace skepu::detail {
namespace {

void store(std::uint8_t& flag, HostAccess access) {
  __atomic_store_n(&flag, static_cast<std::uint8_t>(access), __ATOMIC_RELEASE);
}

}  // namespace

void BufferState::publish() {
  // Set once, before any access is allowed, so that readers need no lock.
  if (host == nullptr && copies_.hostStorage().data() != nullptr) {
    __atomic_store_n(&host, copies_.host(), __ATOMIC_RELAXED);
  }
  const Interval all = copies_.all();
  const bool arePagesRight = copies_.keepPointersRight();
  if (!arePagesRight) closeBlocks(all);
  HostAccess access = HostAccess::None;
  // While pointers are exported, host access must take the lock, which releases them.
  if (copies_.isOnHost(all) && exports_.empty() && arePagesRight) {
    access = copies_.isOnlyOnHost(all) ? HostAccess::Write : HostAccess::Read;
  }
  heldAccess_.store(access, std::memory_order_release);
  __atomic_store_n(&sharedOut, copies_.directory().isSharedOut(), __ATOMIC_RELAXED);
  __atomic_store_n(&mirrorsDevice, copies_.isMirroredOnDevice(), __ATOMIC_RELAXED);
  isMirrored_.store(copies_.isMirroredOnHost() || copies_.isMirroredOnDevice(),
                    std::memory_order_relaxed);
  isGuarded_.store(copies_.isGuarded(), std::memory_order_relaxed);
  isWatched_.store(history_.isWatched(), std::memory_order_relaxed);
  const HostAccess unwatched = history_.unwatchedAccess(copies_.bytes(all));
  store(wholeAccess, std::min(access, unwatched));
  if (access == HostAccess::Read && copies_.waitsForWriteFaults()) access = HostAccess::Write;
  const HostAccess exposed = std::min({access, unwatched, copies_.exposure()});
  __atomic_store_n(&exposedToRead, exposed >= HostAccess::Read ? host : nullptr, __ATOMIC_RELEASE);
  __atomic_store_n(&exposedToWrite, exposed == HostAccess::Write ? host : nullptr,
                   __ATOMIC_RELEASE);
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

/// The blocks to open for an access to `block`. A sequential loop leaves a run of open blocks
/// behind it, and gets as many again ahead of it. So the downloads double in size, for each thread
/// and in either direction, while an isolated access downloads one block.
Interval BufferState::withReadAhead(std::size_t block, HostAccess access) const {
  constexpr std::size_t kMostBlocks = 8192;  // About 512 MiB.
  const auto isOpen = [&](std::size_t b) { return blocks_[b] >= static_cast<int>(access); };
  std::size_t before = 0;
  while (before < std::min(block, kMostBlocks) && isOpen(block - 1 - before)) ++before;
  std::size_t after = 0;
  const std::size_t toEnd = blocks_.size() - 1 - block;
  while (after < std::min(toEnd, kMostBlocks) && isOpen(block + 1 + after)) ++after;
  return {block - std::min(block, after), block + 1 + std::min(toEnd, before)};
}

/// Waits for calls that conflict with a host write. Inside a call it does not wait, since a user
/// function would wait for its own call.
Turn BufferState::awaitTurn(HostAccess access) {
  if (access != HostAccess::Write || isInsideCall()) return nullptr;
  turns.enter(Use::HostWrite);
  return {&turns, {Use::HostWrite}};
}

HostAccess BufferState::neededForIndexing(HostAccess access) {
  copies_.expose(access);
  return copies_.waitsForWriteFaults() ? HostAccess::Read : access;
}

void BufferState::openWhole(HostAccess access, bool exposes) {
  const Turn turn = awaitTurn(access);
  const Locked copies = lock();
  const Interval all = copies->all();
  copies->checkNotLost(all);
  copies->openOnHost(all, exposes ? neededForIndexing(access) : access, exposes);
  copies.noteUse(kHost, copies->bytes(all), access == HostAccess::Write ? copies->bytes(all) : 0);
}

void BufferState::openBlock(std::size_t index, HostAccess access) {
  const Turn turn = awaitTurn(access);
  const Locked copies = lock();
  copies->checkNotLost({index, index + 1});
  openAround(index, access, neededForIndexing(access));
}

bool BufferState::openForPointer(const void* address, std::optional<HostAccess> access,
                                 bool isInCall) {
  if (!isInCall && !turns.tryEnter(Use::HostWrite)) return false;
  const Turn turn(isInCall ? nullptr : &turns, {Use::HostWrite});
  const Locked copies = lock();
  const HostStorage& storage = copies->hostStorage();
  // A wide load may begin a little outside the elements.
  const std::size_t byte = std::min<std::size_t>(
      std::max<std::ptrdiff_t>(static_cast<const std::byte*>(address) - storage.data(), 0),
      copies->bytes(copies->all()) - 1);
  const Interval element{byte / elementSize(), byte / elementSize() + 1};
  // Opening a page exposes all its elements, so all must be fetchable. Inside a call only the
  // faulting element must be, since the call has to reach its own elements.
  copies->checkFetchable(isInCall ? element : copies->withPageMates(element));
  const bool isReadable = storage.guard()->isReadable(storage.pagesOf({byte, byte + 1}));
  const HostAccess wanted = access.value_or(isReadable ? HostAccess::Write : HostAccess::Read);
  openAround(element.begin, wanted, wanted);
  return true;
}

/// Makes the blocks around `index` current on the host for the access `taken`, and sets their flags
/// so that the program has `access` to them without the lock.
void BufferState::openAround(std::size_t index, HostAccess access, HostAccess taken) {
  const unsigned shift = blockShift(elementSize());
  const Interval all = copies_.all();
  const auto elementsOf = [&](Interval blocks) {
    return Interval{blocks.begin << shift, std::min(blocks.end << shift, size)};
  };
  const auto open = [&](Interval range) {
    copies_.openOnHost(range, taken, true);
    history_.noteUse(kHost, copies_.bytes(range),
                     access == HostAccess::Write ? copies_.bytes(range) : 0);
  };
  // With nothing on a device, opening block by block saves no transfer. While `Auto` watches the
  // buffer, the first sixteenth is still opened that way, to tell a few accesses from a loop.
  const PageGuard* guard = copies_.hostStorage().guard();
  if ((!copies_.isOnAnyDevice(all) || (guard != nullptr && guard->isFragmented())) &&
      !copies_.isLost(all)) {
    if (history_.unwatchedAccess(copies_.bytes(all) / 16) >= access) return open(all);
    copies_.openOnHost(all, taken, true);
  }
  Interval blocks{index >> shift, (index >> shift) + 1};
  if (copies_.isLost(copies_.withPageMates(elementsOf(blocks)))) return open({index, index + 1});

  if (blocks_.empty()) {
    blocks_.resize(((size - 1) >> shift) + 1);
    __atomic_store_n(&blockAccess, blocks_.data(), __ATOMIC_RELEASE);
  }
  const bool isReady = taken == HostAccess::Write ? copies_.isOnlyOnHost(elementsOf(blocks))
                                                  : copies_.isOnHost(elementsOf(blocks));
  const Interval ahead = isReady ? blocks : withReadAhead(blocks.begin, access);
  if (!copies_.isLost(copies_.withPageMates(elementsOf(ahead)))) blocks = ahead;
  open(elementsOf(blocks));
  publish();  // The host's address, before the flags that let other threads use it.
  openBlocks_ = hull(openBlocks_, blocks);
  for (std::size_t b = blocks.begin; b < blocks.end; ++b) {
    if (!exposesBlock(b, access)) store(blocks_[b], access);
  }
}

}  // namespace skepu::detail
