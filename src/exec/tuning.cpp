#include "exec/tuning.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <iomanip>

#include "exec/automatic.hpp"
#include "exec/load.hpp"
#include "runtime/environment.hpp"
#include "runtime/observe/observer.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"
#include "tune/plan_file.hpp"
#include "tune/progress.hpp"
#include "tune/tuner.hpp"

namespace skepu::detail {
namespace {

/// FNV-1a, which unlike `std::hash` is the same in every build.
std::string digestOf(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return concat(std::hex, std::setfill('0'), std::setw(16), hash);
}

std::string storedNameOf(const Settings& settings) {
  return concat(program_invocation_short_name, ": ", settings.name());
}

/// The plan is in use by now, so a file that cannot take it is no reason to stop the program.
void storeOrWarn(const std::string& path, const StoredPlan& stored) {
  try {
    storePlan(path, stored);
  } catch (const IoError& error) {
    log(LogLevel::Warning, concat("SKEPU_PLANS: ", error.what(), " The next run will tune again."));
  }
}

void tuneWith(Settings& settings, const char* type, const HybridGoal* hybrid,
              FunctionRef<void()> call) {
  const ObservedSpan span("tuning " + settings.name());
  Tuning tuning(settings, type, hybrid);
  settings.tuning = &tuning;
  try {
    call();
  } catch (...) {
    settings.tuning = nullptr;
    throw;
  }
  settings.tuning = nullptr;
  if (!tuning.hasPlan()) return;
  settings.plan.reset(new ExecPlan(tuning.plan()));
  // Such a spec would take precedence over the very plan that is meant for it.
  if (hybrid != nullptr && settings.ownSpec.getType() == Backend::Type::Hybrid)
    settings.hasOwnSpec = false;
}

}  // namespace

Tuning::Tuning(const Settings& settings, const char* type, const HybridGoal* hybrid)
    : type_(type), hybrid_(hybrid) {
  // The models of other forms stay.
  if (settings.plan.get() != nullptr && hybrid == nullptr) plan_ = *settings.plan.get();
}

/// All that a plan depends on, as far as it can be seen. The function's body cannot.
std::string Tuning::keyFor(const Call& call, Form form, const Limits& limits) const {
  std::string text = concat(storedNameOf(call.settings), '\n', type_, '\n', static_cast<int>(form),
                            ' ', limits.threads, ' ', limits.devices, ' ', limits.needsAllDevices);
  if (hybrid_ != nullptr) text += concat(" hybrid ", hybrid_->minSize);
  for (const Operand& operand : call.operands) {
    if (operand.buffer->size() == 0) continue;
    text += concat('\n', stateOf(operand).elementSize(), ' ',
                   mustBeWhole(operand) ? std::bit_width(operand.footprint.width) : 0);
  }
  return digestOf(text);
}

PlanState Tuning::fitModels(const Call& call, Form form, Trial& trial, const Limits& limits) const {
  Stopwatch stopwatch;
  const Bus bus = limits.devices == 0 ? untunedBus()
                                      : measureBus(allowedDevices(call.settings.spec()), stopwatch);
  Tuner tuner(trial, limits, stopwatch);
  PlanState found;
  found.adopt(tuner.fit(form, bus));
  found.speeds = tuner.speeds();
  return found;
}

PlanState Tuning::fitShares(const Call& call, Trial& trial, const Limits& limits) const {
  std::vector<std::size_t> sizes;
  for (std::size_t size = std::max<std::size_t>(hybrid_->minSize, 1); size < trial.largest();
       size *= 2) {
    sizes.push_back(size);
  }
  sizes.push_back(trial.largest());
  Stopwatch stopwatch;
  Tuner tuner(trial, limits, stopwatch);
  const std::vector<float> shares = tuner.fitCpuShares(sizes);

  BackendSpec spec = call.settings.spec();
  spec.setType(Backend::Type::Hybrid).setCPUThreads(limits.threads).setDevices(limits.devices);
  PlanState found;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i != 0 && shares[i] == shares[i - 1]) continue;
    if (i != 0) found.ranges.back().hi = sizes[i] - 1;
    found.ranges.push_back({i == 0 ? 0 : sizes[i], SIZE_MAX, spec.setCPUPartitionRatio(shares[i])});
  }
  found.speeds = tuner.speeds();
  found.isCalibrated = true;
  return found;
}

void Tuning::adopt(const PlanState& found) {
  PlanState& plan = PlanState::of(plan_);
  // Of several calls, the first sets the shares: any later one finishes its work.
  if (found.models.empty() && !hasPlan_) plan = found;
  for (const Model& model : found.models) plan.adopt(model);
  if (!found.speeds.empty() && !hasPlan_) plan.speeds = found.speeds;
  hasPlan_ = true;
}

void Tuning::measure(const Call& call, Form form, RunCall run) {
  const Settings& settings = call.settings;
  if (sizeOf(call, form) == 0) {
    throw ShapeError(concat(settings.title(),
                            ": a call of size 0 cannot be tuned. Pass operands "
                            "about as large as those that it will meet."));
  }
  Limits limits = limitsOf(call, settings.spec());
  if (hybrid_ != nullptr) {
    if (limits.devices == 0) {
      return log(LogLevel::Warning, concat(settings.title(), ": hybridTune does nothing, since ",
                                           whyNotOnGpu(call.gpu), '.'));
    }
    limits.threads = std::min(limits.threads, hybrid_->threads);
    if (!limits.needsAllDevices) limits.devices = std::min(limits.devices, hybrid_->devices);
  }

  Progress progress;
  const auto showProgress = [&](const Option& option, std::size_t size) {
    if (!progress.isShown()) return;
    progress.show(concat("skepu: tuning ", settings.name(), ": ", option.name(), ", size ", size));
  };
  CallTrial trial(call, form, run, showProgress);
  const std::string& path = environment().plansFile;
  const std::string key = keyFor(call, form, limits);
  if (!path.empty()) {
    const std::optional<StoredPlan> stored = findStoredPlan(path, key);
    if (stored && stored->size >= trial.largest()) return adopt(stored->plan);
  }
  const PlanState found =
      hybrid_ != nullptr ? fitShares(call, trial, limits) : fitModels(call, form, trial, limits);
  adopt(found);
  progress.show("");
  if (!path.empty())
    storeOrWarn(path, {Machine::current(), key, storedNameOf(settings), found, trial.largest()});
}

void tune(Settings& settings, const char* type, FunctionRef<void()> call) {
  tuneWith(settings, type, nullptr, call);
}

void tuneHybrid(Settings& settings, const char* type, const HybridGoal& goal,
                FunctionRef<void()> call) {
  // As signed, since a huge value is a negative int that the caller passed.
  const auto threads = static_cast<std::ptrdiff_t>(goal.threads);
  const auto devices = static_cast<std::ptrdiff_t>(goal.devices);
  if (threads < 1 || devices < 1) {
    throw ShapeError(concat(settings.title(), ": hybridTune was given ", threads, " threads and ",
                            devices, " devices. Pass at least 1 of each."));
  }
  if (Backend::isTypeAvailable(Backend::Type::Hybrid)) tuneWith(settings, type, &goal, call);
}

}  // namespace skepu::detail
