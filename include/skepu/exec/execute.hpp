// Running a call: choose a back end, split the steps into shares, make each share's data ready in
// its place, have the caller's primitive compute it, and record what was written.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/exec/call.hpp"
#include "skepu/runtime/threads.hpp"
#include "skepu/runtime/workspace.hpp"

namespace skepu::detail {

/// Some steps of a call, in one place. That place may hold only a window of each operand.
struct Share {
  std::size_t lo, hi;
  void* const* origins;  ///< For each operand, the address that its element 0 would have.
  Team team;             ///< Who computes, unless it is a GPU.
  Workspace* gpu;        ///< Null on the host and on an emulated device.
};

/// Where a primitive leaves the fold of a share: at `value`, or in `mailbox` from a GPU.
struct FoldSlot {
  void* value;
  Mailbox mailbox;
};

/// Returns once the host's shares are done and the devices' are queued.
void execute(const Call& call, FunctionRef<void(const Share&)> compute);

/// Folds a call's steps into `result`, which stays untouched if there are none. Each share that
/// `fold` gets is a subtree of the whole, so the result does not depend on the split.
void executeFold(const Call& call, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlot&)> fold, void* result);

}  // namespace skepu::detail
