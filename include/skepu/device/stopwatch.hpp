// How the tuner, skepu::benchmark, skepu-bench and the benchmarks time a call.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

#include "skepu/device/timer.hpp"

namespace skepu::detail {

/// Replaces TimerLinux_GTOD where a batch takes only microseconds, or where another library's time
/// must not include a wait for our devices. It has nanosecond resolution, waits for nothing, and
/// starts when it is constructed.
class HostTimer {
 public:
  void reset() {}
  void start() { start_ = Clock::now(); }
  void stop() { time_ = 1000 * seconds(); }
  double getTime() const { return time_; }
  /// Since the start, while it runs.
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  double time_ = 0;
};

/// The milliseconds that `run()` takes by `timer`, a TimerLinux_GTOD or a HostTimer.
template <class Timer, class Run>
double millisecondsOf(Timer&& timer, Run&& run) {
  timer.reset();
  timer.start();
  run();
  timer.stop();
  return timer.getTime();
}

/// The value that would stand at `position` if `values` were sorted. Reorders them.
template <class T>
T valueOfRank(std::vector<T>& values, std::size_t position) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

template <class T>
T medianOf(std::vector<T>& values) {
  return valueOfRank(values, values.size() / 2);
}

}  // namespace skepu::detail
