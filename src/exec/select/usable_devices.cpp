#include "exec/select/usable_devices.hpp"

#include <atomic>
#include <bit>
#include <mutex>
#include <set>

#include "device/device.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

[[noreturn, gnu::noinline]] void refuseDevice(const Settings& settings, std::size_t position) {
  const std::size_t count = deviceList().devices.size();
  throw BackendError(concat(settings.title(), ": the device list names device ", position,
                            ", but this process has ", counted(count, "device"),
                            ". setDeviceList accepts positions in skepu::devices(), from 0 to ",
                            count - 1, '.'));
}

std::uint64_t failuresOf(KernelImage* image) {
  return image != nullptr ? std::atomic_ref(image->failsOn).load() : 0;
}

/// It asks the driver only where it must, since that creates a context on the GPU.
[[gnu::noinline]] bool examine(KernelImage& image, Device& device) {
  if ((failuresOf(&image) & device.bit()) != 0) return false;
  bool runs = device.info().emulated || machineCodeFor(image.architectures, device.architecture());
  if (!runs && image.architectures.front() < device.architecture()) {
    device.queue(QueueKind::Main);  // Starts the device as any first use does.
    device.runAsCurrent([&] { runs = image.loads(); });
  }
  std::atomic_ref(runs ? image.runsOn : image.failsOn) |= device.bit();
  return runs;
}

bool runsOn(KernelImage* image, std::size_t position) {
  return image == nullptr || (std::atomic_ref(image->runsOn).load() >> position & 1) != 0 ||
         examine(*image, *deviceList().devices[position]);
}

/// The first `most` devices that can run the kernels, in a list that lasts.
[[gnu::noinline]] std::span<const std::uint8_t> firstThatRun(KernelImage* image, std::size_t most) {
  std::string positions;  // A byte for each.
  for (std::uint8_t d = 0; d < deviceList().devices.size() && positions.size() < most; ++d) {
    if (runsOn(image, d)) positions += static_cast<char>(d);
  }
  static const Immortal<std::mutex> mutex;
  static const Immortal<std::set<std::string>> lists;
  const std::lock_guard lock(*mutex);
  const std::string& kept = *lists->insert(positions).first;
  return {reinterpret_cast<const std::uint8_t*>(kept.data()), kept.size()};
}

}  // namespace

std::span<const std::uint8_t> usableDevices(const Settings& settings, const BackendSpec& spec) {
  const std::span<const std::uint8_t> allowed = allowedDevices(spec);
  bool allRun = true;
  for (const std::size_t position : allowed) {
    if (position >= deviceList().devices.size()) refuseDevice(settings, position);
    allRun &= runsOn(settings.options.kernels, position);
  }
  if (allRun) return allowed;
  if (spec.hasDeviceList()) return {};
  return firstThatRun(settings.options.kernels, allowed.size());
}

std::string whyKernelsDoNotRun(const Settings& settings) {
  const std::uint64_t failures = failuresOf(settings.options.kernels);
  if (failures == 0) return {};
  const Device& device =
      *deviceList().devices[static_cast<std::size_t>(std::countr_zero(failures))];
  std::string built;
  for (const int each : settings.options.kernels->architectures) {
    built += concat(built.empty() ? "" : ", ", "sm_", each / 10);
  }
  return concat("the program's kernels were built for ", built, ", but ", device.name(), " is sm_",
                device.architecture() / 10, "; add ", device.architecture() / 10,
                " to CMAKE_CUDA_ARCHITECTURES, and build it again");
}

void warnIfKernelsDoNotRun(const Settings& settings) {
  static constinit std::atomic<bool> hasWarned = false;
  if (failuresOf(settings.options.kernels) == 0 || hasWarned.exchange(true)) return;
  log(LogLevel::Warning, concat("Auto leaves a GPU unused: ", whyKernelsDoNotRun(settings), '.'));
}

}  // namespace skepu::detail
