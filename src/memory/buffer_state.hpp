// The shared state behind a Buffer, and the locks through which the library reaches it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/copies.hpp"
#include "memory/exported_pointers.hpp"
#include "memory/history.hpp"
#include "memory/turns.hpp"
#include "skepu/memory/buffer.hpp"

namespace skepu::detail {

/// A Buffer's copies behind a lock, with the header that lets the host skip the lock.
class BufferState : public BufferHeader {
 public:
  BufferState(std::size_t count, std::size_t elementSize) : copies_(*this, count, elementSize) {
    size = count;
  }
  BufferState(const BufferState&) = delete;
  BufferState& operator=(const BufferState&) = delete;
  /// Takes the lock, since another thread may be evicting a device slice.
  ~BufferState() {
    const std::lock_guard guard(mutex_);
    copies_.abandonDevices();
  }

  /// It never changes, and needs no lock.
  std::size_t elementSize() const { return copies_.elementSize(); }

  /// The state of a buffer that is not empty.
  static BufferState& of(const Buffer& buffer) {
    return static_cast<BufferState&>(*buffer.header());
  }

  /// Holds the lock, and brings the header up to date when it ends.
  class Locked {
   public:
    Locked(BufferState& state, Interval closed) : state_(state), lock_(state.mutex_) {
      state_.exports_.noteUse();
      state_.closeBlocks(closed);
    }
    Locked(BufferState& state, std::adopt_lock_t held) : state_(state), lock_(state.mutex_, held) {}
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;
    ~Locked() { state_.publish(); }

    Copies& operator*() const { return state_.copies_; }
    Copies* operator->() const { return &state_.copies_; }
    ExportedPointers& exports() const { return state_.exports_; }

    /// Records a use by the program, or by a call whose side is fixed; see History.
    void noteUse(Side side, std::size_t bytesRead, std::size_t bytesWritten) const {
      state_.history_.noteUse(side, bytesRead, bytesWritten);
    }
    /// If this buffer is a watched output, watches `copy` too, since reads of the copy count as
    /// reads of that output.
    void noteCopy(BufferState& copy) const {
      History& history = state_.history_;
      if (!history.isWatched() || !history.isOutput) return;
      history.wasCopied = true;
      copy.setHistory({.watchLeft = history.watchLeft, .isOutput = true});
    }
    void ageWatch() const { state_.history_.ageWatch(); }

   private:
    BufferState& state_;
    std::lock_guard<std::mutex> lock_;
  };

  /// For changes after which the host may have less access to `range` than before.
  Locked lockFor(Interval range) { return {*this, range}; }
  Locked lock() { return {*this, Interval{}}; }
  /// For eviction. Unlike the other locks, it does not count as a use of the buffer, so exported
  /// pointers stay valid.
  std::optional<Locked> tryLock() {
    if (!mutex_.try_lock()) return std::nullopt;
    return std::optional<Locked>(std::in_place, *this, std::adopt_lock);
  }

  /// Holds the lock, for questions about the copies.
  struct Inspected {
    std::lock_guard<std::mutex> lock;
    const Copies& copies;
    History& history;  ///< Only what `publish` does not depend on may change.
    const Copies* operator->() const { return &copies; }
  };
  Inspected inspect() { return {std::lock_guard(mutex_), usedCopies(), history_}; }

  /// Whether the host's copy allows `access`. Use this instead of `allows` inside the library:
  /// while `Auto` watches the buffer, it lowers the header's flags so that the program's next
  /// access is counted.
  bool holds(HostAccess access) const {
    return heldAccess_.load(std::memory_order_acquire) >= access;
  }
  bool isWatched() const { return isWatched_.load(std::memory_order_relaxed); }
  void setHistory(const History& history);

  /// Whether calls must keep memory of the program's up to date, on the host or on a device.
  bool isMirrored() const { return isMirrored_.load(std::memory_order_relaxed); }
  /// Whether any page may be protected although the host has elements of it.
  bool isGuarded() const { return isGuarded_.load(std::memory_order_relaxed); }

  /// Gives the host `access` to all elements.
  void openWhole(HostAccess access, bool exposes);
  /// Gives the program `access` to the block round `index`, or to that element alone if part of the
  /// block is lost.
  void openBlock(std::size_t index, HostAccess access);
  /// The same for a page fault at `address`. False if a running call must finish first.
  bool openForPointer(const void* address, std::optional<HostAccess> access, bool isInCall);

  /// Takes the host's storage away. The buffer may then only be destroyed.
  std::unique_ptr<HostStorage> releaseHostStorage() noexcept {
    const std::lock_guard guard(mutex_);
    std::unique_ptr<HostStorage> storage;
    copies_.abandonDevices();
    copies_.swapHostStorage(storage);
    return storage;
  }

  Turns turns;
  /// The buffer whose host storage this one wraps, if any.
  BufferState* viewed = nullptr;
  /// Host storage kept from the last Twin of this buffer, for reuse by the next.
  /// Guarded by the lock.
  std::unique_ptr<HostStorage> spareStorage;

 private:
  const Copies& usedCopies() {
    exports_.noteUse();
    return copies_;
  }
  void publish();
  void closeBlocks(Interval range);
  Turn awaitTurn(HostAccess access);
  HostAccess neededForIndexing(HostAccess access);
  void openAround(std::size_t index, HostAccess access, HostAccess taken);
  Interval withReadAhead(std::size_t block, HostAccess access) const;

  std::mutex mutex_;
  Copies copies_;
  ExportedPointers exports_;
  History history_;
  std::atomic<HostAccess> heldAccess_ = HostAccess::None;
  std::atomic<bool> isWatched_ = false, isMirrored_ = false, isGuarded_ = false;
  std::vector<std::uint8_t> blocks_;  // What `blockAccess` points to.
  Interval openBlocks_;               // No block outside these allows any access.
};

}  // namespace skepu::detail
