#include "memory/copies.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "device/faults/failure.hpp"
#include "runtime/fill.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

std::byte* Copies::host() {
  if (hostStorage_->data() == nullptr) hostStorage_->allocate(bytes(all()));
  return hostStorage_->data();
}

std::byte* Copies::hostFor(Interval range) {
  std::byte* storage = host();
  hostStorage_->willUse(bytes({0, range.begin}), bytes(range));
  return storage;
}

void Copies::writeHost(Interval range, PageGuard::Use write) {
  hostFor(range);
  const std::size_t first = bytesOf(range).begin;
  hostStorage_->reach(bytesOf(range), true, [&](std::byte* address, Interval part) {
    write(address, {part.begin - first, part.end - first});
  });
}

void Copies::readHost(Interval range, PageGuard::Use read) const {
  const std::size_t first = bytesOf(range).begin;
  hostStorage_->reach(bytesOf(range), false, [&](std::byte* address, Interval part) {
    read(address, {part.begin - first, part.end - first});
  });
}

std::byte* Copies::openForOverwriting(Interval range) {
  std::byte* first = hostFor(range) + bytesOf(range).begin;
  const HostHold hold{range, HostAccess::Write};
  holdOnHost(hold);
  endHold(hold);  // The pages stay open until the protection is next updated.
  return first;
}

void Copies::overwriteEvery(std::size_t stride, std::size_t width, Interval range,
                            const std::byte* values) {
  std::byte* to = openForOverwriting(range);
  markWritten(range, nullptr);
  const std::size_t count = divideUp(range.size(), stride);
  parallelFor(teamForBytes(bytes(range)), 0, count, [&](std::size_t lo, std::size_t hi) {
    for (const std::size_t pitch = stride * elementSize_; lo < hi; ++lo) {
      std::memcpy(to + lo * pitch, values + lo * pitch, width * elementSize_);
    }
  });
}

void Copies::downloadToHost(const DeviceSlice& slice, Interval range) {
  const bool isUntouched = !hostTouched_.meets(range);
  writeHost(range, [&](std::byte* to, Interval part) {
    if (isUntouched) hostStorage_->populate(to, part.size());
    slice.device().download(to, slice.address(range.begin) + part.begin, part.size());
  });
}

void Copies::setPattern(const void* value) {
  const auto* first = static_cast<const std::byte*>(value);
  pattern_.reserve(elementSize_);
  moveTo(&inPattern_, all());
  pattern_.assign(first, first + elementSize_);
  patternPrecedesHost_ = hostStorage_->data() == nullptr;
  hostTouched_.clear();
  directory_.noteWrittenByAll(all());
}

const Copies::DeviceCopy* Copies::find(const Device* device) const {
  for (const DeviceCopy& copy : devices_) {
    if (&copy.slice->device() == device) return &copy;
  }
  return nullptr;
}

Copies::DeviceCopy* Copies::find(const Device* device) {
  return const_cast<DeviceCopy*>(std::as_const(*this).find(device));
}

bool Copies::isOnlyIn(const DeviceSlice& slice, Interval range) const {
  bool isThere = false;
  for (const DeviceCopy& copy : devices_) {
    const bool isOwn = copy.slice.get() == &slice;
    if (isOwn ? !copy.current.covers(range) : copy.current.meets(range)) return false;
    isThere |= isOwn;
  }
  return isThere && !onHost_.meets(range) && !inPattern_.meets(range) && !pending_.meets(range) &&
         pagesLeftOpen_.empty() && !fingerprint_;
}

bool Copies::isOnAnyDevice(Interval range) const {
  return std::any_of(devices_.begin(), devices_.end(),
                     [&](const DeviceCopy& copy) { return copy.current.meets(range); });
}

std::size_t Copies::devicesWith(Interval range) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      devices_, [&](const DeviceCopy& copy) { return copy.current.meets(range); }));
}

bool Copies::isOnlyOnHost(Interval range) const {
  return onHost_.covers(range) && !inPattern_.meets(range) && !isOnAnyDevice(range) &&
         !fingerprint_;
}

