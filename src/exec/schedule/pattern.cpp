#include "exec/schedule/pattern.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "exec/call/footprint.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

namespace {

/// For a rank, which holds only a partition of the operand: whether the host can use that with no
/// change to the buffer's records.
[[gnu::noinline]] bool isPartitionOnHost(const Call& call, const Choice& choice,
                                         const Operand& operand) {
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

/// Runs the call at once, if it is one task on the host whose data is already there. A lone process
/// waits for no lock here, so a small call costs little more than a plain loop.
bool runDirectly(const Call& call, const Choice& choice, Pattern& pattern) {
  constexpr std::size_t kMostOperands = 16;
  if (!pattern.hasDirectPath || !choice.devices.empty() || call.lo() == call.hi() ||
      call.operands.size() > kMostOperands || call.settings.options.debugLevel > 0 ||
      call.settings.options.isChecked) {
    return false;
  }
  /// Leaves the write turns that were entered, however the function ends.
  struct Writing {
    ~Writing() {
      for (Turns* turns : entered) turns->leave(Use::Write);
    }
    FixedList<Turns*, kMostOperands> entered;
  } writing;
  std::array<void*, kMostOperands> origins;
  void** origin = origins.data();
  bool needsCopies = false;
  for (const Operand& operand : call.operands) {
    const BufferHeader& header = *operand.buffer->header();
    if (header.mirrorsDeviceMemory()) return false;
    needsCopies |= operand.needsCopy;
    if (operand.writes && header.size != 0) {  // First, so that the data stays where it is found.
      if (!stateOf(operand).turns.tryEnter(Use::Write)) return false;
      writing.entered.push(&stateOf(operand).turns);
    }
    const HostAccess access = operand.writes ? HostAccess::Write : HostAccess::Read;
    // A call that `Auto` has already counted need not trigger its watch on host access. An empty
    // buffer allows everything, so one that reaches `stateOf` has a state.
    if (!header.allows(access) && !(choice.isEstimated && stateOf(operand).holds(access)) &&
        !(call.isShared() && isPartitionOnHost(call, choice, operand)))
      return false;
    *origin++ = header.host;
  }
  std::optional<HostScratch> copies;
  if (needsCopies && !copyToScratch(call, copies, origins.data())) return false;
  CallRecord(call.settings).setOutcome({{choice.type, choice.team.threads, 0, 1}});
  try {
    const InsideCall inside;
    pattern.compute(call, {call.lo(), call.hi(), origins.data(), choice.team});
  } catch (...) {
    markOutputsLost(call);
    throw;
  }
  return true;
}

/// Calls `pattern.schedule`, and again for the host if the pattern's scratch does not fit.
[[gnu::noinline]] void runScheduled(const Call& call, const Choice& choice, Pattern& pattern) {
  try {
    return pattern.schedule(call, choice);
  } catch (const OutOfDeviceMemory&) {
    if (!pattern.needsScratch || choice.fallbackThreads == 0 || choice.devices.empty()) throw;
  }
  pattern.schedule(call, fallBackToHost(call, choice));
  const CallRecord record(call.settings);
  record.setOutcome({record.outcome().usage, false, true});
}

}  // namespace

void Pattern::schedule(const Call& call, const Choice& choice) {
  Execution(call, choice).run([&](const Task& task, std::size_t) { compute(call, task); });
}

void runPass(const Call& call, const Choice& choice, Pattern& pattern) {
  if (!runDirectly(call, choice, pattern)) runScheduled(call, choice, pattern);
}

void runHere(const Call& call, const Choice& choice, Pattern& pattern) {
  if (pattern.passes == 1) return runPass(call, choice, pattern);
  forEachPass(call, pattern, [&] { runPass(call, choice, pattern); });
}

}  // namespace skepu::detail
