// The locks, called *turns*, that a call holds on its containers; see memory/turns.hpp.
#pragma once

#include <algorithm>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include "exec/call/footprint.hpp"
#include "memory/borrowed.hpp"
#include "memory/turns.hpp"
#include "runtime/inside_call.hpp"

namespace skepu::detail {

/// Waits until no other thread's call could disturb this one, and excludes such calls until it is
/// destroyed. A call from inside a user function takes no turns, since it might wait for its own
/// caller.
class CallTurns {
 public:
  CallTurns(const Call& call, std::pmr::memory_resource& memory) : CallTurns(memory) {
    if (!isInsideCall()) take(call);
    for (const Operand& operand : call.operands) {
      if (operand.buffer->header()->mirrorsDeviceMemory()) takeFromProgram(stateOf(operand));
    }
  }
  CallTurns(const CallTurns&) = delete;
  CallTurns& operator=(const CallTurns&) = delete;
  ~CallTurns() {
    for (const auto& [turns, use] : std::span(turns_).first(entered_)) turns->leave(use);
  }

 private:
  /// Delegating to this has the destructor run if the other constructor throws.
  explicit CallTurns(std::pmr::memory_resource& memory) : turns_(&memory) {}

  void take(const Call& call) {
    turns_.reserve(call.operands.size());
    for (const Operand& operand : call.operands) {
      const bool movesMore = hasGaps(operand) || isProxy(operand) || isBanded(operand) ||
                             operand.oldValues == OldValues::PartlyKept;
      if (operand.footprint.width == 0 || (!movesMore && !operand.writes)) continue;
      const Use use = !operand.writes ? Use::ReadWithGaps : movesMore ? Use::Exclusive : Use::Write;
      Turns* turns = &stateOf(operand).turns;
      const auto same = std::ranges::find(turns_, turns, &std::pair<Turns*, Use>::first);
      if (same == turns_.end()) {
        turns_.emplace_back(turns, use);
      } else if (same->second != use) {
        same->second = Use::Exclusive;
      }
    }
    // In one order, so that two calls never wait for each other.
    if (turns_.size() > 1) std::ranges::sort(turns_);
    for (; entered_ < turns_.size(); ++entered_)
      turns_[entered_].first->enter(turns_[entered_].second);
  }

  std::pmr::vector<std::pair<Turns*, Use>> turns_;
  std::size_t entered_ = 0;
};

}  // namespace skepu::detail
