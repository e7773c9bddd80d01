#include "exec/select/residency.hpp"

#include <algorithm>

#include "exec/call/load.hpp"

namespace skepu::detail {
namespace {

constinit thread_local BySide<Habit> habitsOfNewOutputs;

bool isNewOutput(const Residency& residency) {
  return !residency.reads && !residency.history.isKnown;
}

/// The fraction of the container's touched bytes that others have needed on `side` since its last
/// write.
float latestNeed(const Residency& residency, Side side) {
  const History& history = residency.history;
  const std::size_t bytes = isNewOutput(residency) || history.wasCopied
                                ? History::neededByThread[side]
                                : history.needed[side];
  return std::min(static_cast<float>(bytes) / static_cast<float>(residency.bytes), 1.F);
}

std::size_t devicesHolding(const Copies& copies, const Operand& operand, Interval range) {
  const std::size_t devices = copies.devicesWith(range);
  // Older copies may remain beside those that calls now follow.
  return devices > 1 && !mustBeWhole(operand) ? std::min(devices, copies.distribution().devices())
                                              : devices;
}

}  // namespace

Residencies::Residencies(const Call& call) {
  for (const Operand& operand : call.operands) {
    const Interval range = touchedHere(call, operand);
    if (!range.empty()) add(operand, range);
  }
  for (Residency& residency : residencies_) {
    if (!residency.writes) continue;
    const BySide<Habit>& habits =
        isNewOutput(residency) ? habitsOfNewOutputs : residency.history.habits;
    for (const Side side : {kHost, kDevices})
      residency.expected[side] = habits[side].expected(latestNeed(residency, side));
  }
  for (std::size_t i = 0; i < residencies_.size(); ++i) {
    if (!states_[i]->isMirrored()) continue;
    // Every call takes it from the program's memory, and leaves it there.
    const Side home = states_[i]->mirrorsDeviceMemory() ? kDevices : kHost;
    residencies_[i].history.written[home] = residencies_[i].bytes;
    residencies_[i].expected[home] = {1, 1};
  }
}

void Residencies::add(const Operand& operand, Interval range) {
  BufferState& state = stateOf(operand);
  const auto position =
      static_cast<std::size_t>(std::ranges::find(states_, &state) - states_.begin());
  if (position == kMost) return;
  const auto copies = state.inspect();
  if (position == states_.size()) {
    states_.push(&state);
    residencies_.push({0, {}, 0, false, false, true, copies.history});
  }
  Residency& residency = residencies_[position];
  residency.bytes = std::max(residency.bytes, copies->bytes(range));
  residency.writes |= operand.writes;
  residency.isSliced &= !mustBeWhole(operand);
  if (overwrites(operand)) return;
  residency.reads = true;
  const std::size_t size = state.elementSize();
  copies->directory().forEachHeld(range, [&](Interval held) {
    residency.missing[kHost] =
        std::max(residency.missing[kHost], copies->missingOnHost(held) * size);
  });
  residency.missing[kDevices] =
      std::max(residency.missing[kDevices], copies->missingOnDevices(range) * size);
  residency.devices = devicesHolding(copies.copies, operand, range);
}

bool Residencies::fitOn(std::span<const std::uint8_t> devices) const {
  std::size_t sliced = 0;
  std::size_t whole = 0;
  for (const Residency& residency : residencies_)
    (residency.isSliced ? sliced : whole) += residency.bytes;
  std::size_t capacity = 0;
  for (const std::size_t position : devices) {
    const std::size_t memory =
        std::min(deviceList().devices[position]->info().memory, SIZE_MAX / kMaxDevices);
    capacity += memory - std::min(memory, whole);
  }
  return capacity >= std::max<std::size_t>(sliced, 1);
}

void Residencies::restart(const BySide<Balance>* balances, bool renewsWatch) const {
  for (std::size_t i = 0; i < residencies_.size(); ++i) {
    History history = residencies_[i].history;
    if (residencies_[i].writes) {
      BySide<Habit>& habits = isNewOutput(residencies_[i]) ? habitsOfNewOutputs : history.habits;
      for (const Side side : {kHost, kDevices}) habits[side].add(latestNeed(residencies_[i], side));
    }
    history.restart(residencies_[i].writes);
    renewsWatch ? history.renewWatch() : history.ageWatch();
    if (balances != nullptr) history.balances = *balances;
    if (history != residencies_[i].history) states_[i]->setHistory(history);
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
