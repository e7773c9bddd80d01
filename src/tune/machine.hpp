// Machine: identifies the hardware on which a plan was measured.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace skepu::detail {

/// What decides whether a plan that was measured in one process holds in another. Identical nodes
/// of a cluster count as one machine.
struct Machine {
  /// Looks for the devices, which starts the CUDA driver.
  static const Machine& current();
  /// The same without the devices.
  static const Machine& host();

  /// On one line, for a message.
  std::string description() const;

  bool operator==(const Machine&) const = default;

  std::string processor;
  std::size_t threads = 1;  ///< The cores that the process may use; 1 without OpenMP.
  std::vector<std::string> devices;
};

}  // namespace skepu::detail
