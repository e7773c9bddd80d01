// Fills dense containers with random numbers, which are the same on every back end.
//
// A fill runs on the global back end, and advances its stream by one draw for each element. A bad
// parameter is a ShapeError, and then neither the container nor the stream changes.
#pragma once

#include <cmath>
#include <limits>
#include <sstream>
#include <type_traits>
#include <utility>

#include "skepu/lib/distributions.hpp"
#include "skepu/skepu.hpp"

namespace skepu::randomize {
namespace internal {

/// The stream of this thread's fills.
StreamLink& chosenStream();

template <class... Parts>
[[noreturn]] void refuse(const char* function, const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message.precision(12);
  ((message << "skepu::randomize::" << function << ": ") << ... << parts);
  throw ShapeError(message.str());
}

template <class T>
bool holds(long double value) {
  return value >= static_cast<long double>(std::numeric_limits<T>::lowest()) &&
         value <= static_cast<long double>(std::numeric_limits<T>::max()) &&
         (std::is_floating_point_v<T> || value == std::floor(value));
}

template <class Map, class Container, class... Parameters>
void fill(Map map, const char* label, Container& c, Parameters... parameters) {
  map.setLabel(label).setPRNG(chosenStream());
  map(c, parameters...);
}

}  // namespace internal

/// This thread's fills draw from `stream`. If that ends, they carry on where it stopped.
inline void set_prng(PRNG& stream) { internal::chosenStream() = stream; }
/// This thread's fills draw from the global stream again.
inline void reset_prng() { internal::chosenStream() = {}; }

/// While it lives, this thread's fills draw from `stream`. Scopes nest.
class [[nodiscard]] Scope {
 public:
  explicit Scope(PRNG& stream) : outer_(std::exchange(internal::chosenStream(), stream)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { internal::chosenStream() = outer_; }

 private:
  StreamLink outer_;
};

template <class C>
concept Numbers = is_skepu_container<C>::value && std::is_arithmetic_v<typename C::value_type> &&
    !std::is_same_v<typename C::value_type, long double>;

inline namespace SKEPU_DETAIL_COMPILER {

/// Integers from `min` to `max` inclusive, or reals from `min` to just below `max`. The bounds are
/// `long double`s, so that one which the elements cannot hold is noticed, not wrapped.
template <Numbers C>
void uniform(C& c, long double min = 0, long double max = 1) {
  using T = typename C::value_type;
  if (!internal::holds<T>(min) || !internal::holds<T>(max) || min > max) {
    internal::refuse("uniform", "the range is ", min, " to ", max, ". Give ",
                     std::is_integral_v<T> ? "whole numbers" : "numbers", " from ",
                     +std::numeric_limits<T>::lowest(), " to ", +std::numeric_limits<T>::max(),
                     ", the smaller first.");
  }
  const auto lo = static_cast<T>(min), hi = static_cast<T>(max);
  if constexpr (std::is_integral_v<T>) {
    internal::fill(Map<0>(fn<draw::uniform_int<T>>), "uniform", c, lo, hi);
  } else {
    internal::fill(Map<0>(fn<draw::uniform_real<T>>), "uniform", c, lo, hi);
  }
}

template <Numbers C>
void normal(C& c, double mean = 0, double deviation = 1) {
  using T = typename C::value_type;
  static_assert(std::is_floating_point_v<T>,
                "skepu::randomize::normal fills containers of float or double.");
  constexpr long double kFurthest = 12;  // In deviations, from draws of 48 bits.
  if (!(deviation >= 0) || !internal::holds<T>(std::fabs(mean) + kFurthest * deviation)) {
    internal::refuse("normal", "the mean is ", mean, " and the deviation ", deviation,
                     ". Give a deviation of at least 0, and keep 12 of them from the mean within ",
                     std::numeric_limits<T>::max(), ".");
  }
  internal::fill(Map<0>(fn<draw::normal>), "normal", c, mean, deviation);
}

/// 1 with the probability `p`, and else 0.
template <Numbers C>
void bernoulli(C& c, double p) {
  if (!(p >= 0 && p <= 1)) {
    internal::refuse("bernoulli", "the probability is ", p, ". Give one from 0 to 1.");
  }
  internal::fill(Map<0>(fn<draw::bernoulli>), "bernoulli", c, p);
}

template <Numbers C>
void poisson(C& c, double mean) {
  using T = typename C::value_type;
  // Beyond that, the logarithms of the test for acceptance cancel too many digits.
  if (!(mean >= 0 && mean <= 1e9)) {
    internal::refuse("poisson", "the mean is ", mean, ". Give one from 0 to 1e9.");
  }
  // The chance of a larger value is below 1e-20.
  if (!internal::holds<T>(std::ceil(mean + 10 * std::sqrt(mean) + 20))) {
    internal::refuse("poisson", "with the mean ", mean, ", a value could exceed ",
                     +std::numeric_limits<T>::max(), ". Use a wider element type.");
  }
  internal::fill(Map<0>(fn<draw::poisson>), "poisson", c, mean);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::randomize
