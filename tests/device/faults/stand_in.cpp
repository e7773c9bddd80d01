// A libnvidia-ml.so.1 that answers from a stand_in::Machine. With STAND_IN_IS_OLD it lacks all but
// the ECC counters.
#include "device/faults/stand_in.hpp"

#include <algorithm>

#include "device/faults/nvml.hpp"

using namespace stand_in;

namespace {

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

/// Counts a question, and has `answer` answer it unless the GPU refuses.
template <class Answer>
Status ask(const Gpu* gpu, Answer answer) {
  ++machine().questions;
  return gpu->refusal != kSuccess ? gpu->refusal : answer();
}

}  // namespace

extern "C" {

Machine* standInMachine() { return &machine(); }

Status nvmlInit_v2() {
  ++machine().inits;
  return machine().initRefusal;
}

Status nvmlDeviceGetHandleByPciBusId_v2(const char* busId, Gpu** handle) {
  machine().busIdsAsked.emplace_back(busId);
  for (Gpu& gpu : machine().gpus) {
    if (gpu.busId != busId) continue;
    *handle = &gpu;
    return gpu.refusal == kGpuIsLost ? kGpuIsLost : kSuccess;
  }
  return kNotFound;
}

Status nvmlDeviceGetMemoryErrorCounter(Gpu* gpu, int isUncorrected, int isLifetime, int location,
                                       Count* count) {
  return ask(gpu, [&] {
    if (isLifetime != 0) return kNotSupported;
    *count = (isUncorrected != 0 ? gpu->uncorrected : gpu->corrected).at(location);
    return kSuccess;
  });
}

#ifndef STAND_IN_IS_OLD

namespace nvml = skepu::detail::nvml;

Status nvmlDeviceGetSramEccErrorStatus(Gpu* gpu, nvml::SramStatus* status) {
  return ask(gpu, [&] {
    if (status->version != 0x1000068) return kVersionMismatch;
    if (gpu->sramRefusal != kSuccess) return gpu->sramRefusal;
    status->l2 = gpu->sramL2;
    status->cores = gpu->sramCores;
    status->pcie = gpu->sramPcie;
    status->microcontrollers = gpu->sramMicrocontrollers;
    status->isOverThreshold = gpu->isSramOverThreshold;
    return kSuccess;
  });
}

Status nvmlDeviceGetRemappedRows(Gpu* gpu, unsigned* corrected, unsigned* uncorrected,
                                 unsigned* isPending, unsigned* hasFailed) {
  return ask(gpu, [&] {
    *corrected = gpu->rowsForCorrected;
    *uncorrected = gpu->rowsForUncorrected;
    *isPending = gpu->isRemapPending;
    *hasFailed = gpu->hasRemapFailed;
    return kSuccess;
  });
}

Status nvmlDeviceGetRepairStatus(Gpu* gpu, nvml::RepairStatus* status) {
  return ask(gpu, [&] {
    if (status->version != 0x100000c) return kVersionMismatch;
    status->isChannelPending = gpu->isChannelPending;
    status->isTpcPending = gpu->isTpcPending;
    return kSuccess;
  });
}

Status nvmlDeviceGetRetiredPages(Gpu* gpu, int isUncorrected, unsigned* count, Count* addresses) {
  return ask(gpu, [&] {
    const auto& pages = isUncorrected != 0 ? gpu->pagesForUncorrected : gpu->pagesForCorrected;
    if (std::exchange(*count, pages.size()) < pages.size()) return kInsufficientSize;
    std::copy(pages.begin(), pages.end(), addresses);
    return kSuccess;
  });
}

Status nvmlDeviceGetRetiredPagesPendingStatus(Gpu* gpu, int* isPending) {
  return ask(gpu, [&] {
    *isPending = gpu->isRetirementPending;
    return kSuccess;
  });
}

Status nvmlDeviceGetPcieReplayCounter(Gpu* gpu, unsigned* count) {
  return ask(gpu, [&] {
    *count = gpu->pcieReplays;
    return kSuccess;
  });
}

// As the real one may, it succeeds and refuses each field, and leaves rubbish in unused bytes.
Status nvmlDeviceGetFieldValues(Gpu* gpu, int count, nvml::FieldValue* values) {
  for (nvml::FieldValue* value = values; value != values + count; ++value) {
    value->value.asUlongLong = 0x5a5a5a5a00000000 + machine().questions;
    value->status = static_cast<nvml::Status>(ask(gpu, [&] {
      if (value->link >= Gpu::kLinks) return kInvalidArgument;
      const auto field = static_cast<unsigned>(value->field);
      const Count number = gpu->fields[{field, value->link}];
      if (field == kRecoveryAction) {
        value->type = nvml::ValueType{1};
        value->value.asUint = static_cast<unsigned>(number);
      } else {
        value->type = nvml::ValueType{3};
        value->value.asUlongLong = number;
      }
      return kSuccess;
    }));
  }
  return kSuccess;
}

// A set is the one GPU that is registered with it.
Status nvmlEventSetCreate(Gpu*** set) {
  static auto* const sets = new std::deque<Gpu*>;
  *set = &sets->emplace_back();
  return kSuccess;
}

Status nvmlDeviceRegisterEvents(Gpu* gpu, Count types, Gpu** set) {
  return ask(gpu, [&] {
    if (types != 0x8) return kNotSupported;
    *set = gpu;
    gpu->xids.emplace();
    return kSuccess;
  });
}

Status nvmlEventSetWait_v2(Gpu** set, nvml::EventData* event, unsigned /*milliseconds*/) {
  if (*set == nullptr) return kTimeout;
  auto& xids = *(*set)->xids;
  if (xids.empty()) return (*set)->refusal == kGpuIsLost ? kGpuIsLost : kTimeout;
  event->type = 0x8;
  event->xid = xids.front();
  xids.pop_front();
  return kSuccess;
}

#endif

}  // extern "C"
