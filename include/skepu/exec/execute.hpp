// Running a call: choose a back end, split the steps into shares, make each share's data ready in
// its place, have the caller's primitive compute it, and record what was written.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/scan_order.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/exec/call.hpp"
#include "skepu/runtime/emulator.hpp"
#include "skepu/runtime/pending_value.hpp"
#include "skepu/runtime/threads.hpp"
#include "skepu/runtime/workspace.hpp"

namespace skepu::detail {

/// Some steps of a call, in one place. That place may hold only a window of each operand.
struct Share {
  std::size_t lo, hi;
  void* const* origins;          ///< For each operand, the address that its element 0 would have.
  Team team = {};                ///< Who computes on the host.
  Workspace* gpu = nullptr;      ///< Set on a GPU.
  Emulator* emulator = nullptr;  ///< Set on an emulated device.
  bool packsBands = false;       ///< Whether a band's rows lie `hi - lo` apart, not at their pitch.
  Device* device = nullptr;      ///< Set on either kind.
};

/// Where a primitive leaves the folds of a share's largest subtrees, in order: at `values`, or in
/// `mailbox` from a GPU.
struct FoldSlots {
  void* values;
  Mailbox mailbox;
  std::size_t total;       ///< The steps of the whole fold, which shape its tree.
  bool isPending = false;  ///< Whether the share is a whole fold that no call will wait for.
};

/// What a primitive folds for a share of a row or column fold. A tall matrix takes two stages: the
/// first folds slabs of its rows into *partials*, of the operator's type, and the second those.
struct Lines {
  Role line;
  const void* matrix;
  std::size_t rows, pitch;
  std::size_t lo, hi;  ///< The rows, or the columns, to fold.
  void* out;
  /// If not 0, the result for column c of each slab s of so many rows goes to `out[s * pitch + c]`.
  std::size_t slabRows;
  bool readsPartials;
  const void* along;  ///< If the elements are paired with a vector's, the one for a line's first.
};

/// Returns once the host's shares are done and the devices' are queued.
void execute(const Call& asked, FunctionRef<void(const Share&)> compute);

/// The same for a skeleton whose steps cannot be parted, and that updates its operands with the
/// help of a spare copy. `compute` calls `begin` once it has that. Until then a failure, on any
/// rank, loses nothing.
void executeUndivided(Call call,
                      FunctionRef<void(const Share&, FunctionRef<void()> begin)> compute);

/// Folds a call's steps into `result`, which stays untouched if there are none. Only subtrees of
/// the whole are ever combined, so the result does not depend on the split. If `pending` is
/// given and one launch on a device can make the fold, sets that instead, and does not wait.
void executeFold(const Call& asked, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlots&)> fold, void* result,
                 PendingValue* pending = nullptr);

/// Has `scan` store the prefixes of blocks that make up the call's steps. If there are several
/// shares, `fold` first reads each, and the call waits for that.
void executeScan(const Call& asked, const Combiner& combiner,
                 FunctionRef<void(const Share&, const FoldSlots&)> fold,
                 FunctionRef<void(const Share&, const ScanBlock&)> scan);

/// For a call that `layOutLines` has laid out, whose operator has values of `valueSize` bytes.
void executeLines(const Call& asked, std::size_t valueSize,
                  FunctionRef<void(const Share&, const Lines&)> fold);

}  // namespace skepu::detail
