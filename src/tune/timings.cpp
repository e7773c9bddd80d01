#include "tune/timings.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace skepu::detail {
namespace {

constexpr double kWeightOfSample = 0.25;
constexpr double kClockNoise = 2;

bool isOverTwice(double time, double other) { return time > 2 * other + kClockNoise; }
bool areFarApart(double a, double b) { return isOverTwice(a, b) || isOverTwice(b, a); }

/// Above 0, even if the clock stood still.
float busyPerWorkOf(const Sample& sample) {
  return static_cast<float>(std::max(sample.busy, 0.01) / sample.load.work);
}

float overheadOf(const Sample& sample) {
  return static_cast<float>(std::max(sample.time - sample.busy, 0.0));
}

double mostForPageFaults(const Load& load) { return 200 + load.bytes / 500; }

float movedToward(float mean, float value) {
  return mean + static_cast<float>(kWeightOfSample) * (value - mean);
}

}  // namespace

double OptionTimings::add(const Sample& sample) {
  if (sample.option != option_) *this = {};
  option_ = sample.option;
  if (samples_ < 2) {
    addFirst(sample);
  } else {
    addBusyTime(sample);
    addOverhead(sample);
  }
  samples_ = static_cast<std::uint8_t>(std::min(samples_ + 1, 255));
  const double work = sample.load.work;
  if (settledPerWork_ == 0) settledPerWork_ = busyPerWork_;
  const double before = settledPerWork_ * work;
  if (!areFarApart(busyAt(work), before)) return 1;
  settledPerWork_ = busyPerWork_;
  return (busyAt(work) + kClockNoise) / (before + kClockNoise);
}

/// The first sample is cold: it may include page faults, the start of threads, or the loading of a
/// kernel, which can take any time. So the means start from the better of the first two.
void OptionTimings::addFirst(const Sample& sample) {
  if (samples_ == 0) {
    oddPerWork_ = busyPerWorkOf(sample);
    coldOverhead_ = overheadOf(sample);
    if (!hasBusyTime() && option_.devices == 0 && sample.busy > mostForPageFaults(sample.load))
      busyPerWork_ = oddPerWork_;
    return;
  }
  busyPerWork_ = std::min(std::exchange(oddPerWork_, 0), busyPerWorkOf(sample));
  overhead_ = std::min(coldOverhead_, overheadOf(sample));
  hasOverhead_ = true;
  isOnTrial_ = false;
}

/// Two samples in a row that lie far to one side of the mean replace it.
void OptionTimings::addBusyTime(const Sample& sample) {
  const float latest = busyPerWorkOf(sample);
  const float before = std::exchange(oddPerWork_, 0);
  if (!areFarApart(sample.busy, busyAt(sample.load.work))) {
    busyPerWork_ = movedToward(busyPerWork_, latest);
  } else if (before != 0 && (before > busyPerWork_) == (latest > busyPerWork_)) {
    busyPerWork_ = latest > busyPerWork_ ? std::min(before, latest) : std::max(before, latest);
    // The first of the two was no delay after all.
    overhead_ = std::min(overhead_, overheadOf(sample));
    delay_ = 0;
  } else {
    oddPerWork_ = latest;
  }
}

void OptionTimings::addOverhead(const Sample& sample) {
  const double mean = busyAt(sample.load.work) + overhead_;
  if (isOverTwice(sample.time, mean)) {
    const auto delay = static_cast<float>(sample.time - mean);
    const float recurring = std::min(delay, delay_);
    if (calmTime_ < 2 * recurring) overhead_ += recurring / (calmCalls_ + 1);
    delay_ = delay;
    calmTime_ = calmCalls_ = 0;
    return;
  }
  overhead_ = movedToward(overhead_, overheadOf(sample));
  calmTime_ += static_cast<float>(sample.time);
  ++calmCalls_;
  if (calmTime_ > 2 * delay_) delay_ = 0;
  constexpr double kTimeToRegainTrust = 50e3;
  patience_ = std::max(patience_ / static_cast<float>(1 + sample.time / kTimeToRegainTrust), 1.F);
}

