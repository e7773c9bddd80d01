// What the driver asks of a pattern, and how one process runs its partition of a call.
#pragma once

#include <cstddef>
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

/// Runs one pass over this process's iterations, on the back end that has been chosen.
void runPass(const Call& call, const Choice& choice, Pattern& pattern);
/// Runs all passes.
void runHere(const Call& call, const Choice& choice, Pattern& pattern);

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

}  // namespace skepu::detail
