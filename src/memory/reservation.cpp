#include "memory/reservation.hpp"

#include <algorithm>

#include "device/faults/failure.hpp"
#include "device/faults/record.hpp"
#include "memory/eviction.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

/// The most that the claims hold while their present slices grow to cover them.
std::size_t bytesToGrow(Device& device, std::span<const Claim> claims) {
  std::size_t total = 0;
  for (const Claim& claim : claims) {
    const auto copies = claim.buffer->inspect();
    if (copies->isBorrowedOn(device)) continue;
    const Interval present = copies->extentOn(device);
    const std::size_t size = claim.buffer->elementSize();
    total += DeviceSlice::bytesFor(present, size);
    if (!present.contains(claim.range))
      total += DeviceSlice::bytesFor(hull(present, claim.range), size);
  }
  return total;
}

bool reserveAll(Device& device, std::span<Claim> claims, std::size_t claimed, bool mayTakeAll) {
  const auto isClaimed = [&](const BufferState& buffer) {
    return std::any_of(claims.begin(), claims.end(),
                       [&](const Claim& claim) { return claim.buffer == &buffer; });
  };
  for (Claim& claim : claims) {
    const Interval all{0, claim.buffer->size};
    const std::size_t withAll = claimed + DeviceSlice::bytesFor(all, claim.buffer->elementSize());
    const bool takesAll = mayTakeAll && withAll <= device.info().memory - device.bytesInUse();
    do {
      claim.slice =
          claim.buffer->lock()->reserve(device, claim.range, takesAll ? all : claim.range);
    } while (!claim.slice && evictOne(device, isClaimed));
    if (!claim.slice) {
      for (Claim& any : claims) any.slice.reset();
      return false;
    }
  }
  return true;
}

}  // namespace

bool reserveAll(Device& device, std::span<Claim> claims, Fit fit) {
  std::size_t claimed = 0;
  for (const Claim& claim : claims) {
    if (!claim.buffer->inspect()->isBorrowedOn(device)) claimed += claim.bytes();
  }
  if (claimed > device.info().memory) return false;
  if (fit != Fit::Exact && bytesToGrow(device, claims) <= device.info().memory &&
      reserveAll(device, claims, claimed, fit == Fit::Growing)) {
    return true;
  }
  for (const Claim& claim : claims) {
    const auto copies = claim.buffer->lock();
    if (copies->extentOn(device) != claim.range) copies->evict(device);
  }
  if (reserveAll(device, claims, claimed, false)) return true;
  for (const Claim& claim : claims) claim.buffer->lock()->releaseIfUnused(device);
  return false;
}

OutOfDeviceMemory outOfMemoryOn(const Device& device, std::string_view title, std::string_view need,
                                std::string_view fix) {
  const DeviceInfo& info = device.info();
  ErrorInfo facts = factsOf(OutOfDeviceMemory::kCode,
                            info.emulated ? static_cast<int>(device.index()) : info.ordinal);
  facts.description = concat(need, " on ", device.name(),
                             ", which has no free memory for that in its ", byteSize(info.memory));
  facts.detectedIn = Occasion::describe();
  return {concat(title, ": ", facts.description, ". ", fix), recordFault(facts)};
}

}  // namespace skepu::detail
