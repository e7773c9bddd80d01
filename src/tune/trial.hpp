// What the tuner measures, and how.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "skepu/core/function_ref.hpp"
#include "skepu/device/timer.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

/// A call that can be repeated at any size up to its own, on any back end.
class Trial {
 public:
  virtual ~Trial() = default;

  /// The largest size that is worth sampling.
  virtual std::size_t largest() const = 0;
  virtual Load loadAt(std::size_t size) const = 0;

  /// Readies the data for `run`. False if the devices lack the memory for it.
  virtual bool prepare(const Option& option, std::size_t size) = 0;
  /// May throw OutOfDeviceMemory.
  virtual void run() = 0;
  /// Whether a run changes what the next one reads, so that each needs its own `prepare`.
  virtual bool usesUpItsData() const = 0;

  /// Has later runs divide their iterations by these speeds, one for each of `devices()`.
  virtual void setSpeeds(std::span<const float> speeds) = 0;
  /// The iterations that each of `devices()` has in a run.
  virtual std::vector<std::size_t> iterationsByDevice() const = 0;
  /// How long each of `devices()` was busy during the last recording of `timer`.
  virtual std::vector<double> deviceTimes(const TimerLinux_GTOD& timer) const {
    return timer.getDeviceTimes();
  }
};

/// Takes all of the tuner's times, and keeps count of their sum.
class Stopwatch {
 public:
  /// A null `clock` is the real one.
  explicit Stopwatch(TimerLinux_GTOD::Clock clock = nullptr) : timer_(clock) {}

  /// The time of one run: after a warm-up, the median of several batches, each long enough for the
  /// clock's resolution not to matter. Nothing if the devices lack the memory.
  std::optional<double> time(Trial& trial, const Option& option, std::size_t size);

  /// The iterations that each device does in a unit of time when all run together; 0 for one that
  /// had none. Empty if the devices lack the memory.
  std::vector<double> deviceRates(Trial& trial, const Option& option, std::size_t size);

  double spent() const { return spent_; }

 private:
  double time(FunctionRef<void()> run);
  double once(FunctionRef<void()> work);
  /// `cost` is what taking the `first` sample took.
  double median(FunctionRef<double()> sample, double first, double cost);

  TimerLinux_GTOD timer_;
  double spent_ = 0;
};

}  // namespace skepu::detail
