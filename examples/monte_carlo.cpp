// The price of a European call option, by simulation and by Black and Scholes's formula. Each path
// owns its two random numbers, so every back end simulates the same paths. With `portable::`
// in place of `std::`, the sums have the same bits too.
#include <cstddef>
#include <cstdio>
#include <functional>
#include <iostream>
#include <skepu/portable.hpp>
#include <skepu/skepu.hpp>

#include "hash.hpp"

namespace portable = skepu::portable;

struct Option {
  double spot, strike, rate, volatility, years;
};

/// A standard normal number, by Box and Muller's method.
SKEPU_FUNCTION double normal(skepu::Random<>& random) {
  constexpr double kTwoPi = 6.283185307179586;
  const double radius = portable::sqrt(-2 * portable::log(1 - random.getNormalized()));
  return radius * portable::cos(kTwoPi * random.getNormalized());
}

/// The discounted payoff of one path, and its square.
SKEPU_FUNCTION skepu::multiple<double, double> payoff(skepu::Random<2>& random, Option option) {
  const double spread = option.volatility * portable::sqrt(option.years);
  const double price = option.spot * portable::exp(spread * normal(random) - spread * spread / 2);
  const double gain =
      portable::fmax(price - option.strike * portable::exp(-option.rate * option.years), 0.0);
  return skepu::ret(gain, gain * gain);
}

double blackScholes(const Option& option) {
  const auto below = [](double x) { return portable::erfc(-x / portable::sqrt(2.0)) / 2; };
  const double spread = option.volatility * portable::sqrt(option.years);
  const double strike = option.strike * portable::exp(-option.rate * option.years);
  const double d = portable::log(option.spot / strike) / spread + spread / 2;
  return option.spot * below(d) - strike * below(d - spread);
}

int main() {
  constexpr Option kOption{100, 105, 0.05, 0.2, 1};
  constexpr std::size_t kPaths = 1 << 22;

  skepu::PRNG stream(2024);
  auto simulate = skepu::MapReduce<0>(skepu::fn<payoff>, std::plus<double>());
  simulate.setPRNG(stream).setDefaultSize(kPaths);
  const auto [sum, sumOfSquares] = simulate(kOption);

  const double mean = sum / kPaths;
  const double error = portable::sqrt((sumOfSquares / kPaths - mean * mean) / kPaths);
  std::printf("Black-Scholes: %.4f\nMonte Carlo:   %.4f +- %.4f", blackScholes(kOption), mean,
              error);
  std::cout << " from " << kPaths << " paths on " << simulate.lastBackend().getType() << '\n';
  const double sums[] = {sum, sumOfSquares};
  std::cout << "Hash: " << hashOf(sums) << '\n';
}
