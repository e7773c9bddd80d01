#include "skepu/device/timer.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include "device/device.hpp"
#include "device/faults/failure.hpp"
#include "device/observe/timeline.hpp"
#include "runtime/clock.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu {
namespace {

using detail::timeOfDay;
using detail::TimerRun;

constexpr const char* kStop = "the stop of a timer";

[[noreturn]] void refuse(const char* member, const std::string& cause) {
  throw Error(detail::concat("skepu::TimerLinux_GTOD::", member, ": ", cause));
}

/// An open interval between `start_record_multi` and `stop_record_multi`.
struct Window {
  TimerRun whole;
  std::map<std::thread::id, TimerRun> runningLaps;
  std::optional<double> longestLap;
  detail::BusyWatch devices;
};

/// One stored measurement, in milliseconds.
struct Run {
  double time;
  std::optional<std::vector<double>> deviceTimes;  // For a window.
};

/// A timer's copyable state.
struct Readings {
  TimerLinux_GTOD::Clock clock;
  std::vector<Run> runs;
  std::optional<TimerRun> running;
  std::optional<Window> window;
};

}  // namespace

/// The readings, and the lock that guards them.
struct TimerLinux_GTOD::State {
  Readings readings;
  mutable std::mutex mutex;

  Readings snapshot() const {
    const std::lock_guard lock(mutex);
    return readings;
  }

  std::vector<double> times() const {
    const std::lock_guard lock(mutex);
    std::vector<double> all;
    all.reserve(readings.runs.size());
    for (const Run& run : readings.runs) all.push_back(run.time);
    return all;
  }

  Run run(const char* member, int number) const {
    const std::lock_guard lock(mutex);
    const std::vector<Run>& runs = readings.runs;
    if (number < 0 || static_cast<std::size_t>(number) >= runs.size()) {
      refuse(member, detail::concat("there is no run ", number, "; the timer holds ",
                                    detail::counted(runs.size(), "run"), ", numbered from 0."));
    }
    return runs[static_cast<std::size_t>(number)];
  }

  /// Waits without the lock, so that one thread's wait does not lengthen another's lap.
  void waitForAllWork(const char* what) const {
    std::unique_lock lock(mutex);
    const bool inWindow = readings.window.has_value();
    lock.unlock();
    const auto waitForDevices = [&] {
      if (detail::devicesAreLost())
        return;  // That has been thrown, and the host can still be timed.
      const detail::Occasion occasion("a wait of a TimerLinux_GTOD");
      inWindow ? detail::waitForThisThread() : wait();
    };
    inWindow ? waitForDevices() : detail::runOnEveryRank(what, waitForDevices);
  }
};

TimerLinux_GTOD::TimerLinux_GTOD() : TimerLinux_GTOD(timeOfDay) {}

TimerLinux_GTOD::TimerLinux_GTOD(Clock clock)
    : state_(new State{{clock != nullptr ? clock : timeOfDay, {}, {}, {}}, {}}) {}

TimerLinux_GTOD::TimerLinux_GTOD(const TimerLinux_GTOD& other)
    : state_(new State{other.state_->snapshot(), {}}) {}

TimerLinux_GTOD& TimerLinux_GTOD::operator=(const TimerLinux_GTOD& other) {
  if (this == &other) return *this;
  Readings readings = other.state_->snapshot();
  const std::lock_guard lock(state_->mutex);
  state_->readings = std::move(readings);
  return *this;
}

TimerLinux_GTOD::~TimerLinux_GTOD() { delete state_; }

void TimerLinux_GTOD::start() {
  state_->waitForAllWork("the start of a timer");
  const std::lock_guard lock(state_->mutex);
  Readings& readings = state_->readings;
  if (readings.window) {
    readings.window->runningLaps.insert_or_assign(std::this_thread::get_id(),
                                                  TimerRun(readings.clock));
  } else {
    readings.running.emplace(readings.clock);
  }
}

void TimerLinux_GTOD::stop() {
  state_->waitForAllWork(kStop);
  const std::lock_guard lock(state_->mutex);
  Readings& readings = state_->readings;
  if (!readings.window) {
    if (!readings.running) refuse("stop", "the timer is not running. Call start() first.");
    readings.runs.push_back(
        {detail::largestOnAnyRank(kStop, readings.running->milliseconds()), {}});
    readings.running.reset();
    return;
  }
  Window& window = *readings.window;
  const auto lap = window.runningLaps.extract(std::this_thread::get_id());
  if (!lap) refuse("stop", "this thread has no lap running. Call start() on it first.");
  window.longestLap = std::max(window.longestLap.value_or(0), lap.mapped().milliseconds());
}

