// Watching GPUs through NVML. Nothing here calls CUDA, reports a failure or takes another module's
// lock, so it serves while a device is being started, and after its context has died.
#pragma once

#include <string>

#include "device/faults/evidence.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// Takes a GPU's baseline and starts to collect its Xid events, unless that has been done. NVML is
/// slow to start, so it does so while the calling thread runs `meanwhile`.
void watchGpu(int device, const std::string& busId, FunctionRef<void()> meanwhile);

bool isWatched(int device);

/// What has happened to a GPU since `watchGpu`.
Evidence examineWatchedGpu(int device);

/// The state of a GPU that has no baseline.
Evidence examineUnwatchedGpu(const std::string& busId);

}  // namespace skepu::detail
