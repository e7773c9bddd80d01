// The members of Copies that take the elements of another array.
#include "memory/copies.hpp"
#include "runtime/faults/failure.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

void Copies::copyFrom(Copies& other, std::size_t count) {
  const Interval range{0, count};
  other.directory_.forEachHeld(range, [&](Interval part) { other.checkNotLost(part); });
  if (count == size_ && count == other.size_) spread_ = other.spread_;
  IntervalSet done;
  other.directory_.forEachElsewhere(range, [&](Interval gap) { done.add(gap); });
  if (pattern_.empty() && !other.pattern_.empty()) setPattern(other.pattern_.data());
  if (!pattern_.empty() && pattern_ == other.pattern_) {
    other.inPattern_.forEachPart(range, [&](Interval part) { done.add(part); });
  }
  for (const DeviceCopy& source : other.devices_) {
    if (devicesAreLost()) break;  // The host or the pattern has them too, then.
    Device& device = source.window->device();
    done.forEachGap(range, [&](Interval gap) {
      other.onHost_.forEachGap(gap, [&](Interval notOnHost) {
        source.current.forEachPart(notOnHost, [&](Interval part) {
          const Interval extent = overlap(source.window->elements(), range);
          const auto window = reserve(device, extent, extent);
          if (!window) return;  // No room: it goes through the host, below.
          device.copy(window->address(part.begin), source.window->address(part.begin), bytes(part));
          markWritten(part, window.get());
          done.add(part);
        });
      });
    });
  }
  done.forEachGap(range, [&](Interval gap) {
    other.fetchToHost(gap);
    const std::size_t offset = gap.begin * elementSize_;
    copyInParallel(hostFor(gap) + offset, other.host() + offset, bytes(gap));
    markWritten(gap, nullptr);
  });
  directory_.copyFrom(other.directory_, count);
  dropWhatIsElsewhere();
}

void Copies::takeFrom(const Copies& other, Interval range, std::size_t to) {
  const Interval target{to, to + range.size()};
  const auto source = other.isOnHost(range) ? nullptr : other.anyReadyWindow(range);
  const auto window = source ? reserve(source->device(), target, target) : nullptr;
  if (window) {
    window->device().copy(window->address(to), source->address(range.begin), bytes(range));
  } else {
    other.readInto(hostFor(target) + bytes({0, to}), range);
  }
  markWritten(target, window.get());
}

void Copies::assignOnHost(Copies& other) {
  other.directory_.forEachHeld(all(), [&](Interval part) {
    other.checkNotLost(part);
    other.fetchToHost(part);
  });
  other.directory_.forEachHeld(all(), [&](Interval part) {
    const std::size_t offset = bytes({0, part.begin});
    markWritten(part, nullptr);
    if (host() == other.host()) return;
    copyInParallel(hostFor(part) + offset, other.host() + offset, bytes(part));
  });
  directory_.copyFrom(other.directory_, size_);
  dropWhatIsElsewhere();
}

}  // namespace skepu::detail
