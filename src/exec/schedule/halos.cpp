#include "exec/schedule/halos.hpp"

#include <algorithm>

#include "exec/call/footprint.hpp"
#include "exec/call/load.hpp"

namespace skepu::detail {
namespace {

/// The borders take two further launches on each device. Less work than this would not cover them.
constexpr double kWorkToHideCopies = 1 << 22;

}  // namespace

Interval Halos::ownedBy(const Partition& partition) const {
  return overlap(touched(withoutHalo(input_->footprint), partition.lo, partition.hi),
                 touched(input_->footprint, partition.lo, partition.hi));
}

Partition Halos::interiorOf(const Partition& partition) const {
  const Footprint& footprint = input_->footprint;
  const Interval owned = ownedBy(partition);
  const auto readsHalo = [&](std::size_t item) {
    return !owned.contains(touchedByItems(*footprint.halo, item, item));
  };
  std::size_t first = divideUp(partition.lo, footprint.period);
  std::size_t end = std::max(first, partition.hi / footprint.period);
  while (first < end && readsHalo(first)) ++first;
  while (first < end && readsHalo(end - 1)) --end;
  return {first * footprint.period, end * footprint.period, partition.location};
}

/// Calls `visit(partition, neighbour, halo)`. The neighbour is the partition on that side, and may
/// not exist.
template <class Visit>
void Halos::forEachMissing(const Partitions& partitions, const Copies& copies,
                           const Visit& visit) const {
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    const Interval all = touched(input_->footprint, partitions[p].lo, partitions[p].hi);
    const Interval owned = ownedBy(partitions[p]);
    const auto ask = [&](std::size_t neighbour, Interval halo) {
      if (!halo.empty() && !copies.readySlice(*partitions[p].location, halo))
        visit(p, neighbour, halo);
    };
    ask(p - 1, {all.begin, owned.begin});
    ask(p + 1, {owned.end, all.end});
  }
}

bool Halos::start(const Call& call, const Partitions& partitions, const Operand& input,
                  const Copies& copies, SliceOf sliceOf) {
  if (workOf(call) < kWorkToHideCopies * static_cast<double>(partitions.size())) return false;
  for (const Operand& other : call.operands) {  // Its fetch would write the same elements.
    if (&other > &input && other.buffer == input.buffer) return false;
  }
  input_ = &input;
  std::uint64_t devices = 0;
  for (const Partition& partition : partitions) {
    const Partition interior = interiorOf(partition);
    if (2 * (interior.hi - interior.lo) < partition.hi - partition.lo) return false;
    if (!copies.readySlice(*partition.location, ownedBy(partition))) return false;
    devices |= partition.location->bit();
  }
  bool lacksAny = false;
  bool canCopy = true;
  forEachMissing(partitions, copies, [&](std::size_t p, std::size_t from, Interval halo) {
    lacksAny = true;
    canCopy = canCopy && from < partitions.size() && ownedBy(partitions[from]).contains(halo) &&
              areLinked(*partitions[p].location, *partitions[from].location);
  });
  if (!lacksAny || !canCopy) return false;

  copies_.emplace(Carrier::Target, devices, QueueKind::Up);
  forEachMissing(partitions, copies, [&](std::size_t p, std::size_t from, Interval halo) {
    copies_->copy(*partitions[p].location, sliceOf(p).address(halo.begin),
                  *partitions[from].location, sliceOf(from).address(halo.begin),
                  copies.bytes(halo));
  });
  return true;
}

void Halos::end(const Partitions& partitions, SliceOf sliceOf) {
  copies_->end();
  copies_.reset();
  // Only now, so that no call on another thread reads a halo that is still on its way.
  const auto copies = stateOf(*input_).lock();
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    copies->markCopied(touched(input_->footprint, partitions[p].lo, partitions[p].hi), sliceOf(p));
  }
}

}  // namespace skepu::detail
