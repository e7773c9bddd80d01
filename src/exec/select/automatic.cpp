#include "exec/select/automatic.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>

#include "device/faults/failure.hpp"
#include "exec/call/load.hpp"
#include "exec/select/residency.hpp"
#include "exec/select/usable_devices.hpp"
#include "tune/decide.hpp"

namespace skepu::detail {
namespace {

/// Whether to start CUDA now. Calls stay on the host until the time that a GPU would have saved
/// them adds up to the cost of starting it. A very large call starts it at once, since its function
/// may be far slower than the built-in models assume.
bool hasEarnedStart(double work, float gain) {
  constexpr float kTimeToStart = 100e3;
  constexpr double kLargeWork = 1 << 22;
  static constinit std::atomic<float> lost = 0;
  return work >= kLargeWork || (lost += gain) >= kTimeToStart;
}

/// Changing the number of threads restarts them. Until keeping the current number has lost enough
/// time, this drops the options that need a change. Returns the time that a call on the host loses
/// by that.
float keepToPresentTeam(Estimates& estimates) {
  const Option present = Option::onThreads(presentTeamSize());
  const auto needsNewTeam = [&](const Estimate& any) {
    return any.option.devices == 0 && any.option.threads != 1 && any.option != present;
  };
  if (std::ranges::none_of(estimates, needsNewTeam) || present == Option::oneCore() ||
      std::ranges::count(estimates, present, &Estimate::option) == 0 || hasEarnedNewTeam()) {
    return 0;
  }
  const float ideal = estimates[steadiestOn(kHost, estimates)].compute;
  estimates.erase(std::remove_if(estimates.begin(), estimates.end(), needsNewTeam));
  return estimates[steadiestOn(kHost, estimates)].compute - ideal;
}

/// One call's estimates, and the decision between them.
class CostEstimate {
 public:
  CostEstimate(const Call& call, Form form, const BackendSpec& spec, const Model* model)
      : call_(call), form_(form), spec_(spec), model_(model), work_(workOf(call)) {}

  /// False if the call is to start CUDA, and must then be estimated again with the real devices.
  bool decideWithin(const Limits& limits, bool arePresumed) {
    estimates_ =
        model_ != nullptr
            ? estimate(*model_, {work_, 0, model_->loopLength != 0 ? proxyLengthOf(call_) : 0},
                       limits)
            : estimateUntuned(form_, {work_, bytesOf(call_)}, limits);
    lossToTeam_ = keepToPresentTeam(estimates_);
    onHost_ = decision_.chosen = steadiestOn(kHost, estimates_);
    const std::size_t onDevices = steadiestOn(kDevices, estimates_);
    if (onDevices == estimates_.size()) return true;
    const bool devicesLead = estimates_[onDevices].compute < estimates_[onHost_].compute;
    if (!devicesLead && (arePresumed || isHeldByHost(call_))) return true;
    const Option& leader = estimates_[onDevices].option;
    if (devicesLead && leader.cpuFraction == 0 && continuesOnDevices(call_, leader.devices)) {
      decision_.chosen = onDevices;
      isEstimated_ = true;
      return true;
    }

    const Residencies residencies(call_);
    const Bus& bus = model_ != nullptr ? model_->bus : untunedBus();
    for (Estimate& any : estimates_) {
      const std::size_t count = any.option.devices;
      if (count == 0 || arePresumed ||
          residencies.fitOn(usableDevices(call_.settings, spec_).first(count))) {
        addTransfers(any, bus, residencies.all());
      } else {
        addOutOfCore(any, bus, residencies.all());
        outOfCoreUpTo_ = std::max(outOfCoreUpTo_, count);
      }
    }
    decision_ = decide(estimates_, residencies.all());
    const Estimate& chosen = estimates_[decision_.chosen];
    if (arePresumed && chosen.option.devices != 0) {
      if (hasEarnedStart(work_, estimates_[onHost_].steady() - chosen.steady())) return false;
      decision_.chosen = onHost_;
      awaitsStart_ = true;
    }
    residencies.restart(awaitsStart_ ? nullptr : &decision_.balances,
                        devicesLead || chosen.option.devices != 0);
    isEstimated_ = hasTransfers_ = true;
    return true;
  }

  Choice choice(Rationale rationale) const {
    const std::size_t chosen = decision_.chosen;
    const Option& option = estimates_[chosen].option;
    Choice choice = choiceFor(call_, spec_, option);
    choice.team.isStandIn = lossToTeam_ > 0 && option.devices == 0;
    if (choice.team.isStandIn) loseToPresentTeam(lossToTeam_);
    choice.isEstimated = isEstimated_;
    choice.fallbackThreads = estimates_[onHost_].option.threads;
    // The host computes a light function about as fast as it can feed an out-of-core pipeline.
    choice.mayGoOutOfCore = model_ != nullptr && option.devices <= outOfCoreUpTo_;

    rationale.reason = awaitsStart_               ? Reason::NotStarted
                       : decision_.moves          ? Reason::Moving
                       : decision_.lossToMove > 0 ? Reason::Staying
                       : hasTransfers_            ? Reason::QuickestWithTransfers
                                                  : Reason::Quickest;
    if (choice.team.isStandIn) rationale.note = Note::KeptTeam;
    rationale.estimates = static_cast<std::uint8_t>(estimates_.size());
    rationale.chosen = static_cast<std::uint8_t>(chosen);
    const CallRecord record(call_.settings);
    record.setRationale(rationale, sizeOf(call_, form_));
    record.setLoss({decision_.lost, decision_.lossToMove});
    for (std::size_t i = 0; i < estimates_.size(); ++i) record.setEstimate(i, estimates_[i]);
    return choice;
  }

 private:
  const Call& call_;
  Form form_;
  const BackendSpec& spec_;
  const Model* model_;
  double work_;
  Estimates estimates_;
  Decision decision_{};
  std::size_t onHost_ = 0;
  float lossToTeam_ = 0;
  std::size_t outOfCoreUpTo_ = 0;  // The data does not fit on this many devices or fewer.
  bool awaitsStart_ = false, isEstimated_ = false, hasTransfers_ = false;
};

/// A GPU always rounds to nearest, so under another rounding mode `Auto` stays on the host.
bool mayUseDevices(const Call& call) {
  return isFitForDevices(call.gpu) && std::fegetround() == FE_TONEAREST;
}

Limits hostLimitsOf(const Call& call, const BackendSpec& spec) {
  return {kHasOpenMP ? spec.CPUThreads() : 1, 0, spec.hasDeviceList(),
          undividedArgument(call) == 0};
}

}  // namespace

Limits limitsOf(const Call& call, const BackendSpec& spec) {
  Limits limits = hostLimitsOf(call, spec);
  if (mayUseDevices(call) && !devicesAreLost() && !deviceList().devices.empty()) {
    limits.devices = usableDevices(call.settings, spec).size();
    warnIfKernelsDoNotRun(call.settings);
  }
  return limits;
}

Choice chooseByCost(const Call& call, Form form, const BackendSpec& spec, const Model* model,
                    Rationale rationale) {
  CostEstimate cost(call, form, spec, model);
  bool isDecided = false;
  if (model == nullptr && !hasLookedForDevices() && mayUseDevices(call)) {
    Limits withOneGpu = hostLimitsOf(call, spec);
    withOneGpu.devices = 1;
    isDecided = cost.decideWithin(withOneGpu, true);
  }
  if (!isDecided) cost.decideWithin(limitsOf(call, spec), false);
  return cost.choice(rationale);
}

}  // namespace skepu::detail
