// Giving the program a pointer to a buffer's elements on a device.
#include <span>

#include "device/faults/failure.hpp"
#include "device/stream_sync.hpp"
#include "memory/borrowed.hpp"
#include "memory/buffer_state.hpp"
#include "memory/eviction.hpp"
#include "memory/exchange.hpp"
#include "memory/fetch.hpp"
#include "memory/reservation.hpp"
#include "runtime/text.hpp"
#include "skepu/memory/buffer.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

[[noreturn]] void throwOutOfMemory(const char* what, const Device& device, const Claim& claim) {
  const std::string need = concat("a container of ", counted(claim.range.size(), "element"),
                                  " needs ", byteSize(claim.bytes()), " at once");
  const std::string fix =
      claim.bytes() > device.info().memory
          ? "Raise SKEPU_DEVICE_MEMORY if it is set, or use smaller containers."
      : device.bytesInUse() != 0
          ? concat("Containers whose device pointers are in use hold ",
                   byteSize(device.bytesInUse()),
                   ": call flush(FlushMode::Dealloc) on those that you are done with.")
          : "Other code or other programs may hold the rest: check nvidia-smi.";
  throw outOfMemoryOn(device, what, need, fix);
}

std::shared_ptr<DeviceSlice> wholeSlice(const char* what, BufferState& state, Device& device,
                                        const Tenancy& tenancy) {
  Claim claim{&state, {0, state.size}};
  const auto attempt = [&] { reserveAll(device, std::span(&claim, 1), Fit::Loose); };
  attempt();
  if (!claim.slice && claim.bytes() <= device.info().memory) tenancy.runAlone(attempt);
  if (!claim.slice) throwOutOfMemory(what, device, claim);
  return claim.slice;
}

void* exportPointer(const char* what, BufferState& state, Device& device, bool writes) {
  const Interval all{0, state.size};
  {
    const auto copies = state.lock();
    copies->checkNotLost(all);  // Before anything is evicted for it.
    copies.exports().awaitBorrower();
  }
  const Tenancy tenancy;
  const std::shared_ptr<DeviceSlice> slice = wholeSlice(what, state, device, tenancy);
  const auto copies = state.lockFor(all);
  copies->checkNotLost(all);
  Fetch batch(*copies);
  batch.add(&device, all);
  batch.finish();
  handToProgram(device);
  copies.exports().add(slice, writes);
  if (writes) copies->markWritten(all, slice.get());
  copies.noteUse(kDevices, copies->bytes(all), writes ? copies->bytes(all) : 0);
  return slice->address(0);
}

}  // namespace

void* Buffer::onDevice(std::size_t device, bool writes) const {
  const char* what = writes ? "skepu: deviceWrite()" : "skepu: deviceRead()";
  const Occasion occasion("deviceRead() or deviceWrite() of a container");
  const ExportedPointers::Kept kept;
  if (header_->mirrorsDeviceMemory()) takeFromProgram(BufferState::of(*this));
  // Before the rest, so that a rank which then fails has not left the others waiting.
  if (header_->isSharedOut() && isCollective()) {
    gather("deviceRead() or deviceWrite() of a container", BufferState::of(*this), {0, size()},
           GatherTo::EveryRank);
  }
  Device& target = deviceFor(what, device);
  return size() != 0 ? exportPointer(what, BufferState::of(*this), target, writes) : nullptr;
}

}  // namespace skepu::detail
