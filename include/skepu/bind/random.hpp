// An iteration's random numbers, as a user function's parameter.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skepu/core/generator.hpp"
#include "skepu/runtime/check.hpp"

namespace skepu {
namespace detail {

template <class Stream>
struct Lent;

}  // namespace detail

SKEPU_DETAIL_BEGIN_CHECKED

template <std::size_t N = 0>
class Random;

/// Any number of draws. Every `Random<N>` binds to a `Random<>&`, so helper functions take that. As
/// a skeleton's parameter it gives each iteration a stream of its own, seeded from one draw.
template <>
class Random<0> {
 public:
  /// A copy repeats the draws, so passing a Random by value does not compile. Take a `Random<>&`.
  explicit Random(const Random&) = default;
  Random(Random&&) noexcept = default;
  Random& operator=(const Random&) = default;

  /// The next draw, which is below 2^48. Its high bits are the most random.
  SKEPU_FUNCTION std::uint64_t get() {
    if (most_ != 0 && __builtin_expect(drawn_++ == most_, 0)) {
#ifdef SKEPU_CHECKED
      detail::failCheck("draw", "Random", 0, drawn_, most_, nullptr);
#endif
      state_ = detail::scrambled(state_);  // The draws that follow belong to the next iteration.
    }
    state_ = detail::afterDraws<1>(state_);
    return state_ & detail::kDrawMask;
  }

  /// The next draw, as a number in [0, 1).
  SKEPU_FUNCTION double getNormalized() { return detail::normalised(get()); }

 protected:
  SKEPU_FUNCTION Random(std::uint64_t state, std::size_t most) : state_(state), most_(most) {}

 private:
  friend detail::Lent<Random>;
  static constexpr std::size_t kDraws = 1;
  SKEPU_FUNCTION explicit Random(std::uint64_t state) : Random(detail::scrambled(state), 0) {}

  std::uint64_t state_;
  std::size_t drawn_ = 0, most_;
};

/// The parameter, after the index, of a function that draws at most N numbers in each iteration:
///
///     SKEPU_FUNCTION double noisy(skepu::Random<1>& random, double x) {
///       return x + random.getNormalized();
///     }
///
/// Iteration e owns the draws from `e * N` on of the skeleton's PRNG, whether or not it uses them.
/// So every back end gives the same results. Draws beyond N come from a stream of the iteration's
/// own.
template <std::size_t N>
class Random : public Random<0> {
 public:
  explicit Random(const Random&) = default;
  Random(Random&&) noexcept = default;
  Random& operator=(const Random&) = default;

 private:
  friend detail::Lent<Random>;
  static constexpr std::size_t kDraws = N;
  SKEPU_FUNCTION explicit Random(std::uint64_t state) : Random<0>(state, N) {}
};

SKEPU_DETAIL_END_CHECKED

namespace detail {

template <class T>
inline constexpr bool kIsRandom = false;
template <std::size_t N>
inline constexpr bool kIsRandom<Random<N>> = true;

/// Carries a Random to a user function. Arguments are passed as `const`, but this converts to a
/// mutable `Random&`.
template <class Stream>
struct Lent {
  static constexpr std::size_t kDraws = Stream::kDraws;

  SKEPU_FUNCTION explicit Lent(std::uint64_t state) : stream(state) {}
  /// The user function may also take it by value. Overload resolution then prefers this conversion,
  /// because the other is a template.
  SKEPU_FUNCTION operator Stream() const { return Stream(stream); }
  template <class = void>
  SKEPU_FUNCTION operator Stream&() const {
    return stream;
  }

  mutable Stream stream;
};

}  // namespace detail
}  // namespace skepu
