#include "machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "runtime/instruction_set.hpp"
#include "runtime/job_limits.hpp"
#include "skepu/runtime/backend.hpp"
#include "text.hpp"

namespace tool {
namespace {

/// The value in the first line "key : value" of a file; empty if there is none.
std::string field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t start = line.find_first_not_of(" \t:", key.size());
    if (start != std::string::npos) return line.substr(start);
  }
  return {};
}

std::size_t freeMemory(std::size_t total) {
  const std::size_t available =
      std::strtoull(field("/proc/meminfo", "MemAvailable").c_str(), nullptr, 10) * 1024;
  return available != 0 ? std::min(available, total) : total;
}

std::vector<std::pair<std::string, std::string>> relevantEnvironment() {
  std::vector<std::pair<std::string, std::string>> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || text.starts_with("SKEPU_BACKEND=")) continue;
    if (text.starts_with("SKEPU_") || text.starts_with("OMP_") || text.starts_with("GOMP_")) {
      variables.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  std::ranges::sort(variables);
  return variables;
}

}  // namespace

std::string nameOf(const skepu::DeviceInfo& device) {
  return device.emulated ? "emulated device" : device.name;
}

std::string Machine::headline() const {
  std::vector<std::string> parts = {processor + ", " + std::to_string(threads) +
                                    (threads == 1 ? " thread" : " threads")};
  for (auto first = devices.begin(); first != devices.end();) {
    const auto last = std::find_if(first, devices.end(), [&](const skepu::DeviceInfo& device) {
      return nameOf(device) != nameOf(*first);
    });
    parts.push_back((last - first > 1 ? std::to_string(last - first) + " × " : "") +
                    nameOf(*first));
    first = last;
  }
  return joined(parts, "; ");
}

Machine describeMachine() {
  Machine machine;
  machine.processor = field("/proc/cpuinfo", "model name");
  if (machine.processor.empty() || machine.processor == "unknown") machine.processor = "CPU";
  machine.instructionSet = skepu::detail::kInstructionSetNames[static_cast<std::size_t>(
      skepu::detail::instructionSet())];
  if (skepu::Backend::isTypeAvailable(skepu::Backend::Type::OpenMP)) {
    machine.threads = skepu::BackendSpec().CPUThreads();
  }
  machine.memory = skepu::detail::hostMemory();
  machine.freeMemory = freeMemory(machine.memory);
  machine.devices = skepu::devices();
  machine.environment = relevantEnvironment();
  return machine;
}

}  // namespace tool
