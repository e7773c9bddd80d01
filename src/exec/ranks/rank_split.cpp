// Splitting a call's iterations among ranks.
#include <algorithm>

#include "exec/call/footprint.hpp"
#include "exec/ranks/rank_call.hpp"
#include "exec/schedule/split.hpp"

namespace skepu::detail {
namespace {

using Cuts = std::span<std::size_t>;

void cutEvenly(const Call& call, Cuts cuts) {
  const std::size_t ranks = cuts.size() - 1;
  const Grain grain = grainFor(call, ranks);
  const std::size_t groups = grain.groupOf(call.iterations - 1) + 1;
  for (std::size_t rank = 1; rank < ranks; ++rank) {
    cuts[rank] = std::min(grain.startOf(evenCut(groups, rank, ranks)), call.iterations);
  }
}

/// Cuts where the input's distribution over the ranks does. False if the input does not lie on the
/// ranks in order, or a rank would get over twice the average; moving the data then costs less.
bool cutAlongHomes(const Call& call, const Footprint& footprint, const Directory& directory,
                   Cuts cuts) {
  const std::size_t ranks = cuts.size() - 1;
  const std::size_t most = 2 * divideUp(call.iterations, ranks);
  for (std::size_t rank = 1; rank < ranks; ++rank) {
    const Interval home = directory.homeOf(rank).extent();
    cuts[rank] = std::min(iterationAt(call, footprint, home.begin), call.iterations);
    // Wraps if the cuts descend.
    if (home.empty() || cuts[rank] - cuts[rank - 1] > most) return false;
  }
  return call.iterations - cuts[ranks - 1] <= most;
}

bool followTheHomes(const Call& call, Cuts cuts) {
  bool hasFollowed = false;
  const auto ranksOf = [&](const Operand& operand, const Copies& copies) -> std::size_t {
    const bool serves =
        !overwrites(operand) && operand.footprint.stride > 0 && copies.directory().isSharedOut();
    return serves ? cuts.size() - 1 : 0;
  };
  followTheData(call, ranksOf, [&](const Footprint& footprint, const Copies& copies) {
    hasFollowed = cutAlongHomes(call, footprint, copies.directory(), cuts);
    return true;  // Following a smaller input would move this one, as even cuts do.
  });
  return hasFollowed;
}

/// Whether an iteration has no output of its own and continues the previous one's, as a piece of a
/// long sparse row does.
bool continuesResult(const Call& call, std::size_t iteration) {
  const Footprint& first = call.operands.front().footprint;
  return first.bounds != nullptr && touched(first, iteration, iteration + 1).empty();
}

/// Moves the cuts to where the call allows them.
void legaliseCuts(const Call& call, Cuts cuts) {
  if (call.splitsAmongRanks ||
      (call.grain == 1 && std::ranges::none_of(call.operands, &Operand::writes)))
    return;
  const Grain grain = grainOf(call);
  for (std::size_t rank = cuts.size() - 2; rank > 0; --rank) {
    std::size_t& iteration = cuts[rank];
    if (grain.iterations != 1 && iteration < call.iterations)
      iteration = grain.startOf(grain.groupOf(iteration));
    while (iteration < cuts[rank + 1] && continuesResult(call, iteration)) ++iteration;
    if (iteration < cuts[rank + 1] && !canCut(call, iteration)) iteration = cuts[rank + 1];
  }
}

}  // namespace

void cutForRanks(const Call& call, std::span<std::size_t> cuts) {
  std::ranges::fill(cuts, call.iterations);
  cuts.front() = 0;
  if (call.iterations == 0 || isLeftToFirstRank(call)) return;
  if (!followTheHomes(call, cuts)) cutEvenly(call, cuts);
  legaliseCuts(call, cuts);
}

}  // namespace skepu::detail
