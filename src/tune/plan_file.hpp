// Files of plans. `doc/tuning.md` describes the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tune/machine.hpp"
#include "tune/plan_state.hpp"

namespace skepu::detail {

/// A plan as it is stored. A file has at most one for each machine and key.
struct StoredPlan {
  Machine machine;
  std::string key;   ///< Empty for a plan that `ExecPlan::save` has stored.
  std::string name;  ///< For people.
  PlanState plan;
  std::size_t size = 0;  ///< The largest that it was tuned for.

  /// Whether `Auto` stored it, and not the tuner or the program.
  bool isLearned() const { return !key.empty() && !plan.models.empty() && !plan.isCalibrated; }
};

/// Throws Error with the cause alone. Blank text holds no plans.
std::vector<StoredPlan> parsePlans(std::string_view text);
std::string formatPlans(const std::vector<StoredPlan>& plans);

/// A skeleton's name with that of the program.
std::string storedNameOf(const std::string& skeleton);
/// A hash of `text` that is the same in every build.
std::string storedKeyOf(std::string_view text);

/// None if the file does not exist.
std::vector<StoredPlan> readPlansIfAny(const std::string& path);

/// This machine's plan under `key`, if the file exists and has one. Warns, once for each file, if
/// only other machines have one.
std::optional<StoredPlan> findStoredPlan(const std::string& path, const std::string& key);

/// Adds each to the file, or replaces the plan with the same machine and key. Processes may do so
/// at the same time.
void storePlans(const std::string& path, const std::vector<StoredPlan>& added);

}  // namespace skepu::detail
