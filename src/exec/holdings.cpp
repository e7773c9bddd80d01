#include "exec/holdings.hpp"

#include <algorithm>

#include "exec/load.hpp"

namespace skepu::detail {
namespace {

constinit thread_local BySide<Habit> habitsOfNewOutputs;

bool isNewOutput(const Holding& holding) { return !holding.reads && !holding.history.isKnown; }

/// What fraction of the holding others have needed on `side` since its last write.
float latestNeed(const Holding& holding, Side side) {
  const History& history = holding.history;
  const std::size_t bytes = isNewOutput(holding) || history.wasCopied
                                ? History::neededByThread[side]
                                : history.needed[side];
  return std::min(static_cast<float>(bytes) / static_cast<float>(holding.bytes), 1.F);
}

std::size_t devicesHolding(const Copies& copies, const Operand& operand, Interval range) {
  const std::size_t devices = copies.devicesWith(range);
  // Older copies may remain beside those that calls now follow.
  return devices > 1 && !mustBeWhole(operand) ? std::min(devices, copies.spread().devices())
                                              : devices;
}

}  // namespace

Holdings::Holdings(const Call& call) {
  for (const Operand& operand : call.operands) {
    const Interval range = touchedHere(call, operand);
    if (!range.empty()) add(operand, range);
  }
  for (Holding& holding : holdings_) {
    if (!holding.writes) continue;
    const BySide<Habit>& habits =
        isNewOutput(holding) ? habitsOfNewOutputs : holding.history.habits;
    for (const Side side : {kHost, kDevices})
      holding.expected[side] = habits[side].expected(latestNeed(holding, side));
  }
  for (std::size_t i = 0; i < holdings_.size(); ++i) {
    if (!states_[i]->isMirrored()) continue;
    // Every call takes it from the program's memory, and leaves it there.
    const Side home = states_[i]->mirrorsDeviceMemory() ? kDevices : kHost;
    holdings_[i].history.written[home] = holdings_[i].bytes;
    holdings_[i].expected[home] = {1, 1};
  }
}

void Holdings::add(const Operand& operand, Interval range) {
  BufferState& state = stateOf(operand);
  const auto position =
      static_cast<std::size_t>(std::ranges::find(states_, &state) - states_.begin());
  if (position == kMost) return;
  const auto copies = state.inspect();
  if (position == states_.size()) {
    states_.push(&state);
    holdings_.push({0, {}, 0, false, false, true, copies.history});
  }
  Holding& holding = holdings_[position];
  holding.bytes = std::max(holding.bytes, copies->bytes(range));
  holding.writes |= operand.writes;
  holding.isSliced &= !mustBeWhole(operand);
  if (overwrites(operand)) return;
  holding.reads = true;
  const std::size_t size = state.elementSize();
  copies->directory().forEachHeld(range, [&](Interval held) {
    holding.missing[kHost] = std::max(holding.missing[kHost], copies->missingOnHost(held) * size);
  });
  holding.missing[kDevices] =
      std::max(holding.missing[kDevices], copies->missingOnDevices(range) * size);
  holding.devices = devicesHolding(copies.copies, operand, range);
}

bool Holdings::fitOn(std::span<const std::uint8_t> devices) const {
  std::size_t sliced = 0;
  std::size_t whole = 0;
  for (const Holding& holding : holdings_) (holding.isSliced ? sliced : whole) += holding.bytes;
  std::size_t room = 0;
  for (const std::size_t position : devices) {
    const std::size_t memory =
        std::min(deviceList().devices[position]->info().memory, SIZE_MAX / kMaxDevices);
    room += memory - std::min(memory, whole);
  }
  return room >= std::max<std::size_t>(sliced, 1);
}

void Holdings::restart(const BySide<Balance>* balances, bool renewsWatch) const {
  for (std::size_t i = 0; i < holdings_.size(); ++i) {
    History history = holdings_[i].history;
    if (holdings_[i].writes) {
      BySide<Habit>& habits = isNewOutput(holdings_[i]) ? habitsOfNewOutputs : history.habits;
      for (const Side side : {kHost, kDevices}) habits[side].add(latestNeed(holdings_[i], side));
    }
    history.restart(holdings_[i].writes);
    renewsWatch ? history.renewWatch() : history.ageWatch();
    if (balances != nullptr) history.balances = *balances;
    if (history != holdings_[i].history) states_[i]->setHistory(history);
  }
  History::neededByThread = {};
}

bool isHeldByHost(const Call& call) {
  return std::ranges::all_of(call.operands, [&](const Operand& operand) {
    return operand.buffer->size() == 0 || stateOf(operand).holds(HostAccess::Read) ||
           isClearOfDevices(call, operand);
  });
}

bool continuesOnDevices(const Call& call, std::size_t devices) {
  for (const Operand& operand : call.operands) {
    const Interval range = touchedHere(call, operand);
    if (range.empty()) continue;
    const auto copies = stateOf(operand).inspect();
    History& history = copies.history;
    if (!history.isSettledOnDevices() || (operand.writes && !history.isOutput)) return false;
    const bool isInPlace = (devices == 1 && copies->isOnOneDevice(range)) ||
                           (copies->missingOnDevices(range) == 0 &&
                            devicesHolding(copies.copies, operand, range) == devices);
    if (!isInPlace) return false;
    if (operand.writes) history.habits[kHost].add(0);
    history.restart(operand.writes);
    history.renewWatch();
  }
  History::neededByThread = {};
  return true;
}

void noteUses(const Call& call, const Choice& choice) {
  const Side side = choice.devices.empty() ? kHost : kDevices;
  for (const Operand& operand : call.operands) {
    if (operand.footprint.width == 0 || !stateOf(operand).isWatched()) continue;
    const auto copies = stateOf(operand).lock();
    const std::size_t bytes = copies->bytes(touchedHere(call, operand));
    copies.noteUse(side, overwrites(operand) ? 0 : bytes, operand.writes ? bytes : 0);
    copies.ageWatch();
  }
}

}  // namespace skepu::detail
