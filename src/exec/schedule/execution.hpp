// Execution: runs the partitions of one call in this process.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "device/faults/failure.hpp"
#include "exec/call/aliasing.hpp"
#include "exec/call/record.hpp"
#include "exec/schedule/placement.hpp"
#include "exec/schedule/split.hpp"
#include "exec/schedule/turns.hpp"
#include "memory/buffer_state.hpp"
#include "memory/eviction.hpp"
#include "skepu/exec/call/task.hpp"

namespace skepu::detail {

/// One call in progress in this process. The constructor brings each partition's data to the host
/// or device that computes it, and the memory stays reserved until the destructor.
class Execution {
 public:
  /// Moves the call's data. If that throws, no container's contents have changed.
  Execution(const Call& call, const Choice& choice, const Partitions& partitions);
  /// The same with the usual split. It also calls `report`.
  Execution(const Call& call, const Choice& choice) : Execution(call, choice, split(call, choice)) {
    report();
  }
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() = default;

  /// As given, unless `Auto` has fallen back to the host.
  const Choice& choice() const { return choice_; }
  const Partitions& partitions() const { return partitions_; }
  /// Null unless the partition is on a GPU.
  Workspace* workspace(std::size_t partition) const {
    return onDevices_[partition].workspace.get();
  }
  /// Whether the partition is on a device that holds all its data.
  bool isResident(std::size_t partition) const {
    return partitions_[partition].location != nullptr && placement_.pipeline(partition) == nullptr;
  }
  InFlight::Mark lastLaunch(std::size_t partition) const {
    return onDevices_[partition].lastLaunch;
  }
  /// Notes that the partition's device has been seen to finish it.
  void noteDone(std::size_t partition) const;

  /// A partition is computed in one task, or in chunks. This is the end of the task that starts at
  /// `lo`.
  std::size_t taskEnd(std::size_t partition, std::size_t lo) const;
  /// Whether the whole call is at most one task, and no other rank has a part in it.
  bool isOneTask() const {
    return !call_.isShared() && (call_.iterations == 0 || taskEnd(0, 0) == call_.iterations);
  }

  /// Records where the call runs, for `lastBackend` and `explain`.
  void report() const;

  /// Calls `compute` for each task, on its device or the host, and records what was written. If one
  /// throws after any has begun, the call's outputs are marked as lost.
  void run(FunctionRef<void(const Task&, std::size_t partition)> compute);

  /// Like `run`, for an earlier pass that only reads.
  void survey(FunctionRef<void(const Task&, std::size_t partition)> compute);
  /// While a call that only reads is running: begins no more chunks from this iteration on.
  void dropChunksFrom(std::size_t iteration) { droppedFrom_ = iteration; }

  /// Memory that lasts as long as the call. A usual call takes none from the heap.
  std::pmr::memory_resource& memory() { return memory_; }

 private:
  using Compute = FunctionRef<void(const Task&, std::size_t)>;

  /// A partition's workspace, if it is on a GPU, and its latest launch.
  struct OnDevice {
    HeldWorkspace workspace;
    InFlight::Mark lastLaunch = 0;
  };

  void prepare();
  void launch(std::size_t partition, std::size_t lo, std::size_t hi, Compute compute);
  void runTasks(Compute compute, bool writes);
  void runAroundHalos(Compute compute);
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
  Partitions partitions_;
  std::optional<Tenancy> tenancy_;
  Placement placement_{call_, partitions_, memory_};
  std::pmr::vector<OnDevice> onDevices_{&memory_};
  std::size_t droppedFrom_ = SIZE_MAX;
  bool lackedMemory_ = false, hostHasBegun_ = false;
  std::size_t rounds_ = 1;  // The most chunks of any out-of-core pipeline.
};

/// The host's choice for a call that `Auto` had given to devices which lack the memory for it.
Choice fallBackToHost(const Call& call, const Choice& choice);

/// In a handler: records that the current exception has spoilt the call's outputs; see
/// `isLostOnFailure`.
[[gnu::cold]] void markOutputsLost(const Call& call) noexcept;

}  // namespace skepu::detail
