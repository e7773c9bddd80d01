#include "exec/schedule/pattern.hpp"

#include <algorithm>

#include "exec/call/footprint.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

void Pattern::schedule(const Call& call, const Choice& choice) {
  Execution(call, choice).run([&](const Task& task, std::size_t) { compute(call, task); });
}

bool isPartitionOnHost(const Call& call, const Choice& choice, const Operand& operand) {
  BufferState& state = stateOf(operand);
  if (!state.isSharedOut() || state.isGuarded() || (state.isWatched() && !choice.isEstimated))
    return false;
  const auto copies = state.inspect();
  const auto isThere = [&](Interval range) {
    return operand.writes ? copies->isOnlyOnHost(range) : copies->isOnHost(range);
  };
  return isThere(touchedHere(call, operand)) &&
         std::ranges::all_of(farEndsOf(operand.footprint, call.lo(), call.hi()), isThere);
}

void runScheduled(const Call& call, const Choice& choice, Pattern& pattern) {
  try {
    return pattern.schedule(call, choice);
  } catch (const OutOfDeviceMemory&) {
    if (!pattern.needsScratch || choice.fallbackThreads == 0 || choice.devices.empty()) throw;
  }
  pattern.schedule(call, fallBackToHost(call, choice));
  const CallRecord record(call.settings);
  record.setOutcome({record.outcome().usage, false, true});
}

}  // namespace skepu::detail
