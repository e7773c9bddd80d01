// What `Auto` has measured of calls of one size, and when it gives another option a trial. All of
// it is a pure function of the samples and the choices, and reads no clock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "tune/built_in.hpp"

namespace skepu::detail {

/// One timed call, without its transfers.
struct Sample {
  Option option;
  Load load;
  double time;
  double busy;  ///< The part in which one thread or device ran the function.
};

/// The running means of one option.
///
/// A sample that takes over twice the mean is a *delay*. A single one is ignored. Delays that
/// follow each other closely count in full, since that is how a machine with busy cores behaves.
class OptionTimings {
 public:
  const Option& option() const { return option_; }
  /// Whether `busyAt` and `overhead` are known.
  bool hasBusyTime() const { return busyPerWork_ > 0; }
  bool hasOverhead() const { return hasOverhead_; }
  double busyAt(double work) const { return busyPerWork_ * work; }
  double overhead() const { return overhead_; }
  /// Since it was first used, or since its trial began. The count stops at 255.
  int samples() const { return samples_; }
  bool isOnTrial() const { return isOnTrial_; }

  /// Returns 1, or the factor by which the function's cost has changed, if that is far from 1.
  double add(const Sample& sample);
  /// For when the function's cost has changed. A trial starts again, unless `endsTrial`.
  void forgetBusyTime(bool endsTrial = false);

  /// Records that `calls` ran elsewhere, each in `timeThere`, although `own` hoped to be quicker.
  /// Once the time that may have been lost exceeds a multiple of what a trial risks, the trial
  /// begins. The multiple grows with each trial, and shrinks while the option is in use.
  /// Returns how many more such calls may pass before the trial, which is infinite if none is due.
  double notePassedOver(const Estimate& own, double timeThere, int calls);

 private:
  void addFirst(const Sample& sample);
  void addBusyTime(const Sample& sample);
  void addOverhead(const Sample& sample);

  Option option_{};
  float busyPerWork_ = 0, overhead_ = 0;
  float settledPerWork_ = 0;  // What `busyPerWork_` was at the last change of cost.
  float oddPerWork_ = 0;      // Unless 0, the last sample's, which was cold or far from the mean.
  float coldOverhead_ = 0;
  float delay_ = 0;                     // The last one.
  float calmTime_ = 0, calmCalls_ = 0;  // Since then.
  float regret_ = 0, patience_ = 1;
  std::uint8_t samples_ = 0;
  bool hasOverhead_ = false, isOnTrial_ = false;
};

/// The timings of calls whose work has the same power of two: on one core, on several threads, on
/// one device and on several.
class SizeTimings {
 public:
  static std::size_t classOf(double work);
  static constexpr std::size_t kClasses = 64;

  /// The timings that `option` would replace, which may be for another number of threads or
  /// devices.
  const OptionTimings& near(const Option& option) const { return options_[slotOf(option)]; }
  const std::array<OptionTimings, 4>& all() const { return options_; }
  /// Of the last sample.
  const Load& load() const { return load_; }
  bool wasLastChosen(const Option& option) const { return option == lastChosen_; }
  /// By the best evidence, which is the host's; nothing if there is none.
  std::optional<FunctionCost> cost() const;

  void add(const Sample& sample);
  /// For a call that began on one core and proved too slow to end there. It measured no option, but
  /// projected the `time` that one core would have taken.
  void addProjection(const Load& load, double time);
  /// Returns how many more calls may make the same choice before another option earns a trial.
  double noteChoice(const Estimates& estimates, std::size_t chosen, int calls = 1);

 private:
  static std::size_t slotOf(const Option& option) {
    return option.devices == 0 ? (option.threads > 1 ? 1 : 0) : (option.devices > 1 ? 3 : 2);
  }
  std::optional<FunctionCost> costOn(Side side) const;

  static constexpr FunctionCost kNoCost{0, 0};

  std::array<OptionTimings, 4> options_{};
  Load load_{};
  Option lastChosen_{};
  FunctionCost projected_ = kNoCost;  // On the host, for when no option there has been timed.
};

}  // namespace skepu::detail
