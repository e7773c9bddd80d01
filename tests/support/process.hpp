// For tests of what happens once in a process: its start, its environment and its end.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "skepu/core/function_ref.hpp"

namespace support {

/// Whether this process was started by IN_FRESH_PROCESS.
bool isFreshProcess();

/// Runs the current test again in a new process, with these `NAME=value` settings, and returns
/// false. It must pass there, print nothing to stderr and exit with status 0. In that process the
/// function returns true.
bool continueInFreshProcess(std::initializer_list<std::string> settings);

/// Runs `body` in such a process, and gives all that this printed to stderr up to its end. In that
/// process it gives nothing, and the test should return.
std::optional<std::string> stderrOfFreshProcess(std::initializer_list<std::string> settings,
                                                skepu::detail::FunctionRef<void()> body);

/// The rest of the test runs in a new process.
#define IN_FRESH_PROCESS(...) \
  if (!::support::continueInFreshProcess({__VA_ARGS__})) return

}  // namespace support
