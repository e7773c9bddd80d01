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

class CallTimer;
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
  CallTimer* timer = nullptr;  ///< If set, all computing goes through it.

  Device& device(std::size_t i) const { return *deviceList().devices[devices[i]]; }
  bool isOneLocation() const { return devices.size() <= 1 && cpuFraction == 0; }
};

/// Whether one core is to take the call, with no estimate and no timing. That is the commonest
/// small call, and needs no lock.
bool goesStraightToOneCore(const Call& call, Form form);

/// The option that all ranks take for a call. It binds `Auto` alone.
struct Agreement {
  Option option;
  bool isOutdated = false;  ///< Set if `Auto` would now choose otherwise.
};

using RunChoice = FunctionRef<void(const Choice&)>;

/// Chooses a back end, and has `run` compute the call there. If `Auto` abandons that, it calls
/// `run` once more. `agreement` may be null. Throws BackendError if the call demands a back end
/// that it cannot have.
void chooseAndRun(const Call& call, Form form, Agreement* agreement, RunChoice run);

/// Whether `chooseAndRun` may give the call to a device. It does not start CUDA to find out.
bool mayRunOnDevices(const Call& call, Form form);

/// `option`, with the scheduling and among the devices of `spec`.
Choice choiceFor(const Call& call, const BackendSpec& spec, const Option& option);

/// The option that comes closest to `choice`.
Option optionOf(const Choice& choice);

/// Whether `Auto` may choose the devices, and whether a spec may demand them. Emulated devices run
/// any function, but are chosen only for one that a GPU could run.
bool isFitForDevices(GpuSupport support);
bool mayBeSentToDevices(GpuSupport support);

/// Why a function cannot run on a GPU, and how to fix that; empty if it can.
std::string whyNotOnGpu(GpuSupport support);

}  // namespace skepu::detail
