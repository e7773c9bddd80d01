// The members of Copies that keep the program's pointers showing current values, wherever the data
// moves.
//
// Storage with pages of its own is *guarded*: a page with a stale element cannot be read, and one
// with an element that a device holds too cannot be written. A fault then does what indexing the
// container would have done. Any other memory to which the program has a pointer is *mirrored*:
// each call takes its inputs from there, and leaves its results there.
#include "device/faults/failure.hpp"
#include "memory/copies.hpp"
#include "memory/hash.hpp"

namespace skepu::detail {

bool Copies::isGuarded() const { return hostStorage_->guard() != nullptr && views_ == 0; }

bool Copies::isMirroredOnHost() const {
  return hostStorage_->isAdopted() ? flushesAfterCalls_
                                   : exposure_ != HostAccess::None && !isGuarded();
}

bool Copies::isGatheredAfterCalls() const {
  return (flushesAfterCalls_ && (isWrappedOnSomeRank_ || wrappedMemory() != nullptr)) ||
         views_ != 0;
}

const void* Copies::wrappedMemory() const {
  if (borrowed_) return borrowed_->address(0);
  return hostStorage_->isAdopted() ? hostStorage_->data() : nullptr;
}

Interval Copies::pagesOf(Interval range) const { return hostStorage_->pagesOf(bytesOf(range)); }

Interval Copies::elementsOn(Interval pages) const {
  const Interval on = hostStorage_->bytesOn(pages);
  return {on.begin / elementSize_, std::min(divideUp(on.end, elementSize_), size_)};
}

Interval Copies::withPageMates(Interval range) const {
  return isGuarded() ? elementsOn(pagesOf(range)) : range;
}

void Copies::expose(HostAccess access) {
  host();
  hostStorage_->startGuard(owner_);
  exposure_ = std::max(exposure_, access);
}

void Copies::takeForHost(Interval range, HostAccess access) {
  if (devicesAreLost()) {
    applyPatternWhereMissing(range);
  } else {
    fetchToHost(range);
  }
  if (access != HostAccess::Write) return;
  onHost_.forEachPart(range, [&](Interval part) { markWritten(part, nullptr); });
}

void Copies::openOnHost(Interval range, HostAccess access, bool exposes) {
  if (exposes) expose(access);
  const Interval opened = isMirroredOnHost() ? all() : withPageMates(range);
  if (access == HostAccess::Write || isMirroredOnHost()) noteEditable(opened);
  takeForHost(opened, access);
  if (isGuarded() && !isOnHost(opened)) pagesLeftOpen_.add(pagesOf(range));
  protectPages();
}

void Copies::checkFetchable(Interval range) const {
  directory_.forEachElsewhere(range, [&](Interval gap) { checkNotLost(gap); });
  if (!devicesAreLost()) return;
  for (const DeviceCopy& copy : devices_) {
    copy.current.forEachPart(range, [&](Interval part) { checkNotLost(part); });
  }
}

void Copies::holdOnHost(HostHold hold, Interval overwritten) {
  if (isGuarded()) {
    // The program may use the other elements of the first and the last page meanwhile.
    const Interval onPages = withPageMates(hold.range);
    for (const Interval mates :
         {Interval{onPages.begin, hold.range.begin}, {hold.range.end, onPages.end}}) {
      if (!mates.empty() && !overwritten.contains(mates)) takeForHost(mates, hold.access);
    }
  }
  holds_.push_back(hold);
  try {
    protectPages();
  } catch (...) {
    holds_.pop_back();
    throw;
  }
}

void Copies::endHold(HostHold hold) noexcept { holds_.erase(std::ranges::find(holds_, hold)); }

void Copies::protectPages() {
  PageGuard* guard = hostStorage_->guard();
  if (guard == nullptr) return;
  IntervalSet& unreadable = wantedProtection_.first;
  IntervalSet& unwritable = wantedProtection_.second;
  unreadable.clear();
  unwritable.clear();
  if (isGuarded()) {
    // An element that a failed call has lost has no newer value, so its page stays open.
    const auto closeIfStale = [&](Interval part) {
      onHost_.forEachGap(part, [&](Interval gap) { unreadable.add(pagesOf(gap)); });
    };
    for (const DeviceCopy& copy : devices_) {
      for (const IntervalSet* set : {&copy.current, &copy.arriving}) {
        for (const Interval part : set->parts()) {
          closeIfStale(part);
          if (!devicesAreLost()) unwritable.add(pagesOf(part));
        }
      }
    }
    for (const Interval part : inPattern_.parts()) {
      closeIfStale(part);
      if (exposure_ == HostAccess::Write) unwritable.add(pagesOf(part));
    }
    if (fingerprint_) unwritable.add(pagesOf(all()));
    directory_.forEachElsewhere(all(), closeIfStale);
    for (const Interval pages : pagesLeftOpen_.parts()) unreadable.remove(pages);
    for (const HostHold& hold : holds_) {
      unreadable.remove(pagesOf(hold.range));
      if (hold.access == HostAccess::Write) unwritable.remove(pagesOf(hold.range));
    }
    for (const Interval pages : unreadable.parts()) unwritable.add(pages);
  }
  guard->protect(unreadable, unwritable);
}

bool Copies::keepPointersRight() noexcept {
  if (exposure_ == HostAccess::None) return true;
  try {
    // The program may write mirrored memory at any time, unseen.
    if (isMirroredOnHost()) {
      onHost_.forEachPart(all(), [&](Interval part) { moveTo(&onHost_, part); });
    }
    protectPages();
    return true;
  } catch (const std::bad_alloc&) {
    if (isGuarded()) hostStorage_->guard()->closeAll();
    if (isMirroredOnHost() && isOnHost(all())) abandonDevices();
    return false;
  }
}

void Copies::returnToProgram(Interval range) {
  if (isMirroredOnHost()) {
    if (!devicesAreLost()) fetchToHost(range);
  } else if (isGuarded()) {
    // A page that another thread holds open cannot be protected just now.
    for (const HostHold& hold : holds_) {
      const Interval shared = overlap(withPageMates(hold.range), range);
      if (!shared.empty()) takeForHost(shared, hold.access);
    }
  }
  returnToProgramsDevice();
}

void Copies::addView() {
  expose(HostAccess::Write);
  takeForHost(all(), HostAccess::Write);
  ++views_;
}

void Copies::setFlushesAfterCalls(bool flushes) {
  if (flushes == flushesAfterCalls_) return;
  flushesAfterCalls_ = flushes;
  fingerprint_.reset();
  editable_.clear();
}

std::uint64_t Copies::fingerprint() {
  if (exposure_ != HostAccess::Write) return 0;
  if (fingerprint_) return *fingerprint_;
  fetchToHost(all());
  protectPages();
  const std::uint64_t hash = hashOf(host(), bytes(all()));
  // A program that uses no device gets no signal handler.
  const bool seesWrites =
      isGuarded() ? hasLookedForDevices() && !deviceList().devices.empty() : !isMirroredOnHost();
  if (seesWrites) fingerprint_ = hash;
  return hash;
}

}  // namespace skepu::detail
