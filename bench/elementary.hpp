// The library's side of the benchmarks of skepu::portable, on the global back end.
#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "skepu/portable.hpp"
#include "workloads.hpp"

namespace bench {

BENCH_FUNCTIONS_OF(PortableMath, skepu::portable);

inline constexpr std::size_t kOptions = 1 << 25;

/// Whether `priceAt` gives the prices for `noiseVector(kOptions, 1)`.
inline bool arePrices(const std::function<float(std::size_t)>& priceAt) {
  return holdsAtSamples(kOptions, [&](std::size_t i) {
    return std::fabs(priceAt(i) - optionPrice<StandardMath>(noise<float>(i, 1))) < 5e-5F;
  });
}

/// Arguments from 0 to 20, and the results.
template <class Real>
struct Arguments {
  explicit Arguments(std::size_t size) : in(noiseVector<Real>(size, 1)), out(size) {
    skepu::Map(std::multiplies<Real>())(in, in, skepu::Vector<Real>(size, 20));
  }

  bool areValues(double (*function)(double), const skepu::Vector<Real>& results) const {
    return holdsAtSamples(in.size(), [&](std::size_t i) {
      return isNear(results(i), function(in(i)), sizeof(Real) == 4 ? 1e-6 : 1e-14);
    });
  }

  skepu::Vector<Real> in, out;
};

/// Calls `add(name, which, skeleton, exact)` for each function that has a benchmark.
template <class Real, class Add>
void forEachElementary(const Add& add) {
  namespace portable = skepu::portable;
  const std::string type = sizeof(Real) == 4 ? "/float" : "/double";
  add("exp" + type, Elementary::Exp, skepu::Map(skepu::fn<&portable::exp<Real>>), exp);
  add("log" + type, Elementary::Log, skepu::Map(skepu::fn<&portable::log<Real>>), log);
  add("sin" + type, Elementary::Sin, skepu::Map(skepu::fn<&portable::sin<Real>>), sin);
  add("cos" + type, Elementary::Cos, skepu::Map(skepu::fn<&portable::cos<Real>>), cos);
}

}  // namespace bench
