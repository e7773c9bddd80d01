// The one way into the execution layer.
#pragma once

#include "exec/choose.hpp"
#include "exec/observe.hpp"
#include "exec/tuning.hpp"

namespace skepu::detail {

/// Chooses a back end, and has `run(call, choice)` carry the call out.
template <class Run>
void dispatch(const Call& call, Form form, const Run& run) {
  if (call.settings.tuning != nullptr) [[unlikely]] {
    call.settings.tuning->measure(call, form, Run(run));
  }
  const Choice choice = choose(call, form);
  if (mayBeObserved()) [[unlikely]] {
    return runObserved(call, choice, Run(run));  // A copy, so that `run` can stay in registers.
  }
  run(call, choice);
}

}  // namespace skepu::detail