void OptionTimings::forgetBusyTime(bool endsTrial) {
  busyPerWork_ = settledPerWork_ = 0;
  if (option_ == Option::oneCore()) overhead_ = delay_ = 0;  // They were the function's.
  isOnTrial_ &= !endsTrial;
  samples_ = 0;
}

double OptionTimings::notePassedOver(const Estimate& own, double timeThere, int calls) {
  constexpr double kTimeToSwitch = 50;  // Waking threads, and refilling caches.
  constexpr float kGrowth = 4, kLongestWait = 64;
  const double gain = timeThere - own.hoped - own.recurring;
  if (gain <= 0 || isOnTrial_ || (option_.threads != 0 && option_ != own.option)) return HUGE_VAL;
  option_ = own.option;
  regret_ += static_cast<float>(gain * calls);
  // A trial takes two calls, and is never taken to be free.
  const double risk =
      kTimeToSwitch +
      2 * std::max<double>({own.expected + own.recurring - timeThere, delay_, timeThere});
  if (regret_ < patience_ * risk) return (patience_ * risk - regret_) / gain;
  regret_ = 0;
  patience_ = std::min(kGrowth * patience_, kLongestWait);
  samples_ = 0;
  isOnTrial_ = true;
  return 0;
}

std::size_t SizeTimings::classOf(double work) {
  return static_cast<std::size_t>(
      std::bit_width(static_cast<std::uint64_t>(std::min(work, 0x1p62))));
}

std::optional<FunctionCost> SizeTimings::costOn(Side side) const {
  for (const OptionTimings& any : options_) {
    if (!any.hasBusyTime() || any.option().side() != side) continue;
    FunctionCost cost = costFrom(any.option(), load_, any.busyAt(load_.work));
    // A call that widened may have shown that one core is not quick.
    if (side == kHost) cost.least = std::clamp(projected_.least / 4, cost.least, cost.likely);
    return cost;
  }
  return side == kHost && projected_.likely != 0 ? std::optional(projected_) : std::nullopt;
}

std::optional<FunctionCost> SizeTimings::cost() const {
  const std::optional<FunctionCost> onHost = costOn(kHost);
  return onHost ? onHost : costOn(kDevices);
}

void SizeTimings::addProjection(const Load& load, double time) {
  const bool hasChanged = areFarApart(time, cost().value_or(FunctionCost()).likely * load.work);
  load_ = load;
  projected_ = costFrom(Option::oneCore(), load, time);
  projected_.least *= static_cast<float>(std::max(1 - mostForPageFaults(load) / time, 0.0));
  options_.front().forgetBusyTime(true);
  for (OptionTimings& any : options_) {
    if (hasChanged) any.forgetBusyTime();
  }
}

void SizeTimings::add(const Sample& sample) {
  load_ = sample.load;
  OptionTimings& own = options_[slotOf(sample.option)];
  const double change = own.add(sample);
  if (change == 1) return;
  // A device says little about the host's speed, but does show how the cost has changed. A fall may
  // be far larger than its times can resolve, so after a steep one nothing is known.
  constexpr double kSteepFall = 0.125;
  const bool isScaled = sample.option.side() == kDevices && change > kSteepFall;
  projected_ = isScaled ? costOn(kHost).value_or(kNoCost) : kNoCost;
  projected_.likely *= static_cast<float>(change);
  if (change < 1) projected_.least = std::min(projected_.likely, FunctionCost().least);
  for (OptionTimings& other : options_) {
    if (&other != &own) other.forgetBusyTime();
  }
}

double SizeTimings::noteChoice(const Estimates& estimates, std::size_t chosen, int calls) {
  const Estimate& taken = estimates[chosen];
  lastChosen_ = taken.option;
  const double time = taken.expected + taken.recurring;
  double untilTrial = HUGE_VAL;
  for (const Estimate& other : estimates) {
    const std::size_t slot = slotOf(other.option);
    if (slot == slotOf(taken.option)) continue;
    untilTrial = std::min(untilTrial, options_[slot].notePassedOver(other, time, calls));
  }
  return untilTrial;
}

}  // namespace skepu::detail
