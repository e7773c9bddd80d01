#include "exec/schedule/observe.hpp"

#include <algorithm>
#include <cstdint>

#include "device/observe/activity.hpp"
#include "exec/call/footprint.hpp"

namespace skepu::detail {
namespace {

/// Each argument's elements once, without the gaps between strided ones.
std::uint64_t bytesTouched(const Call& call) {
  std::uint64_t bytes = 0;
  for (const Operand& operand : call.operands) {
    const Footprint& footprint = operand.footprint;
    const std::size_t extent = touchedHere(call, operand).size();
    if (extent == 0) continue;
    const std::size_t elements = operand.role == Role::Element || isBanded(operand)
                                     ? (call.hi() - call.lo()) * footprint.rows *
                                           (operand.block != nullptr ? 1 : footprint.width)
                                     : extent;
    bytes += std::min(elements, extent) * stateOf(operand).elementSize();
  }
  return bytes;
}

void endRoundTrips(const Call& call, const std::string& skeleton) {
  // From the last, so that a container which is both output and input is named as the input.
  for (std::size_t i = call.operands.size(); i-- > 0;) {
    const Operand& operand = call.operands[i];
    if (operand.buffer->size() == 0) continue;
    stateOf(operand).lock()->roundTrips().endCall(
        [&] { return concat(nameOf(operand), " of ", skeleton); });
  }
}

}  // namespace

void runObserved(const Call& call, Choice choice, Pattern& pattern,
                 FunctionRef<void(const Choice&)> run) {
  choice.forcedSplit = ForcedSplit::current();
  pattern.hasDirectPath &= choice.forcedSplit == nullptr;
  if (!startObserving() || Activity::isInSpan()) return run(choice);
  const auto activity = Activity::beginCall(call.settings.name(), choice.type, bytesTouched(call));
  try {
    run(choice);
  } catch (...) {
    activity->noteFailure();
    activity->end();
    throw;
  }
  activity->end();
  if (isProfiling() && activity->hasUploaded()) endRoundTrips(call, activity->name());
}

}  // namespace skepu::detail
