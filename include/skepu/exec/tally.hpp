// Running a call whose steps add to counters. Each place has its own, which are summed afterwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "skepu/core/tally.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

/// A container of integers that is a call's first argument, and none of its operands.
struct Counts {
  const Buffer* buffer;
  const std::string* label;
  std::uint64_t most;  ///< That an element can hold.
};

/// Overwrites `counts` with the sums of what `add` counts. A call that fails leaves them as they
/// were; so does one in which a count is too large for them, which throws ShapeError.
void executeTally(const Call& asked, const Counts& counts,
                  FunctionRef<void(const Share&, const Tally&)> add);

}  // namespace skepu::detail
