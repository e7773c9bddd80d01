// How long the devices compute, by events round their kernels.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/queue.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// The sum of the times of one device's timed work.
class BusyClock {
 public:
  explicit BusyClock(Device& device) : device_(device) {}

  /// Adds the time of whatever `work` queues on the main lane.
  void time(FunctionRef<void()> work);
  /// Waits for the timed work.
  double milliseconds();

 private:
  struct Span {
    std::unique_ptr<Event> begin, end;
  };

  std::unique_ptr<Event> recordEvent();
  void countOldestSpan();

  Device& device_;
  std::mutex mutex_;
  std::deque<Span> spans_;  // Not yet counted, in the order of their ends.
  std::unique_ptr<Event> lastEnd_;
  std::vector<std::unique_ptr<Event>> spare_;
  double total_ = 0;
};

/// Kernels are timed only while a watch exists.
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
