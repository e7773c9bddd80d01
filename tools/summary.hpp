// The figures that are derived from the times.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "report.hpp"

namespace tool {

/// From which size on the faster of one group of back ends beats the faster of another.
struct Crossover {
  std::string workload;
  Situation situation{};
  std::string winner, loser;        ///< "openmp" and "cpu", or "devices" and "host".
  std::optional<std::size_t> from;  ///< Empty if the winner loses at the largest size.
};

/// A workload that is bound by memory, resident, at the largest size that was measured.
struct Bandwidth {
  std::string workload;
  Contender contender{};
  std::size_t size = 0;
  double bytesPerSecond = 0;
  /// The peak is the fastest copy on the same side. Empty if the data may fit a cache.
  std::optional<double> shareOfPeak;
};

/// The times of `auto` or `tuned`, divided by those of the best fixed back end.
struct Nearness {
  std::optional<std::string> workload;  ///< Empty for all together.
  std::optional<Situation> situation;   ///< Empty for all together.
  Contender contender{};
  std::size_t cases = 0;
  std::size_t leftOut = 0;  ///< The cases in which only a fixed back end has a time.
  double geometricMean = 0;
  double worst = 0;
  double meanOfFirstCalls = 0, worstOfFirstCalls = 0;  ///< The same for `Result::firstCalls`.
  std::string worstWorkload;
  Result worstResult;
  Contender bestAtWorst{};
};

struct Summary {
  std::vector<Crossover> crossovers;
  std::vector<Bandwidth> bandwidths;
  std::vector<Nearness> nearness;
  std::vector<std::string> faults;  ///< A line for each wrong result.
};

Summary summarise(const Report& report);

/// The fastest measured result among the contenders that `isMember` accepts; null if there is none.
const Result* fastestOf(const WorkloadReport& report, Situation situation, std::size_t size,
                        bool (*isMember)(Contender));

}  // namespace tool
