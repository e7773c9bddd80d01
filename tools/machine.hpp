// The description of the machine that goes with every figure.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "skepu/runtime/devices.hpp"

namespace tool {

struct Machine {
  std::string processor;
  std::string instructionSet;  ///< The one that the host's loops use.
  std::size_t threads = 1;     ///< Those that the OpenMP back end uses.
  std::size_t memory = 0;      ///< Bytes.
  std::size_t freeMemory = 0;  ///< The bytes that this process can still take.
  std::vector<skepu::DeviceInfo> devices;
  /// The variables of the library and of OpenMP that are set, since they change the figures.
  std::vector<std::pair<std::string, std::string>> environment;

  bool isEmulated() const { return !devices.empty() && devices.front().emulated; }
  /// Processor and devices on one line.
  std::string headline() const;
};

Machine describeMachine();

/// Its name, which says if it is emulated.
std::string nameOf(const skepu::DeviceInfo& device);

}  // namespace tool
