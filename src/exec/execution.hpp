#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "exec/aliasing.hpp"
#include "exec/call_turns.hpp"
#include "exec/placement.hpp"
#include "exec/record.hpp"
#include "exec/split.hpp"
#include "memory/buffer_state.hpp"
#include "memory/eviction.hpp"
#include "runtime/faults/failure.hpp"
#include "skepu/exec/execute.hpp"

namespace skepu::detail {

/// One call in progress: its parts, with their data made ready, and whatever they hold.
class Execution {
 public:
  /// Moves the call's data. If that throws, no container's contents have changed.
  Execution(const Call& call, const Choice& choice, const Parts& parts);
  /// The same with the usual split. It also tells the skeleton where it runs.
  Execution(const Call& call, const Choice& choice) : Execution(call, choice, split(call, choice)) {
    report();
  }
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() = default;

  /// As given, unless `Auto` has fallen back to the host.
  const Choice& choice() const { return choice_; }
  const Parts& parts() const { return parts_; }
  /// Null unless the part is on a GPU.
  Workspace* workspace(std::size_t part) const { return onDevices_[part].workspace.get(); }
  /// Whether the part is on a device that holds all its data.
  bool isResident(std::size_t part) const {
    return parts_[part].place != nullptr && placement_.stream(part) == nullptr;
  }
  InFlight::Mark lastLaunch(std::size_t part) const { return onDevices_[part].lastLaunch; }
  /// Notes that the part's device has been seen to finish it.
  void noteDone(std::size_t part) const;

  /// A part is computed in one share, or in chunks. This is the end of the share that starts at
  /// `lo`.
  std::size_t shareEnd(std::size_t part, std::size_t lo) const;

  /// Tells the skeleton where it runs.
  void report() const;

  /// Calls `compute` for each share, in its place, and records what was written. If one throws
  /// after any has begun, the call's outputs are marked as lost.
  void run(FunctionRef<void(const Share&, std::size_t part)> compute);

  /// The same for a pass before that, which only reads.
  void survey(FunctionRef<void(const Share&, std::size_t part)> compute);

  /// Memory that lasts as long as the call. A usual call takes none from the heap.
  std::pmr::memory_resource& memory() { return memory_; }

 private:
  using Compute = FunctionRef<void(const Share&, std::size_t)>;

  struct Release {
    void operator()(Workspace* workspace) const { workspace->release(); }
  };

  struct OnDevice {
    std::unique_ptr<Workspace, Release> workspace;
    InFlight::Mark lastLaunch = 0;
  };

  void prepare();
  void launch(std::size_t part, std::size_t lo, std::size_t hi, Compute compute);
  void runShares(Compute compute, bool writes);
  void runRoundHalos(Compute compute);
  void runThroughHost(Compute compute, bool writes);

  const Call& asked_;
  const CallName name_ = callNameOf(asked_.settings);
  const Occasion occasion_{name_};
  alignas(std::max_align_t) std::array<std::byte, 6144> arena_;
  std::pmr::monotonic_buffer_resource memory_{arena_.data(), arena_.size()};
  const CallTurns turns_{asked_, memory_};
  const InsideCall inside_;
  const AliasCopies aliasCopies_{asked_};
  const Call& call_ = aliasCopies_.call();
  Choice choice_;
  Parts parts_;
  std::optional<Tenancy> tenancy_;
  Placement placement_{call_, parts_, memory_};
  std::pmr::vector<OnDevice> onDevices_{&memory_};
  bool lackedRoom_ = false, hostHasBegun_ = false;
  std::size_t rounds_ = 1;  // The most chunks of any stream.
};

/// For a primitive that needs much memory besides its operands: calls `run(choice)`, and if a
/// device lacks that, calls it again for the host, where `Auto` allows.
void runWhereScratchFits(const Call& call, const Choice& choice,
                         FunctionRef<void(const Choice&)> run);

/// In a handler: records that the current exception has spoilt the call's outputs; see `isSpoilt`.
void markOutputsLost(const Call& call) noexcept;

/// For a rank, which holds only a part of the operand: whether the host can use it with no change
/// to its records.
bool isShareOnHost(const Call& call, const Choice& choice, const Operand& operand);

/// Runs the call at once, if it is one share on the host whose data is already there. A lone
/// process waits for no lock for that, so a small call costs little more than a plain loop.
inline bool runInPlace(const Call& call, const Choice& choice,
                       FunctionRef<void(const Share&)> compute) {
  constexpr std::size_t kMostOperands = 16;
  if (!choice.devices.empty() || call.lo() == call.hi() || call.operands.size() > kMostOperands ||
      call.settings.options.debugLevel > 0 || call.settings.options.isChecked ||
      ForcedSplit::current() != nullptr) {
    return false;
  }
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
    // A watch is for others. An empty buffer allows everything, so this one has a state.
    if (!header.allows(access) && !(choice.isWeighed && stateOf(operand).holds(access)) &&
        !(call.isShared() && isShareOnHost(call, choice, operand)))
      return false;
    *origin++ = header.host;
  }
  std::optional<HostScratch> copies;
  if (needsCopies && !copyToScratch(call, copies, origins.data())) return false;
  CallRecord(call.settings).setOutcome({{choice.type, choice.team.threads, 0, 1}});
  try {
    const InsideCall inside;
    compute({call.lo(), call.hi(), origins.data(), choice.team});
  } catch (...) {
    markOutputsLost(call);
    throw;
  }
  return true;
}

}  // namespace skepu::detail
