// The environment variables that the library reads.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/instruction_set.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/backend.hpp"
#include "skepu/runtime/devices.hpp"

namespace skepu::detail {

/// The parsed values of the variables, with their defaults.
struct Environment {
  Backend::Type backend = Backend::Type::Auto;  ///< SKEPU_BACKEND
  std::vector<int> ordinals;                    ///< SKEPU_DEVICES; empty for all.
  std::size_t emulatedDevices = 0;              ///< SKEPU_EMULATED_DEVICES
  std::size_t emulatedSeed = 0;                 ///< SKEPU_EMULATED_SEED
  std::vector<std::size_t> deviceMemory;        ///< SKEPU_DEVICE_MEMORY
  std::vector<double> deviceSpeeds;             ///< SKEPU_DEVICE_SPEEDS
  std::size_t printfBuffer = 0;                 ///< SKEPU_PRINTF_BUFFER; 0 if not set.
  std::size_t cacheSize = 0;                    ///< SKEPU_CACHE_SIZE; likewise.
  bool peerCopies = true;                       ///< SKEPU_PEER_COPIES
  bool sync = false;                            ///< SKEPU_SYNC
  bool profile = false;                         ///< SKEPU_PROFILE
  std::optional<bool> usesMpi;                  ///< SKEPU_USE_MPI
  std::optional<bool> cudaAwareMpi;             ///< SKEPU_CUDA_AWARE_MPI
  std::string traceFile;                        ///< SKEPU_TRACE
  std::string plansFile;                        ///< SKEPU_PLANS
  InstructionSet widestInstructionSet = InstructionSet::Avx512;  ///< SKEPU_INSTRUCTION_SET
  bool wasLaunched = false;  ///< Whether the variables of an MPI launcher make this process a rank.
};

/// Reads the variables through `lookUp`, which gives null for one that is not set. An empty value
/// counts as not set; a bad one throws BackendError.
Environment parseEnvironment(FunctionRef<const char*(const char*)> lookUp);

/// The process's own, read once.
const Environment& environment();

/// Caps the memory of the process's devices, and sets their speeds relative to the fastest. Throws
/// BackendError if a variable has the wrong number of values for them.
void applyEnvironment(const Environment& settings, std::span<DeviceInfo> devices);

}  // namespace skepu::detail
