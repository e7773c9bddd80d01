#pragma once

#include <cstdint>

#include "skepu/core/generator.hpp"

namespace skepu {

/// A stream of random numbers: each draw is `x = (x * 0x5DEECE66D + 5) mod 2^48`, from the seed on.
/// Skeletons and threads may share one, and no two of them get the same draws. A copy repeats the
/// draws of its original.
/// @see Random, through which a user function draws.
class PRNG {
 public:
  constexpr PRNG(std::uint64_t seed = 0) : state_(seed) {}
  PRNG(const PRNG& other) : state_(other.state()) {}
  PRNG& operator=(const PRNG& other) {
    __atomic_store_n(&state_, other.state(), __ATOMIC_RELAXED);
    return *this;
  }
  ~PRNG() = default;

  /// The next draw, which is below 2^48.
  std::uint64_t get() { return detail::afterDraws<1>(reserve(1)) & detail::kDrawMask; }
  /// The next draw, as a number in [0, 1).
  double getNormalized() { return detail::normalised(get()); }

  /// Skips `draws` draws, in constant time.
  void forward(std::uint64_t draws) { reserve(draws); }

  /// Likewise, and gives the seed of a stream that begins with the skipped draws.
  std::uint64_t reserve(std::uint64_t draws) {
    std::uint64_t before = state();
    while (!__atomic_compare_exchange_n(&state_, &before, detail::skipAhead(before, draws), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return before;
  }

 private:
  std::uint64_t state() const { return __atomic_load_n(&state_, __ATOMIC_RELAXED); }

  std::uint64_t state_;
};

/// The stream of every skeleton that was given none. It starts with the seed 0.
PRNG& getGlobalPRNG();

}  // namespace skepu
