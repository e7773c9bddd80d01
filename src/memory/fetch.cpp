#include "memory/fetch.hpp"

namespace skepu::detail {

// What a batch has queued is `arriving`, and becomes `current` only at its end. So no device is
// asked for elements that are still on their way to it.

Fetch::~Fetch() {
  for (DeviceCopy& copy : copies_.devices_) copy.arriving.clear();
}

void Fetch::add(Location location, Interval range) {
  if (location == nullptr) return copies_.fetchToHost(range);
  DeviceCopy& copy = *copies_.find(location);
  const DeviceSlice& slice = *copy.slice;
  copy.current.forEachGap(range, [&](Interval missing) {
    copy.arriving.forEachGap(missing, [&](Interval gap) {
      copies_.inPattern_.forEachPart(gap, [&](Interval part) {
        location->fill(slice.address(part.begin), copies_.bytes(part), copies_.pattern_);
        copy.arriving.add(part);
      });
    });
    takeFromPeers(copy, missing);
    copy.arriving.forEachGap(missing, [&](Interval gap) {
      copies_.fetchToHost(gap);  // From a device with no link, if need be.
      copy.arriving.add(gap);
      copies_.protectPages();  // First, or a write through a pointer could slip past the upload.
      copies_.readHost(gap, [&](const std::byte* from, Interval part) {
        location->upload(slice.address(gap.begin) + part.begin, from, part.size());
      });
      if (isProfiling()) copies_.roundTrips_.noteUpload(gap, copies_.elementSize());
    });
  });
}

void Fetch::takeFromPeers(DeviceCopy& target, Interval missing) {
  std::vector<DeviceCopy>& all = copies_.devices_;
  const auto position = static_cast<std::size_t>(&target - all.data());
  Device& device = target.slice->device();
  // Each starts with its neighbour, so that they do not all read the same device first.
  for (std::size_t turn = 1; turn < all.size(); ++turn) {
    const DeviceCopy& source = all[(position + turn) % all.size()];
    target.arriving.forEachGap(missing, [&](Interval gap) {
      source.current.forEachPart(gap, [&](Interval part) {
        if (!areLinked(device, source.slice->device())) return;
        peerCopies(device).copy(device, target.slice->address(part.begin), source.slice->device(),
                                source.slice->address(part.begin), copies_.bytes(part));
        target.arriving.add(part);
      });
    });
  }
}

PeerCopies& Fetch::peerCopies(const Device& target) {
  if (peerCopies_) return *peerCopies_;
  if (isGather_) return peerCopies_.emplace(Carrier::Source, target.bit());
  std::uint64_t sources = 0;
  for (const DeviceCopy& copy : copies_.devices_) {
    if (!copy.current.empty()) sources |= copy.slice->device().bit();
  }
  return peerCopies_.emplace(Carrier::Target, sources);
}

void Fetch::finish() {
  if (peerCopies_) peerCopies_->end();
  for (DeviceCopy& copy : copies_.devices_) {
    copy.arriving.forEachPart(copies_.all(), [&](Interval part) { copy.current.add(part); });
  }
}

}  // namespace skepu::detail