void Copies::checkNotLost(Interval range) const {
  if (pending_.meets(range)) {
    throw Error(
        "skepu: this container was read while a skeleton call was overwriting it. To use its old "
        "values in the function, pass it as an input too.");
  }
  const Interval lost = firstLost(range);
  if (lost.empty()) return;
  const std::string elements =
      concat("skepu: elements ", lost.begin, " to ", lost.end - 1, " of this container ");
  directory_.forEachElsewhere(lost, [&](Interval gap) {
    throw Error(concat("skepu: rank ", rankInfo().rank, " lacks elements ", gap.begin, " to ",
                       gap.end - 1,
                       " of this container, which other ranks have written. Indexing and "
                       "iterators never communicate, nor does anything on another thread, in a "
                       "user function or in external. Call flush() on every rank first, or list "
                       "the container in skepu::read(...)."));
  });
  if (isOnAnyDevice(lost)) {
    throwSinceDevicesAreLost(
        elements + "were only on a device",
        "Overwrite all of them with a skeleton on the host, fill() or an assignment, or go back to "
        "the host's older values with invalidateDeviceData().");
  }
  throw Error(concat(elements, "have no values, because the call that was writing them failed",
                     lossCause_.empty() ? "" : " (" + lossCause_ + ')',
                     ". Overwrite all of them with a skeleton, fill() or an assignment."));
}

Interval Copies::firstLost(Interval range) const {
  Interval first;
  const auto note = [&](Interval lost) { first = first.empty() ? lost : first; };
  onHost_.forEachGap(range, [&](Interval notOnHost) {
    inPattern_.forEachGap(notOnHost, [&](Interval gap) {
      devicesAreLost() ? note(gap) : forEachGapOnDevices(gap, nullptr, note);
    });
  });
  return first;
}

std::size_t Copies::missingOnHost(Interval range) const {
  std::size_t missing = 0;
  onHost_.forEachGap(range, [&](Interval gap) { missing += gap.size() - inPattern_.count(gap); });
  return missing;
}

void Copies::forEachGapOnDevices(Interval range, const DeviceCopy* except,
                                 FunctionRef<void(Interval)> visit, std::size_t from) const {
  if (from == devices_.size()) return visit(range);
  const auto askNext = [&](Interval gap) { forEachGapOnDevices(gap, except, visit, from + 1); };
  &devices_[from] == except ? askNext(range) : devices_[from].current.forEachGap(range, askNext);
}

std::size_t Copies::missingOnDevices(Interval range) const {
  std::size_t missing = 0;
  forEachGapOnDevices(range, nullptr,
                      [&](Interval gap) { missing += gap.size() - inPattern_.count(gap); });
  return missing;
}

Interval Copies::extentOn(const Device& device) const {
  const DeviceCopy* copy = find(&device);
  return copy != nullptr ? copy->slice->elements() : Interval{};
}

std::shared_ptr<DeviceSlice> Copies::readySlice(const Device& device, Interval range) const {
  const DeviceCopy* copy = find(&device);
  if (copy == nullptr || !copy->current.covers(range)) return nullptr;
  copy->residence->touch();
  return copy->slice;
}

std::shared_ptr<DeviceSlice> Copies::anyReadySlice(Interval range) const {
  for (const DeviceCopy& copy : devices_) {
    if (copy.current.covers(range)) return readySlice(copy.slice->device(), range);
  }
  return nullptr;
}

std::shared_ptr<DeviceSlice> Copies::reserve(Device& device, Interval range, Interval hoped) {
  DeviceCopy* copy = find(&device);
  if (copy == nullptr) {
    auto slice = DeviceSlice::open(device, range, elementSize_);
    if (slice) devices_.push_back({slice, std::make_unique<Residence>(owner_, device)});
    return slice;
  }
  copy->residence->touch();
  if (copy->slice->elements().contains(range)) return copy->slice;
  const Interval needed = hull(copy->slice->elements(), range);
  auto wider = DeviceSlice::open(device, hull(needed, hoped), elementSize_);
  if (!wider && !needed.contains(hoped)) wider = DeviceSlice::open(device, needed, elementSize_);
  if (!wider) return nullptr;
  copy->current.forEachPart(all(), [&](Interval part) {
    device.copy(wider->address(part.begin), copy->slice->address(part.begin), bytes(part));
  });
  return copy->slice = wider;
}

