#include "skepu/tune/calls/tuning.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <optional>
#include <string>

#include "device/faults/failure.hpp"
#include "device/observe/observer.hpp"
#include "exec/call/load.hpp"
#include "exec/driver.hpp"
#include "exec/select/automatic.hpp"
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

PlanState fitModels(const Call& call, Form form, Trial& trial, const Limits& limits) {
  Stopwatch stopwatch;
  const Bus bus = limits.devices == 0
                      ? untunedBus()
                      : measureBus(usableDevices(call.settings, call.settings.spec()), stopwatch);
  Tuner tuner(trial, limits, stopwatch);
  PlanState found;
  found.adopt(tuner.fit(form, bus));
  found.speeds = tuner.speeds();
  return found;
}

/// Merges `found` into the skeleton's plan. The models of other forms stay.
void install(Settings& settings, const PlanState& found) {
  ExecPlan plan;
  if (settings.plan.get() != nullptr) plan = *settings.plan.get();
  PlanState& state = PlanState::of(plan);
  if (found.models.empty()) state = found;
  for (const Model& model : found.models) state.adopt(model);
  if (!found.speeds.empty()) state.speeds = found.speeds;
  settings.plan.reset(new ExecPlan(plan));
}

/// One `tune` in progress. While it lives, it gets the skeleton's calls, and measures the first.
class Tuning final : public Interceptor {
 public:
  /// `hybrid` is null unless only the CPU's fraction is to be fitted.
  Tuning(Settings& settings, const CallMarks& marks, const HybridGoal* hybrid)
      : settings_(settings), marks_(marks), hybrid_(hybrid) {
    settings.interceptor = this;
  }
  Tuning(const Tuning&) = delete;
  Tuning& operator=(const Tuning&) = delete;
  ~Tuning() { settings_.interceptor = nullptr; }

  void take(const Call& call, Pattern& pattern) override {
    if (std::exchange(hasMeasured_, true)) return;
    found_ = isCollective() ? planOnFirstRank(call, pattern) : planFor(call, pattern, SIZE_MAX);
  }

  const std::optional<PlanState>& found() const { return found_; }

 private:
  std::optional<PlanState> planFor(const Call& call, Pattern& pattern, std::size_t mostSize) const;
  std::optional<PlanState> planOnFirstRank(const Call& call, Pattern& pattern) const;
  std::string keyFor(const Call& call, Form form, const Limits& limits) const;
  PlanState fitFractions(const Call& call, Trial& trial, const Limits& limits) const;

  Settings& settings_;
  CallMarks marks_;
  const HybridGoal* hybrid_;
  bool hasMeasured_ = false;
  std::optional<PlanState> found_;
};

/// The key of a stored plan: a hash of all that the plan depends on, except the function's body,
/// which cannot be inspected.
std::string Tuning::keyFor(const Call& call, Form form, const Limits& limits) const {
  std::string text = concat(storedNameOf(call.settings), '\n', marks_.type, '\n', marks_.integers,
                            ' ', static_cast<int>(form), ' ', limits.threads, ' ', limits.devices,
                            ' ', limits.needsAllDevices);
  if (hybrid_ != nullptr) text += concat(" hybrid ", hybrid_->minSize);
  for (const Operand& operand : call.operands) {
    if (operand.buffer->size() == 0) continue;
    text += concat(
        '\n', stateOf(operand).elementSize(), ' ',
        std::bit_width(operand.role == Role::Column ? operand.rows : operand.footprint.width));
  }
  return digestOf(text);
}

PlanState Tuning::fitFractions(const Call& call, Trial& trial, const Limits& limits) const {
  // The ranges go far beyond the sampled sizes, since a CPU fraction that suits the cores' caches
  // would slow a larger call badly.
  constexpr std::size_t kLargest = std::size_t{1} << 40;
  std::vector<std::size_t> sizes{std::clamp<std::size_t>(hybrid_->minSize, 1, kLargest / 2)};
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
      divideUp(sizeOf(call, form), undividedArgument(call) != 0 ? 1 : rankInfo().ranks);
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
  if (hybrid_ != nullptr) {
    if (!mayBeSentToDevices(call.gpu)) {
      log(LogLevel::Warning, concat(settings.title(), ": hybridTune does nothing, since ",
                                    whyNotOnGpu(call.gpu), '.'));
      return std::nullopt;
    }
    limits.devices = usableDevices(settings, settings.spec()).size();
    limits.threads = std::min(limits.threads, hybrid_->threads);
    if (!limits.needsAllDevices) limits.devices = std::min(limits.devices, hybrid_->devices);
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
  PlanState found =
      hybrid_ != nullptr ? fitFractions(call, trial, limits) : fitModels(call, form, trial, limits);
  progress.show("");
  if (!path.empty())
    storeOrWarn(path, {Machine::current(), key, storedNameOf(settings), found, trial.largest()});
  return found;
}

/// Whether a plan was installed.
bool tuneWith(Settings& settings, const CallMarks& marks, const HybridGoal* hybrid,
              FunctionRef<void()> call) {
  const ObservedSpan span("tuning " + settings.name());
  const std::string what = "the tuning of " + settings.name();
  const Occasion occasion(what.c_str());
  Tuning tuning(settings, marks, hybrid);
  call();
  if (tuning.found()) install(settings, *tuning.found());
  return tuning.found().has_value();
}

}  // namespace

void tune(Settings& settings, const CallMarks& marks, FunctionRef<void()> call) {
  tuneWith(settings, marks, nullptr, call);
}

void tuneHybrid(Settings& settings, const CallMarks& marks, const HybridGoal& goal,
                FunctionRef<void()> call) {
  // As signed, since a huge value is a negative int that the caller passed.
  const auto threads = static_cast<std::ptrdiff_t>(goal.threads);
  const auto devices = static_cast<std::ptrdiff_t>(goal.devices);
  if (threads < 1 || devices < 1) {
    throw ShapeError(concat(settings.title(), ": hybridTune was given ", threads, " threads and ",
                            devices, " devices. Pass at least 1 of each."));
  }
  if (!Backend::isTypeAvailable(Backend::Type::Hybrid) || !tuneWith(settings, marks, &goal, call))
    return;
  // Such a spec would take precedence over the very plan that is meant for it.
  const Backend::Type own = settings.ownSpec.getType();
  if (own == Backend::Type::Hybrid || own == Backend::Type::Auto) settings.hasOwnSpec = false;
}

}  // namespace skepu::detail
