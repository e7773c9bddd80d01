#include "skepu/tune/calls/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "device/faults/failure.hpp"
#include "device/observe/observer.hpp"
#include "exec/call/load.hpp"
#include "exec/driver.hpp"
#include "exec/select/selection.hpp"
#include "exec/select/usable_devices.hpp"
#include "memory/exchange.hpp"
#include "runtime/environment.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"
#include "tune/calls/call_trial.hpp"
#include "tune/calls/progress.hpp"
#include "tune/plan_file.hpp"
#include "tune/plan_state.hpp"
#include "tune/tuner.hpp"

namespace skepu::detail {
namespace {

/// The plan is in use by now, so a file that cannot take it is no reason to stop the program.
void storeOrWarn(const std::string& path, const StoredPlan& stored) {
  try {
    storePlans(path, {stored});
  } catch (const IoError& error) {
    log(LogLevel::Warning, concat("SKEPU_PLANS: ", error.what(), " The next run will tune again."));
  }
}

PlanState fitModels(Form form, Trial& trial, const Limits& limits) {
  Stopwatch stopwatch;
  Tuner tuner(trial, limits, stopwatch);
  PlanState found;
  found.adopt(tuner.fit(form));
  found.speeds = tuner.speeds();
  return found;
}

/// One `tune` in progress. It measures the first call that it gets, and gives the skeleton a plan.
class Tuning final : public Interceptor {
 public:
  Tuning(const Settings& settings, std::size_t integers, const HybridGoal& hybrid)
      : span_("tuning " + settings.name()),
        what_("the tuning of " + settings.name()),
        integers_(integers),
        hybrid_(hybrid) {}

  void take(const Call& call, Pattern& pattern) override {
    if (std::exchange(hasMeasured_, true)) return;
    found_ = isCollective() ? planOnFirstRank(call, pattern) : planFor(call, pattern, SIZE_MAX);
  }

  bool hasMeasured() const { return hasMeasured_; }

  /// Merges what was found into the skeleton's plan, whose models of other forms stay. False if
  /// nothing was.
  bool install(const Settings& settings) const {
    if (!found_) return false;
    ExecPlan plan;
    if (settings.plan.get() != nullptr) plan = *settings.plan.get();
    PlanState& state = PlanState::of(plan);
    if (found_->models.empty()) state = *found_;
    for (const Model& model : found_->models) state.adopt(model);
    if (!found_->speeds.empty()) state.speeds = found_->speeds;
    settings.plan.supersede(new ExecPlan(plan));
    return true;
  }

 private:
  bool isHybrid() const { return hybrid_.devices != 0; }
  std::optional<PlanState> planFor(const Call& call, Pattern& pattern, std::size_t mostSize) const;
  std::optional<PlanState> planOnFirstRank(const Call& call, Pattern& pattern) const;
  std::string keyFor(const Call& call, Form form, const Limits& limits) const;
  PlanState fitFractions(const Call& call, Trial& trial, const Limits& limits) const;

