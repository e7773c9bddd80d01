#include "exec/schedule/pattern.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "exec/call/footprint.hpp"
#include "exec/select/call_timer.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

namespace {

/// Whether the host can use the operand with no change to its records, although the buffer's flag
/// does not say so. A call that `Auto` has counted need not trigger its watch on host access, and a
/// rank needs only its own partition. An empty buffer allows everything, so this one has a state.
[[gnu::noinline]] bool isOnHostAfterAll(const Call& call, const Choice& choice,
                                        const Operand& operand, HostAccess access) {
  BufferState& state = stateOf(operand);
  if (choice.isEstimated && state.holds(access)) return true;
  if (!call.isShared() || !state.isSharedOut() || state.isGuarded() ||
      (state.isWatched() && !choice.isEstimated))
    return false;
  const auto copies = state.inspect();
  const auto isThere = [&](Interval range) {
    return operand.writes ? copies->isOnlyOnHost(range) : copies->isOnHost(range);
  };
  return isThere(touchedHere(call, operand)) &&
         std::ranges::all_of(farEndsOf(operand.footprint, call.lo(), call.hi()), isThere);
}

/// Computes all of this process's iterations as one task on the host.
[[gnu::always_inline]] inline void computeWhole(const Call& call, const Choice& choice,
                                                Pattern& pattern, void* const* origins) {
  CallRecord(call.settings).setOutcome({{choice.type, choice.team.threads, 0, 1}});
  try {
    const InsideCall inside;
    computeOnHost(choice, [&] {
      pattern.compute(call, {call.lo(), call.hi(), origins, choice.team});
    });
  } catch (...) {
    markOutputsLost(call);
    throw;
  }
}

/// The same on copies of the operands that overlap an output. False if those are too large.
[[gnu::noinline]] bool computeOnCopies(const Call& call, const Choice& choice, Pattern& pattern,
                                       void** origins) {
  std::optional<HostScratch> copies;
  if (!copyToScratch(call, copies, origins)) return false;
  computeWhole(call, choice, pattern, origins);
  return true;
}

/// Runs the call at once, if it is one task on the host whose data is already there. A lone process
/// waits for no lock here, so a small call costs little more than a plain loop.
[[gnu::always_inline]] inline bool runDirectly(const Call& call, const Choice& choice,
                                               Pattern& pattern) {
  constexpr std::size_t kMostOperands = 16;
  if (!pattern.hasDirectPath || !choice.devices.empty() || call.lo() == call.hi() ||
      call.operands.size() > kMostOperands || call.settings.options.debugLevel > 0 ||
      call.settings.options.isChecked) {
    return false;
  }
  /// Leaves the write turns that were entered, however the function ends.
  struct Writing {
    [[gnu::always_inline]] ~Writing() {
      while (count != 0) entered[--count]->leave(Use::Write);
    }
    std::array<Turns*, kMostOperands> entered;
    std::size_t count = 0;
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
      writing.entered[writing.count++] = &stateOf(operand).turns;
    }
    const HostAccess access = operand.writes ? HostAccess::Write : HostAccess::Read;
    if (!header.allows(access) && !isOnHostAfterAll(call, choice, operand, access)) return false;
    *origin++ = header.host;
  }
  if (needsCopies) return computeOnCopies(call, choice, pattern, origins.data());
  computeWhole(call, choice, pattern, origins.data());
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

[[gnu::flatten]] void runPass(const Call& call, const Choice& choice, Pattern& pattern) {
  if (!runDirectly(call, choice, pattern)) runScheduled(call, choice, pattern);
}

void runHere(const Call& call, const Choice& choice, Pattern& pattern) {
  if (pattern.passes == 1) return runPass(call, choice, pattern);
  forEachPass(call, pattern, [&] { runPass(call, choice, pattern); });
}

}  // namespace skepu::detail
