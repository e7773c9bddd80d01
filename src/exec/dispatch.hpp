// The one way into the execution layer.
#pragma once

#include "cluster/job.hpp"
#include "exec/choose.hpp"
#include "exec/observe.hpp"
#include "exec/rank_call.hpp"
#include "exec/tuning.hpp"

namespace skepu::detail {

/// Chooses a back end, and has `run(call, choice)` carry the call out. If all ranks make the call,
/// it is left to `overRanks()`.
template <class Run, class OverRanks>
void dispatch(const Call& call, Form form, const Run& run, const OverRanks& overRanks) {
  if (call.settings.tuning != nullptr) [[unlikely]] {
    call.settings.tuning->measure(call, form, Run(run));
  }
  if (isCollectiveCall()) [[unlikely]] {
    return overRanks();
  }
  const Choice choice = choose(call, form);
  if (mayBeObserved()) [[unlikely]] {
    return runObserved(call, choice, Run(run));  // A copy, so that `run` can stay in registers.
  }
  run(call, choice);
}

/// The same where `run` can take a rank's share as it takes a whole call.
template <class Run>
void dispatch(const Call& call, Form form, const Run& run) {
  dispatch(call, form, run, [&] { runOverRanks(call, form, Run(run)); });
}

}  // namespace skepu::detail
