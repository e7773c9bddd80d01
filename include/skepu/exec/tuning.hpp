// Tuning a skeleton. It makes a call as usual, and the execution layer, in place of running that,
// times it on copies of its operands. So a skeleton needs no code of its own to be tuned.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/exec/settings.hpp"

namespace skepu::detail {

/// What `hybridTune` may use, and the smallest size that it fits a share for.
struct HybridGoal {
  std::size_t threads, devices, minSize;
};

/// Gives `settings` a plan for what `call` does. Among stored plans, `type` tells apart skeletons
/// of one name.
void tune(Settings& settings, const char* type, FunctionRef<void()> call);
void tuneHybrid(Settings& settings, const char* type, const HybridGoal& goal,
                FunctionRef<void()> call);

}  // namespace skepu::detail
