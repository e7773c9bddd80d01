// What an operand's footprint means for a range of steps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "memory/interval_set.hpp"
#include "runtime/text.hpp"
#include "skepu/exec/call.hpp"

namespace skepu::detail {

/// The smallest interval that holds every element which the steps [lo, hi) touch.
inline Interval touched(const Footprint& footprint, std::size_t lo, std::size_t hi) {
  if (lo >= hi || footprint.width == 0) return {};
  const auto startOf = [&](std::size_t step) {
    std::size_t item = step + footprint.phase;
    if (footprint.period != 1) item /= footprint.period;
    return footprint.first + item * static_cast<std::size_t>(footprint.stride);  // May count down.
  };
  const std::size_t a = startOf(lo);
  const std::size_t b = startOf(hi - 1);
  return {std::min(a, b), std::max(a, b) + footprint.width};
}

/// Whether a call replaces all that it touches of the operand, so that the old values need not
/// move.
inline bool overwrites(const Operand& operand) {
  return operand.writes && operand.role == Role::Element &&
         (operand.footprint.stride == 1 || operand.footprint.stride == -1);
}

/// As in `argument 2 ("weights")`.
inline std::string nameOf(const Operand& operand) {
  const bool labelled = operand.label != nullptr && !operand.label->empty();
  return concat("argument ", operand.argument, labelled ? " (" + quote(*operand.label) + ')' : "");
}

}  // namespace skepu::detail
