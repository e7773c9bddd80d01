// Measuring all that the options ask for.
#pragma once

#include <functional>
#include <string>

#include "report.hpp"

namespace tool {

/// Is told what is being measured now, or "" when the terminal must be left free.
using Progress = std::function<void(const std::string&)>;

Report runSweep(const Options& options, const Machine& machine, const Progress& progress);

}  // namespace tool
