#include "device/stream_sync.hpp"

#include <array>
#include <memory>
#include <mutex>

#include "device/faults/failure.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu {
namespace detail {
namespace {

/// The event with which one device's main queue and default stream wait for each other.
struct SyncEvent {
  std::mutex mutex;
  std::unique_ptr<Event> event;
};

void orderQueues(Device& device, Queue& from, Queue& to) {
  static const Immortal<std::array<SyncEvent, kMaxDevices>> syncEvents;
  SyncEvent& sync = syncEvents->at(device.index());
  const std::lock_guard lock(sync.mutex);
  if (!sync.event) sync.event = device.makeEvent();
  from.record(*sync.event);
  to.await(*sync.event);
}

}  // namespace

Device& deviceFor(const char* what, std::size_t index) {
  const DeviceList& list = deviceList();
  const std::size_t count = list.devices.size();
  if (count == 0) throw BackendError(concat(what, ": there is no device: ", list.whyEmpty, '.'));
  if (index >= count) {
    throw BackendError(concat(what, ": there is no device ", index, "; this process has ",
                              counted(count, "device"),
                              ". Pass a position in skepu::devices(), from 0 to ", count - 1,
                              ", and not CUDA's ordinal."));
  }
  Device& device = *list.devices[index];
  if (devicesAreLost()) {
    throwSinceDevicesAreLost(concat(what, " needs ", device.name()),
                             "Only host back ends still run.");
  }
  return device;
}

void handToProgram(Device& device) {
  device.noteUse();
  Queue* program = device.defaultQueue();
  program != nullptr ? orderQueues(device, device.queue(QueueKind::Main), *program) : device.wait();
}

void awaitProgram(Device& device) {
  if (Queue* program = device.defaultQueue())
    orderQueues(device, *program, device.queue(QueueKind::Main));
}

}  // namespace detail

CUstream_st* stream(std::size_t device) {
  constexpr const char* kWhat = "skepu::stream";
  const detail::Occasion occasion(kWhat);
  detail::Device& found = detail::deviceFor(kWhat, device);
  CUstream_st* const main = found.queue(detail::QueueKind::Main).stream();
  found.noteOpenUse();
  return main;
}

}  // namespace skepu
