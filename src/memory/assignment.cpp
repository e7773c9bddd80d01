// The members of Copies that take the elements of another array.
#include <cstring>

#include "device/faults/failure.hpp"
#include "memory/copies.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

void Copies::copyHostFrom(const Copies& other, Interval range) {
  other.readHost(range, [&](const std::byte* from, Interval piece) {
    const std::size_t first = bytesOf(range).begin + piece.begin;
    hostFor(range);
    hostStorage_->reach({first, first + piece.size()}, true, [&](std::byte* to, Interval part) {
      const std::byte* source = from + (part.begin - first);
      // Two containers may wrap overlapping arrays.
      const bool overlaps = to < source + part.size() && source < to + part.size();
      overlaps ? void(std::memmove(to, source, part.size()))
               : copyInParallel(to, source, part.size());
    });
  });
  markWritten(range, nullptr);
}

void Copies::copyFrom(Copies& other, Interval range) {
  other.directory_.forEachHeld(range, [&](Interval part) { other.checkNotLost(part); });
  if (size_ == other.size_) distribution_ = other.distribution_;
  IntervalSet done;
  other.directory_.forEachElsewhere(range, [&](Interval gap) { done.add(gap); });
  if (pattern_.empty() && !other.pattern_.empty()) setPattern(other.pattern_.data());
  if (!pattern_.empty() && pattern_ == other.pattern_) {
    other.inPattern_.forEachPart(range, [&](Interval part) { done.add(part); });
  }
  for (const DeviceCopy& source : other.devices_) {
    if (devicesAreLost()) break;  // The host or the pattern has them too, then.
    Device& device = source.slice->device();
    done.forEachGap(range, [&](Interval gap) {
      other.onHost_.forEachGap(gap, [&](Interval notOnHost) {
        source.current.forEachPart(notOnHost, [&](Interval part) {
          const Interval extent = overlap(source.slice->elements(), range);
          const auto slice = reserve(device, extent, extent);
          if (!slice) return;  // Out of device memory: copy through the host, below.
          device.copy(slice->address(part.begin), source.slice->address(part.begin), bytes(part));
          markWritten(part, slice.get());
          done.add(part);
        });
      });
    });
  }
  done.forEachGap(range, [&](Interval gap) {
    other.fetchToHost(gap);
    copyHostFrom(other, gap);
  });
  directory_.copyFrom(other.directory_, std::min(size_, other.size_));
  dropWhatIsElsewhere();
}

void Copies::takeFrom(const Copies& other, Interval range, std::size_t to) {
  const Interval target{to, to + range.size()};
  const auto source = other.isOnHost(range) ? nullptr : other.anyReadySlice(range);
  const auto slice = source ? reserve(source->device(), target, target) : nullptr;
  if (slice) {
    slice->device().copy(slice->address(to), source->address(range.begin), bytes(range));
  } else {
    other.readInto(openForOverwriting(target), range);
  }
  markWritten(target, slice.get());
  returnToProgram(target);
}

void Copies::assignOnHost(Copies& other) {
  other.directory_.forEachHeld(all(), [&](Interval part) {
    other.checkNotLost(part);
    other.fetchToHost(part);
  });
  other.directory_.forEachHeld(all(), [&](Interval part) { copyHostFrom(other, part); });
  directory_.copyFrom(other.directory_, size_);
  dropWhatIsElsewhere();
}

void Copies::takeOver(Copies& other) {
  std::vector<DeviceCopy> taken;
  for (const DeviceCopy& copy : other.devices_) {
    DeviceCopy& own = taken.emplace_back();
    own.slice = copy.slice;
    own.residence = std::make_unique<Residence>(owner_, copy.slice->device());
    own.current = copy.current;
  }
  IntervalSet rest;
  other.directory_.forEachHeld(all(), [&](Interval part) {
    other.forEachGapOnDevices(part, nullptr, [&](Interval gap) { rest.add(gap); });
  });
  for (const Interval part : rest.parts()) other.fetchToHost(part);
  host();
  moveTo(nullptr, all());
  devices_ = std::move(taken);
  distribution_ = other.distribution_;
  for (const Interval part : rest.parts()) copyHostFrom(other, part);
  directory_.copyFrom(other.directory_, size_);
  other.abandonDevices();
  returnToProgram(all());
}

}  // namespace skepu::detail
