// The one driver: every call of every pattern goes through `runCall`.
#pragma once

#include <cstddef>

#include "cluster/job.hpp"
#include "exec/schedule/pattern.hpp"
#include "runtime/rank_info.hpp"
#include "skepu/exec/driver.hpp"

namespace skepu::detail {

/// Replaces the driver for the calls of one skeleton. The tuner is one.
class Interceptor {
 public:
  /// May run `pattern` on copies of the operands, but leaves the call's own as they are.
  virtual void take(const Call& call, Pattern& pattern) = 0;

 protected:
  ~Interceptor() = default;
};

/// How a call was run, which tells its pattern where the partial results are.
enum class Ran {
  No,               ///< An Interceptor took it. The pattern must store no result.
  Alone,            ///< In this process.
  SplitAmongRanks,  ///< The pattern's partial result is now the join of all.
  OnEveryRank,      ///< It is now that of rank 0.
};

/// Chooses a back end and runs the call on it, with the other ranks if there are any.
Ran runCall(const Call& call, Pattern& pattern);

/// The number of ranks that `runCall` would run the call on.
inline std::size_t ranksOf(const Call& call) {
  return call.settings.interceptor == nullptr && isCollectiveCall() ? rankInfo().ranks : 1;
}

}  // namespace skepu::detail
