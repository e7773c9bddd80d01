#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "memory/directory.hpp"
#include "memory/eviction.hpp"
#include "memory/host_storage.hpp"
#include "memory/interval_set.hpp"
#include "memory/round_trips.hpp"
#include "memory/spread.hpp"
#include "memory/window.hpp"

namespace skepu::detail {

/// The copies of one array, and which elements are current in each. Not thread-safe.
///
/// An element may be current on the host, on devices, and in the *pattern* (a fill value that is
/// applied only where it is needed). One that is current nowhere is *lost*, because a call that was
/// writing it failed; so is one that is current only on devices which have faulted. To most
/// members, one that only other ranks hold is lost too.
///
/// A member that throws, for lack of memory too, leaves every element with the value that it had.
class Copies {
 public:
  Copies(BufferState& owner, std::size_t size, std::size_t elementSize)
      : owner_(owner), size_(size), elementSize_(elementSize), directory_(size) {}

  Interval all() const { return {0, size_}; }
  std::size_t elementSize() const { return elementSize_; }
  std::size_t bytes(Interval range) const { return range.size() * elementSize_; }

  HostStorage& hostStorage() { return hostStorage_; }
  /// The host's storage, allocated at the first call.
  std::byte* host();
  /// The same, where `range` is about to be written.
  std::byte* hostFor(Interval range);

  /// Makes every element the one at `value`, in the pattern alone.
  void setPattern(const void* value);

  bool isOnHost(Interval range) const { return onHost_.covers(range); }
  bool isPartlyOnHost() const { return !onHost_.empty(); }
  bool wasWholeOnHost() const { return hostTouched_.covers(all()); }
  /// Whether the host has all of `range`, and nothing else has any of it.
  bool isOnlyOnHost(Interval range) const;
  bool isOnAnyDevice(Interval range) const;
  /// Whether a single device has all of `range`, and no other has a copy of the array.
  bool isOnOneDevice(Interval range) const {
    return devices_.size() == 1 && devices_.front().current.covers(range);
  }
  /// How many devices have any of `range`.
  std::size_t devicesWith(Interval range) const;
  bool isLost(Interval range) const { return !firstLost(range).empty(); }
  /// Throws Error, naming the failure, if any of `range` is lost.
  void checkNotLost(Interval range) const;

  /// How many elements of `range` a fetch would have to move across the host's bus.
  std::size_t missingOnHost(Interval range) const;
  std::size_t missingOnDevices(Interval range) const;

  Spread& spread() { return spread_; }
  const Spread& spread() const { return spread_; }
  RoundTrips& roundTrips() { return roundTrips_; }
  Directory& directory() { return directory_; }
  const Directory& directory() const { return directory_; }

  /// The elements for which `device` has room, current or not.
  Interval extentOn(const Device& device) const;
  /// The window on `device` if `range` is current in it, which counts as a use; otherwise null.
  std::shared_ptr<Window> readyWindow(const Device& device, Interval range) const;
  std::shared_ptr<Window> anyReadyWindow(Interval range) const;
  /// A window on `device` that holds `range`, or null if there is no room. If an existing one must
  /// grow, it grows to `hoped` if possible, so that it need not grow again.
  std::shared_ptr<Window> reserve(Device& device, Interval range, Interval hoped);

  /// Makes `range`, which must not be lost, current on the host. For devices, see Fetch.
  void fetchToHost(Interval range);
  /// Copies `range`, which must not be lost, to the host's `to`, and leaves the copies as they are.
  void readInto(std::byte* to, Interval range) const;
  /// Records that `range` was written on the host, or through `window`.
  void markWritten(Interval range, const Window* window);
  /// Records that `window` has been given the current values of `range`.
  void markCopied(Interval range, const Window& window);
  /// Records that the host is about to overwrite `range`, until `markWritten` or `markLost`. No
  /// fetch may then land on the new values, so what the host does not have yet cannot be read.
  void beginOverwriting(Interval range);
  /// Readies the host's storage for a device that streams `range` through, and says whether the
  /// device can reach it directly.
  bool prepareToStream(Device& device, Interval range);
  /// With no memory left to keep `range` apart, other elements may be lost too.
  void markLost(Interval range, std::string_view cause) noexcept;
  /// Records that each rank has written `writtenBy(rank)`, and drops what the others have outdated.
  void markWrittenByRanks(FunctionRef<Interval(std::size_t rank)> writtenBy);

