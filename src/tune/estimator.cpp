#include "tune/estimator.hpp"

#include <algorithm>

namespace skepu::detail {

bool contradicts(const SizeTimings& timings, const Model& model) {
  const auto isFarAbove = [](double time, double other) { return time > 3 * other + 10; };
  const double work = timings.load().work;
  return std::ranges::any_of(timings.all(), [&](const OptionTimings& any) {
    if (!any.hasBusyTime()) return false;
    const std::optional<double> stored = model.timeOf(any.option(), work);
    return stored && (isFarAbove(any.busyAt(work), *stored) ||
                      isFarAbove(*stored, any.busyAt(work) + any.overhead()));
  });
}

Estimator::Estimator(Form form, const Load& load, const SizeTimings& timings,
                     const FunctionCost& otherSizes, const Model* stored)
    : form_(form),
      load_(load),
      timings_(timings),
      stored_(stored != nullptr && !contradicts(timings, *stored) ? stored : nullptr) {
  if (const std::optional<FunctionCost> here = timings.cost()) {
    cost_ = *here;
  } else if (stored_ != nullptr) {
    const Curve& oneCore = stored_->options.front().curve;
    const double work = std::max({load.work, oneCore.points.front().size, 1.0});
    cost_ = costFrom(Option::oneCore(), {work, 0, 1}, oneCore.at(work));
  } else {
    cost_ = otherSizes;
  }
}

bool Estimator::hasEvidence() const {
  return timings_.cost() || std::ranges::any_of(timings_.all(), &OptionTimings::samples) ||
         (stored_ != nullptr && stored_->timeOf(Option::oneCore(), load_.work));
}

Times Estimator::unmeasuredTimes(const Option& option) const {
  if (option.devices == 0) return likelyTimes(form_, option, load_, cost_);
  // Any number of devices says more about another than the host does.
  for (const Option& slot : {Option::onDevices(2), Option::onDevices(1)}) {
    const OptionTimings& other = timings_.near(slot);
    if (!other.hasBusyTime()) continue;
    return timesAround(form_, option,
                       other.busyAt(load_.work) * other.option().devices / option.devices);
  }
  return likelyTimes(form_, option, load_, cost_);
}

Estimate Estimator::of(const Option& option) const {
  const OptionTimings& own = timings_.near(option);
  const bool isOwn = own.option() == option;
  Basis basis = Basis::Estimated;
  double expected = 0;
  if (isOwn && own.hasBusyTime()) {
    basis = Basis::Measured;
    expected = own.busyAt(load_.work) +
               (own.hasOverhead() ? own.overhead() : unmeasuredTimes(option).overhead);
  } else if (const auto stored =
                 stored_ != nullptr ? stored_->timeOf(option, load_.work) : std::nullopt) {
    basis = Basis::Stored;
    expected = *stored;
  } else {
    const Times times = unmeasuredTimes(option);
    expected = std::max(times.overhead, isOwn ? own.overhead() : 0) + times.busy;
  }
  const double hoped = std::min(expected, hopedTime(form_, option, load_, cost_));
  // Noise alone must not make two equal options take turns.
  constexpr double kFavourForLast = 0.92;
  const double favoured = expected * (timings_.wasLastChosen(option) ? kFavourForLast : 1);
  const double compute = isOwn && own.isOnTrial() ? std::min(hoped, favoured) : favoured;
  return {option, static_cast<float>(expected), basis, static_cast<float>(hoped),
          static_cast<float>(compute)};
}

Estimates Estimator::within(const Limits& limits) const {
  Estimates estimates;
  estimates.push(of(Option::oneCore()));
  if (limits.threads > 1) estimates.push(of(Option::onThreads(limits.threads)));
  const std::size_t most = limits.mostDevices();
  constexpr std::size_t kEveryCountUpTo = 8;
  for (std::size_t count = limits.needsAllDevices ? most : 1; count != 0 && count <= most;) {
    estimates.push(of(Option::onDevices(count)));
    count = count < kEveryCountUpTo || count == most ? count + 1 : std::min(2 * count, most);
  }
  return estimates;
}

}  // namespace skepu::detail
