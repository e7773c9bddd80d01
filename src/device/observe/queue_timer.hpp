// Timing device work for `Auto`, without making the program wait for it.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>

#include "device/device.hpp"

namespace skepu::detail {

/// Two events on a device's main queue, for one measurement at a time. Threads share it without a
/// lock: one that finds it in use does without the measurement.
class QueueTimer {
 public:
  /// While it lives, one thread has the timer, and all data that is kept with it.
  class Turn {
   public:
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (timer_ != nullptr) timer_->isTaken_.store(false, std::memory_order_release);
    }

    /// False if it was not wanted, or another thread has the timer.
    explicit operator bool() const { return timer_ != nullptr; }

   private:
    friend QueueTimer;
    explicit Turn(QueueTimer* timer) : timer_(timer) {}

    QueueTimer* timer_;
  };

  Turn takeIf(bool isWanted) {
    return Turn(isWanted && !isTaken_.exchange(true, std::memory_order_acquire) ? this : nullptr);
  }
  /// Whether a measurement has yet to be read. Unlike the members below, this needs no turn.
  bool isPending() const { return isPending_.load(std::memory_order_relaxed); }

  void begin(Device& device);
  /// Ends the measurement after all that is queued. A later call moves the end.
  void end();
  void discard() { isPending_ = false; }
  /// The microseconds of the pending measurement, once the device has passed its end.
  std::optional<double> read(bool waits);

 private:
  std::atomic<bool> isTaken_ = false, isPending_ = false;
  Device* device_ = nullptr;
  std::unique_ptr<Event> begin_, end_;
};

/// Runs `work`, which transfers `bytes` to or from the host on the main queue. Now and then it
/// times a long transfer.
void meterTransfer(Device& device, Route route, std::size_t bytes, FunctionRef<void()> work);

/// The microseconds per byte of recent long transfers, or 0 if none has been timed.
double measuredTimePerByte(Route route);

}  // namespace skepu::detail
