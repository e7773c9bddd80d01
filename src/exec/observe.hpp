// Showing calls to the profile, the trace and NVTX.
#pragma once

#include "exec/choose.hpp"
#include "runtime/observe/observer.hpp"

namespace skepu::detail {

/// Has `run` carry the call out, in view of whoever watches. For use if `mayBeObserved()`.
[[gnu::cold]] void runObserved(const Call& call, const Choice& choice,
                               FunctionRef<void(const Call&, const Choice&)> run);

/// Says that the call in progress on this thread runs on the host after all.
void observeFallBack(const Choice& choice);

}  // namespace skepu::detail
