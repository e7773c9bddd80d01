// Which elements the operands of a call may share. Steps run in any order, so no step may write
// what another one reads or writes.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/exec/call.hpp"

namespace skepu::detail {

/// Throws ShapeError if the steps would race. The two operands have one buffer.
void checkSharing(const Call& call, const Operand& out, const Operand& other);

/// The same for all operands of a call that is laid out.
inline void checkAliasing(const Call& call) {
  const std::span<const Operand> operands = call.operands;
  for (std::size_t i = 0; i < operands.size() && operands[i].writes; ++i) {
    for (const Operand& other : operands.subspan(i + 1)) {
      if (other.buffer == operands[i].buffer) checkSharing(call, operands[i], other);
    }
  }
}

}  // namespace skepu::detail
