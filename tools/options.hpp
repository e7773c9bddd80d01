// What the user has asked for.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "contenders.hpp"
#include "machine.hpp"
#include "workload.hpp"

namespace tool {

/// A request that cannot be met. The text names the flag, its value and the mend.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  bool infoOnly = false;
  bool quick = false;
  std::string label;

  std::vector<Workload> workloads;
  std::vector<Contender> contenders;  ///< In the order of kContenders, so the fixed ones first.
  std::vector<Situation> situations;
  std::vector<std::size_t> sizes;  ///< Rising.
  std::size_t tuneSize = 0;
  double callLimit = 0;  ///< Seconds. A call that is expected to take longer is not measured.

  /// Empty for a file that is not wanted.
  std::string jsonFile, csvFile, htmlFile, svgFolder;
};

/// Gives nothing if it has answered `--help` or `--version`. Throws UsageError.
std::optional<Options> parseCommandLine(int argc, const char* const* argv);

}  // namespace tool
