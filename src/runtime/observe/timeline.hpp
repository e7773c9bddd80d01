#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/observe/activity.hpp"

namespace skepu::detail {

/// When the work on one lane of one device really ran, on the host's clock.
///
/// An event is recorded on each side of the work, and read once it has passed, when later work is
/// queued or the process ends. The host waits just once, to tie the lane's first event to its
/// clock.
class Timeline {
 public:
  struct Work {
    std::shared_ptr<Activity> activity;
    std::optional<Route> route;  ///< None for kernels.
    std::size_t bytes;
  };

  static Timeline& of(Device& device, Lane lane);
  /// Waits for all timed work and reads it. No event is touched after that.
  static void stopAll() noexcept;

  Timeline(Device& device, Lane lane) : device_(device), lane_(lane) {}

  /// Runs `enqueue`, and in time credits what it has queued to the work's activity and the trace.
  void time(Work work, FunctionRef<void()> enqueue);

 private:
  /// An event, and the host's times between which it must have passed.
  struct Mark {
    std::unique_ptr<Event> event;
    Nanoseconds earliest = 0, latest = 0;
  };
  struct Pending {
    Work work;
    Mark begin, end;
  };

  Mark mark();
  void tieToHostClock();
  static Nanoseconds timeOf(const Mark& mark, const Event& earlier, Nanoseconds earlierTime);
  void readPassed();
  void publish(const Work& work, Nanoseconds begin, Nanoseconds end) const;
  void stop() noexcept;

  Device& device_;
  Lane lane_;
  std::recursive_timed_mutex turn_;  // Keeps other threads' work from between two marks.
  std::mutex mutex_;                 // For all below.
  std::deque<Pending> pending_;      // In the order of their ends; no more than the queue holds.
  std::unique_ptr<Event> last_;      // The newest event that has been read.
  Nanoseconds lastTime_ = 0;
  std::vector<std::unique_ptr<Event>> spare_;
};

}  // namespace skepu::detail
