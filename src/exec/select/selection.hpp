// Selection: the option that `Auto` takes for one call, given its estimates and where the data
// lies.
#pragma once

#include <optional>

#include "exec/select/automatic.hpp"
#include "tune/decide.hpp"
#include "tune/estimator.hpp"

namespace skepu::detail {

/// The constructor decides, and enters the call in its operands' histories.
class Selection {
 public:
  /// With a `bound` option it takes the nearest that the call may use. It refers to its other
  /// arguments.
  Selection(const AutoRequest& request, const Load& load, const Estimator& estimator,
            const Bus& bus, std::optional<Option> bound);

  /// Replaces a choice on the host with another of the host's options.
  void switchTo(const Option& option);
  /// Replaces the reason that `explain` gives.
  void giveReason(Reason reason) { reason_ = reason; }

  const Estimates& estimates() const { return estimates_; }
  std::size_t position() const { return decision_.chosen; }
  const Estimate& chosen() const { return estimates_[decision_.chosen]; }
  /// Whether it is the best option as things stand, so that no loss is adding up.
  bool isSettled() const {
    return (reason_ == Reason::Quickest || reason_ == Reason::QuickestWithTransfers) &&
           !isOverruled_ && !isOutOfCore();
  }
  bool isInHistories() const { return isInHistories_; }
  /// Whether it would have chosen otherwise, had it not been bound.
  bool isOverruled() const { return isOverruled_; }
  bool isOutOfCore() const {
    return chosen().option.devices != 0 && chosen().option.devices <= outOfCoreUpTo_;
  }

  /// Also leaves the reasons in the skeleton's record.
  Choice choice() const;

 private:
  /// False if the call is to start CUDA, and must then be estimated again with the real devices.
  bool decideWithin(const Limits& limits, bool arePresumed);
  bool decideWithTransfers(bool arePresumed, bool devicesLead);
  bool hasEarnedStart() const;
  void keepToBound();

  const AutoRequest& request_;
  const Load& load_;
  const Estimator& estimator_;
  const Bus& bus_;
  std::optional<Option> bound_;
  Estimates estimates_;
  Decision decision_{};
  Reason reason_ = Reason::Quickest;
  std::size_t onHost_ = 0;
  std::size_t outOfCoreUpTo_ = 0;  // The data does not fit on this many devices or fewer.
  bool isInHistories_ = false, isOverruled_ = false;
};

/// A GPU always rounds to nearest, so under another rounding mode `Auto` stays on the host, if it
/// can.
bool mayUseDevices(const Call& call);
/// The threads that `Auto` may use.
inline std::size_t threadsOf(const BackendSpec& spec) { return kHasOpenMP ? spec.CPUThreads() : 1; }
/// What `Auto` may use for the call. Looks for devices only if the function could run on them.
Limits limitsOf(const Call& call, const BackendSpec& spec);

}  // namespace skepu::detail
