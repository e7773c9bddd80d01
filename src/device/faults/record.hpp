// Each device's last fault, which `getErrorVerbose` gives.
#pragma once

#include "skepu/runtime/error_info.hpp"

namespace skepu::detail {

/// An ErrorInfo with only these two fields set.
inline ErrorInfo factsOf(int code, int device) {
  ErrorInfo facts;
  facts.code = code;
  facts.device = device;
  return facts;
}

/// Diagnoses an error, and keeps it as its device's last fault unless a sticky one came before.
/// The caller sets `code` and `device`, and what it knows of `name`, `description`, `detectedIn`
/// and `callsInFlight`. Only a device's first sticky fault reads NVML.
///
/// Any thread may call it, holding any lock: it neither logs nor looks at `deviceList()`.
ErrorInfo recordFault(ErrorInfo facts);

}  // namespace skepu::detail