void TimerLinux_GTOD::start_record_multi() {
  detail::runOnEveryRank("the start of a timer's window", [] { wait(); });
  const std::lock_guard lock(state_->mutex);
  Readings& readings = state_->readings;
  if (readings.window) {
    refuse("start_record_multi", "a window is already open. Call stop_record_multi() first.");
  }
  if (readings.running) refuse("start_record_multi", "a run is in progress. Call stop() first.");
  const detail::BusyWatch devices;
  readings.window = Window{TimerRun(readings.clock), {}, {}, devices};
}

void TimerLinux_GTOD::stop_record_multi() {
  detail::runOnEveryRank(kStop, [] { wait(); });
  const std::lock_guard lock(state_->mutex);
  Readings& readings = state_->readings;
  if (!readings.window) {
    refuse("stop_record_multi", "no window is open. Call start_record_multi() first.");
  }
  const Window& window = *readings.window;
  if (!window.runningLaps.empty()) {
    refuse("stop_record_multi",
           detail::concat("the window has ", detail::counted(window.runningLaps.size(), "lap"),
                          " still running. Call stop() on each thread that called start()."));
  }
  const double length = window.whole.milliseconds();
  readings.runs.push_back(
      {detail::largestOnAnyRank(kStop, window.longestLap.value_or(length)), window.devices.read()});
  readings.window.reset();
}

void TimerLinux_GTOD::reset() {
  const std::lock_guard lock(state_->mutex);
  state_->readings = {state_->readings.clock, {}, {}, {}};
}

int TimerLinux_GTOD::getNumTimings() const {
  const std::lock_guard lock(state_->mutex);
  return static_cast<int>(state_->readings.runs.size());
}

double TimerLinux_GTOD::getTime(int run) const { return state_->run("getTime", run).time; }

std::vector<double> TimerLinux_GTOD::getDeviceTimes(int run) const {
  Run stored = state_->run("getDeviceTimes", run);
  if (!stored.deviceTimes) {
    refuse("getDeviceTimes",
           detail::concat("run ", run,
                          " is no window, so the devices were not timed. Put the calls between "
                          "start_record_multi() and stop_record_multi()."));
  }
  return std::move(*stored.deviceTimes);
}

double TimerLinux_GTOD::getTotalTime() const {
  const std::vector<double> runs = state_->times();
  return std::accumulate(runs.begin(), runs.end(), 0.0);
}

double TimerLinux_GTOD::getAverageTime() const {
  const std::vector<double> runs = state_->times();
  if (runs.empty()) return 0;
  return std::accumulate(runs.begin(), runs.end(), 0.0) / static_cast<double>(runs.size());
}

double TimerLinux_GTOD::getMinTime() const {
  const std::vector<double> runs = state_->times();
  return runs.empty() ? 0 : *std::min_element(runs.begin(), runs.end());
}

double TimerLinux_GTOD::getMaxTime() const {
  const std::vector<double> runs = state_->times();
  return runs.empty() ? 0 : *std::max_element(runs.begin(), runs.end());
}

double TimerLinux_GTOD::getMedianTime() const {
  std::vector<double> runs = state_->times();
  if (runs.empty()) return 0;
  std::sort(runs.begin(), runs.end());
  return (runs[(runs.size() - 1) / 2] + runs[runs.size() / 2]) / 2;
}

double TimerLinux_GTOD::getResolutionUs() const {
  constexpr int kSteps = 16;
  constexpr int kMostReadings = 10'000'000;  // A clock that stands still gives 0, not a hang.
  const Clock clock = state_->snapshot().clock;
  std::optional<std::int64_t> smallest;
  std::int64_t last = clock();
  for (int steps = 0, readings = 0; steps < kSteps && readings < kMostReadings; ++readings) {
    const std::int64_t now = clock();
    if (now > last) {
      smallest = std::min(smallest.value_or(now - last), now - last);
      ++steps;
    }
    last = now;
  }
  return static_cast<double>(smallest.value_or(0));
}

}  // namespace skepu
