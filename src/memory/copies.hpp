// The coherence protocol: which elements of an array are current on the host and on each device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "memory/device_slice.hpp"
#include "memory/directory.hpp"
#include "memory/distribution.hpp"
#include "memory/eviction.hpp"
#include "memory/host_storage.hpp"
#include "memory/interval_set.hpp"
#include "memory/round_trips.hpp"
#include "skepu/memory/buffer.hpp"

namespace skepu::detail {

/// Elements that the library uses in the host's storage without the buffer's lock, as a call does.
struct HostHold {
  Interval range;
  HostAccess access;

  bool operator==(const HostHold&) const = default;
};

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

  HostStorage& hostStorage() { return *hostStorage_; }
  const HostStorage& hostStorage() const { return *hostStorage_; }
  /// Exchanges the host's storage, in which nothing may be current, for another.
  void swapHostStorage(std::unique_ptr<HostStorage>& other) { hostStorage_.swap(other); }
  /// The host's storage, allocated at the first call. Its pages may be protected, unless they are
  /// held.
  std::byte* host();
  /// The same, where `range` is about to be written.
  std::byte* hostFor(Interval range);
  /// The address of `range` there, which the caller may overwrite until it releases the buffer's
  /// lock. It must record that.
  std::byte* openForOverwriting(Interval range);
  /// Overwrites the first `width` of every `stride` elements of `range` on the host with those of
  /// `values`, which has all of `range`. The others must be current there.
  void overwriteEvery(std::size_t stride, std::size_t width, Interval range,
                      const std::byte* values);

  /// Makes every element the one at `value`, in the pattern alone.
  void setPattern(const void* value);

  bool isOnHost(Interval range) const { return onHost_.covers(range); }
  bool isPartlyOnHost() const { return !onHost_.empty(); }
  bool wasWholeOnHost() const { return hostTouched_.covers(all()); }
  /// Whether the host has all of `range`, and nothing else has any of it or depends on it.
  bool isOnlyOnHost(Interval range) const;
  /// Whether `slice` has all of `range`, and nothing else has any of it or depends on it.
  bool isOnlyIn(const DeviceSlice& slice, Interval range) const;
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

  Distribution& distribution() { return distribution_; }
  const Distribution& distribution() const { return distribution_; }
  RoundTrips& roundTrips() { return roundTrips_; }
  Directory& directory() { return directory_; }
  const Directory& directory() const { return directory_; }

  /// The elements for which `device` has allocated memory, current or not.
  Interval extentOn(const Device& device) const;
  /// The slice on `device` if `range` is current in it, which counts as a use; otherwise null.
  std::shared_ptr<DeviceSlice> readySlice(const Device& device, Interval range) const;
  std::shared_ptr<DeviceSlice> anyReadySlice(Interval range) const;
  /// A slice on `device` that covers `range`, or null if the device is out of memory. If an
  /// existing slice must grow, it grows to `hoped` if possible, so that it need not grow again.
  std::shared_ptr<DeviceSlice> reserve(Device& device, Interval range, Interval hoped);

  /// Makes `range`, which must not be lost, current on the host. For devices, see Fetch.
  void fetchToHost(Interval range);
  /// Copies `range`, which must not be lost, to the host's `to`, and leaves the copies as they are.
  void readInto(std::byte* to, Interval range) const;
  /// Records that `range` was written in `slice`, or on the host if that is null.
  void markWritten(Interval range, const DeviceSlice* slice);
  /// Records that `slice` has been given the current values of `range`.
  void markCopied(Interval range, const DeviceSlice& slice);
  /// Records that the host is about to overwrite `range`. Until `markWritten` or `markLost`, the
  /// elements that the host lacks cannot be read, since a download could overwrite new values.
  void beginOverwriting(Interval range);
  /// Prepares the host's storage of `range` for an out-of-core call on `device`. Returns whether it
  /// is pinned, so that the device can copy it directly.
  bool prepareForOutOfCore(Device& device, Interval range);
  /// Records that `range` has no values. If the host is out of memory, other elements may be lost
  /// too.
  void markLost(Interval range, std::string_view cause) noexcept;
  /// Records that each rank has written `writtenBy(rank)`, and invalidates this rank's copies of
  /// what the others wrote.
  void markWrittenByRanks(FunctionRef<Interval(std::size_t rank)> writtenBy);

