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

using UndividedTask = FunctionRef<void(const Task&, FunctionRef<void()> begin)>;

/// For a call that cannot be split, and that updates its operands with the help of a spare copy.
/// `compute` calls `begin` once it has that memory. Until then a failure, on any rank, loses
/// nothing.
void driveUndivided(Call call, UndividedTask compute);

// Partial results that an operator combines, in the order of core/tree.hpp.

/// Folds the iterations into `result`, whose bits do not depend on the split. If `pending` is given
/// and one launch on a device can make the fold, sets that instead, and does not wait. Returns
/// false if it has stored no result, as for a call of no iterations.
bool driveFold(const Call& call, const Combiner& combiner, FoldTask fold, void* result,
               PendingValue* pending = nullptr);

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
/// fails leaves them as they were.
void driveConcatenated(const Call& call, std::span<const PackedOutput> outputs, PackTask pack);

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

}  // namespace skepu::detail
