// The locks, called *turns*, that a call holds on its containers; see memory/turns.hpp.
#pragma once

#include <algorithm>
#include <memory_resource>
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
  CallTurns(const Call& call, std::pmr::memory_resource& memory) : taken_(&memory) {
    if (!isInsideCall()) take(call);
    for (const Operand& operand : call.operands) {
      if (operand.buffer->header()->mirrorsDeviceMemory()) takeFromProgram(stateOf(operand));
    }
  }

 private:
  void take(const Call& call) {
    std::pmr::vector<std::pair<Turns*, Use>> wanted(taken_.get_allocator());
    wanted.reserve(call.operands.size());
    for (const Operand& operand : call.operands) {
      const bool movesMore = hasGaps(operand) || isProxy(operand) || isBanded(operand) ||
                             operand.oldValues == OldValues::PartlyKept;
      if (operand.footprint.width == 0 || (!movesMore && !operand.writes)) continue;
      const Use use = !operand.writes ? Use::ReadWithGaps : movesMore ? Use::Exclusive : Use::Write;
      Turns* turns = &stateOf(operand).turns;
      const auto same = std::ranges::find(wanted, turns, &std::pair<Turns*, Use>::first);
      if (same == wanted.end()) {
        wanted.emplace_back(turns, use);
      } else if (same->second != use) {
        same->second = Use::Exclusive;
      }
    }
    std::ranges::sort(wanted);  // In one order, so that two calls never wait for each other.
    taken_.reserve(wanted.size());
    for (const auto& [turns, use] : wanted) {
      turns->enter(use);
      taken_.emplace_back(turns, TurnEnd{use});
    }
  }

  std::pmr::vector<Turn> taken_;
};

}  // namespace skepu::detail
