#include "tune/machine.hpp"

#include <fstream>

#ifdef SKEPU_OPENMP
#include <omp.h>
#endif

#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/devices.hpp"

namespace skepu::detail {
namespace {

/// Printable ASCII only, so that a name reads back from JSON as it was.
std::string plain(std::string_view name) {
  std::string text(trimmed(name));
  std::erase_if(text, [](char c) { return c < ' ' || c > '~'; });
  return text;
}

std::string processorName() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    // Arm names only the part.
    if (line.starts_with("model name") || line.starts_with("CPU part")) {
      return plain(std::string_view(line).substr(line.find(':') + 1));
    }
  }
  return "unknown";
}

}  // namespace

const Machine& Machine::host() {
  static const Immortal<Machine> machine([] {
    Machine found{processorName(), 1, {}};
#ifdef SKEPU_OPENMP
    found.threads = static_cast<std::size_t>(omp_get_num_procs());
#endif
    return found;
  }());
  return *machine;
}

const Machine& Machine::current() {
  static const Immortal<Machine> machine([] {
    Machine found = host();
    for (const DeviceInfo& device : skepu::devices()) found.devices.push_back(plain(device.name));
    return found;
  }());
  return *machine;
}

std::string Machine::description() const {
  std::string text = concat(quote(processor), ", ", counted(threads, "thread"));
  for (const std::string& device : devices) text += ", " + quote(device);
  return devices.empty() ? text + ", no device" : text;
}

}  // namespace skepu::detail
