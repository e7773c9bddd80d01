#include "device/faults/nvml.hpp"

#include <dlfcn.h>

#include "runtime/immortal.hpp"
#include "runtime/text.hpp"

namespace skepu::detail::nvml {
namespace {

// The sizes in nvml.h.
static_assert(sizeof(SramStatus) == 104 && sizeof(RepairStatus) == 12);
static_assert(sizeof(FieldValue) == 40 && sizeof(EventData) == 32);

Library load() {
  Library nvml;
  void* file = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (file == nullptr) {
    const char* why = dlerror();
    nvml.whyMissing = concat("NVML could not be loaded: ", quote(why != nullptr ? why : ""));
    return nvml;
  }
  const auto find = [file](auto& function, const char* name) {
    function.address = reinterpret_cast<decltype(function.address)>(dlsym(file, name));
  };
  find(nvml.init, "nvmlInit_v2");
  find(nvml.gpuByBusId, "nvmlDeviceGetHandleByPciBusId_v2");
  find(nvml.eccErrors, "nvmlDeviceGetMemoryErrorCounter");
  find(nvml.sramStatus, "nvmlDeviceGetSramEccErrorStatus");
  find(nvml.remappedRows, "nvmlDeviceGetRemappedRows");
  find(nvml.repairStatus, "nvmlDeviceGetRepairStatus");
  find(nvml.retiredPages, "nvmlDeviceGetRetiredPages");
  find(nvml.isRetirementPending, "nvmlDeviceGetRetiredPagesPendingStatus");
  find(nvml.pcieReplays, "nvmlDeviceGetPcieReplayCounter");
  find(nvml.fieldValues, "nvmlDeviceGetFieldValues");
  find(nvml.makeEventSet, "nvmlEventSetCreate");
  find(nvml.registerEvents, "nvmlDeviceRegisterEvents");
  find(nvml.waitForEvent, "nvmlEventSetWait_v2");
  return nvml;
}

}  // namespace

const Library& library() {
  static const Immortal<Library> instance(load());
  return *instance;
}

std::string reasonFor(Status status) {
  switch (status) {
    case Status::NotSupported:
      return "not supported by this GPU";
    case Status::NoPermission:
      return "no permission";
    case Status::NotFound:
      return "not found";
    case Status::DriverNotLoaded:
      return "the driver is not loaded";
    case Status::FunctionNotFound:
    case Status::StructMismatch:
      return "not in this driver's NVML";
    case Status::GpuIsLost:
      return "a GPU is lost";
    case Status::ResetRequired:
      return "the GPU needs a reset";
    case Status::BlockedBySystem:
      return "blocked by the operating system";
    case Status::DriverMismatch:
      return "NVML and the driver differ in version";
    default:
      return concat("NVML error ", static_cast<int>(status));
  }
}

}  // namespace skepu::detail::nvml
