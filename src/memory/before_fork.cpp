#include "memory/before_fork.hpp"

#include <pthread.h>

#include <exception>

#include "device/faults/failure.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/inside_call.hpp"

namespace skepu::detail {
namespace {

void saveDataOf(Device& device) {
  forEachResident(device, [](Copies& copies, bool isExported) {
    copies.hostStorage().unpin();
    // The program's own kernels may still write these, so a copy made now could be stale later.
    if (!isExported && !copies.isMirroredOnDevice()) copies.fetchComputedValues();
  });
  savePendingValuesForChild(device);
}

void saveDeviceData() {
  if (devicesAreLost() || isInsideCall()) return;
  try {
    const Tenancy tenancy;
    tenancy.runAlone([] {
      wait();
      for (const auto& device : deviceList().devices) saveDataOf(*device);
    });
  } catch (const std::exception&) {
    // A fault has been logged. The child throws when it needs values that were not saved.
  }
}

}  // namespace

void saveDeviceDataAtForks() {
  [[maybe_unused]] static const int once = pthread_atfork(saveDeviceData, nullptr, nullptr);
}

}  // namespace skepu::detail
