// The workloads: the one file with kernels. To add one, write a struct as problem.hpp describes,
// and list it in allWorkloads().
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "check.hpp"
#include "problem.hpp"
#include "skepu/portable.hpp"

namespace tool {

using Floats = skepu::Vector<float>;

constexpr int kDegree = 256;

SKEPU_FUNCTION inline float same(float x) { return x; }
SKEPU_FUNCTION inline float triad(float a, float b) { return a + 3 * b; }

SKEPU_FUNCTION inline float smoothed(skepu::Region1D<float> r) {
  return 0.2F * r(-1) + 0.5F * r(0) + 0.3F * r(1);
}

/// Horner's rule: one long chain of multiplications and additions.
SKEPU_FUNCTION inline float polynomial(float x) {
  float sum = 1;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int k = 0; k < kDegree; ++k) sum = sum * x + 0.5F;
  return sum;
}

/// The same polynomial as a geometric series, in closed form.
inline double expectedPolynomial(std::size_t i) {
  const double x = noise(i, 0);
  const double power = std::pow(x, kDegree);
  return power + 0.5 * (1 - power) / (1 - x);
}

/// Black and Scholes's price of a call option with a strike of 30, a rate of 2 % and a volatility
/// of 30 %. `x` sets the stock's price and the years.
SKEPU_FUNCTION inline float optionPrice(float x) {
  namespace portable = skepu::portable;
  constexpr float kRootOfHalf = 0.70710678F;
  const float spot = 40 + 20 * x, years = 0.5F + x, spread = 0.3F * portable::sqrt(years);
  const float d = (portable::log(spot / 30) + 0.065F * years) / spread;
  return spot / 2 * portable::erfc(-d * kRootOfHalf) -
         15 * portable::exp(-0.02F * years) * portable::erfc((spread - d) * kRootOfHalf);
}

inline double expectedOptionPrice(std::size_t i) {
  const auto below = [](double d) { return (1 + std::erf(d / std::sqrt(2.0))) / 2; };
  const double spot = 40 + 20.0 * noise(i, 0), years = 0.5 + noise(i, 0);
  const double strike = 30 * std::exp(-0.02 * years), spread = 0.3 * std::sqrt(years);
  const double middle = std::log(spot / strike) / spread;
  return spot * below(middle + spread / 2) - strike * below(middle - spread / 2);
}

struct Copy {
  explicit Copy(std::size_t size) : a(size), result(size) {}
  static auto skeleton() { return skepu::Map(skepu::fn<same>); }
  auto inputs() { return std::tie(a); }
  std::string fault() const {
    return faultOfElements(result, a.size(), [](std::size_t i) { return noise(i, 0); });
  }

  Floats a, result;
};

struct Triad {
  explicit Triad(std::size_t size) : a(size), b(size), result(size) {}
  static auto skeleton() { return skepu::Map(skepu::fn<triad>); }
  auto inputs() { return std::tie(a, b); }
  std::string fault() const {
    return faultOfElements(result, a.size(),
                           [](std::size_t i) { return noise(i, 0) + 3.0 * noise(i, 1); });
  }

  Floats a, b, result;
};

struct Sum {
  explicit Sum(std::size_t size) : a(size) {}
  static auto skeleton() { return skepu::Reduce(std::plus<float>()); }
  auto inputs() { return std::tie(a); }
  std::string fault() const {
    return faultOfSum(result, a.size(), [](std::size_t i) { return noise(i, 0); });
  }

  Floats a;
  float result = 0;
};

struct Dot {
  explicit Dot(std::size_t size) : a(size), b(size) {}
  static auto skeleton() { return skepu::MapReduce(std::multiplies<float>(), std::plus<float>()); }
  auto inputs() { return std::tie(a, b); }
  std::string fault() const {
    return faultOfSum(result, a.size(),
                      [](std::size_t i) { return double{noise(i, 0)} * noise(i, 1); });
  }

  Floats a, b;
  float result = 0;
};

