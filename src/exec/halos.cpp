#include "exec/halos.hpp"

#include <algorithm>

#include "exec/footprint.hpp"
#include "exec/load.hpp"

namespace skepu::detail {
namespace {

/// The borders take two further launches on each device. Less work than this would not cover them.
constexpr double kWorkToHideCopies = 1 << 22;

}  // namespace

Interval Halos::ownedBy(const Part& part) const {
  return overlap(touched(withoutHalo(input_->footprint), part.lo, part.hi),
                 touched(input_->footprint, part.lo, part.hi));
}

Part Halos::interiorOf(const Part& part) const {
  const Footprint& footprint = input_->footprint;
  const Interval owned = ownedBy(part);
  const auto readsHalo = [&](std::size_t item) {
    return !owned.contains(touchedByItems(*footprint.halo, item, item));
  };
  std::size_t first = divideUp(part.lo, footprint.period);
  std::size_t end = std::max(first, part.hi / footprint.period);
  while (first < end && readsHalo(first)) ++first;
  while (first < end && readsHalo(end - 1)) --end;
  return {first * footprint.period, end * footprint.period, part.place};
}

/// Calls `visit(part, neighbour, halo)`. The neighbour is the part on that side, and may not exist.
template <class Visit>
void Halos::forEachMissing(const Parts& parts, const Copies& copies, const Visit& visit) const {
  for (std::size_t p = 0; p < parts.size(); ++p) {
    const Interval all = touched(input_->footprint, parts[p].lo, parts[p].hi);
    const Interval owned = ownedBy(parts[p]);
    const auto ask = [&](std::size_t neighbour, Interval halo) {
      if (!halo.empty() && !copies.readyWindow(*parts[p].place, halo)) visit(p, neighbour, halo);
    };
    ask(p - 1, {all.begin, owned.begin});
    ask(p + 1, {owned.end, all.end});
  }
}

bool Halos::start(const Call& call, const Parts& parts, const Operand& input, const Copies& copies,
                  WindowOf windowOf) {
  if (workOf(call) < kWorkToHideCopies * static_cast<double>(parts.size())) return false;
  for (const Operand& other : call.operands) {  // Its fetch would write the same elements.
    if (&other > &input && other.buffer == input.buffer) return false;
  }
  input_ = &input;
  std::uint64_t devices = 0;
  for (const Part& part : parts) {
    const Part interior = interiorOf(part);
    if (2 * (interior.hi - interior.lo) < part.hi - part.lo) return false;
    if (!copies.readyWindow(*part.place, ownedBy(part))) return false;
    devices |= part.place->bit();
  }
  bool lacksAny = false;
  bool canCopy = true;
  forEachMissing(parts, copies, [&](std::size_t p, std::size_t from, Interval halo) {
    lacksAny = true;
    canCopy = canCopy && from < parts.size() && ownedBy(parts[from]).contains(halo) &&
              areLinked(*parts[p].place, *parts[from].place);
  });
  if (!lacksAny || !canCopy) return false;

  copies_.emplace(Carrier::Target, devices, Lane::Up);
  forEachMissing(parts, copies, [&](std::size_t p, std::size_t from, Interval halo) {
    copies_->copy(*parts[p].place, windowOf(p).address(halo.begin), *parts[from].place,
                  windowOf(from).address(halo.begin), copies.bytes(halo));
  });
  return true;
}

void Halos::end(const Parts& parts, WindowOf windowOf) {
  copies_->end();
  copies_.reset();
  // Only now, so that no call on another thread reads a halo that is still on its way.
  const auto copies = stateOf(*input_).lock();
  for (std::size_t p = 0; p < parts.size(); ++p) {
    copies->markCopied(touched(input_->footprint, parts[p].lo, parts[p].hi), windowOf(p));
  }
}

}  // namespace skepu::detail
