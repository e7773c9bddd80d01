// The clock of TimerLinux_GTOD, by which `Auto` times calls too.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace skepu::detail {

/// A source of microseconds.
using Clock = std::int64_t (*)();

std::int64_t timeOfDay();

/// One run of a TimerLinux_GTOD, from its construction on. The public timer adds the waits for
/// devices and ranks, which `Auto` must not make.
class TimerRun {
 public:
  explicit TimerRun(Clock clock) : clock_(clock), began_(clock()) {}

  /// Never negative, even if the clock is set back.
  double microseconds() const {
    return static_cast<double>(std::max<std::int64_t>(clock_() - began_, 0));
  }
  double milliseconds() const { return microseconds() / 1000; }

 private:
  Clock clock_;
  std::int64_t began_;
};

/// Tests replace this. With null, `Auto` times nothing and keeps to its models.
inline constinit std::atomic<Clock> clockOfAuto = timeOfDay;

/// Says when it is time to measure again, for much less than a reading of the clock costs. It is
/// due at first, and then about 2^Bits processor cycles after each `restart`.
template <int Bits>
class Pace {
 public:
  bool isDue() const { return (cycles() - last_.load(std::memory_order_relaxed)) >> Bits != 0; }

  /// The same for calls so short that even this shows. In a loop of them it looks at only about
  /// every fourth, in no fixed order, since several skeletons may take turns.
  [[gnu::always_inline]] bool isDueInLoop() const {
    static constinit thread_local std::uint32_t turn = 0;
    const bool wasInLoop = isInLoop_.load(std::memory_order_relaxed);
    if (wasInLoop && (turn += 0x9e3779b9) >> 30 != 0) return false;
    const bool is = isDue();
    if (wasInLoop == is) isInLoop_.store(!is, std::memory_order_relaxed);
    return is;
  }

  /// Under a test's clock it stays due, so that no test depends on the real time.
  void restart() {
    if (clockOfAuto == timeOfDay) last_.store(cycles(), std::memory_order_relaxed);
  }

 private:
  static std::uint64_t cycles() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    return 2 * static_cast<std::uint64_t>(now.count());
#endif
  }

  std::atomic<std::uint64_t> last_ = 0;
  mutable std::atomic<bool> isInLoop_ = false;
};

}  // namespace skepu::detail