  /// Makes the host's copy current as it stands, wherever something else on this rank was newer.
  void settleForHost();
  /// Fetches all that can be fetched, and makes the host's older values current for the rest.
  void salvageOnHost();
  /// Frees the slices, after saving what only they have. If a fault prevents that, the host's
  /// older values become current.
  void releaseDevices();
  /// Frees the slices without saving anything. The array may then only be destroyed.
  void abandonDevices() {
    devices_.clear();
    pinned_.reset();
  }
  /// Fetches to the host all that only devices have.
  void fetchComputedValues();
  /// Frees the slice on `device`, and loses nothing. False if there is none, or a call holds it.
  bool evict(const Device& device);
  /// Frees the slice on `device` if nothing in it is current.
  void releaseIfUnused(const Device& device);
  /// Forgets the elements from `size` on, and keeps their storage. No rank may lack any element.
  void shorten(std::size_t size);

  // Taking the elements of another array. See assignment.cpp.

  /// Copies `range` of `other`, each element on the host or device where it is current. These
  /// copies must be new, or hold only a pattern.
  void copyFrom(Copies& other, Interval range);
  /// Overwrites the elements from `to` on with `range` of `other`, where that is current.
  void takeFrom(const Copies& other, Interval range, std::size_t to);
  /// Takes what this rank holds of `other`, which is as long, into the host's present storage.
  void assignOnHost(Copies& other);
  /// Takes the slices of `other`, which is as long, and copies what only its host has. So this
  /// array keeps its host storage, and nothing crosses the bus.
  void takeOver(Copies& other);

  // A slice over the program's own device memory is never evicted or replaced. See
  // borrowed_slice.cpp.

  /// Makes `memory` the only current copy. These copies must be new.
  void borrow(Device& device, std::byte* memory);
  /// Null if there is none.
  const std::shared_ptr<DeviceSlice>& borrowedSlice() const { return borrowed_; }
  bool isBorrowedOn(const Device& device) const {
    return borrowed_ && &borrowed_->device() == &device;
  }
  /// Whether the program keeps the host's storage, or a slice's.
  bool isBorrowed() const { return borrowed_ || hostStorage_->isBorrowed(); }
  /// Takes all of `other`, which is as long, into the borrowed slice. False, with nothing done,
  /// unless `other` is current on that device.
  bool assignInBorrowedSlice(const Copies& other);
  /// Brings the borrowed slice up to date, and waits for all work on it. False if some is lost.
  bool returnBorrowedSlice();

  // The program's pointers into the host's storage, or into the borrowed slice. See
  // kept_pointers.cpp, which explains *guarded* and *mirrored*.

  /// The most that any pointer which the program has been given allows.
  HostAccess exposure() const { return exposure_; }
  bool isGuarded() const;
  bool isMirroredOnHost() const;
  bool isMirroredOnDevice() const { return borrowed_ && flushesAfterCalls_; }
  /// Whether handing out a `T&` counts as a write only once a store through it faults. Otherwise a
  /// mere read of a wrapped device array would make the host's copy replace what the program's
  /// kernels compute.
  bool waitsForWriteFaults() const { return isMirroredOnDevice() && isGuarded(); }
  /// Whether every rank must get all that a call has written. The ranks agree on this.
  bool isGatheredAfterCalls() const;
  /// The program's own array, on the host or on a device; otherwise null.
  const void* wrappedMemory() const;
  /// `range`, and the other elements on its pages if those are guarded.
  Interval withPageMates(Interval range) const;

  /// Notes that the program gets a pointer.
  void expose(HostAccess access);
  /// Gives the host `access` to those elements of `range` that are not lost. `exposes` says whether
  /// that is for the program.
  void openOnHost(Interval range, HostAccess access, bool exposes);
  /// Throws Error if any of `range` has a newer value that cannot be fetched.
  void checkFetchable(Interval range) const;
  /// Keeps the pages of `hold` unprotected until `endHold`. The elements `overwritten` are not
  /// fetched, since the caller is about to replace them, on the host or elsewhere.
  void holdOnHost(HostHold hold, Interval overwritten = {});
  void endHold(HostHold hold) noexcept;
  /// Updates the page protection; call it after every change. False if memory ran out, in which
  /// case pages that should be accessible may be protected.
  bool keepPointersRight() noexcept;
  /// Updates mirrored memory after a call that has used `range`.
  void returnToProgram(Interval range);

  /// Another buffer wraps a part of the host's storage, which is mirrored for as long as that
  /// lives.
  void addView();
  void removeView() { views_ -= views_ != 0 ? 1 : 0; }
  void setFlushesAfterCalls(bool flushes);
  bool flushesAfterCalls() const { return flushesAfterCalls_; }
  void noteWrappedOnSomeRank() { isWrappedOnSomeRank_ = true; }
  /// See Buffer::fingerprint.
  std::uint64_t fingerprint();

