// Choosing the back end of a call.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/device.hpp"
#include "skepu/exec/call.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

struct Choice {
  Backend::Type type;                          ///< Never Auto.
  Team team = {};                              ///< For steps on the host.
  std::span<const std::uint8_t> devices = {};  ///< The positions of those that it may use.
  bool usesAllDevices = false;                 ///< However small the call is.
  float cpuShare = 0;                          ///< Beside those devices.
  bool isAutomatic = false;  ///< Whether the host will do if the devices have no room.

  Device& device(std::size_t i) const { return *deviceList().devices[devices[i]]; }
  bool isOnePlace() const { return devices.size() <= 1 && cpuShare == 0; }
};

/// Throws BackendError if the call demands a back end that it cannot have.
Choice choose(const Call& call);

/// What `Auto` takes among the host's back ends.
Choice chooseOnHost(const Call& call, const BackendSpec& spec);

/// Steps, weighted by the elements that each one reads through proxies.
double workOf(const Call& call);

}  // namespace skepu::detail
