// From a CUDA code and NVML's evidence to a verdict.
#pragma once

#include "device/faults/evidence.hpp"
#include "skepu/runtime/error_info.hpp"

namespace skepu::detail {

/// Completes `facts`, of which it reads only the code. It asks neither CUDA nor NVML.
ErrorInfo diagnose(ErrorInfo facts, const Evidence& evidence);

}  // namespace skepu::detail
