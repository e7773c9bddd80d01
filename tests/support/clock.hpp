// Clocks for `Auto` that make its choices certain. Unless a test gives it one it has none, and
// keeps to its models.
#pragma once

#include <cstdint>

#include "runtime/clock.hpp"
#include "skepu/core/annotations.hpp"
#include "support/values.hpp"

namespace support {

/// While it lives, `Auto` reads this clock.
class ClockOfAuto {
 public:
  explicit ClockOfAuto(skepu::detail::Clock clock)
      : old_(skepu::detail::clockOfAuto.exchange(clock)) {}
  ClockOfAuto(const ClockOfAuto&) = delete;
  ClockOfAuto& operator=(const ClockOfAuto&) = delete;
  ~ClockOfAuto() { skepu::detail::clockOfAuto = old_; }

 private:
  skepu::detail::Clock old_;
};

/// Each thread has its own time, so that threads share work as if each had a core.
inline thread_local std::int64_t microsecondsSpent = 0;

/// A clock that only `spend` advances.
inline std::int64_t spentTime() { return microsecondsSpent; }

/// A clock by which anything may take from no time to a tenth of a second.
inline std::int64_t erraticTime() {
  static thread_local std::uint64_t readings = 0;
  return microsecondsSpent += (std::int64_t{1} << mix(++readings) % 18) - 1;
}

SKEPU_FUNCTION inline void spend([[maybe_unused]] int microseconds) {
#ifndef __CUDA_ARCH__
  microsecondsSpent += microseconds;
#endif
}

}  // namespace support
