// What the driver asks of a pattern, and how one process runs its partition of a call.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "cluster/status_exchange.hpp"
#include "exec/schedule/execution.hpp"

namespace skepu::detail {

/// The part of a call that differs from one pattern to another. Only `compute` is needed; the other
/// members are for patterns with partial results, or with several stages. A call may be run more
/// than once: the tuner repeats it, and `Auto` may try again on the host.
class Pattern {
 public:
  Pattern() = default;
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;

  /// Computes one task, whose data is in place.
  virtual void compute(const Call& call, const Task& task) = 0;
  /// Splits this process's iterations, moves their data, and has every task computed.
  virtual void schedule(const Call& call, const Choice& choice);

  /// Asked once this rank has run its partition of a call that all ranks make. The driver replaces
  /// these bytes with the `join` of those of all ranks, in order. Null if there are none.
  virtual Bytes* partialResult() { return nullptr; }
  virtual void join(Bytes& left, std::span<const std::byte> right) const {
    kConcatenate(left, right);
  }

  Form form = Form::Map;  ///< Which cost model suits the call.
  /// Whether a call that is one task on the host, with its data there, may skip `schedule`.
  bool hasDirectPath = true;
  /// Whether a GPU's primitive needs much memory besides the operands, and asks for it before it
  /// writes. If that is lacking, `Auto` runs the call on the host.
  bool needsScratch = false;
  int passes = 1;  ///< Over all the iterations. Each pass sees all that the one before has written.
  int pass = 0;    ///< The one in progress.

 protected:
  ~Pattern() = default;
};

/// Whether the host can use the elements of the operand that this rank touches, with no transfer
/// and no change to the record of valid copies.
bool isPartitionOnHost(const Call& call, const Choice& choice, const Operand& operand);

/// Runs the call at once, if it is one task on the host whose data is already there. A process
/// without other ranks waits for no lock for that, so a small call costs little more than a plain
/// loop.
inline bool runDirectly(const Call& call, const Choice& choice, Pattern& pattern) {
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
void runScheduled(const Call& call, const Choice& choice, Pattern& pattern);

/// Runs one pass over this process's iterations.
inline void runPass(const Call& call, const Choice& choice, Pattern& pattern) {
  if (!runDirectly(call, choice, pattern)) runScheduled(call, choice, pattern);
}

/// Calls `run` once for each pass.
template <class Run>
void forEachPass(const Call& call, Pattern& pattern, const Run& run) {
  try {
    for (pattern.pass = 0; pattern.pass < pattern.passes; ++pattern.pass) run();
  } catch (...) {
    if (pattern.pass != 0) markOutputsLost(call);  // They are half done.
    throw;
  }
}

/// Runs a whole call in this process, on the back end that has been chosen.
inline void runHere(const Call& call, const Choice& choice, Pattern& pattern) {
  forEachPass(call, pattern, [&] { runPass(call, choice, pattern); });
}

}  // namespace skepu::detail
