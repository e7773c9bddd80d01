// Which GPUs CUDA sees, and which of them this process takes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "skepu/runtime/devices.hpp"

namespace skepu::detail {

/// A GPU, or one logical device of a GPU.
struct ChosenGpu {
  DeviceInfo info;
  int architecture;  ///< 860 for sm_86.
};

/// The GPUs that SKEPU_DEVICES names, or else this rank's part of those that are new enough, less
/// any that another process has locked. If there is none, `whyNone` gets the reason and the fix.
std::vector<ChosenGpu> chooseGpus(std::string& whyNone);

// These create no context and report no failure, so they may be used while one is being reported.

/// All that CUDA sees, whatever SKEPU_DEVICES says; 0 if CUDA does not answer.
std::size_t countGpus();

/// For NVML, which numbers the GPUs in another order. As in "0000:3B:00.0"; empty if CUDA does not
/// say.
std::string busIdOf(int ordinal);

/// The UUIDs of all GPUs, one after the other. Unlike ordinals, they are the same in every process.
std::string uuidsOfGpus();

}  // namespace skepu::detail
