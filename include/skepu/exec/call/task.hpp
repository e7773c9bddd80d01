// What the driver hands to a pattern to compute.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/scan_order.hpp"
#include "skepu/device/emulator.hpp"
#include "skepu/device/workspace.hpp"
#include "skepu/exec/call/call.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

class Device;

/// The iterations [lo, hi) of a call, on the host or on one device, with all the data that they
/// touch in place. A partition of a call is one task, or one for each chunk if it runs out of core.
struct Task {
  std::size_t lo, hi;
  /// For each operand, the address that its element 0 would have. A device may hold only a slice.
  void* const* origins;
  Team team = {};                ///< The threads that compute on the host.
  Workspace* gpu = nullptr;      ///< Set on a GPU.
  Emulator* emulator = nullptr;  ///< Set on an emulated device.
  bool packsBands = false;       ///< Whether a band's rows lie `hi - lo` apart, not at their pitch.
  Device* device = nullptr;      ///< Set on either kind of device.
};

/// Where a primitive leaves the folds of a task's largest subtrees, in order: at `values`, or in
/// `mailbox` from a GPU.
struct FoldSlots {
  void* values;
  Mailbox mailbox;
  std::size_t total;       ///< The iterations of the whole fold, which shape its tree.
  bool isPending = false;  ///< Whether the task is a whole fold that no call will wait for.
  std::size_t origin = 0;  ///< The fold's first iteration. `total` counts those before it too.
};

using ComputeTask = FunctionRef<void(const Task&)>;
using FoldTask = FunctionRef<void(const Task&, const FoldSlots&)>;
using ScanTask = FunctionRef<void(const Task&, const ScanBlock&)>;

}  // namespace skepu::detail
