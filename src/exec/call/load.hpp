// How large a call is, by the measures that choosing a back end needs.
#pragma once

#include <algorithm>

#include "exec/call/footprint.hpp"
#include "tune/model.hpp"

namespace skepu::detail {

/// Calls of the function, weighted by the elements that each one reads by index.
[[gnu::always_inline]] inline double workOf(const Call& call) {
  // How much a function reads of a whole container is unknown, so that counts as a short loop.
  constexpr std::size_t kGuessedReads = 32;
  std::size_t each = 1 + call.readsInCall;
  for (const Operand& operand : call.operands) {
    if (!isProxy(operand)) continue;
    each += operand.role == Role::Row      ? operand.cols
            : operand.role == Role::Column ? operand.rows
                                           : std::min(operand.footprint.width, kGuessedReads);
  }
  // Signed numbers convert in one instruction, and no count has the top bit.
  return static_cast<double>(static_cast<std::ptrdiff_t>(call.hi() - call.lo())) *
         static_cast<double>(static_cast<std::ptrdiff_t>(each * call.callsPerIteration));
}

inline double bytesOf(const Call& call) {
  std::size_t bytes = 0;
  for (const Operand& operand : call.operands) {
    const Interval range = touchedHere(call, operand);
    if (!range.empty()) bytes += range.size() * stateOf(operand).elementSize();
  }
  return static_cast<double>(bytes);
}

inline bool foldsLines(Form form) { return form == Form::Rows || form == Form::Columns; }

inline Load loadOf(const Call& call, Form form) {
  const double work = workOf(call);
  // Threads share the elements of a line, and a Foreign's one iteration.
  const bool isParallelInside = foldsLines(form) || (call.iterations == 1 && call.readsInCall != 0);
  const auto calls = static_cast<double>((call.hi() - call.lo()) * call.callsPerIteration);
  return {work, bytesOf(call), std::max(isParallelInside ? work : calls, 1.0)};
}

/// What `ExecPlan::find` takes.
inline std::size_t sizeOf(const Call& call, Form form) {
  return foldsLines(form) ? call.operands[1].rows * call.operands[1].cols : call.iterations;
}

/// Whether the call is collective and no device holds any element of the operand that this rank
/// touches. A rank may lack most of an operand, so the flags of the whole container cannot tell.
[[gnu::noinline]] inline bool isClearOfDevices(const Call& call, const Operand& operand) {
  return call.isShared() && (!hasLookedForDevices() || !stateOf(operand).inspect()->isOnAnyDevice(
                                                           touchedHere(call, operand)));
}

/// Whether the host has all the operands, and `Auto` is not watching any for its next host access.
inline bool isOpenToHost(const Call& call) {
  for (const Operand& operand : call.operands) {
    if (operand.buffer->header()->allows(HostAccess::Read)) continue;
    if (!isClearOfDevices(call, operand) || stateOf(operand).isWatched()) return false;
  }
  return true;
}

/// The number of the argument that prevents splitting the call, or 0.
inline int undividedArgument(const Call& call) {
  if (call.settings.whyUndivided != nullptr) return call.operands.front().argument;
  const auto written = std::ranges::find_if(call.operands, isWrittenAnywhere);
  return written != call.operands.end() ? written->argument : 0;
}

}  // namespace skepu::detail
