// CallTimer: times the computing of one call for `Auto`, apart from its transfers.
#pragma once

#include <optional>

#include "device/observe/activity.hpp"
#include "device/observe/queue_timer.hpp"
#include "exec/select/choose.hpp"
#include "runtime/loop_watch.hpp"

namespace skepu::detail {

/// Only the calling thread uses it. Times are microseconds.
class CallTimer {
 public:
  /// Without `events`, launches are not timed.
  CallTimer(Clock clock, QueueTimer* events) : loops(clock), clock_(clock), events_(events) {}

  [[gnu::noinline]] void timeOnHost(FunctionRef<void()> compute) {
    const TimerRun run(clock_);
    compute();
    onHost_ = onHost_.value_or(0) + run.microseconds();
    if (loops.hasWidened() && Activity::current() != nullptr)
      Activity::current()->fallBackTo(Backend::Type::OpenMP);
  }

  /// The devices of a call finish together, so only the first has events.
  void timeOn(Device& device, FunctionRef<void()> launch) {
    if (events_ == nullptr) return launch();
    if (first_ == nullptr) events_->begin(*(first_ = &device));
    const TimerRun run(clock_);
    launch();
    launching_ += run.microseconds();
    if (&device == first_) events_->end();
    afterLaunches_.emplace(clock_);
  }

  /// Nothing if the host has computed nothing.
  std::optional<double> onHost() const { return onHost_; }
  /// The host's time for the timed launches, and since the last. Neither includes the events.
  double launching() const { return launching_; }
  double sinceLastLaunch() const { return afterLaunches_ ? afterLaunches_->microseconds() : 0; }

  LoopWatch loops;

 private:
  Clock clock_;
  QueueTimer* events_;
  Device* first_ = nullptr;
  double launching_ = 0;
  std::optional<TimerRun> afterLaunches_;
  std::optional<double> onHost_;
};

/// Runs a task on the host, through the choice's timer if it has one.
template <class Compute>
[[gnu::always_inline]] inline void computeOnHost(const Choice& choice, const Compute& compute) {
  choice.timer == nullptr ? compute() : choice.timer->timeOnHost(compute);
}

}  // namespace skepu::detail
