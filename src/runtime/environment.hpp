// The environment variables that the library reads.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/backend.hpp"

namespace skepu::detail {

/// A thread notes the devices that it has used in the bits of one word.
inline constexpr std::size_t kMaxDevices = 64;

struct Environment {
  Backend::Type backend = Backend::Type::Auto;  ///< SKEPU_BACKEND
  std::vector<int> ordinals;                    ///< SKEPU_DEVICES; empty for all.
  std::size_t emulatedDevices = 0;              ///< SKEPU_EMULATED_DEVICES
  std::optional<std::size_t> deviceMemory;      ///< SKEPU_DEVICE_MEMORY
  bool sync = false;                            ///< SKEPU_SYNC
};

/// Reads the variables through `lookUp`, which gives null for one that is not set. An empty value
/// counts as not set; a bad one throws BackendError.
Environment parseEnvironment(FunctionRef<const char*(const char*)> lookUp);

/// The process's own, read once.
const Environment& environment();

}  // namespace skepu::detail
