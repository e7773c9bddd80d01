#include "check.hpp"

#include <algorithm>
#include <cmath>

#include "noise.hpp"
#include "text.hpp"

namespace tool {
namespace {

constexpr std::size_t kMostCheckedInFull = std::size_t{1} << 18;
constexpr std::size_t kSamples = 128;

// A float rounds by 6e-8, and no workload lets more than about 30 such errors add up.
constexpr double kTolerance = 4e-6;

bool isNear(double value, double expected) {
  return std::abs(value - expected) <= kTolerance * std::abs(expected);
}

std::string mismatch(const std::string& what, double value, double expected) {
  return what + " is " + significant(value, 8) + ", but should be " + significant(expected, 8);
}

}  // namespace

std::string faultOfElements(const skepu::Vector<float>& result, std::size_t inputs,
                            const ValueAt& expected) {
  const std::size_t size = result.size();
  const std::size_t samples = inputs <= kMostCheckedInFull ? size : std::min(size, kSamples);
  for (std::size_t k = 0; k < samples; ++k) {
    const std::size_t i = samples == size ? k : (size - 1) * k / (samples - 1);
    if (!isNear(result(i), expected(i))) {
      return mismatch("element " + std::to_string(i), result(i), expected(i));
    }
  }
  return {};
}

std::string faultOfSum(float result, std::size_t count, const ValueAt& term) {
  double sum = 0;
  for (std::size_t i = 0; i < std::min(count, kNoisePeriod); ++i) {
    const std::size_t repeats = (count - i + kNoisePeriod - 1) / kNoisePeriod;
    sum += static_cast<double>(repeats) * term(i);
  }
  return isNear(result, sum) ? "" : mismatch("the sum", result, sum);
}

}  // namespace tool