  /// Makes the host's copy current as it stands, wherever something else on this rank was newer.
  void settleForHost();
  /// Frees the windows. Where they alone were current, the host's older values become so.
  void releaseDevices();
  /// Frees the windows, and leaves the array fit only to be destroyed.
  void abandonDevices() { devices_.clear(); }
  /// Frees the window on `device`, and loses nothing. False if there is none, or a call holds it.
  bool evict(const Device& device);
  /// Frees the window on `device` if nothing in it is current.
  void releaseIfUnused(const Device& device);
  /// Forgets the elements from `size` on, and keeps their storage. No rank may lack any element.
  void shorten(std::size_t size);

  // Taking the elements of another array. See assignment.cpp.

  /// Takes the first `count` elements of `other`, each in a place where it is current there. These
  /// copies must be new, or hold only a pattern.
  void copyFrom(Copies& other, std::size_t count);
  /// Overwrites the elements from `to` on with `range` of `other`, where that is current.
  void takeFrom(const Copies& other, Interval range, std::size_t to);
  /// Takes what this rank holds of `other`, which is as long, into the host's present storage.
  void assignOnHost(Copies& other);

  // A window over the program's own memory is never evicted or replaced. See borrowed_window.cpp.

  /// Makes `memory` the only current copy. These copies must be new.
  void borrow(Device& device, std::byte* memory);
  /// Null if there is none.
  const std::shared_ptr<Window>& borrowedWindow() const { return borrowed_; }
  bool isBorrowedOn(const Device& device) const {
    return borrowed_ && &borrowed_->device() == &device;
  }
  /// Whether the program keeps the host's storage, or a window's.
  bool isBorrowed() const { return borrowed_ || hostStorage_.isBorrowed(); }
  /// Takes all of `other`, which is as long, into the borrowed window. False, with nothing done,
  /// unless `other` is current on that device.
  bool assignInBorrowedWindow(const Copies& other);
  /// Brings the borrowed window up to date, and waits for all work on it. False if some is lost.
  bool returnBorrowedWindow();

 private:
  friend class Fetch;

  struct DeviceCopy {
    std::shared_ptr<Window> window;
    std::unique_ptr<Residence> residence;
    IntervalSet current = {};
    IntervalSet arriving = {};  // Only during a Fetch.
  };

  const DeviceCopy* find(const Device* device) const;
  DeviceCopy* find(const Device* device);
  /// Calls `visit` on the runs of `range` that no device has, but perhaps `except`.
  void forEachGapOnDevices(Interval range, const DeviceCopy* except,
                           FunctionRef<void(Interval)> visit, std::size_t from = 0) const;
  void prepareHostPages(Interval range);
  void repeatPatternAt(std::byte* to, std::size_t count) const;
  void applyPatternOnHost(Interval range);
  void reviveOnHost(Interval range);
  void releaseAllButBorrowed();
  void markCurrentOnHost(Interval range);
  void dropWhatIsElsewhere();
  Interval firstLost(Interval range) const;
  template <class Visit>
  void forEachHolder(const Visit& visit);
  /// Leaves `range` in `holder` alone, or in none if that is null.
  void moveTo(IntervalSet* holder, Interval range);

  BufferState& owner_;
  std::size_t size_;
  std::size_t elementSize_;

  HostStorage hostStorage_;
  IntervalSet onHost_;
  IntervalSet hostTouched_;  // Written at some time since the pattern was set.
  std::vector<DeviceCopy> devices_;
  std::shared_ptr<Window> borrowed_;  // Also among `devices_`, and held as by an endless call.
  Spread spread_;
  RoundTrips roundTrips_;
  Directory directory_;

  std::vector<std::byte> pattern_;
  IntervalSet inPattern_;
  bool patternPrecedesHost_ = false;  // So that untouched host storage is still as it was mapped.

  IntervalSet pending_;  // Lost for as long as a call on the host takes to overwrite them.
  std::string lossCause_;
};

}  // namespace skepu::detail
