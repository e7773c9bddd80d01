// The host's threads. Every OpenMP construct of the library is behind this header.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/backend.hpp"

namespace skepu::detail {

class LoopWatch;

/// The threads that may work on a range, and how they share it. The default is the caller alone.
struct Team {
  std::size_t threads = 1;
  Backend::Scheduling scheduling = Backend::Scheduling::Static;
  std::size_t chunk = 0;  ///< Iterations that a thread takes at a time; 0 if not set.
  bool isOpenMP = false;  ///< Whether to open a parallel region even for one thread.
  /// Whether the work is long enough that, under static scheduling with no chunk, a thread which
  /// has finished its own block should help with the others'.
  bool helpsOut = false;
  /// The stack that each thread needs for the values that it holds; see runWithStack.
  std::size_t stackBytes = 0;
  LoopWatch* watch = nullptr;  ///< Set if `Auto` times the loops, and may give them more threads.

  /// The same threads, for tasks that are larger than one iteration, to which `chunk` does not
  /// apply.
  Team forTasks() const { return {threads, scheduling, 0, isOpenMP, helpsOut, stackBytes, watch}; }

  /// The same threads, for work that needs so much stack.
  Team withStack(std::size_t bytes) const {
    Team team = *this;
    team.stackBytes = bytes;
    return team;
  }
};

/// OpenMP's number of threads. Unless the user has set that, it is at most the job's CPU quota.
std::size_t defaultThreads();

/// The team that the library's own copies and fills use for this many bytes.
Team teamForBytes(std::size_t bytes);

void runOnLargeStack(std::size_t bytes, FunctionRef<void()> body);

/// Calls `body` on this thread, with `bytes` of stack to spare. If the thread's own stack is too
/// small, it moves to a larger one for the call.
template <class Body>
void runWithStack(std::size_t bytes, const Body& body) {
  constexpr std::size_t kEveryThreadHas = 128 << 10;
  bytes <= kEveryThreadHas ? body() : runOnLargeStack(bytes, body);
}

/// Calls `body(lo, hi)` on pieces that make up [begin, end). If one throws, later pieces not yet
/// begun are skipped, and the caller gets the exception that one thread would have met. Works
/// inside a parallel region too. Every thread computes in the caller's floating-point mode.
void parallelFor(const Team& team, std::size_t begin, std::size_t end,
                 FunctionRef<void(std::size_t, std::size_t)> body);

}  // namespace skepu::detail
