// The members of Copies that keep a buffer in step with the device memory that it wraps.
//
// The program's kernels may write that memory at any time, unseen. So each use of the buffer starts
// from it, and each call leaves its results there. Only the program's stores on the host cannot be
// sent at once, since nothing tells when they end. They go at the buffer's next use, and a hash of
// the values from before them shows which side has changed.
#include <algorithm>
#include <bit>
#include <vector>

#include "device/faults/failure.hpp"
#include "device/stream_sync.hpp"
#include "memory/copies.hpp"
#include "memory/fetch.hpp"
#include "memory/hash.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

bool Copies::mirrorsReachableDevice() const {
  return isMirroredOnDevice() && borrowed_->device().isReachable();
}

std::uint64_t Copies::hashIn(const DeviceSlice* slice, Interval range) const {
  constexpr std::size_t kMostBytes = 16 << 20;
  const std::size_t chunk = std::min(range.size(), kMostBytes / elementSize_ + 1);
  std::vector<std::byte> values(chunk * elementSize_);
  std::uint64_t hash = 0;
  for (std::size_t begin = range.begin; begin < range.end; begin += chunk) {
    const Interval part{begin, std::min(begin + chunk, range.end)};
    slice != nullptr ? slice->device().download(values.data(), slice->address(begin), bytes(part))
                     : readInto(values.data(), part);
    hash = std::rotl(hash, 1) + hashOf(values.data(), bytes(part));
  }
  return hash;
}

void Copies::noteEditable(Interval range) {
  if (!mirrorsReachableDevice()) return;
  awaitProgram(borrowed_->device());
  IntervalSet& current = find(&borrowed_->device())->current;
  current.forEachPart(range, [&](Interval part) {
    // The host's copy may be older than the program's last kernel.
    moveTo(&current, part);
    protectPages();
    fetchToHost(part);
    editable_.emplace_back(part, hashIn(nullptr, part));
  });
}

void Copies::sendEdits() {
  if (editable_.empty()) return;
  Device& device = borrowed_->device();
  awaitProgram(device);
  DeviceCopy& mirror = *find(&device);
  Fetch batch(*this);
  for (const auto& [range, hash] : editable_) {
    if (!isOnHost(range) || mirror.current.meets(range)) continue;  // It has been overwritten.
    mirror.arriving.add(range);
    protectPages();  // First, or a store could slip past the hash.
    if (hashIn(nullptr, range) == hash) continue;
    if (hashIn(borrowed_.get(), range) != hash) {
      throw Error(concat(
          "skepu: among elements ", range.begin, " to ", range.end - 1,
          " of a vector from wrapDevice, the host has changed some, and your own device code has "
          "changed some without seeing that. Call deviceWrite() between the two. To keep the "
          "host's values, call invalidateDeviceData()."));
    }
    mirror.arriving.remove(range);
    batch.add(&device, range);
  }
  batch.finish();
  editable_.clear();
  handToProgram(device);
}

void Copies::trustOnlyBorrowedSlice() {
  IntervalSet& current = find(&borrowed_->device())->current;
  current.forEachPart(all(), [&](Interval part) { moveTo(&current, part); });
}

void Copies::takeFromProgram() {
  if (isMirroredOnDevice() && devicesBelongToParent()) {
    throwSinceDevicesAreLost("skepu: a vector from wrapDevice has its values on a device",
                             "Copy it to an ordinary vector before the fork.");
  }
  if (!mirrorsReachableDevice()) return;
  sendEdits();
  awaitProgram(borrowed_->device());
  trustOnlyBorrowedSlice();
}

void Copies::returnToProgramsDevice() {
  if (!mirrorsReachableDevice()) return;
  editable_.clear();
  fetchToBorrowedSlice();
  trustOnlyBorrowedSlice();
  handToProgram(borrowed_->device());
}

}  // namespace skepu::detail