  // A borrowed slice that is mirrored. See device_mirror.cpp.

  /// Call before a use of the elements. Throws Error if the program has changed the same range both
  /// on the host and on the device.
  void takeFromProgram();
  /// Call after writing elements.
  void returnToProgramsDevice();

 private:
  friend class Fetch;

  /// One device's slice, its entry in the eviction order, and which of its elements are current.
  struct DeviceCopy {
    std::shared_ptr<DeviceSlice> slice;
    std::unique_ptr<Residence> residence;
    IntervalSet current = {};
    IntervalSet arriving = {};  // Only during a Fetch.
  };

  const DeviceCopy* find(const Device* device) const;
  DeviceCopy* find(const Device* device);
  /// Calls `visit` on the runs of `range` that are current on no device, ignoring `except`.
  void forEachGapOnDevices(Interval range, const DeviceCopy* except,
                           FunctionRef<void(Interval)> visit, std::size_t from = 0) const;
  Interval bytesOf(Interval range) const {
    return {range.begin * elementSize_, range.end * elementSize_};
  }
  /// These pass `range` of the host's storage to a callback, and leave protected pages protected.
  /// The callback may get several pieces, as byte offsets from the start of the range.
  void writeHost(Interval range, PageGuard::Use write);
  void readHost(Interval range, PageGuard::Use read) const;
  void downloadToHost(const DeviceSlice& slice, Interval range);
  /// The bytes `part` of the pattern's repetition.
  void repeatPatternAt(std::byte* to, Interval part) const;
  void applyPatternWhereMissing(Interval range);
  void copyHostFrom(const Copies& other, Interval range);
  void fetchToBorrowedSlice();
  bool mirrorsReachableDevice() const;
  /// Of `range` in `slice`, or on the host if that is null.
  std::uint64_t hashIn(const DeviceSlice* slice, Interval range) const;
  /// Call before the program may write `range` on the host.
  void noteEditable(Interval range);
  void sendEdits();
  void trustOnlyBorrowedSlice();
  Interval pagesOf(Interval range) const;
  Interval elementsOn(Interval pages) const;
  /// Fetches what can be fetched of `range`, and for writing invalidates the other copies of that.
  void takeForHost(Interval range, HostAccess access);
  void protectPages();
  void applyPatternOnHost(Interval range);
  void reviveOnHost(Interval range);
  void releaseAllButBorrowed();
  void markCurrentOnHost(Interval range);
  void dropWhatIsElsewhere();
  Interval firstLost(Interval range) const;
  template <class Visit>
  void forEachHolder(const Visit& visit);
  /// Adds `range` to `holder`, unless that is null, and removes it from all other sets.
  void moveTo(IntervalSet* holder, Interval range);

  BufferState& owner_;
  std::size_t size_;
  std::size_t elementSize_;

  std::unique_ptr<HostStorage> hostStorage_ = std::make_unique<HostStorage>();
  IntervalSet onHost_;
  IntervalSet hostTouched_;  // Written at some time since the pattern was set.
  std::vector<DeviceCopy> devices_;
  std::shared_ptr<DeviceSlice> borrowed_;  // Also in `devices_`; this reference bars eviction.
  std::unique_ptr<Residence> pinned_;  // So that a fork finds pinned storage, which has no slice.
  Distribution distribution_;
  RoundTrips roundTrips_;
  Directory directory_;

  std::vector<std::byte> pattern_;
  IntervalSet inPattern_;
  bool patternPrecedesHost_ = false;  // If so, untouched host storage is still as mapped.

  IntervalSet pending_;  // Lost for as long as a call on the host takes to overwrite them.
  std::string lossCause_;

  HostAccess exposure_ = HostAccess::None;
  bool flushesAfterCalls_ = true, isWrappedOnSomeRank_ = false;
  std::size_t views_ = 0;
  std::vector<HostHold> holds_;
  // Pages that indexing has opened although some of their elements cannot be fetched.
  IntervalSet pagesLeftOpen_;
  std::pair<IntervalSet, IntervalSet> wantedProtection_;  // Kept, so that it allocates once.
  std::optional<std::uint64_t> fingerprint_;              // Until the host's next write.
  // What the program may be writing on the host, with the hash of the borrowed slice's values.
  std::vector<std::pair<Interval, std::uint64_t>> editable_;
};

}  // namespace skepu::detail
