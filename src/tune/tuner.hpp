// Fitting a model to a trial.
#pragma once

#include <cstddef>
#include <vector>

#include "tune/model.hpp"
#include "tune/trial.hpp"

namespace skepu::detail {

/// Times a Trial for each option at growing sizes, within a time budget, and fits a curve to each.
/// It refers to the trial and the stopwatch, which must outlive it.
class Tuner {
 public:
  Tuner(Trial& trial, const Limits& limits, Stopwatch& stopwatch)
      : trial_(trial), limits_(limits), stopwatch_(stopwatch) {}

  /// Measures every option within the limits, in about a second unless single iterations take long.
  Model fit(Form form);

  /// The CPU's best fraction beside all the devices, for each of `sizes`, which may exceed the
  /// trial's.
  std::vector<float> fitCpuFractions(const std::vector<std::size_t>& sizes);

  /// After either: the relative speed of each of `devices()`, or 0 for one that was not used. Empty
  /// if no call was split among devices.
  const std::vector<float>& speeds() const { return speeds_; }

 private:
  /// The samples of one option, and the curve fitted to them.
  struct Series {
    Option option;
    std::vector<Curve::Point> samples = {};
    std::size_t reach = 0;  // The largest size that was sampled.
    Curve curve = {};
  };

  std::vector<Option> candidates() const;
  double workPerSize() const;
  double leastSlopeOf(const Series& series) const;
  bool sample(Series& series, std::size_t size);
  /// Samples ever larger sizes. Null if not even the smallest can run.
  const Series* sweep(const Option& option, double deadline);
  bool isOutclassed(const Series& series) const;
  void measureSpeeds(const Series& series);

  /// The CPU fraction at which both sides would end together, or 0 if that gains too little.
  float balancedFraction(const Series& host, const Series& devices, std::size_t size) const;
  /// The two sides slow each other down, so the best CPU fraction is a multiple of the balanced
  /// one. This measures that factor.
  float measureHybridFactor(const Series& host, const Series& devices);

  Trial& trial_;
  Limits limits_;
  Stopwatch& stopwatch_;
  std::vector<Series> series_;
  std::vector<float> speeds_;
};

}  // namespace skepu::detail