  ObservedSpan span_;
  std::string what_;
  Occasion occasion_{what_.c_str()};
  std::size_t integers_;
  HybridGoal hybrid_;
  bool hasMeasured_ = false;
  std::optional<PlanState> found_;
};

/// The key of a stored plan: a hash of all that the plan depends on, except the function's body,
/// which cannot be inspected.
std::string Tuning::keyFor(const Call& call, Form form, const Limits& limits) const {
  std::string text = concat(storedNameOf(call.settings.name()), '\n', call.settings.type, '\n',
                            integers_, ' ', static_cast<int>(form), ' ', limits.threads, ' ',
                            limits.devices, ' ', limits.needsAllDevices);
  if (isHybrid()) text += concat(" hybrid ", hybrid_.minSize);
  for (const Operand& operand : call.operands) {
    if (operand.buffer->size() == 0) continue;
    text += concat(
        '\n', stateOf(operand).elementSize(), ' ',
        std::bit_width(operand.role == Role::Column ? operand.rows : operand.footprint.width));
  }
  return storedKeyOf(text);
}

PlanState Tuning::fitFractions(const Call& call, Trial& trial, const Limits& limits) const {
  // The ranges go far beyond the sampled sizes, since a CPU fraction that suits the cores' caches
  // would slow a larger call badly.
  constexpr std::size_t kLargest = std::size_t{1} << 40;
  std::vector<std::size_t> sizes{std::clamp<std::size_t>(hybrid_.minSize, 1, kLargest / 2)};
  while (sizes.back() < kLargest) sizes.push_back(2 * sizes.back());
  Stopwatch stopwatch;
  Tuner tuner(trial, limits, stopwatch);
  const std::vector<float> fractions = tuner.fitCpuFractions(sizes);

  BackendSpec spec = call.settings.spec();
  spec.setType(Backend::Type::Hybrid).setCPUThreads(limits.threads).setDevices(limits.devices);
  PlanState found;
  for (std::size_t i = 0; i + 1 < sizes.size(); ++i) {
    // Too large a CPU fraction costs far more than too small a one.
    const float fraction = std::min(fractions[i], fractions[i + 1]);
    if (i != 0 && fraction >= spec.CPUPartitionRatio() &&
        fraction <= 1.05F * spec.CPUPartitionRatio())
      continue;
    if (i != 0) found.ranges.back().hi = sizes[i] - 1;
    found.ranges.push_back({i == 0 ? 0 : sizes[i], SIZE_MAX, spec.setCPUPartitionRatio(fraction)});
  }
  found.speeds = tuner.speeds();
  found.isCalibrated = true;
  return found;
}

/// Rank 0 measures a call as large as its own partition, and all ranks take its plan.
std::optional<PlanState> Tuning::planOnFirstRank(const Call& call, Pattern& pattern) const {
  const Form form = pattern.form;
  constexpr const char* kWhat = "the tuning of a skeleton";
  const std::size_t size =
      divideUp(sizeOf(call, form),
               undividedArgument(call) != 0 && !call.splitsAmongRanks ? 1 : rankInfo().ranks);
  for (const Operand& operand : call.operands) {
    if (!operand.buffer->header()->isSharedOut() || overwrites(operand)) continue;
    gather(kWhat, stateOf(operand), sampledPartOf(operand, form, size), GatherTo::FirstRank);
  }
  std::string text;
  runOnFirstRank(kWhat, [&] {
    if (const std::optional<PlanState> found = planFor(call, pattern, size)) {
      text = formatPlans({{Machine::current(), "", "", *found}});
    }
  });
  takeFromFirstRank(kWhat, text);
  if (text.empty()) return std::nullopt;
  return parsePlans(text).front().plan;
}

std::optional<PlanState> Tuning::planFor(const Call& call, Pattern& pattern,
                                         std::size_t mostSize) const {
  const Form form = pattern.form;
  const Settings& settings = call.settings;
  if (sizeOf(call, form) == 0) {
    throw ShapeError(concat(settings.title(),
                            ": a call of size 0 cannot be tuned. Pass operands "
                            "about as large as those that it will meet."));
  }
  Limits limits = limitsOf(call, settings.spec());
  if (isHybrid()) {
    if (!mayBeSentToDevices(call.gpu)) {
      log(LogLevel::Warning, concat(settings.title(), ": hybridTune does nothing, since ",
                                    whyNotOnGpu(call.gpu), '.'));
      return std::nullopt;
    }
    limits.devices = usableDevices(settings, settings.spec()).size();
    limits.threads = std::min(limits.threads, hybrid_.threads);
    if (!limits.needsAllDevices) limits.devices = std::min(limits.devices, hybrid_.devices);
  }

  Progress progress;
  const auto showProgress = [&](const Option& option, std::size_t size) {
    if (!progress.isShown()) return;
    progress.show(concat("skepu: tuning ", settings.name(), ": ", option.name(), ", size ", size));
  };
  CallTrial trial(call, pattern, showProgress, mostSize);
  const std::string& path = environment().plansFile;
  const std::string key = keyFor(call, form, limits);
  if (!path.empty()) {
    const std::optional<StoredPlan> stored = findStoredPlan(path, key);
    if (stored && stored->size >= trial.largest()) return stored->plan;
  }
  PlanState found = isHybrid() ? fitFractions(call, trial, limits) : fitModels(form, trial, limits);
  progress.show("");
  if (!path.empty())
    storeOrWarn(path,
                {Machine::current(), key, storedNameOf(settings.name()), found, trial.largest()});
  return found;
}

void tuneOnRealCall(const Call& call, Pattern& pattern) {
  // The samples draw the call's own numbers. Only rank 0 makes them, but all ranks must advance.
  if (call.random != nullptr) call.random->get(call);
  Tuning tuning(call.settings, call.integers, call.settings.deferredTuning.hybrid);
  tuning.take(call, pattern);
  tuning.install(call.settings);
}

/// Until the real call, a plan that says `Auto` stands in.
void defer(Settings& settings, const HybridGoal& hybrid) {
  if (settings.plan.get() == nullptr) {
    ExecPlan plan;
    plan.add(0, SIZE_MAX, Backend::Type::Auto);
    plan.setCalibrated();
    settings.plan.reset(new ExecPlan(plan));
  }
  settings.deferredTuning = {tuneOnRealCall, hybrid};
}

/// Whether a plan was installed, or will be.
bool tuneWith(Settings& settings, std::size_t integers, const HybridGoal& hybrid,
              FunctionRef<void()> call) {
  Tuning tuning(settings, integers, hybrid);
  settings.interceptor = &tuning;
  try {
    call();
  } catch (...) {
    settings.interceptor = nullptr;
    throw;
  }
  settings.interceptor = nullptr;
  settings.deferredTuning = {};
  if (tuning.hasMeasured()) return tuning.install(settings);
  defer(settings, hybrid);
  return true;
}

}  // namespace

void tune(Settings& settings, std::size_t integers, FunctionRef<void()> call) {
  tuneWith(settings, integers, {}, call);
}

void tuneHybrid(Settings& settings, const HybridGoal& goal, FunctionRef<void()> call) {
  // As signed, since a huge value is a negative int that the caller passed.
  const auto threads = static_cast<std::ptrdiff_t>(goal.threads);
  const auto devices = static_cast<std::ptrdiff_t>(goal.devices);
  if (threads < 1 || devices < 1) {
    throw ShapeError(concat(settings.title(), ": hybridTune was given ", threads, " threads and ",
                            devices, " devices. Pass at least 1 of each."));
  }
  if (!Backend::isTypeAvailable(Backend::Type::Hybrid) || !tuneWith(settings, 0, goal, call))
    return;
  // Such a spec would take precedence over the very plan that is meant for it.
  const Backend::Type own = settings.ownSpec.getType();
  if (own == Backend::Type::Hybrid || own == Backend::Type::Auto) settings.hasOwnSpec = false;
}

}  // namespace skepu::detail