bool Copies::evict(const Device& device) {
  DeviceCopy* copy = find(&device);
  if (copy == nullptr || copy->slice.use_count() > 1) return false;
  const auto save = [&](Interval gap) {
    inPattern_.forEachGap(gap, [&](Interval only) { fetchToHost(only); });
  };
  copy->current.forEachPart(all(), [&](Interval part) { forEachGapOnDevices(part, copy, save); });
  copy->current.clear();
  releaseIfUnused(device);
  return true;
}

bool Copies::prepareForOutOfCore(Device& device, Interval range) {
  std::byte* first = hostFor(range) + bytesOf(range).begin;
  if (!onHost_.meets(range) && !hostTouched_.meets(range))
    hostStorage_->populate(first, bytes(range));
  // Pinning would also commit the pages of other ranks' partitions.
  if (directory_.isSharedOut() || !hostStorage_->pinForOutOfCore(device, bytes(range)))
    return false;
  if (!pinned_) pinned_ = std::make_unique<Residence>(owner_, device);
  pinned_->touch();
  return true;
}

void Copies::fetchComputedValues() {
  for (const DeviceCopy& copy : devices_) {
    copy.current.forEachPart(all(), [&](Interval part) {
      inPattern_.forEachGap(part, [&](Interval computed) { fetchToHost(computed); });
    });
  }
}

void Copies::applyPatternWhereMissing(Interval range) {
  onHost_.forEachGap(range, [&](Interval gap) {
    inPattern_.forEachPart(gap, [&](Interval part) { applyPatternOnHost(part); });
  });
}

void Copies::fetchToHost(Interval range) {
  hostFor(range);
  applyPatternWhereMissing(range);
  for (const DeviceCopy& copy : devices_) {
    onHost_.forEachGap(range, [&](Interval gap) {
      copy.current.forEachPart(gap, [&](Interval part) {
        const Occasion occasion("a read of a container on the host");
        // If the download fails half-way, untouched storage is no longer as it was mapped.
        const bool preceded = std::exchange(patternPrecedesHost_, false);
        downloadToHost(*copy.slice, part);
        markCurrentOnHost(part);
        patternPrecedesHost_ = preceded;
        if (isProfiling()) roundTrips_.noteDownload(bytes(part));
      });
    });
  }
}

void Copies::readInto(std::byte* to, Interval range) const {
  IntervalSet done;
  const auto takeFrom = [&](const IntervalSet& current, const auto& copy) {
    done.forEachGap(range, [&](Interval gap) {
      current.forEachPart(gap, [&](Interval part) {
        copy(to + bytes({range.begin, part.begin}), part);
        done.add(part);
      });
    });
  };
  takeFrom(inPattern_, [&](std::byte* target, Interval part) {
    repeatPatternAt(target, {0, bytes(part)});
  });
  takeFrom(onHost_, [&](std::byte* target, Interval part) {
    readHost(part, [&](const std::byte* from, Interval piece) {
      copyInParallel(target + piece.begin, from, piece.size());
    });
  });
  for (const DeviceCopy& copy : devices_) {
    takeFrom(copy.current, [&](std::byte* target, Interval part) {
      copy.slice->device().download(target, copy.slice->address(part.begin), bytes(part));
    });
  }
}

void Copies::repeatPatternAt(std::byte* to, Interval part) const {
  // A page may begin or end within an element.
  for (; !part.empty() && part.begin % elementSize_ != 0; ++part.begin) {
    *to++ = pattern_[part.begin % elementSize_];
  }
  const std::size_t count = part.size() / elementSize_;
  std::memcpy(to + count * elementSize_, pattern_.data(), part.size() % elementSize_);
  parallelFor(teamForBytes(count * elementSize_), 0, count, [&](std::size_t lo, std::size_t hi) {
    repeatPattern(to + lo * elementSize_, bytes({lo, hi}), pattern_);
  });
}

void Copies::applyPatternOnHost(Interval range) {
  host();
  const bool isThere = patternPrecedesHost_ && hostStorage_->startsZeroed() &&
                       !hostTouched_.meets(range) && isOneByte(pattern_) &&
                       pattern_.front() == std::byte{0};
  if (!isThere) writeHost(range, [&](std::byte* to, Interval part) { repeatPatternAt(to, part); });
  markCurrentOnHost(range);
}

void Copies::markCurrentOnHost(Interval range) {
  hostTouched_.add(range);
  onHost_.add(range);
}

template <class Visit>
void Copies::forEachHolder(const Visit& visit) {
  visit(onHost_);
  visit(inPattern_);
  visit(pending_);
  for (DeviceCopy& copy : devices_) visit(copy.current);
}

