#include "device/faults/fixture.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

#include "device/faults/record.hpp"
#include "device/faults/watch.hpp"
#include "runtime/text.hpp"

namespace support {
namespace {

constexpr const char* kLibrary = "libnvidia-ml.so.1";
constexpr const char* kBusIds[] = {"0000:C1:00.0", "0000:17:00.0", "0000:3B:00.0"};

stand_in::Gpu wornGpu(const char* busId) {
  stand_in::Gpu gpu;
  gpu.busId = busId;
  gpu.corrected.fill(100);
  gpu.uncorrected.fill(7);
  gpu.sramL2 = gpu.sramCores = gpu.sramPcie = gpu.sramMicrocontrollers = 5;
  gpu.rowsForCorrected = gpu.rowsForUncorrected = gpu.pcieReplays = 4;
  gpu.pagesForCorrected = {0xa000};
  gpu.pagesForUncorrected = {0xb000, 0xc000};
  gpu.fields[{stand_in::kNvlink5Failures, 1}] = 6;
  return gpu;
}

}  // namespace

std::string withNvml(const std::string& variant) {
  const char* inherited = std::getenv("LD_LIBRARY_PATH");
  return "LD_LIBRARY_PATH=" SKEPU_TEST_STAND_INS "/" + variant +
         (inherited != nullptr ? std::string(":") + inherited : "");
}

stand_in::Machine& machine() {
  void* library = dlopen(kLibrary, RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, "standInMachine") : nullptr;
  if (function == nullptr) throw std::runtime_error("the stand-in for NVML was not found");
  return *reinterpret_cast<decltype(&standInMachine)>(function)();
}

bool isNvmlLoaded() { return dlopen(kLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

stand_in::Gpu& gpu(int device) {
  auto& gpus = machine().gpus;
  if (gpus.empty()) gpus = {wornGpu(kBusIds[1]), wornGpu(kBusIds[2]), wornGpu(kBusIds[0])};
  return gpus.at((device + 2) % 3);
}

void watch(int device) {
  skepu::detail::watchGpu(device, gpu(device).busId, [] {});
}

skepu::ErrorInfo fail(int code, int device) {
  return skepu::detail::recordFault(skepu::detail::factsOf(code, device));
}

std::string reportOf(const skepu::ErrorInfo& info) { return skepu::detail::concat(info); }

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "" : "\n") + line;
  return text;
}

}  // namespace support
