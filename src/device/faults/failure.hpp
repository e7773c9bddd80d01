// Turning a device's failure into an exception, and what follows from a sticky one.
#pragma once

#include <string>
#include <string_view>

#include "device/faults/in_flight.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

/// Names what this thread is doing during a scope, so that a failure can say where it was detected.
/// The outermost one counts, since that is what the program asked for.
class Occasion {
 public:
  /// As in "a read of a container on the host".
  explicit Occasion(const char* text) : Occasion(text, nullptr) {}
  explicit Occasion(const CallName& call) : Occasion(nullptr, &call) {}
  Occasion(const Occasion&) = delete;
  Occasion& operator=(const Occasion&) = delete;
  ~Occasion();

  /// Empty if there is none.
  static std::string describe();

 private:
  Occasion(const char* text, const CallName* call);

  const char* text_;
  const CallName* call_;
};

/// What `throwFailure` needs to build a DeviceError.
struct DeviceFailure {
  std::string headline;  ///< What failed and how, with no full stop.
  ErrorInfo facts;       ///< As `recordFault` takes them, but for the occasion and the calls.
  bool endsDevices = false;
  std::string advice = {};  ///< Before the code's own.
};

/// Records the failure, logs it, and throws it as a DeviceError.
[[noreturn]] void throwFailure(DeviceFailure failure);

/// Whether no device can be used any more. A sticky fault has that effect, since any device may
/// have been sent its results. So has a `fork`, in the child.
bool devicesAreLost() noexcept;

/// For the child of a process that has found devices.
void leaveDevicesToParent() noexcept;
bool devicesBelongToParent() noexcept;
inline constexpr const char* kWhyNoDeviceInChild =
    "this process was forked after CUDA had started, so only its parent can use the devices (fork "
    "earlier, or start a new program with posix_spawn or Python's \"spawn\" method)";

/// Requires `devicesAreLost()`. Throws the fault again, or BackendError after a fork, as the reason
/// for `what`, which has no full stop.
[[noreturn]] void throwSinceDevicesAreLost(const std::string& what, std::string_view fix);

/// For the end of the process: waits for the devices, and logs a fault that nobody has seen.
void collectLastFault() noexcept;

}  // namespace skepu::detail
