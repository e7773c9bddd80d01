// What is known of a device's fault.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <variant>
#include <vector>

namespace skepu {

/// Where a fault lies. `L3Port` is never reported: an NVIDIA GPU has no such part.
enum class ErrorType { None, Memory, L2, Core, Link, L3Port, Other };

/// Whom to suspect. Software is the program, its build and the installation.
enum class Suspect { Unknown, Software, Hardware };

/// The detail of an `ErrorType::Core`.
enum class CoreFault { Unknown, Software, Hardware };

/// The detail of an `ErrorType::Memory` whose addresses are known.
struct MemoryFault {
  static constexpr std::size_t kMaxAddresses = 20;

  /// A hardware address is a physical location in the GPU's memory, and equals no pointer of the
  /// program's. Neither CUDA nor NVML gives virtual ones.
  enum class AddressKind { Hardware, Virtual };

  AddressKind addressKind = AddressKind::Hardware;
  std::vector<std::uint64_t> addresses;
  std::size_t omitted = 0;  ///< How many more than `kMaxAddresses` are known.
};

/// A fault, as CUDA, the library and NVML saw it. A text that is not known is empty.
struct ErrorInfo {
  ErrorType errorType = ErrorType::None;
  Suspect suspect = Suspect::Unknown;
  bool tryRepair = false;  ///< Whether the GPU is known to need a reset, a reboot or service.
  bool hasDetail = false;  ///< Whether `detail` holds something.
  std::variant<std::monostate, MemoryFault, CoreFault> detail;

  int device = -1;        ///< As `DeviceError::device()`.
  int code = 0;           ///< The `cudaError_t`.
  bool isSticky = false;  ///< Whether CUDA is unusable until the process restarts.
  std::string name;       ///< CUDA's name for the code.
  std::string description;

  /// The call that delivered the error. A kernel's fault may come from any earlier one.
  std::string detectedIn;
  /// The skeleton calls that the device was not known to have finished.
  std::vector<std::string> callsInFlight;

  bool hasReadNvml = false;  ///< If not, nothing is known of the hardware's health.
  /// What NVML showed. It covers the whole GPU, and so other processes too.
  std::vector<std::string> findings;
  /// What could not be read, and why.
  std::vector<std::string> unknowns;

  std::string nextStep;
};

/// The last fault of a device, with what NVML knows of its health now.
///
///     catch (const skepu::DeviceError& error) { std::cerr << getErrorVerbose(error.device()); }
///
/// `device` is a CUDA ordinal, or the number of an emulated device; any other throws BackendError.
/// A device that has had no fault gives `ErrorType::None`, and may still ask for a repair.
/// It works after the CUDA context has died, and without NVML.
ErrorInfo getErrorVerbose(int device);

/// A report of several lines for a person. The last says what to do next, and has no line end.
std::ostream& operator<<(std::ostream& os, const ErrorInfo& info);
std::ostream& operator<<(std::ostream& os, ErrorType type);
std::ostream& operator<<(std::ostream& os, Suspect suspect);
std::ostream& operator<<(std::ostream& os, CoreFault fault);

}  // namespace skepu
