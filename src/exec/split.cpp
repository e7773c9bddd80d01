#include "exec/split.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "exec/footprint.hpp"
#include "exec/load.hpp"
#include "exec/portions.hpp"
#include "skepu/core/tree.hpp"

namespace skepu::detail {
namespace {

constinit thread_local const ForcedSplit* forced = nullptr;

Parts wholeIn(const Call& call, Place place) {
  Parts parts;
  if (call.lo() != call.hi()) parts.push({call.lo(), call.hi(), place});
  return parts;
}

/// Hands the steps from `step` on to `place`, as nearly as the call allows.
void cut(const Call& call, Parts& parts, std::size_t step, Place place) {
  if (step >= call.hi() || parts.isFull()) return;
  const Grain grain = grainOf(call);
  step = grain.startOf(grain.groupOf(step));
  Part& last = parts.back();
  if (step > last.lo && canCut(call, step)) {
    last.hi = step;
    parts.push({step, call.hi(), place});
  } else if (step <= last.lo || last.place == nullptr) {
    last.place = place;
  }
}

/// Cuts are round numbers, so that a share is a few subtrees of a fold; that moves each by at most
/// 1/64 of a share.
Parts cutInProportion(const Call& call, const Portions& portions, bool rounds) {
  const Grain grain = grainFor(call, portions.size());
  const auto first = static_cast<double>(grain.groupOf(call.lo()));
  const auto groups = static_cast<double>(grain.groupOf(call.hi() - 1) + 1) - first;
  Parts parts = wholeIn(call, portions[0].place);
  double before = 0;
  for (std::size_t i = 1; i < portions.size(); ++i) {
    before += portions[i - 1].fraction;
    const double smaller = std::min(portions[i - 1].fraction, portions[i].fraction) * groups;
    const std::size_t round = rounds ? floorPowerOfTwo(static_cast<std::size_t>(smaller / 32)) : 1;
    const double multiple = std::round((first + before * groups) / static_cast<double>(round));
    cut(call, parts, grain.startOf(static_cast<std::size_t>(multiple) * round), portions[i].place);
  }
  return parts;
}

Parts cutAlong(const Call& call, const Footprint& footprint, const Spread& spread) {
  const std::vector<Spread::Piece>& pieces = spread.pieces;
  const bool ascends = footprint.stride > 0;
  Parts parts = wholeIn(call, (ascends ? pieces.front() : pieces.back()).place);
  for (std::size_t k = 1; k < pieces.size(); ++k) {
    const std::size_t i = ascends ? k : pieces.size() - k;
    cut(call, parts, stepAt(call, footprint, pieces[i].begin), pieces[ascends ? i : i - 1].place);
  }
  return parts;
}

bool isAllowed(const Spread& spread, const Choice& choice) {
  return spread.cpuShare == choice.cpuShare &&
         std::ranges::all_of(spread.pieces, [&](const Spread::Piece& piece) {
           return piece.place == nullptr
                      ? choice.cpuShare != 0
                      : std::ranges::count(choice.devices, piece.place->index()) != 0;
         });
}

/// Whether so little of `range` lies outside the spread that its outer pieces can take that too.
bool reaches(const Spread& spread, Interval range) {
  return range.size() - overlap(range, spread.covered).size() <= range.size() / 64;
}

/// Follows the operand that is spread most widely; of those, one that is read, and the largest. It
/// must lie in at least `places` places. The parts are empty if there is none such.
Parts followTheData(const Call& call, const Choice& choice, std::size_t places) {
  Parts best;
  std::tuple bestRank{places, false, std::size_t{0}};
  for (const Operand& operand : call.operands) {
    if (!isSliced(operand)) continue;
    const Interval range = touchedHere(call, operand);
    const auto copies = stateOf(operand).inspect();
    const Spread& spread = copies->spread();
    const std::tuple rank{spread.pieces.size(), !overwrites(operand), copies->bytes(range)};
    if (rank <= bestRank || !isAllowed(spread, choice) || !reaches(spread, range) ||
        !copies->isOnAnyDevice(copies->all())) {
      continue;
    }
    const Parts parts = cutAlong(call, withoutHalo(operand.footprint), spread);
    if ((choice.deviceCount != 0 && parts.size() != places) || !fits(call, parts)) continue;
    best = parts;
    bestRank = rank;
  }
  return best;
}

}  // namespace

Grain grainFor(const Call& call, std::size_t parts) {
  const Grain grain = grainOf(call);
  const std::size_t row = call.grid.columns();
  const bool hasManyRows = grain.steps == 1 && call.grid.rank > 1 && call.callsInStep == 1 &&
                           (call.hi() - call.lo()) / row >= 16 * parts;
  return hasManyRows ? Grain{row, call.grid.offset % row} : grain;
}

bool canCut(const Call& call, std::size_t step) {
  if (call.settings.whyUndivided != nullptr) return false;
  for (const Operand& a : call.operands) {
    for (const Operand& b : call.operands) {
      if (a.writes && b.writes && a.buffer == b.buffer &&
          !overlap(touched(a.footprint, call.lo(), step), touched(b.footprint, step, call.hi()))
               .empty()) {
        return false;
      }
    }
  }
  return true;
}

std::size_t stepAt(const Call& call, const Footprint& footprint, std::size_t element) {
  if (footprint.bounds != nullptr) {
    const std::span begins(footprint.bounds->begins, call.steps);
    return static_cast<std::size_t>(std::ranges::lower_bound(begins, element) - begins.begin());
  }
  const std::size_t stride = magnitude(footprint.stride);
  if (footprint.stride < 0)
    return element > footprint.first ? 0 : (footprint.first - element) / stride + 1;
  const std::size_t item = divideUp(std::max(element, footprint.first) - footprint.first, stride);
  return Grain{footprint.period, footprint.phase}.startOf(item);
}

Parts split(const Call& call, const Choice& choice) {
  const Place first = choice.devices.empty() ? nullptr : &choice.device(0);
  if (call.lo() == call.hi()) return {};
  if (forced != nullptr) {
    Parts parts = wholeIn(call, first);
    for (const ForcedSplit::Cut& at : forced->cuts()) cut(call, parts, at.step, at.place);
    return parts;
  }
  if (choice.isOnePlace()) return wholeIn(call, first);
  const Portions portions = apportion(call, choice);
  const bool mayFollow = undividedArgument(call) == 0;
  const Parts followed = mayFollow ? followTheData(call, choice, portions.size()) : Parts();
  if (!followed.empty()) return followed;
  const Parts rounded = cutInProportion(call, portions, true);
  if (fits(call, rounded)) return rounded;
  const Parts exact = cutInProportion(call, portions, false);
  return fits(call, exact) ? exact : rounded;
}

bool fits(const Call& call, const Parts& parts) {
  return std::ranges::all_of(parts, [&](const Part& part) {
    return part.place == nullptr ||
           bytesToHold(call, part.lo, part.hi) <= part.place->info().memory;
  });
}

void noteSpread(const Call& call, const Choice& choice, const Parts& parts) {
  for (const Operand& operand : call.operands) {
    if (!isSliced(operand)) continue;
    const Interval range = touchedHere(call, operand);
    const auto copies = stateOf(operand).lock();
    Spread& spread = copies->spread();
    // A call over a range leaves a spread that serves, or calls over shifted ranges would push each
    // other's cuts along for ever.
    if (range != copies->all() && spread.pieces.size() >= parts.size() &&
        isAllowed(spread, choice) &&
        (reaches(spread, range) || range.size() <= spread.covered.size())) {
      continue;
    }
    spread.covered = range;
    spread.cpuShare = choice.cpuShare;
    spread.pieces.clear();
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Part& part = parts[operand.footprint.stride > 0 ? k : parts.size() - 1 - k];
      const Interval own = touched(withoutHalo(operand.footprint), part.lo, part.hi);
      if (!own.empty())
        spread.pieces.push_back({spread.pieces.empty() ? 0 : own.begin, part.place});
    }
  }
}

ForcedSplit::ForcedSplit(std::vector<Cut> cuts) : cuts_(std::move(cuts)), outer_(forced) {
  forced = this;
}

ForcedSplit::~ForcedSplit() { forced = outer_; }

const ForcedSplit* ForcedSplit::current() { return forced; }

}  // namespace skepu::detail
