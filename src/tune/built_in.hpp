// The built-in models: the first guess at an option that has not been measured.
#pragma once

#include "tune/model.hpp"

namespace skepu::detail {

/// The time that one core takes for a unit of work. The default is that of a memory-bound function
/// whose data is in the cache.
struct FunctionCost {
  float likely = 0.2e-3F;
  float least = 0.02e-3F;  ///< Equal to `likely` once one core has been timed.
};

/// A call's time is an overhead, which is a property of the back end, plus the time in which one
/// thread or device is busy with the function.
struct Times {
  double overhead, busy;

  double total() const { return overhead + busy; }
};

/// A busy time with the overhead that it is likely to have.
Times timesAround(Form form, const Option& option, double busy);
Times likelyTimes(Form form, const Option& option, const Load& load, const FunctionCost& cost);
/// The time if the machine suits the option better than the models assume.
double hopedTime(Form form, const Option& option, const Load& load, const FunctionCost& cost);

/// The inverse of `likelyTimes`.
FunctionCost costFrom(const Option& option, const Load& load, double busy);

/// What a byte costs a usual machine once the data has outgrown the caches.
double timePerUncachedByte(const Option& option);

const Bus& builtInBus();

/// What starting CUDA takes, up to the end of the first launch.
inline constexpr double kTimeToStartCuda = 250e3;

}  // namespace skepu::detail
