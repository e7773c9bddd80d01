// Showing calls to the profile, the trace and NVTX.
#pragma once

#include "device/observe/observer.hpp"
#include "exec/schedule/pattern.hpp"

namespace skepu::detail {

/// Has `run` carry the call out, in view of whoever watches, and cut as a ForcedSplit says. For use
/// if `mayBeObserved()`, so that no other call pays for either.
[[gnu::cold]] void runObserved(const Call& call, Choice choice, Pattern& pattern,
                               FunctionRef<void(const Choice&)> run);

}  // namespace skepu::detail
