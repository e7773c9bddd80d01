#include "exec/rank_split.hpp"

#include <algorithm>

#include "exec/footprint.hpp"
#include "exec/split.hpp"

namespace skepu::detail {
namespace {

using Cuts = std::span<std::size_t>;

void cutEvenly(const Call& call, Cuts cuts) {
  const std::size_t ranks = cuts.size() - 1;
  const Grain grain = grainFor(call, ranks);
  const std::size_t groups = grain.groupOf(call.steps - 1) + 1;
  for (std::size_t rank = 1; rank < ranks; ++rank) {
    cuts[rank] = std::min(grain.startOf(evenCut(groups, rank, ranks)), call.steps);
  }
}

/// False if the input does not lie on the ranks in order, or that would give one of them twice its
/// due. Moving the data then costs less.
bool cutAlongHomes(const Call& call, const Operand& input, Cuts cuts) {
  const std::size_t ranks = cuts.size() - 1;
  const std::size_t most = 2 * divideUp(call.steps, ranks);
  const Footprint footprint = withoutHalo(input.footprint);
  const auto copies = stateOf(input).inspect();
  for (std::size_t rank = 1; rank < ranks; ++rank) {
    const Interval home = copies->directory().homeOf(rank).extent();
    cuts[rank] = std::min(stepAt(call, footprint, home.begin), call.steps);
    if (home.empty() || cuts[rank] - cuts[rank - 1] > most) return false;  // Huge if it falls.
  }
  return call.steps - cuts[ranks - 1] <= most;
}

/// It follows the input with the most bytes to move.
bool followTheHomes(const Call& call, Cuts cuts) {
  const Operand* largest = nullptr;
  std::size_t mostBytes = 0;
  for (const Operand& operand : call.operands) {
    const Footprint& footprint = operand.footprint;
    if (!isSliced(operand) || overwrites(operand) || footprint.stride <= 0) continue;
    const std::size_t bytes = touchedInAll(call, operand).size() * stateOf(operand).elementSize();
    if (bytes <= mostBytes || !stateOf(operand).isSharedOut()) continue;
    largest = &operand;
    mostBytes = bytes;
  }
  return largest != nullptr && cutAlongHomes(call, *largest, cuts);
}

/// Whether a step only helps the one before it to its result, as a piece of a long row does.
bool continuesResult(const Call& call, std::size_t step) {
  const Footprint& first = call.operands.front().footprint;
  return first.bounds != nullptr && touched(first, step, step + 1).empty();
}

/// Moves the cuts to where the call allows them.
void mendCuts(const Call& call, Cuts cuts) {
  if (call.grain == 1 && std::ranges::none_of(call.operands, &Operand::writes)) return;
  const Grain grain = grainOf(call);
  for (std::size_t rank = cuts.size() - 2; rank > 0; --rank) {
    std::size_t& step = cuts[rank];
    if (grain.steps != 1 && step < call.steps) step = grain.startOf(grain.groupOf(step));
    while (step < cuts[rank + 1] && continuesResult(call, step)) ++step;
    if (step < cuts[rank + 1] && !canCut(call, step)) step = cuts[rank + 1];
  }
}

}  // namespace

void cutForRanks(const Call& call, std::span<std::size_t> cuts) {
  std::ranges::fill(cuts, call.steps);
  cuts.front() = 0;
  if (call.steps == 0) return;
  if (!followTheHomes(call, cuts)) cutEvenly(call, cuts);
  mendCuts(call, cuts);
}

}  // namespace skepu::detail
