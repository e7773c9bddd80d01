// The quantities that the profile and the trace share.
#pragma once

#include <chrono>
#include <cstdint>

namespace skepu::detail {

using Nanoseconds = std::int64_t;

/// The clock of all slices. It is never set back.
inline Nanoseconds hostTime() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The numbers in a row of the profile.
struct Totals {
  std::uint64_t calls = 0;
  Nanoseconds time = 0, copyTime = 0;
  std::uint64_t touched = 0, up = 0, down = 0, between = 0;  ///< Bytes.

  Totals& operator+=(const Totals& other) {
    calls += other.calls;
    time += other.time;
    copyTime += other.copyTime;
    touched += other.touched;
    up += other.up;
    down += other.down;
    between += other.between;
    return *this;
  }
};

}  // namespace skepu::detail
