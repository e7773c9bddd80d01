// How a pattern has its call run. The driver chooses a back end, splits the iterations among ranks,
// devices and the host, moves the data, and records what was written.
//
// A pattern gives it three things: a Call with its footprints, a function that computes one Task,
// and the way in which the tasks' partial results combine. There is a function here for each way.
// All of them return once the host's tasks are done and the devices' are queued, unless the partial
// results are needed on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/core/values.hpp"
#include "skepu/device/pending_value.hpp"
#include "skepu/exec/call/task.hpp"

namespace skepu::detail {

// No partial results: each iteration stores its own.

/// Returns false if the tuner has only timed the call, and no output has changed.
bool drive(const Call& call, ComputeTask compute);

// Partial results that an operator combines, in the order of core/tree.hpp.

/// Folds the iterations into `result`, whose bits do not depend on the split. If `pending` is given
/// and one launch on a device can make the fold, sets that instead, and does not wait. Returns
/// false if it has stored no result, as for a call of no iterations.
bool driveFold(const Call& call, const Combiner& combiner, FoldTask fold, void* result,
               PendingValue* pending = nullptr);

// Runs of equal keys, which may go on from one task into the next.

/// How to fold a part of a run.
struct RunFolds {
  Combiner combiner;
  FoldTask fold;
};

/// How the tasks of a call find the runs that they share.
struct KeyRuns {
  std::size_t endsBytes;  ///< Of a RunEnds; see core/runs.hpp.
  FoldTask findEnds;      ///< Leaves the task's RunEnds in its one slot.
  /// Whether a run goes on from the task of one RunEnds into that of the next.
  FunctionRef<bool(const void* left, const void* right)> areJoined;
  const RunFolds* folds = nullptr;  ///< Null if the keys have no values.
};

/// Scans each run. `scanWhole` gets tasks of whole runs, and `scanBlock` the parts of the others.
void driveRunScans(const Call& call, const KeyRuns& runs, ComputeTask scanWhole,
                   ScanTask scanBlock);

// Partial results that are concatenated, for outputs whose size is known only after the call.

/// An output whose size is known only after the call. It is one of the call's first arguments, but
/// not one of its operands.
struct PackedOutput {
  Buffer* buffer;
  const std::string* label;
  std::size_t elementSize;
};

/// Stores the results of a task, at most one for each iteration, side by side from position
/// `task.lo` of each of `origins` on. Leaves their number in `count`, as a `std::size_t`.
using PackTask = FunctionRef<void(const Task& task, void* const* origins, const FoldSlots& count)>;

/// Makes `outputs` the results of all tasks, in order. They may be inputs too, and a call that
/// fails leaves them as they were. With `runs`, there is a result for each run, and one that tasks
/// share counts once; if it has folds, they are the last output.
void driveConcatenated(const Call& call, std::span<const PackedOutput> outputs, PackTask pack,
                       const KeyRuns* runs = nullptr);

// Partial results that are summed: the host and each device add to counters of their own.

/// A container of integers for the sums. It is the call's first argument, but not one of its
/// operands.
struct CountedOutput {
  const Buffer* buffer;
  const std::string* label;
  std::uint64_t most;  ///< The largest value that an element can hold.
};

using CountTask = FunctionRef<void(const Task&, const Counters&)>;

/// Overwrites `output` with the sums. A call that fails leaves it as it was; so does one in which a
/// sum is too large for an element, which throws ShapeError.
void driveCounted(const Call& call, const CountedOutput& output, CountTask add);

// Partial results that are merged element by element; see core/accumulators.hpp.

struct Accumulators;
struct ScatterProgress;
struct StateMerger;

/// A container whose elements take terms. It is one of the call's first arguments, but not one of
/// its operands.
struct AccumulatedOutput {
  Operand operand;
  const StateMerger& merger;
  /// Gives the task's elements their new values. The container is the task's only operand.
  FunctionRef<void(const Task&, const Accumulators&)> store;
};

/// Gets the accumulators of each output where the task runs.
using AccumulateTask = FunctionRef<void(const Task&, const Accumulators*, ScatterProgress&)>;

/// No output changes until all terms are in. Throws ShapeError if the accumulators have a fault.
void driveAccumulated(const Call& call, std::span<const AccumulatedOutput> outputs,
                      AccumulateTask accumulate);

// Partial results that are sorted runs.

template <class K, class V>
struct Items;
namespace host {
struct MergeOperations;
}

/// Sorts the task's items in place, with the help of a spare copy. It calls `begin` once it has
/// that memory.
using SortTask =
    FunctionRef<void(const Task&, Items<std::byte, std::byte>, FunctionRef<void()> begin)>;

/// Sorts the call's keys and any values, which are its operands. A lack of memory, on any rank,
/// loses nothing.
void driveMerged(Call call, SortTask sort, const host::MergeOperations& operations);

// Partial results that are candidates, of which the first in some order are kept.

/// The operations on a pattern's candidates, which the driver knows only as bytes.
struct CandidateOperations {
  using Take = FunctionRef<void(const void* items, std::size_t count)>;

  std::size_t itemBytes;
  /// Gives `take` the task's first `wanted` candidates, and perhaps more, before it returns.
  FunctionRef<void(const Task&, std::size_t wanted, Take take)> select;
  FunctionRef<void(const Team&, void* items, std::size_t count)> sort;
  /// The member of a candidate that belongs in an output.
  FunctionRef<const void*(const void* item, std::size_t output)> fieldOf;
};

/// Fills `outputs`, which are not among the call's operands, from the first candidates of all. A
/// call that fails leaves them as they were.
void driveBest(const Call& call, std::span<const Operand> outputs,
               const CandidateOperations& operations);

}  // namespace skepu::detail
