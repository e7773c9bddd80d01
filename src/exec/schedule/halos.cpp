#include "exec/schedule/halos.hpp"

#include <algorithm>

#include "exec/call/footprint.hpp"
#include "exec/call/load.hpp"

namespace skepu::detail {
namespace {

/// The borders take two further launches on each device. Less work than this would not cover them.
constexpr double kWorkToHideCopies = 1 << 22;

Interval ownedBy(const Partition& partition, const Operand& input) {
  return overlap(touched(withoutHalo(input.footprint), partition.lo, partition.hi),
                 touched(input.footprint, partition.lo, partition.hi));
}

/// The iterations of `partition` that read no halo of `input`.
Interval withinOwned(const Partition& partition, const Operand& input) {
  const Footprint& footprint = input.footprint;
  const Interval owned = ownedBy(partition, input);
  const auto readsHalo = [&](std::size_t item) {
    return !owned.contains(touchedByItems(*footprint.halo, item, item));
  };
  std::size_t first = divideUp(partition.lo, footprint.period);
  std::size_t end = std::max(first, partition.hi / footprint.period);
  while (first < end && readsHalo(first)) ++first;
  while (first < end && readsHalo(end - 1)) --end;
  return {first * footprint.period, end * footprint.period};
}

}  // namespace

Partition Halos::interiorOf(Partition partition) const {
  Interval interior{partition.lo, partition.hi};
  for (const std::size_t operand : operands_)
    interior = overlap(interior, withinOwned(partition, call_.operands[operand]));
  return {interior.begin, interior.end, partition.location};
}

/// Calls `visit(partition, neighbour, halo)`. The neighbour is the partition on that side, and may
/// not exist.
template <class Visit>
void Halos::forEachMissing(const Operand& input, const Copies& copies, const Visit& visit) const {
  for (std::size_t p = 0; p < partitions_.size(); ++p) {
    const Interval all = touched(input.footprint, partitions_[p].lo, partitions_[p].hi);
    const Interval owned = ownedBy(partitions_[p], input);
    const auto ask = [&](std::size_t neighbour, Interval halo) {
      if (!halo.empty() && !copies.readySlice(*partitions_[p].location, halo))
        visit(p, neighbour, halo);
    };
    ask(p - 1, {all.begin, owned.begin});
    ask(p + 1, {owned.end, all.end});
  }
}

bool Halos::start(std::size_t operand, const Copies& copies, SliceOf sliceOf) {
  if (workOf(call_) < kWorkToHideCopies * static_cast<double>(partitions_.size())) return false;
  if (operands_.isFull()) return false;
  const Operand& input = call_.operands[operand];
  // The fetch of a later use would write the same elements. That of an earlier one may have been
  // queued after the first copies began.
  for (const Operand& other : call_.operands) {
    if (&other != &input && other.buffer == input.buffer && (&other > &input || copies_))
      return false;
  }
  std::uint64_t devices = 0;
  for (const Partition& partition : partitions_) {
    const Partition soFar = interiorOf(partition);
    const Interval interior = overlap({soFar.lo, soFar.hi}, withinOwned(partition, input));
    if (2 * interior.size() < partition.hi - partition.lo) return false;
    if (!copies.readySlice(*partition.location, ownedBy(partition, input))) return false;
    devices |= partition.location->bit();
  }
  bool lacksAny = false;
  bool canCopy = true;
  forEachMissing(input, copies, [&](std::size_t p, std::size_t from, Interval halo) {
    lacksAny = true;
    canCopy = canCopy && from < partitions_.size() &&
              ownedBy(partitions_[from], input).contains(halo) &&
              areLinked(*partitions_[p].location, *partitions_[from].location);
  });
  if (!lacksAny || !canCopy) return false;

  if (!copies_) copies_.emplace(Carrier::Target, devices, QueueKind::Up);
  operands_.push(operand);
  forEachMissing(input, copies, [&](std::size_t p, std::size_t from, Interval halo) {
    copies_->copy(*partitions_[p].location, sliceOf(p, operand).address(halo.begin),
                  *partitions_[from].location, sliceOf(from, operand).address(halo.begin),
                  copies.bytes(halo));
  });
  return true;
}

void Halos::end(SliceOf sliceOf) {
  copies_->end();
  copies_.reset();
  // Only now, so that no call on another thread reads a halo that is still on its way.
  for (const std::size_t operand : operands_) {
    const Operand& input = call_.operands[operand];
    const auto copies = stateOf(input).lock();
    for (std::size_t p = 0; p < partitions_.size(); ++p) {
      copies->markCopied(touched(input.footprint, partitions_[p].lo, partitions_[p].hi),
                         sliceOf(p, operand));
    }
  }
  operands_.clear();
}

}  // namespace skepu::detail
