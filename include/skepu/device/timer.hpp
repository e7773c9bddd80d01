// TimerLinux_GTOD: a timer that knows about devices and ranks.
#pragma once

#include <cstdint>
#include <vector>

namespace skepu {

/// A stopwatch on `gettimeofday` that stores one time for each run.
///
///     skepu::TimerLinux_GTOD timer;
///     timer.start();
///     skeleton(out, in);
///     timer.stop();
///     std::cout << timer.getTime() << " ms\n";
///
/// Times are milliseconds, and never negative, even if the clock is set back. `start` and `stop`
/// first wait for the device work that the library has queued, so a run covers what was done. They
/// never start CUDA. Misuse throws Error. All members may be called from any thread.
///
/// Under MPI, starting and stopping a run or a window also waits for all ranks, and they all store
/// the longest time.
class TimerLinux_GTOD {
 public:
  /// A source of microseconds, for tests that need a clock of their own.
  using Clock = std::int64_t (*)();

  TimerLinux_GTOD();
  explicit TimerLinux_GTOD(Clock clock);
  TimerLinux_GTOD(const TimerLinux_GTOD& other);
  TimerLinux_GTOD& operator=(const TimerLinux_GTOD& other);
  ~TimerLinux_GTOD();

  /// Begins a run, or begins it anew.
  void start();
  void stop();

  /// Opens a window for one multi-GPU execution. The laps inside it, each a `start` and a `stop` on
  /// one thread, wait only for the devices which that thread has used.
  void start_record_multi();
  /// Stores the longest lap as one run, or the window's own length if there was no lap.
  void stop_record_multi();

  /// Forgets all runs, and any that is in progress.
  void reset();

  int getNumTimings() const;
  double getTime(int run = 0) const;
  /// For a run that is a window: how long each of `skepu::devices()` spent in the kernels of all
  /// the calls inside it, by the device's own events. Empty if the process had used no device.
  std::vector<double> getDeviceTimes(int run = 0) const;

  /// Each of these is over all runs, and 0 if there are none.
  double getTotalTime() const;
  double getAverageTime() const;
  double getMinTime() const;
  double getMaxTime() const;
  double getMedianTime() const;

  /// The clock's measured step, in microseconds.
  double getResolutionUs() const;

 private:
  struct State;
  State* state_;
};

}  // namespace skepu
