// Laying out and running a call over all pairs. Its operands are the outputs, the vertical inputs,
// the horizontal ones, and the proxies.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

struct PairOperands {
  std::size_t outputs, vertical, horizontal;
};

/// Lays out a call with a step for each element of its first output, a matrix, and runs it as
/// `execute` does. `adds` says that the steps read the outputs too.
void executePairs(Call& call, const PairOperands& counts, bool adds,
                  FunctionRef<void(const Share&)> compute);

/// Lays out a call with a step for each row of the pairs, or each column. `call.callsInStep` is
/// then their length. `extents` has the rows and the columns of a side without an input.
void layOutPairFolds(Call& call, const PairOperands& counts, bool byRows,
                     const std::size_t* extents);

[[noreturn]] void throwCannotAdd(const Settings& settings);

}  // namespace skepu::detail
