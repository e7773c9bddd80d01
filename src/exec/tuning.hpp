#pragma once

#include <optional>
#include <string>

#include "exec/call_trial.hpp"
#include "skepu/exec/tuning.hpp"
#include "tune/plan_state.hpp"

namespace skepu::detail {

/// One `tune` in progress.
class Tuning {
 public:
  /// Thrown to leave the skeleton's call. What it would do next needs results that do not exist.
  struct Done {
    std::optional<PlanState> found;
  };

  /// `hybrid` is null unless only the CPU's share is to be fitted.
  Tuning(const CallMarks& marks, const HybridGoal* hybrid) : marks_(marks), hybrid_(hybrid) {}

  /// Takes the place of running the call, and throws Done.
  [[noreturn, gnu::cold]] void measure(const Call& call, Form form, RunCall run) const;

 private:
  std::optional<PlanState> planFor(const Call& call, Form form, RunCall run,
                                   std::size_t mostSize) const;
  std::optional<PlanState> planOnFirstRank(const Call& call, Form form, RunCall run) const;
  std::string keyFor(const Call& call, Form form, const Limits& limits) const;
  PlanState fitShares(const Call& call, Trial& trial, const Limits& limits) const;

  CallMarks marks_;
  const HybridGoal* hybrid_;
};

}  // namespace skepu::detail
