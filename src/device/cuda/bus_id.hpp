// Naming CUDA's GPUs to NVML, which numbers them in another order. Neither function makes a context
// or reports a failure, so both may be used while one is being reported.
#pragma once

#include <cstddef>
#include <string>

namespace skepu::detail {

/// As in "0000:3B:00.0"; empty if CUDA does not say.
std::string busIdOf(int ordinal);

/// All that CUDA sees, whatever SKEPU_DEVICES says; 0 if CUDA does not answer.
std::size_t countGpus();

}  // namespace skepu::detail
