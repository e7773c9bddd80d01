// What the four kernels share: NASA's generator, the clock, and the form of their results.
//
// The benchmarks are NASA's: D. H. Bailey and others, "The NAS Parallel Benchmarks", NASA Ames
// Research Center, 1991. The sizes and the verification values are those of version 3.4.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <skepu/skepu.hpp>
#include <string>

namespace npb {

/// The problem sizes. Each kernel has a table with a row for each, in this order.
enum Class { S, A, B, C };

struct Result {
  std::string quantity;  ///< What `value` is.
  double value;
  bool isVerified;
  double seconds, operations;
  std::string hash;
  skepu::BackendSpec backend;  ///< Of the kernel's largest call.
};

Result runEp(Class size);
Result runCg(Class size);
Result runMg(Class size);
Result runIs(Class size);

/// x(k + 1) = 5^13 x(k) mod 2^46. The library's own Random has another multiplier.
class Generator {
 public:
  /// The next number drawn is the one after the first `skipped`.
  SKEPU_FUNCTION explicit Generator(std::uint64_t skipped = 0, std::uint64_t seed = 314'159'265)
      : state_(seed) {
    for (std::uint64_t power = kMultiplier; skipped != 0; skipped /= 2, power *= power) {
      if (skipped % 2 != 0) state_ *= power;
    }
  }

  SKEPU_FUNCTION std::int64_t nextInteger() {
    state_ *= kMultiplier;
    return static_cast<std::int64_t>(state_ % (std::uint64_t{1} << 46));
  }
  /// Between 0 and 1.
  SKEPU_FUNCTION double next() { return static_cast<double>(nextInteger()) * 0x1p-46; }

 private:
  static constexpr std::uint64_t kMultiplier = 1'220'703'125;
  std::uint64_t state_;
};

/// False for a NaN.
inline bool isWithin(double tolerance, double computed, double reference) {
  return std::abs(computed - reference) <= tolerance * std::abs(reference);
}

/// The time of `work`, until all devices and ranks have finished it.
template <class Work>
double secondsOf(const Work& work) {
  const auto now = [] {
    skepu::wait();
    skepu::cluster::barrier();
    return std::chrono::steady_clock::now();
  };
  const auto start = now();
  work();
  return std::chrono::duration<double>(now() - start).count();
}

}  // namespace npb
