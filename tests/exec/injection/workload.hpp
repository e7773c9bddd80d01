// A program that uses every way in which data reaches a device or leaves it, beside a plain model.
#pragma once

#include <string>

#include "skepu/core/function_ref.hpp"

namespace support {

struct Verdict {
  int errors = 0;     ///< The steps that threw.
  std::string wrong;  ///< The first broken promise, or empty.
};

/// Runs each step. One that throws must throw a typed error and leave no wrong data. It then calls
/// `endFailures`, mends what was lost, and takes the step again: on the host, after a sticky fault.
Verdict runWorkload(skepu::detail::FunctionRef<void()> endFailures);

}  // namespace support
