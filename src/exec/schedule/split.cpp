#include "exec/schedule/split.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "device/observe/observer.hpp"
#include "exec/call/footprint.hpp"
#include "exec/call/load.hpp"
#include "exec/schedule/weights.hpp"
#include "skepu/core/tree.hpp"

namespace skepu::detail {
namespace {

constinit thread_local const ForcedSplit* forced = nullptr;

Partitions wholeIn(const Call& call, Location location) {
  Partitions partitions;
  if (call.lo() != call.hi()) partitions.push({call.lo(), call.hi(), location});
  return partitions;
}

/// Hands the iterations from `iteration` on to `location`, as nearly as the call allows.
void cut(const Call& call, Partitions& partitions, std::size_t iteration, Location location) {
  if (iteration >= call.hi() || partitions.isFull()) return;
  const Grain grain = grainOf(call);
  iteration = grain.startOf(grain.groupOf(iteration));
  Partition& last = partitions.back();
  if (iteration > last.lo && canCut(call, iteration)) {
    last.hi = iteration;
    partitions.push({iteration, call.hi(), location});
  } else if (iteration <= last.lo || last.location == nullptr) {
    last.location = location;
  }
}

/// Cuts are round numbers, so that a partition is a few subtrees of a fold; that moves each by at
/// most 1/64 of a partition.
Partitions cutInProportion(const Call& call, const PartitionWeights& weights, bool rounds) {
  const Grain grain = grainFor(call, weights.size());
  const auto first = static_cast<double>(grain.groupOf(call.lo()));
  const auto groups = static_cast<double>(grain.groupOf(call.hi() - 1) + 1) - first;
  Partitions partitions = wholeIn(call, weights[0].location);
  double before = 0;
  for (std::size_t i = 1; i < weights.size(); ++i) {
    before += weights[i - 1].fraction;
    const double smaller = std::min(weights[i - 1].fraction, weights[i].fraction) * groups;
    const std::size_t round = rounds ? floorPowerOfTwo(static_cast<std::size_t>(smaller / 32)) : 1;
    const double multiple = std::round((first + before * groups) / static_cast<double>(round));
    cut(call, partitions, grain.startOf(static_cast<std::size_t>(multiple) * round),
        weights[i].location);
  }
  return partitions;
}

Partitions cutAlong(const Call& call, const Footprint& footprint,
                    const Distribution& distribution) {
  const std::vector<Distribution::Piece>& pieces = distribution.pieces;
  const bool ascends = footprint.stride > 0;
  Partitions partitions = wholeIn(call, (ascends ? pieces.front() : pieces.back()).location);
  for (std::size_t k = 1; k < pieces.size(); ++k) {
    const std::size_t i = ascends ? k : pieces.size() - k;
    cut(call, partitions, iterationAt(call, footprint, pieces[i].begin),
        pieces[ascends ? i : i - 1].location);
  }
  return partitions;
}

bool isAllowed(const Distribution& distribution, const Choice& choice) {
  return distribution.cpuFraction == choice.cpuFraction &&
         std::ranges::all_of(distribution.pieces, [&](const Distribution::Piece& piece) {
           return piece.location == nullptr
                      ? choice.cpuFraction != 0
                      : std::ranges::count(choice.devices, piece.location->index()) != 0;
         });
}

/// Whether so little of `range` lies outside the distribution that its outer pieces can take that
/// too.
bool reaches(const Distribution& distribution, Interval range) {
  return range.size() - overlap(range, distribution.covered).size() <= range.size() / 64;
}

/// Partitions that follow an operand which is already distributed over at least `locations` of the
/// locations that the call may use. Empty if there is no such operand.
Partitions cutAlongDistribution(const Call& call, const Choice& choice, std::size_t locations) {
  Partitions best;
  const auto locationsOf = [&](const Operand& operand, const Copies& copies) -> std::size_t {
    const Distribution& distribution = copies.distribution();
    const bool serves =
        distribution.pieces.size() >= locations && isAllowed(distribution, choice) &&
        reaches(distribution, touchedHere(call, operand)) && copies.isOnAnyDevice(copies.all());
    return serves ? distribution.pieces.size() : 0;
  };
  followTheData(call, locationsOf, [&](const Footprint& footprint, const Copies& copies) {
    const Partitions partitions = cutAlong(call, footprint, copies.distribution());
    if ((choice.deviceCount != 0 && partitions.size() != locations) || !fits(call, partitions))
      return false;
    best = partitions;
    return true;
  });
  return best;
}

}  // namespace

Grain grainFor(const Call& call, std::size_t partitions) {
  const Grain grain = grainOf(call);
  const std::size_t row = call.grid.columns();
  const bool hasManyRows = grain.iterations == 1 && call.grid.rank > 1 &&
                           call.callsPerIteration == 1 &&
                           (call.hi() - call.lo()) / row >= 16 * partitions;
  return hasManyRows ? Grain{row, call.grid.offset % row} : grain;
}

bool canCut(const Call& call, std::size_t iteration) {
  if (call.settings.whyUndivided != nullptr) return false;
  for (const Operand& a : call.operands) {
    for (const Operand& b : call.operands) {
      if (a.writes && b.writes && a.buffer == b.buffer &&
          !overlap(touched(a.footprint, call.lo(), iteration),
                   touched(b.footprint, iteration, call.hi()))
               .empty()) {
        return false;
      }
    }
  }
  return true;
}

std::size_t iterationAt(const Call& call, const Footprint& footprint, std::size_t element) {
  if (footprint.bounds != nullptr) {
    const std::span begins(footprint.bounds->begins, call.iterations);
    return static_cast<std::size_t>(std::ranges::lower_bound(begins, element) - begins.begin());
  }
  const std::size_t stride = magnitude(footprint.stride);
  if (footprint.stride < 0)
    return element > footprint.first ? 0 : (footprint.first - element) / stride + 1;
  const std::size_t item = divideUp(std::max(element, footprint.first) - footprint.first, stride);
  return Grain{footprint.period, footprint.phase}.startOf(item);
}

void followTheData(const Call& call,
                   FunctionRef<std::size_t(const Operand&, const Copies&)> locationsOf,
                   FunctionRef<bool(const Footprint&, const Copies&)> follow) {
  std::tuple best{std::size_t{1}, false, std::size_t{0}};
  for (const Operand& operand : call.operands) {
    if (!isSliced(operand)) continue;
    const auto copies = stateOf(operand).inspect();
    const std::tuple merit{locationsOf(operand, copies.copies), !overwrites(operand),
                           copies->bytes(touchedHere(call, operand))};
    if (merit > best && follow(withoutHalo(operand.footprint), copies.copies)) best = merit;
  }
}

Partitions split(const Call& call, const Choice& choice) {
  const Location first = choice.devices.empty() ? nullptr : &choice.device(0);
  if (call.lo() == call.hi()) return {};
  if (choice.forcedSplit != nullptr) {
    Partitions partitions = wholeIn(call, first);
    for (const ForcedSplit::Cut& at : choice.forcedSplit->cuts())
      cut(call, partitions, at.iteration, at.location);
    return partitions;
  }
  if (choice.isOneLocation()) return wholeIn(call, first);
  const PartitionWeights weights = weightsFor(call, choice);
  const bool mayFollow = undividedArgument(call) == 0;
  const Partitions followed =
      mayFollow ? cutAlongDistribution(call, choice, weights.size()) : Partitions();
  if (!followed.empty()) return followed;
  const Partitions rounded = cutInProportion(call, weights, true);
  if (fits(call, rounded)) return rounded;
  const Partitions exact = cutInProportion(call, weights, false);
  return fits(call, exact) ? exact : rounded;
}

bool fits(const Call& call, const Partitions& partitions) {
  return std::ranges::all_of(partitions, [&](const Partition& partition) {
    return partition.location == nullptr ||
           bytesToHold(call, partition.lo, partition.hi) <= partition.location->info().memory;
  });
}

void noteDistribution(const Call& call, const Choice& choice, const Partitions& partitions) {
  for (const Operand& operand : call.operands) {
    if (!isSliced(operand)) continue;
    const Interval range = touchedHere(call, operand);
    const auto copies = stateOf(operand).lock();
    Distribution& distribution = copies->distribution();
    // A call over a range keeps a distribution that is still usable. Otherwise calls over shifted
    // ranges would push each other's cuts along for ever.
    if (range != copies->all() && distribution.pieces.size() >= partitions.size() &&
        isAllowed(distribution, choice) &&
        (reaches(distribution, range) || range.size() <= distribution.covered.size())) {
      continue;
    }
    distribution.covered = range;
    distribution.cpuFraction = choice.cpuFraction;
    distribution.pieces.clear();
    for (std::size_t k = 0; k < partitions.size(); ++k) {
      const Partition& partition =
          partitions[operand.footprint.stride > 0 ? k : partitions.size() - 1 - k];
      const Interval own = touched(withoutHalo(operand.footprint), partition.lo, partition.hi);
      if (!own.empty())
        distribution.pieces.push_back(
            {distribution.pieces.empty() ? 0 : own.begin, partition.location});
    }
  }
}

ForcedSplit::ForcedSplit(std::vector<Cut> cuts) : cuts_(std::move(cuts)), outer_(forced) {
  forced = this;
  Observers::active |= Observers::kForcedSplit;
}

ForcedSplit::~ForcedSplit() { forced = outer_; }

const ForcedSplit* ForcedSplit::current() { return forced; }

}  // namespace skepu::detail
