// Showing calls to the profile, the trace and NVTX.
#pragma once

#include "device/observe/observer.hpp"
#include "exec/schedule/pattern.hpp"

namespace skepu::detail {

/// Calls `run`, reports the call to the profile, the trace and NVTX, and applies any ForcedSplit.
/// Use it only if `mayBeObserved()`, so that other calls pay for none of this.
[[gnu::cold]] void runObserved(const Call& call, Choice choice, Pattern& pattern,
                               FunctionRef<void(const Choice&)> run);

}  // namespace skepu::detail
