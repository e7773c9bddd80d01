#include "tune/learned_plans.hpp"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"
#include "tune/decide.hpp"
#include "tune/estimator.hpp"
#include "tune/plan_file.hpp"

namespace skepu::detail {
namespace {

/// The file's content when this process first needed it.
struct EarlierRuns {
  EarlierRuns() {
    try {
      plans = readPlansIfAny(environment().plansFile);
    } catch (const IoError& error) {
      log(LogLevel::Warning, concat("SKEPU_PLANS: ", error.what(), " Auto goes on without it."));
      isReadable = false;
    }
  }

  std::vector<StoredPlan> plans;
  bool isReadable = true;
  pid_t process = getpid();
};

const EarlierRuns& earlierRuns() {
  static const Immortal<EarlierRuns> runs;
  return *runs;
}

/// The points of each option, one core first.
class Points {
 public:
  /// Unless the option already has a point of that size class.
  void add(const Option& option, Curve::Point point) {
    auto same = std::ranges::find(options_, option, &Model::Timed::option);
    if (same == options_.end()) same = options_.insert(same, {option, {}});
    const auto isNear = [&](const Curve::Point& old) {
      return SizeTimings::classOf(old.size) == SizeTimings::classOf(point.size);
    };
    if (std::ranges::none_of(same->curve.points, isNear)) same->curve.points.push_back(point);
  }

  std::vector<Model::Timed> curves() && {
    options_.resize(std::min(options_.size(), kMostOptions));
    for (Model::Timed& timed : options_) timed.curve = Curve::fit(std::move(timed.curve.points));
    return std::move(options_);
  }

 private:
  std::vector<Model::Timed> options_;
};

Bus measuredBus(const Bus& basis) {
  Bus bus = basis;
  const BySide<double> measured = Transfers::asMeasured(basis).timePerByte;
  if (measured[kHost] != 0) bus.down.slope = measured[kHost];
  if (measured[kDevices] != 0) bus.up.slope = measured[kDevices];
  return bus;
}

/// This run's timings, and the earlier runs' for other sizes. Nothing if all calls were quick.
std::optional<Model> modelOf(const Learned& learned) {
  const Model* earlier = learned.stored ? &*learned.stored : nullptr;
  Points points;
  bool isWorthStoring = false;
  for (std::size_t sizeClass = 0; sizeClass < SizeTimings::kClasses; ++sizeClass) {
    const Unlocked<SizeTimings>* shared = learned.timingsOfClass(sizeClass);
    const SizeTimings timings = shared != nullptr ? shared->load() : SizeTimings();
    if (!timings.cost()) continue;
    if (earlier != nullptr && contradicts(timings, *earlier)) {
      earlier = nullptr;
      isWorthStoring = true;
    }
    const Estimator estimator(learned.kind.form, timings.load(), timings, {}, earlier);
    const auto add = [&](const Option& option) {
      const double time = estimator.of(option).expected;
      points.add(option, {timings.load().work, time});
      isWorthStoring |= time > Learned::kQuickCall;
    };
    add(Option::oneCore());  // If only as an estimate, since it gives the function's cost.
    for (const OptionTimings& any : timings.all()) {
      if (any.hasBusyTime()) add(any.option());
    }
  }
  if (!isWorthStoring) return std::nullopt;
  for (std::size_t i = 0; earlier != nullptr && i < earlier->options.size(); ++i) {
    for (const Curve::Point& point : earlier->options[i].curve.points)
      points.add(earlier->options[i].option, point);
  }
  return Model{learned.kind.form, std::move(points).curves(),
               measuredBus(learned.stored ? learned.stored->bus : builtInBus())};
}

}  // namespace

std::string learnedKeyOf(const std::string& name, const char* type, CallKind kind) {
  return storedKeyOf(concat(storedNameOf(name), '\n', type, "\nlearned ",
                            static_cast<int>(kind.form), '\n',
                            kind.expressions != nullptr ? kind.expressions : ""));
}

std::optional<Model> findLearnedModel(const std::string& key, Form form) {
  for (const StoredPlan& stored : earlierRuns().plans) {
    const Model* model = stored.plan.modelFor(form);
    if (model != nullptr && stored.key == key && stored.machine == Machine::host()) return *model;
  }
  return std::nullopt;
}

void storeLearnedPlans(
    FunctionRef<void(FunctionRef<void(const std::string&, const Learned&)>)> forEach) noexcept try {
  if (rankInfo().rank != 0 || !earlierRuns().isReadable || earlierRuns().process != getpid())
    return;
  std::vector<StoredPlan> plans;
  forEach([&](const std::string& name, const Learned& learned) {
    std::optional<Model> model = modelOf(learned);
    if (!model) return;
    StoredPlan& stored =
        plans.emplace_back(StoredPlan{Machine::host(), learned.key, storedNameOf(name), {}});
    stored.plan.ranges = {{0, SIZE_MAX, BackendSpec()}};
    stored.plan.models = {std::move(*model)};
  });
  if (!plans.empty()) storePlans(environment().plansFile, plans);
} catch (const std::exception& error) {
  log(LogLevel::Warning, concat("SKEPU_PLANS: ", error.what(), " The next run will learn again."));
}

}  // namespace skepu::detail
