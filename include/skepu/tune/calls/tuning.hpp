// Tuning a skeleton. It makes a call as usual, and the execution layer, in place of running that,
// times it on copies of its operands. So a skeleton needs no code of its own to be tuned.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
#include "skepu/exec/call/settings.hpp"

namespace skepu::detail {

/// What `hybridTune` may use, and the smallest size that it fits a share for.
struct HybridGoal {
  std::size_t threads, devices, minSize;
};

/// What tells a call from others of that skeleton's name, among stored plans.
struct CallMarks {
  const char* type;
  std::size_t integers =
      0;  ///< The orders of magnitude of its whole numbers, which may count loops.

  template <class Arg>
  void add([[maybe_unused]] const Arg& arg) {
    if constexpr (std::is_integral_v<Arg>) {
      integers = 67 * integers +
                 static_cast<std::size_t>(__builtin_clzll(static_cast<std::size_t>(arg) | 1));
    }
  }
};

/// Gives `settings` a plan for the first thing that `call` executes.
void tune(Settings& settings, const CallMarks& marks, FunctionRef<void()> call);
void tuneHybrid(Settings& settings, const CallMarks& marks, const HybridGoal& goal,
                FunctionRef<void()> call);

}  // namespace skepu::detail
