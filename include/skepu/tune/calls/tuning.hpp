// Tuning a skeleton. It makes a call as usual, and the execution layer, in place of running that,
// times it on copies of its operands. So a skeleton needs no code of its own to be tuned.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
#include "skepu/exec/call/settings.hpp"

namespace skepu::detail {

/// The threads and devices that `hybridTune` may use, and the smallest size for which it fits the
/// CPU's fraction.
struct HybridGoal {
  std::size_t threads, devices, minSize;
};

/// The part of a stored plan's key that distinguishes calls of skeletons with the same name.
struct CallMarks {
  const char* type;
  /// A hash of the magnitudes of the integer arguments, which may be loop counts.
  std::size_t integers = 0;

  template <class Arg>
  void add([[maybe_unused]] const Arg& arg) {
    if constexpr (std::is_integral_v<Arg>) {
      integers = 67 * integers +
                 static_cast<std::size_t>(__builtin_clzll(static_cast<std::size_t>(arg) | 1));
    }
  }
};

/// Gives `settings` a plan for the first skeleton call that `call` makes.
void tune(Settings& settings, const CallMarks& marks, FunctionRef<void()> call);
void tuneHybrid(Settings& settings, const CallMarks& marks, const HybridGoal& goal,
                FunctionRef<void()> call);

}  // namespace skepu::detail
