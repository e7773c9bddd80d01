// Timing kernels and copies with device events.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "device/observe/activity.hpp"

namespace skepu::detail {

/// When the work on one queue of one device really ran, on the host's clock.
///
/// An event is recorded on each side of the work, and read once it has passed, when later work is
/// queued or the process ends. The host waits just once, to tie the queue's first event to its
/// clock.
class Timeline {
 public:
  /// What a timed interval is credited to.
  struct Work {
    std::shared_ptr<Activity> activity;  ///< Null if it counts only towards `milliseconds`.
    std::optional<Route> route;          ///< None for kernels.
    std::size_t bytes;
  };

  /// For the profile and the trace.
  static Timeline& of(Device& device, QueueKind kind);
  /// For the kernels that are launched while a BusyWatch exists.
  static Timeline& busyOf(Device& device);
  /// Waits for all timed work and reads it. No event is touched after that.
  static void stopAll() noexcept;

  Timeline(Device& device, QueueKind kind) : device_(device), kind_(kind) {}

  /// Runs `enqueue`, and in time credits what it has queued to the work's activity and the trace.
  void time(Work work, FunctionRef<void()> enqueue);
  /// Waits for the timed work, and gives the sum of its times.
  double milliseconds();

 private:
  /// An event, and the host's times between which it must have passed.
  struct Mark {
    std::unique_ptr<Event> event;
    Nanoseconds earliest = 0, latest = 0;
  };
  /// Timed work whose events have not been read yet.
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
  QueueKind kind_;
  std::recursive_timed_mutex turn_;  // Keeps other threads' work from between two marks.
  std::mutex mutex_;                 // For all below.
  std::deque<Pending> pending_;      // In the order of their ends; no more than the queue holds.
  std::unique_ptr<Event> last_;      // The newest event that has been read.
  Nanoseconds lastTime_ = 0, total_ = 0;
  std::vector<std::unique_ptr<Event>> spare_;
};

/// Measures how long each device spends in kernels. They are timed only while a watch exists.
class BusyWatch {
 public:
  BusyWatch();
  BusyWatch(const BusyWatch& other) : atStart_(other.atStart_) { ++watches_; }
  BusyWatch& operator=(const BusyWatch&) = default;
  ~BusyWatch() { --watches_; }

  static bool exists() { return watches_.load(std::memory_order_relaxed) != 0; }

  /// Each device's milliseconds since the watch was made. Empty until the process has looked for
  /// its devices, so that it never starts CUDA.
  std::vector<double> read() const;

 private:
  static inline constinit std::atomic<int> watches_ = 0;
  std::vector<double> atStart_;
};

}  // namespace skepu::detail
