// Tuning a skeleton. It makes a call as usual, and the execution layer, in place of running that,
// times it on copies of its operands. So a skeleton needs no code of its own to be tuned.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/exec/call/settings.hpp"

namespace skepu::detail {

/// Gives `settings` a plan for the first skeleton call that `call` makes. If it makes none, the
/// next real call is measured. `integers` is of its arguments, by `noteMagnitude`.
void tune(Settings& settings, std::size_t integers, FunctionRef<void()> call);
void tuneHybrid(Settings& settings, const HybridGoal& goal, FunctionRef<void()> call);

}  // namespace skepu::detail