struct RunningSum {
  explicit RunningSum(std::size_t size) : a(size), result(size) {}
  static auto skeleton() { return skepu::Scan(std::plus<float>()); }
  auto inputs() { return std::tie(a); }
  std::string fault() const {
    std::vector<double> sums(std::min(a.size(), kNoisePeriod) + 1);
    for (std::size_t i = 1; i < sums.size(); ++i) sums[i] = sums[i - 1] + noise(i - 1, 0);
    return faultOfElements(result, a.size(), [&](std::size_t i) {
      const std::size_t periods = i / kNoisePeriod;
      return static_cast<double>(periods) * sums.back() + sums[i % kNoisePeriod + 1];
    });
  }

  Floats a, result;
};

struct Stencil {
  explicit Stencil(std::size_t size) : a(size), result(size) {}
  static auto skeleton() { return skepu::MapOverlap(skepu::fn<smoothed>); }
  auto inputs() { return std::tie(a); }
  std::string fault() const {
    return faultOfElements(result, a.size(), [last = a.size() - 1](std::size_t i) {
      return 0.2 * noise(i == 0 ? 0 : i - 1, 0) + 0.5 * noise(i, 0) +
             0.3 * noise(std::min(i + 1, last), 0);
    });
  }

  Floats a, result;
};

/// The matrix has as few rows as hold `size` elements, all but less than one for each row.
struct RowSums {
  static constexpr std::size_t kLongestRow = 1000;

  explicit RowSums(std::size_t size)
      : result((size + kLongestRow - 1) / kLongestRow), a(result.size(), size / result.size()) {}
  static auto skeleton() { return skepu::Reduce(std::plus<float>()); }
  auto inputs() { return std::tie(a); }
  std::string fault() const {
    return faultOfElements(result, a.size(), [cols = a.total_cols()](std::size_t row) {
      double sum = 0;
      for (std::size_t col = 0; col < cols; ++col) sum += noise(row * cols + col, 0);
      return sum;
    });
  }

  Floats result;
  skepu::Matrix<float> a;
};

struct Polynomial {
  explicit Polynomial(std::size_t size) : a(size), result(size) {}
  static auto skeleton() { return skepu::Map(skepu::fn<polynomial>); }
  auto inputs() { return std::tie(a); }
  std::string fault() const { return faultOfElements(result, a.size(), expectedPolynomial); }

  Floats a, result;
};

struct PolynomialSum {
  explicit PolynomialSum(std::size_t size) : a(size) {}
  static auto skeleton() { return skepu::MapReduce(skepu::fn<polynomial>, std::plus<float>()); }
  auto inputs() { return std::tie(a); }
  std::string fault() const { return faultOfSum(result, a.size(), expectedPolynomial); }

  Floats a;
  float result = 0;
};

struct BlackScholes {
  explicit BlackScholes(std::size_t size) : a(size), result(size) {}
  static auto skeleton() { return skepu::Map(skepu::fn<optionPrice>); }
  auto inputs() { return std::tie(a); }
  std::string fault() const { return faultOfElements(result, a.size(), expectedOptionPrice); }

  Floats a, result;
};

std::vector<Workload> allWorkloads() {
  return {
      workloadOf<Triad>("triad", "Map, a + 3 b", Bound::Memory),
      workloadOf<Sum>("sum", "Reduce, the sum of a vector", Bound::Memory),
      workloadOf<Dot>("dot", "MapReduce, a dot product", Bound::Memory),
      workloadOf<RowSums>("row-sums", "Reduce, the sums of rows of up to 1000", Bound::Memory),
      workloadOf<RunningSum>("scan", "Scan, the running sums of a vector", Bound::Memory),
      workloadOf<Stencil>("stencil", "MapOverlap, a mean of three neighbours", Bound::Memory),
      workloadOf<Polynomial>("poly", "Map, a polynomial of degree 256", Bound::Arithmetic),
      workloadOf<PolynomialSum>("poly-sum", "MapReduce, the sum of a polynomial of degree 256",
                                Bound::Arithmetic),
      workloadOf<BlackScholes>("black-scholes", "Map, the prices of options", Bound::Arithmetic),
  };
}

Workload copyWorkload() { return workloadOf<Copy>("copy", "Map, a copy", Bound::Memory); }

}  // namespace tool