void Copies::moveTo(IntervalSet* holder, Interval range) {
  forEachHolder([&](IntervalSet& set) {
    if (&set == holder || !set.empty()) set.reserveForOneChange();
  });
  forEachHolder([&](IntervalSet& set) {
    if (&set != holder) set.remove(range);
  });
  if (holder != nullptr && !holder->covers(range)) holder->add(range);
  if (holder != &onHost_) pagesLeftOpen_.clear();
  fingerprint_.reset();
}

void Copies::markWritten(Interval range, const DeviceSlice* slice) {
  DeviceCopy* copy = slice != nullptr ? find(&slice->device()) : nullptr;
  if (copy != nullptr && copy->slice.get() == slice) return moveTo(&copy->current, range);
  // A call on another thread has replaced the slice in the meantime.
  if (slice != nullptr) downloadToHost(*slice, range);
  if (isProfiling() && isOnAnyDevice(range)) roundTrips_.noteTakenBack(range);
  hostTouched_.add(range);
  moveTo(&onHost_, range);
}

void Copies::markCopied(Interval range, const DeviceSlice& slice) {
  DeviceCopy* copy = find(&slice.device());
  if (copy != nullptr && copy->slice.get() == &slice) copy->current.add(range);
}

void Copies::beginOverwriting(Interval range) {
  if (isProfiling() && isOnAnyDevice(range)) roundTrips_.noteTakenBack(range);
  onHost_.forEachPart(range, [&](Interval part) { markWritten(part, nullptr); });
  hostFor(range);
  onHost_.forEachGap(range, [&](Interval gap) {
    hostTouched_.add(gap);
    moveTo(&pending_, gap);
  });
}

void Copies::markLost(Interval range, std::string_view cause) noexcept {
  lossCause_.clear();
  try {
    moveTo(nullptr, range);
    lossCause_ = cause;
  } catch (const std::bad_alloc&) {
    forEachHolder([&](IntervalSet& set) {
      if (set.meets(range)) set.clear();
    });
  }
}

void Copies::markWrittenByRanks(FunctionRef<Interval(std::size_t)> writtenBy) {
  directory_.noteWritten(writtenBy);
  dropWhatIsElsewhere();
}

void Copies::dropWhatIsElsewhere() {
  directory_.forEachElsewhere(all(), [&](Interval gap) { moveTo(nullptr, gap); });
}

/// Makes the host's older values current: what it last held, or else the pattern, or else what the
/// borrowed slice holds.
void Copies::reviveOnHost(Interval range) {
  host();
  if (!pattern_.empty()) {
    hostTouched_.forEachGap(range, [&](Interval gap) { applyPatternOnHost(gap); });
  } else if (borrowed_) {
    hostTouched_.forEachGap(range, [&](Interval gap) { downloadToHost(*borrowed_, gap); });
  }
  markWritten(range, nullptr);
}

void Copies::settleForHost() {
  editable_.clear();
  directory_.forEachHeld(all(), [&](Interval part) { reviveOnHost(part); });
}

void Copies::salvageOnHost() {
  directory_.forEachHeld(all(), [&](Interval part) { takeForHost(part, HostAccess::Write); });
  directory_.forEachHeld(all(), [&](Interval part) {
    onHost_.forEachGap(part, [&](Interval gap) { reviveOnHost(gap); });
  });
}

void Copies::releaseDevices() {
  if (borrowed_) return releaseAllButBorrowed();
  for (DeviceCopy& copy : devices_) {
    copy.current.forEachPart(all(), [&](Interval part) {
      takeForHost(part, HostAccess::Read);
      onHost_.forEachGap(part, [&](Interval gap) { reviveOnHost(gap); });
    });
  }
  devices_.clear();
}

void Copies::releaseIfUnused(const Device& device) {
  std::erase_if(devices_, [&](const DeviceCopy& copy) {
    return &copy.slice->device() == &device && copy.current.empty() && copy.slice.use_count() == 1;
  });
}

void Copies::shorten(std::size_t size) {
  moveTo(nullptr, {size, size_});
  hostTouched_.remove({size, size_});
  distribution_.covered = overlap(distribution_.covered, {0, size});
  directory_ = Directory(size);
  size_ = size;
}

}  // namespace skepu::detail
