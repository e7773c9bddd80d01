// The arithmetic of the random numbers: SkePU's linear congruential generator, and skipping ahead.
#pragma once

#include <cstdint>

#include "skepu/core/annotations.hpp"

namespace skepu::detail {

/// A draw is the low 48 bits of a state. The higher bits never affect those, so they need no
/// masking between draws.
inline constexpr std::uint64_t kDrawMask = (std::uint64_t{1} << 48) - 1;

/// What some number of draws do to a state: `x -> factor * x + term`.
struct Leap {
  std::uint64_t factor, term;
};

SKEPU_FUNCTION constexpr Leap leapOf(std::uint64_t draws) {
  Leap leap{1, 0};
  for (Leap power{0x5DEECE66D, 5}; draws != 0; draws /= 2) {
    if (draws % 2 != 0) leap = {power.factor * leap.factor, power.factor * leap.term + power.term};
    power = {power.factor * power.factor, power.factor * power.term + power.term};
  }
  return leap;
}

template <std::uint64_t Draws>
SKEPU_FUNCTION constexpr std::uint64_t afterDraws(std::uint64_t state) {
  constexpr Leap kLeap = leapOf(Draws);
  return kLeap.factor * state + kLeap.term;
}

/// The inverse modulo 2^64, by Newton's method: each round doubles the correct bits, from 3.
SKEPU_FUNCTION constexpr std::uint64_t inverseOfOdd(std::uint64_t odd) {
  std::uint64_t inverse = odd;
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  return inverse;
}

/// `1 + a + ... + a^(m - 1)` for `a = 1 + D`, as the sum of `C(m, j) D^(j - 1)` from j = J on.
/// `Coefficient` is `D^(J - 1) / J!`. D is a multiple of 256, so seven terms give all 48 bits.
template <std::uint64_t D, std::uint64_t J = 1, std::uint64_t Coefficient = 1>
SKEPU_FUNCTION constexpr std::uint64_t geometricSum([[maybe_unused]] std::uint64_t m) {
  if constexpr ((Coefficient & kDrawMask) == 0) {
    return 0;
  } else {
    constexpr std::uint64_t kTwos = (J + 1) & ~J;
    constexpr std::uint64_t kNext = Coefficient * (D / kTwos) * inverseOfOdd((J + 1) / kTwos);
    return (m - (J - 1)) * (Coefficient + geometricSum<D, J + 1, kNext>(m));
  }
}

/// The state after `count` iterations of `Draws` draws each. Any distance takes about 14
/// multiply-adds, with no loop and no table, so every thread of a GPU can start from the call's
/// first state.
template <std::uint64_t Draws = 1>
SKEPU_FUNCTION constexpr std::uint64_t skipAhead(std::uint64_t state, std::uint64_t count) {
  if constexpr (Draws % 64 != 0) {
    return skipAhead<2 * Draws>(count % 2 != 0 ? afterDraws<Draws>(state) : state, count / 2);
  } else {
    // Each iteration moves the state `factor` times as far as the one before.
    return state +
           (afterDraws<Draws>(state) - state) * geometricSum<leapOf(Draws).factor - 1>(count);
  }
}

/// The increment of SplitMix64, and its finaliser.
inline constexpr std::uint64_t kSplitMixIncrement = 0x9e3779b97f4a7c15;
SKEPU_FUNCTION constexpr std::uint64_t splitMix(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// A state that is unrelated to this one and to its neighbours.
SKEPU_FUNCTION constexpr std::uint64_t scrambled(std::uint64_t state) {
  return splitMix((state & kDrawMask) + kSplitMixIncrement);
}

/// A draw as a number in [0, 1).
SKEPU_FUNCTION constexpr double normalised(std::uint64_t draw) {
  return static_cast<double>(static_cast<std::int64_t>(draw)) *
         0x1p-48;  // Signed converts quicker.
}

}  // namespace skepu::detail
