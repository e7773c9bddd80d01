// Estimator: the compute time of each option, from the best evidence that there is.
#pragma once

#include "tune/timings.hpp"

namespace skepu::detail {

/// A pure function of its arguments, to which it refers. This run's timings come first, then a
/// stored model, and then the built-in models.
class Estimator {
 public:
  /// `otherSizes` is the function's cost as calls of any size have shown it. `stored` may be null.
  Estimator(Form form, const Load& load, const SizeTimings& timings, const FunctionCost& otherSizes,
            const Model* stored);

  Estimate of(const Option& option) const;
  /// One core first.
  Estimates within(const Limits& limits) const;

  const FunctionCost& cost() const { return cost_; }
  /// Whether anything has been measured at this size, in this run or before.
  bool hasEvidence() const;

 private:
  Times unmeasuredTimes(const Option& option) const;

  Form form_;
  const Load& load_;
  const SizeTimings& timings_;
  const Model* stored_;
  FunctionCost cost_;
};

/// Whether a measurement is far from the model's time, as after the function was rewritten.
bool contradicts(const SizeTimings& timings, const Model& model);

}  // namespace skepu::detail
