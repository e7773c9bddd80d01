#include "patterns/stencil_tasks.hpp"

#include <algorithm>
#include <atomic>

#include "cluster/digest.hpp"
#include "exec/call/layout.hpp"
#include "runtime/violation_text.hpp"

namespace skepu::detail {
namespace {

/// The first of the iterations [lo, hi) that `shape` computes, or `hi`.
std::size_t firstComputed(const Stencil& shape, std::size_t lo, std::size_t hi) {
  for (auto iteration = static_cast<std::ptrdiff_t>(lo);
       iteration < static_cast<std::ptrdiff_t>(hi);) {
    std::ptrdiff_t next = iteration, sum = 0;
    for (int d = 0; d < shape.rank && next == iteration; ++d) {
      const Axis& axis = shape.axes[d];
      const std::ptrdiff_t line = iteration / axis.pitch, x = line % axis.extent;
      if (x < axis.computed.lo) next = (line - x + axis.computed.lo) * axis.pitch;
      if (x >= axis.computed.hi) next = (line - x + axis.extent) * axis.pitch;
      sum += axis.givesColour ? x : 0;
    }
    if (next == iteration && (shape.colour == Stencil::kNoColour || sum % 2 == shape.colour))
      return static_cast<std::size_t>(iteration);
    iteration = std::max(next, iteration + 1);
  }
  return hi;
}

/// Has an emulated device run each task before `launch` returns, so that it can throw.
class Unqueued final : public Emulator {
 public:
  explicit Unqueued(Emulator* device) : device_(device) {}

  void launch(const HostTask& task) override { device_->launch({task.closure, task.run, 0}); }

 private:
  Emulator* device_;
};

bool holds(ProvenRadii& proven, std::uint64_t hash) {
  return std::ranges::any_of(proven.hashes,
                             [&](std::uint64_t& any) { return std::atomic_ref(any) == hash; });
}

void add(ProvenRadii& proven, std::uint64_t hash) {
  for (std::uint64_t& slot : proven.hashes) hash = std::atomic_ref(slot).exchange(hash);
}

}  // namespace

std::uint64_t StencilTasks::hashOfRadii() const {
  Digest digest;
  for (const RegionSettings& region : stencil_.regions) {
    for (const int reach : region.reach) digest.add(reach);
  }
  return digest.add(stencil_.call.integers).value() | 1;
}

bool StencilTasks::mustWait(const Task& task) const {
  return task.device != nullptr && !holds(stencil_.proven, hashOfRadii());
}

std::size_t StencilTasks::computeFirstOutput(Task task, Stencil shape) const {
  task.lo = firstComputed(shape, task.lo, task.hi);
  if (task.lo == task.hi) return task.hi;
  task.hi = task.lo + 1;
  task.team = {};
  shape.steps = 1;
  if (!mustWait(task)) {
    primitive_(task, shape, nullptr);
    return task.hi;
  }
  Unqueued unqueued(task.emulator);
  if (task.emulator != nullptr) task.emulator = &unqueued;
  primitive_(task, shape, task.gpu != nullptr ? task.gpu->violationRecord() : nullptr);
  if (Violation read; task.gpu != nullptr && task.gpu->takeViolation(read)) {
    throwBeyondReach(read.line, static_cast<std::ptrdiff_t>(read.index),
                     static_cast<int>(read.extent), shape.isPool);
  }
  add(stencil_.proven, hashOfRadii());
  return task.hi;
}

void StencilTasks::compute(const Task& task, const Stencil& shape) const {
  const Settings& settings = stencil_.call.settings;
  if (settings.options.isChecked) return primitive_(task, shape, nullptr);
  try {
    if (shape.steps > 1 && checksSeveralSteps) computeFirstOutput(task, shape);
    if (shape.steps > 1 || !mustWait(task)) return primitive_(task, shape, nullptr);
    Task rest = task;
    rest.lo = computeFirstOutput(task, shape);
    if (rest.lo != rest.hi) primitive_(rest, shape, nullptr);
  } catch (const FailedCheck& failed) {
    refuse(settings, describe(failed.violation));
  }
}

}  // namespace skepu::detail
