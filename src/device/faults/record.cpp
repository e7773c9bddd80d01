#include "device/faults/record.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "device/cuda/gpus.hpp"
#include "device/faults/cuda_codes.hpp"
#include "device/faults/diagnosis.hpp"
#include "device/faults/watch.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu {
namespace detail {

#ifndef SKEPU_CUDA
std::string busIdOf(int /*ordinal*/) { return {}; }
std::size_t countGpus() { return 0; }
#endif

namespace {

/// A device's last fault.
struct Fault {
  ErrorInfo facts;
  Evidence evidence;  // All that has been seen since.
};

/// The last faults of all devices.
struct Faults {
  std::mutex mutex;  // Held while NVML is read, so that every thread gets the same verdict.
  std::map<int, Fault> byDevice;
};

Faults& faults() {
  static const Immortal<Faults> instance;
  return *instance;
}

bool areDevicesEmulated() {
  try {
    return environment().emulatedDevices != 0;
  } catch (const BackendError&) {
    return false;  // A bad variable has its own report, and must not displace this one.
  }
}

Evidence examine(int device) {
  if (isWatched(device)) return examineWatchedGpu(device);
  if (device < 0) return Evidence::none("the device is not known");
  if (areDevicesEmulated()) return Evidence::none("the device is emulated");
  return examineUnwatchedGpu(busIdOf(device));
}

void checkDevice(int device) {
  const std::size_t emulated = environment().emulatedDevices;
  // What the library has seen needs no word from CUDA, which may no longer answer.
  if (emulated == 0 && device >= 0 && (faults().byDevice.contains(device) || isWatched(device)))
    return;
  const std::size_t count = emulated != 0 ? emulated : countGpus();
  if (device >= 0 && static_cast<std::size_t>(device) < count) return;
  const std::string fix =
      device == -1 ? "For an error whose device is not known, use DeviceError::info()."
      : count == 0 ? "Check nvidia-smi, and that the library was built with CUDA."
                   : concat("It accepts 0 to ", count - 1, ", as DeviceError::device() gives.");
  throw BackendError(concat("skepu::getErrorVerbose: there is no device ", device, ": ",
                            emulated != 0 ? "the process has " : "CUDA shows ",
                            counted(count, emulated != 0 ? "emulated device" : "GPU"), ". ", fix));
}

/// A sticky fault ends the use of every device, so another's report must not say that all is well.
void pointToStickyFault(ErrorInfo& info) {
  for (const auto& [device, fault] : faults().byDevice) {
    if (!isStickyCode(fault.facts.code)) continue;
    const std::string pointer =
        concat("Restart the process: CUDA is unusable after error ", fault.facts.code, " on ",
               device < 0 ? "an unknown device" : concat("device ", device), '.');
    info.nextStep =
        info.code == 0 && !info.tryRepair ? pointer : concat(info.nextStep, ' ', pointer);
    return;
  }
}

}  // namespace

ErrorInfo recordFault(ErrorInfo facts) {
  if (meaningOf(facts.code).type == ErrorType::None) return diagnose(std::move(facts), {});
  const std::lock_guard lock(faults().mutex);
  Fault& last = faults().byDevice[facts.device];
  if (!isStickyCode(last.facts.code)) {
    last = {facts, isStickyCode(facts.code) ? examine(facts.device) : Evidence{}};
  }
  return diagnose(std::move(facts), last.evidence);
}

}  // namespace detail

ErrorInfo getErrorVerbose(int device) {
  using namespace detail;
  const std::lock_guard lock(faults().mutex);
  checkDevice(device);
  Fault now{factsOf(0, device), examine(device)};
  if (const auto last = faults().byDevice.find(device); last != faults().byDevice.end()) {
    now.facts = last->second.facts;
    // After a passing error the GPU lives on, and a repair that it asked for may have been done.
    if (isStickyCode(now.facts.code)) {
      now.evidence.keep(last->second.evidence);
      last->second.evidence = now.evidence;
    }
  }
  ErrorInfo info = diagnose(std::move(now.facts), now.evidence);
  if (!info.isSticky) pointToStickyFault(info);
  return info;
}

}  // namespace skepu
