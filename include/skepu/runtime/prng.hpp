// The random number generator from which skeletons draw.
#pragma once

#include <cstdint>

#include "skepu/core/generator.hpp"
#include "skepu/runtime/lifeline.hpp"

namespace skepu {

class StreamLink;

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
  constexpr ~PRNG() { lifeline_.end(state_); }

  /// The next draw, which is below 2^48.
  std::uint64_t get() { return detail::afterDraws<1>(reserve(1)) & detail::kDrawMask; }
  /// The next draw, as a number in [0, 1).
  double getNormalized() { return detail::normalised(get()); }

  /// Skips `draws` draws, in constant time.
  void forward(std::uint64_t draws) { reserve(draws); }

  /// Likewise, and gives the seed of a stream that begins with the skipped draws.
  std::uint64_t reserve(std::uint64_t draws) { return reserve(state_, draws); }

 private:
  friend class StreamLink;

  static std::uint64_t reserve(std::uint64_t& state, std::uint64_t draws) {
    std::uint64_t before = __atomic_load_n(&state, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&state, &before, detail::skipAhead(before, draws), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return before;
  }

  std::uint64_t state() const { return __atomic_load_n(&state_, __ATOMIC_RELAXED); }

  std::uint64_t state_;
  detail::Lifeline lifeline_;
};

/// The stream of every skeleton that was given none. It starts with the seed 0.
PRNG& getGlobalPRNG();

/// A reference to a PRNG, by default the global one. If that PRNG is destroyed, its links continue
/// its sequence.
class StreamLink {
 public:
  StreamLink() = default;
  StreamLink(PRNG& stream) : stream_(&stream), watcher_(stream.lifeline_) {}

  /// As PRNG::reserve.
  std::uint64_t reserve(std::uint64_t draws) const;

 private:
  PRNG* stream_ = nullptr;
  detail::Watcher watcher_;
};

}  // namespace skepu
