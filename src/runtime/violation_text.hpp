// The message for a failed check.
#pragma once

#include <string>

#include "skepu/runtime/violation.hpp"

namespace skepu::detail {

/// What went wrong, and how to fix it. `operand` names the proxy's argument, if that is known.
std::string describe(const Violation& violation, const std::string& operand = {});

}  // namespace skepu::detail
