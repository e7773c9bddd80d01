#include "exec/automatic.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>

#include "exec/holdings.hpp"
#include "exec/load.hpp"
#include "runtime/faults/failure.hpp"
#include "tune/decide.hpp"

namespace skepu::detail {
namespace {

/// Starting CUDA is a cost that is paid once, like a move, but for the whole process. A very large
/// call does not wait for it, since its function may be far slower than the built-in models think.
bool hasEarnedStart(double work, float gain) {
  constexpr float kTimeToStart = 100e3;
  constexpr double kLargeWork = 1 << 22;
  static constinit std::atomic<float> lost = 0;
  return work >= kLargeWork || (lost += gain) >= kTimeToStart;
}

/// Drops the options on another number of threads than those that are already there, until a change
/// has been earned. Returns what that costs a call on the host.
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
class Weighing {
 public:
  Weighing(const Call& call, Form form, const BackendSpec& spec, const Model* model)
      : call_(call), form_(form), spec_(spec), model_(model), work_(workOf(call)) {}

  /// False if the call is to start CUDA, and must then be weighed again with the real devices.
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
    if (devicesLead && leader.cpuShare == 0 && continuesOnDevices(call_, leader.devices)) {
      decision_.chosen = onDevices;
      isWeighed_ = true;
      return true;
    }

    const Holdings holdings(call_);
    const Bus& bus = model_ != nullptr ? model_->bus : untunedBus();
    for (Estimate& any : estimates_) {
      const std::size_t count = any.option.devices;
      if (count == 0 || arePresumed || holdings.fitOn(allowedDevices(spec_).first(count))) {
        addTransfers(any, bus, holdings.all());
      } else {
        addStreaming(any, bus, holdings.all());
        streamsUpTo_ = std::max(streamsUpTo_, count);
      }
    }
    decision_ = decide(estimates_, holdings.all());
    const Estimate& chosen = estimates_[decision_.chosen];
    if (arePresumed && chosen.option.devices != 0) {
      if (hasEarnedStart(work_, estimates_[onHost_].steady() - chosen.steady())) return false;
      decision_.chosen = onHost_;
      awaitsStart_ = true;
    }
    holdings.restart(awaitsStart_ ? nullptr : &decision_.balances,
                     devicesLead || chosen.option.devices != 0);
    isWeighed_ = hasTransfers_ = true;
    return true;
  }

  Choice choice(Grounds grounds) const {
    const std::size_t chosen = decision_.chosen;
    const Option& option = estimates_[chosen].option;
    Choice choice = choiceFor(call_, spec_, option);
    choice.team.isStandIn = lossToTeam_ > 0 && option.devices == 0;
    if (choice.team.isStandIn) loseToPresentTeam(lossToTeam_);
    choice.isWeighed = isWeighed_;
    choice.fallbackThreads = estimates_[onHost_].option.threads;
    // The host computes a light function about as fast as it can feed a stream.
    choice.mayStream = model_ != nullptr && option.devices <= streamsUpTo_;

    grounds.reason = awaitsStart_               ? Reason::NotStarted
                     : decision_.moves          ? Reason::Moving
                     : decision_.lossToMove > 0 ? Reason::Staying
                     : hasTransfers_            ? Reason::QuickestWithTransfers
                                                : Reason::Quickest;
    if (choice.team.isStandIn) grounds.note = Note::KeptTeam;
    grounds.estimates = static_cast<std::uint8_t>(estimates_.size());
    grounds.chosen = static_cast<std::uint8_t>(chosen);
    const CallRecord record(call_.settings);
    record.setGrounds(grounds, sizeOf(call_, form_));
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
  std::size_t streamsUpTo_ = 0;  // So many devices have no room.
  bool awaitsStart_ = false, isWeighed_ = false, hasTransfers_ = false;
};

/// A GPU always rounds to the nearest.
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
  if (mayUseDevices(call) && !devicesAreLost() && !deviceList().devices.empty())
    limits.devices = checkedDevices(call, spec).size();
  return limits;
}

Choice weigh(const Call& call, Form form, const BackendSpec& spec, const Model* model,
             Grounds grounds) {
  Weighing weighing(call, form, spec, model);
  bool isDecided = false;
  if (model == nullptr && !hasLookedForDevices() && mayUseDevices(call)) {
    Limits withOneGpu = hostLimitsOf(call, spec);
    withOneGpu.devices = 1;
    isDecided = weighing.decideWithin(withOneGpu, true);
  }
  if (!isDecided) weighing.decideWithin(limitsOf(call, spec), false);
  return weighing.choice(grounds);
}

}  // namespace skepu::detail
