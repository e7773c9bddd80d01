// Choosing the back end of a call.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "device/device.hpp"
#include "skepu/exec/call/call.hpp"
#include "skepu/runtime/threads.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

#ifdef SKEPU_OPENMP
inline constexpr bool kHasOpenMP = true;
#else
inline constexpr bool kHasOpenMP = false;
#endif

class ForcedSplit;

/// The back end of one call: the threads and devices that it may use, and in what proportions.
struct Choice {
  Backend::Type type;  ///< Never Auto.
  Team team = {};      ///< For iterations on the host.
  /// The positions, in `skepu::devices()`, of the devices that it may use.
  std::span<const std::uint8_t> devices = {};
  /// Null, or the measured speed of each of `skepu::devices()`.
  const float* speeds = nullptr;
  float cpuFraction = 0;  ///< The host's fraction when devices are used.
  /// The number of devices to use, however small the call; 0 for as many as its work justifies.
  std::uint16_t deviceCount = 0;
  /// Unless 0, the call runs on this many host threads if the devices lack the memory.
  std::uint16_t fallbackThreads = 0;
  bool mayGoOutOfCore = true;
  bool isEstimated = false;  ///< Whether `Auto` has entered it in its operands' histories.
  const ForcedSplit* forcedSplit = nullptr;

  Device& device(std::size_t i) const { return *deviceList().devices[devices[i]]; }
  bool isOneLocation() const { return devices.size() <= 1 && cpuFraction == 0; }
};

/// Throws BackendError if the call demands a back end that it cannot have.
Choice choose(const Call& call, Form form);

/// `option`, with the scheduling and among the devices of `spec`.
Choice choiceFor(const Call& call, const BackendSpec& spec, const Option& option);

/// The inverse of `choiceFor`, for a choice that `Auto` has made.
Option optionOf(const Choice& choice);

/// Whether `Auto` may choose the devices, and whether a spec may demand them. Emulated devices run
/// any function, but are chosen only for one that a GPU could run.
bool isFitForDevices(GpuSupport support);
bool mayBeSentToDevices(GpuSupport support);

/// Why a function cannot run on a GPU, and how to fix that; empty if it can.
std::string whyNotOnGpu(GpuSupport support);

}  // namespace skepu::detail
