// The files that the options ask for.
#pragma once

#include <string>
#include <vector>

#include "report.hpp"
#include "summary.hpp"

namespace tool {

/// Throws UsageError unless every file can be written. It leaves nothing changed.
void checkOutputFiles(const Options& options);

/// Replaces each file in one step. Returns a line for each that failed, whose old contents stay.
std::vector<std::string> writeOutputFiles(const Report& report, const Summary& summary);

}  // namespace tool
