#include "exec/select/selection.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>

#include "device/faults/failure.hpp"
#include "exec/select/residency.hpp"
#include "exec/select/usable_devices.hpp"

namespace skepu::detail {
namespace {

Limits hostLimitsOf(const Call& call, const BackendSpec& spec) {
  return {threadsOf(spec), 0, spec.hasDeviceList(), undividedArgument(call) == 0};
}

}  // namespace

bool mayUseDevices(const Call& call) {
  return isFitForDevices(call.gpu) &&
         (call.holdsDevicePointer || std::fegetround() == FE_TONEAREST);
}

Limits limitsOf(const Call& call, const BackendSpec& spec) {
  Limits limits = hostLimitsOf(call, spec);
  if (mayUseDevices(call) && !devicesAreLost() && !deviceList().devices.empty()) {
    limits.devices = usableDevices(call.settings, spec).size();
    warnIfKernelsDoNotRun(call.settings);
  }
  return limits;
}

Selection::Selection(const AutoRequest& request, const Load& load, const Estimator& estimator,
                     const Bus& bus, std::optional<Option> bound)
    : request_(request), load_(load), estimator_(estimator), bus_(bus), bound_(bound) {
  const Call& call = request.call;
  if (bound.value_or(Option::oneCore()) == Option::oneCore() && isOpenToHost(call)) {
    estimates_.push(estimator.of(Option::oneCore()));
    if (chosen().expected <= Learned::kQuickCall) {
      reason_ = Reason::Small;
      return;
    }
  }
  bool isDecided = false;
  if (!hasLookedForDevices() && mayUseDevices(call) && (!bound || bound->devices == 0)) {
    Limits withOneGpu = hostLimitsOf(call, request.spec);
    withOneGpu.devices = 1;
    isDecided = decideWithin(withOneGpu, true);
  }
  if (!isDecided) decideWithin(limitsOf(call, request.spec), false);
  keepToBound();
}

bool Selection::decideWithin(const Limits& limits, bool arePresumed) {
  const Call& call = request_.call;
  estimates_ = estimator_.within(limits);
  // Calls of few elements and little time never start CUDA, however many there are.
  constexpr double kLittleWork = 1 << 14, kLittleTime = 50;
  if (arePresumed && load_.work < kLittleWork && estimates_[0].expected < kLittleTime)
    estimates_.erase(&estimates_.back());
  onHost_ = decision_.chosen = steadiestOn(kHost, estimates_);
  const std::size_t onDevices = steadiestOn(kDevices, estimates_);
  if (onDevices == estimates_.size()) return true;
  const bool devicesLead = estimates_[onDevices].compute < estimates_[onHost_].compute;
  if (!devicesLead && (arePresumed || isHeldByHost(call))) return true;
  if (devicesLead && !arePresumed &&
      continuesOnDevices(call, estimates_[onDevices].option.devices)) {
    decision_.chosen = onDevices;
    isInHistories_ = true;
    return true;
  }
  return decideWithTransfers(arePresumed, devicesLead);
}

bool Selection::decideWithTransfers(bool arePresumed, bool devicesLead) {
  const Residencies residencies(request_.call);
  const Transfers transfers = Transfers::asMeasured(bus_);
  for (Estimate& any : estimates_) {
    const std::size_t count = any.option.devices;
    if (count == 0 || arePresumed ||
        residencies.fitOn(usableDevices(request_.call.settings, request_.spec).first(count))) {
      addTransfers(any, transfers, residencies.all());
    } else {
      addOutOfCore(any, transfers, residencies.all());
      outOfCoreUpTo_ = std::max(outOfCoreUpTo_, count);
    }
  }
  decision_ = decide(estimates_, residencies.all());
  const bool awaitsStart = arePresumed && chosen().option.devices != 0;
  if (awaitsStart && hasEarnedStart()) return false;
  reason_ = awaitsStart                ? Reason::NotStarted
            : decision_.moves          ? Reason::Moving
            : decision_.lossToMove > 0 ? Reason::Staying
                                       : Reason::QuickestWithTransfers;
  if (awaitsStart) decision_.chosen = onHost_;
  keepToBound();
  // A move that is put off must stay due.
  residencies.restart(awaitsStart || isOverruled_ ? nullptr : &decision_.balances,
                      devicesLead || chosen().option.devices != 0);
  isInHistories_ = true;
  return true;
}

/// Calls stay on the host until the time that a GPU would have saved them adds up to the cost of
/// starting CUDA. A run that has stored a GPU's time has already found it worth that.
bool Selection::hasEarnedStart() const {
  static constinit std::atomic<double> lost = 0;
  const auto steady = [](const Estimate& any) { return any.expected + any.recurring; };
  const double gain = steady(estimates_[onHost_]) - steady(chosen());
  return gain > 0 && (chosen().basis == Basis::Stored || (lost += gain) >= kTimeToStartCuda);
}

void Selection::keepToBound() {
  if (!bound_) return;
  // The estimates ascend by threads, and then by devices.
  std::size_t nearest = bound_->devices == 0 ? 0 : onHost_;
  for (std::size_t i = 1; i < estimates_.size(); ++i) {
    const Option& option = estimates_[i].option;
    const bool isFirstOnDevices = estimates_[nearest].option.devices == 0;
    const bool suits = bound_->devices == 0 ? bound_->threads > 1
                                            : option.devices <= bound_->devices || isFirstOnDevices;
    if (option.side() == bound_->side() && suits) nearest = i;
  }
  isOverruled_ |= std::exchange(decision_.chosen, nearest) != nearest;
}

void Selection::switchTo(const Option& option) {
  decision_.chosen = static_cast<std::size_t>(
      std::ranges::find(estimates_, option, &Estimate::option) - estimates_.begin());
  if (decision_.chosen == estimates_.size()) estimates_.push(estimator_.of(option));
}

Choice Selection::choice() const {
  const Call& call = request_.call;
  Choice choice = choiceFor(call, request_.spec, chosen().option);
  choice.isEstimated = isInHistories_;
  if (!call.holdsDevicePointer) {
    choice.fallbackThreads = estimates_[onHost_].option.threads;
    // The host computes a light function about as fast as it can feed an out-of-core pipeline.
    choice.mayGoOutOfCore = isOutOfCore() && estimator_.hasEvidence();
  }

  Rationale rationale = request_.rationale;
  rationale.reason = reason_;
  rationale.estimates = static_cast<std::uint8_t>(estimates_.size());
  rationale.chosen = static_cast<std::uint8_t>(decision_.chosen);
  const CallRecord record(call.settings);
  record.setRationale(rationale, sizeOf(call, request_.form));
  record.setLoss({decision_.lost, decision_.lossToMove});
  for (std::size_t i = 0; i < estimates_.size(); ++i) record.setEstimate(i, estimates_[i]);
  return choice;
}

}  // namespace skepu::detail
