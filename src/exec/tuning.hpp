#pragma once

#include "exec/call_trial.hpp"
#include "skepu/exec/tuning.hpp"
#include "tune/plan_state.hpp"

namespace skepu::detail {

/// One `tune` in progress. It gathers a plan from the calls that the skeleton makes meanwhile.
class Tuning {
 public:
  /// `hybrid` is null unless only the CPU's share is to be fitted.
  Tuning(const Settings& settings, const char* type, const HybridGoal* hybrid);

  /// Takes the place of running the call.
  [[gnu::cold]] void measure(const Call& call, Form form, RunCall run);

  const ExecPlan& plan() const { return plan_; }
  bool hasPlan() const { return hasPlan_; }

 private:
  std::string keyFor(const Call& call, Form form, const Limits& limits) const;
  PlanState fitModels(const Call& call, Form form, Trial& trial, const Limits& limits) const;
  PlanState fitShares(const Call& call, Trial& trial, const Limits& limits) const;
  void adopt(const PlanState& found);

  const char* type_;
  const HybridGoal* hybrid_;
  ExecPlan plan_;
  bool hasPlan_ = false;
};

}  // namespace skepu::detail
