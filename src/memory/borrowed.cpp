#include "memory/borrowed.hpp"

#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <unordered_map>

#include "cluster/job.hpp"
#include "memory/exchange.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

/// All live buffers that wrap an array of the program's.
struct BorrowedBuffers {
  ForkSafeMutex mutex;
  std::unordered_map<BufferState*, std::uint64_t> states;  ///< With their order of creation.
  std::uint64_t made = 0;
};

BorrowedBuffers& borrowed() {
  static const Immortal<BorrowedBuffers> instance;
  return *instance;
}

constexpr const char* kNotReturned =
    "a container's newest data could not return to the array that it wraps";

void gatherBack(BufferState& state) noexcept {
  if (!state.isSharedOut()) return;
  try {
    if (isCollective())
      gather("the end of a container that wraps an array", state, {0, state.size},
             GatherTo::EveryRank);
  } catch (...) {
    // Reported below.
  }
  if (state.isSharedOut()) log(LogLevel::Error, kNotReturned);
}

void writeBack(BufferState& state) noexcept {
  try {
    const auto copies = state.lock();
    if (!copies->borrowedSlice()) return copies->fetchToHost(copies->all());
    if (!copies->returnBorrowedSlice()) log(LogLevel::Error, kNotReturned);
  } catch (const std::exception&) {
    log(LogLevel::Error, kNotReturned);
  }
}

void gatherAllBack() noexcept {
  const std::lock_guard lock(borrowed().mutex);
  std::map<std::uint64_t, BufferState*> inOrder;  // Which is the same on all ranks.
  for (const auto& [state, order] : borrowed().states) inOrder[order] = state;
  for (const auto& [order, state] : inOrder) gatherBack(*state);
}

void writeAllBack() noexcept {
  const std::lock_guard lock(borrowed().mutex);
  for (const auto& [state, order] : borrowed().states) writeBack(*state);
}

}  // namespace

void takeFromProgram(BufferState& state) {
  if (state.mirrorsDeviceMemory()) state.lockFor({0, state.size})->takeFromProgram();
}

void returnToProgram(BufferState& state) {
  const Interval all{0, state.size};
  const bool isGathered = state.isSharedOut() && state.inspect()->isGatheredAfterCalls();
  if (isGathered && isCollective()) {
    gather("the update of the array that a container wraps", state, all, GatherTo::EveryRank);
  }
  if (state.isMirrored()) state.lockFor(all)->returnToProgram(all);
}

void noteBorrowed(BufferState& state) {
  setLastDeviceWork(writeAllBack);
  setLastCollectiveWork(gatherAllBack);
  const std::lock_guard lock(borrowed().mutex);
  borrowed().states[&state] = borrowed().made++;
}

void returnBorrowed(BufferState& state) noexcept {
  gatherBack(state);
  writeBack(state);
  const std::lock_guard lock(borrowed().mutex);
  borrowed().states.erase(&state);
}

}  // namespace skepu::detail
