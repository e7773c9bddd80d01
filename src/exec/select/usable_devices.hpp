// The devices that a call may use: those that its spec allows, and that can run its kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "skepu/exec/call/settings.hpp"

namespace skepu::detail {

/// Positions in `skepu::devices()`, of which there must be some. A device that cannot run the
/// kernels is left out, unless `spec` lists it; then the result is empty. Throws BackendError if
/// the list names a device that does not exist.
std::span<const std::uint8_t> usableDevices(const Settings& settings, const BackendSpec& spec);

/// Which device `usableDevices` has found unable to run the kernels, and the fix; or else nothing.
std::string whyKernelsDoNotRun(const Settings& settings);

/// Logs that, once in a process. It is for `Auto`, which goes on without the device.
void warnIfKernelsDoNotRun(const Settings& settings);

}  // namespace skepu::detail
