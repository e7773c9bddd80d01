// The sentence with which a report opens.
#include <algorithm>

#include "formats.hpp"
#include "text.hpp"

namespace tool {
namespace {

/// The crossovers of `winner` in the first situation, in words. Empty if there are none.
std::string onCrossovers(const Report& report, const Summary& summary, const std::string& winner) {
  std::vector<Crossover> all = summary.crossovers;
  std::erase_if(all, [&](const Crossover& any) {
    return any.winner != winner || any.situation != report.options.situations.front();
  });
  if (all.empty()) return {};
  const std::string subject = winner == "openmp"            ? "OpenMP is"
                              : report.machine.isEmulated() ? "the emulated device is"
                                                            : "the GPU is";
  const std::string loser = winner == "openmp" ? "one core" : "the CPU";
  const std::size_t losses = std::erase_if(all, [](const Crossover& any) { return !any.from; });
  if (all.empty()) return subject + " no faster than " + loser + " at the largest size";

  const auto [first, last] = std::ranges::minmax(all, {}, &Crossover::from);
  const auto from = [](const Crossover& any) {
    return "from " + grouped(any.from.value_or(0)) + " elements for " + any.workload;
  };
  std::string text = subject + " faster than " + loser + ' ' + from(first);
  if (last.from != first.from) text += " and, at the latest, " + from(last);
  if (losses != 0) text += ", but not for " + std::to_string(losses) + " of the workloads";
  return text;
}

}  // namespace

std::string conclusionOf(const Report& report, const Summary& summary) {
  if (!summary.faults.empty()) return "Some results were WRONG; they are listed below the plots.";
  std::vector<std::string> clauses;
  for (const char* winner : {"devices", "openmp"}) {
    const std::string clause = onCrossovers(report, summary, winner);
    if (clauses.empty() && !clause.empty())
      clauses.push_back("When " + descriptionOf(report.options.situations.front()) + ", " + clause);
  }
  for (const Nearness& nearness : summary.nearness) {
    if (nearness.contender != Contender::Auto || nearness.workload || nearness.situation) continue;
    clauses.push_back("Auto takes " + fixed(nearness.geometricMean, 2) +
                      " times as long as the best fixed back end on average");
  }
  return clauses.empty() ? "Every result was right." : joined(clauses, "; ") + '.';
}

}  // namespace tool
