#include "exec/schedule/execution.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "cluster/collective.hpp"
#include "device/observe/activity.hpp"
#include "exec/call/footprint.hpp"
#include "exec/schedule/violations.hpp"
#include "exec/select/call_timer.hpp"
#include "exec/select/residency.hpp"
#include "memory/reservation.hpp"
#include "runtime/environment.hpp"
#include "runtime/text.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

OutOfDeviceMemory errorFor(const Call& call, const Shortage& shortage) {
  const Device& device = *shortage.device;
  const std::string beside =
      byteSize(shortage.total) == byteSize(shortage.bytes)
          ? ""
          : concat(" (", byteSize(shortage.total), " with the call's other arguments)");
  const char* fix =
      shortage.total <= device.info().memory
          ? "Device pointers that are in use, or other programs, may hold the rest: check "
            "nvidia-smi, or use a host back end."
      : shortage.operand->role == Role::Side ? "Any iteration may read any of it, so it must be "
                                               "whole on a device. Use a host back end, or "
                                               "for MapPairs make the longer side the vertical one."
      : shortage.operand->role == Role::Slice
          ? "A device needs all that one row of a matrix, or one plane of a tensor, reads. Make "
            "the longest dimension the first, or use a host back end."
      : mustBeWhole(*shortage.operand)
          ? "A Vec, Mat or MatCol must be whole on a device. Take the data element-wise or as a "
            "MatRow, which can run out of core, or use a host back end."
          : "Raise SKEPU_DEVICE_MEMORY if it is set, or use a host back end.";
  const std::string need =
      concat(nameOf(*shortage.operand), " needs ", byteSize(shortage.bytes), " at once", beside);
  return outOfMemoryOn(device, call.settings.title(), need, fix);
}

}  // namespace

Execution::Execution(const Call& call, const Choice& choice, const Partitions& partitions)
    : asked_(call), choice_(choice), partitions_(partitions) {
  for (const Partition& partition : partitions) {
    if (partition.location != nullptr && !tenancy_) tenancy_.emplace();
  }
  if (!choice.isEstimated) noteUses(call, choice);
  try {
    if (!placement_.takeIfReady()) prepare();
  } catch (...) {
    CallRecord(call.settings).setNote(Note::Failed);
    throw;
  }
  onDevices_.resize(partitions_.size());
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (Device* device = partitions_[partition].location)
      onDevices_[partition].workspace.reset(device->takeWorkspace());
  }
}

void Execution::prepare() {
  std::optional<Shortage> shortage = placement_.prepare(choice_.mayGoOutOfCore);
  if (shortage && choice_.fallbackThreads != 0) {
    if (call_.settings.options.debugLevel > 0) {
      log(LogLevel::Debug,
          concat(call_.settings.title(), ": the operands do not fit ", shortage->device->name()));
    }
    tenancy_.reset();
    lackedMemory_ = true;
    choice_ = fallBackToHost(call_, choice_);
    partitions_.clear();
    partitions_.push({call_.lo(), call_.hi(), nullptr});
    shortage = placement_.prepare(false);
  }
  if (shortage && tenancy_ && shortage->total <= shortage->device->info().memory) {
    tenancy_->runAlone([&] { shortage = placement_.prepare(true); });
  }
  if (shortage) throw errorFor(call_, *shortage);
  if (tenancy_) noteDistribution(call_, choice_, partitions_);
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (const OutOfCorePipeline* pipeline = placement_.pipeline(partition)) {
      rounds_ = std::max(rounds_, divideUp(partitions_[partition].hi - partitions_[partition].lo,
                                           pipeline->chunkIterations()));
    }
  }
}

std::size_t Execution::taskEnd(std::size_t partition, std::size_t lo) const {
  const Partition& iterations = partitions_[partition];
  if (isResident(partition) || (iterations.location == nullptr && rounds_ == 1))
    return iterations.hi;
  if (const OutOfCorePipeline* pipeline = placement_.pipeline(partition))
    return pipeline->chunkEnd(lo);
  // The host's threads also feed the out-of-core pipelines, so the host's partition is cut into
  // about as many tasks as a pipeline has chunks.
  Grain slices = grainOf(call_);
  slices.iterations *=
      ceilPowerOfTwo((iterations.hi - iterations.lo) / slices.iterations / rounds_);
  return std::min(iterations.hi, slices.endOf(lo));
}

void Execution::launch(std::size_t partition, std::size_t lo, std::size_t hi, Compute compute) {
  Device& device = *partitions_[partition].location;
  const OutOfCorePipeline* pipeline = placement_.pipeline(partition);
  const Task task{lo,
                  hi,
                  placement_.origins(partition).data(),
                  {},
                  workspace(partition),
                  device.emulator(),
                  pipeline != nullptr && pipeline->packsBands(),
                  &device};
  for (;;) {
    try {
      const Launches launches(device, name_, onDevices_[partition].lastLaunch);
      const auto launch = [&] { compute(task, partition); };
      device.run(
          [&] { choice_.timer == nullptr ? launch() : choice_.timer->timeOn(device, launch); });
      if (call_.settings.options.isChecked || environment().sync) noteDone(partition);
      return;
    } catch (const OutOfDeviceMemory&) {
      // A primitive asks for its scratch before it launches anything.
      if (task.gpu == nullptr || !evictOne(device)) throw;
    }
  }
}

void Execution::noteDone(std::size_t partition) const {
  if (Device* device = partitions_[partition].location)
    device->inFlight().retire(onDevices_[partition].lastLaunch);
}

/// Runs the out-of-core partitions and the host's partition in turn, one task at a time.
void Execution::runThroughHost(Compute compute, bool writes) {
  Partitions left = partitions_;
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (OutOfCorePipeline* pipeline = placement_.pipeline(partition))
      pipeline->start(placement_.origins(partition));
    if (isResident(partition)) left[partition].lo = left[partition].hi;
  }
  // As late as can be, so that a failure before then leaves the outputs as they were.
  const auto beginWrites = [&] {
    if (writes && !std::exchange(hostHasBegun_, true)) placement_.beginHostWrites();
  };
  while (std::ranges::any_of(left, [](const Partition& rest) { return rest.lo < rest.hi; })) {
    for (std::size_t partition = partitions_.size();
         partition-- > 0;) {  // The host's is the first.
      if (left[partition].lo >= droppedFrom_) left[partition].lo = left[partition].hi;
      const std::size_t lo = left[partition].lo;
      if (lo == left[partition].hi) continue;
      const std::size_t hi = left[partition].lo = taskEnd(partition, lo);
      if (OutOfCorePipeline* pipeline = placement_.pipeline(partition)) {
        pipeline->push(lo, hi, writes, [&] {
          launch(partition, lo, hi, compute);
          beginWrites();
        });
      } else {
        beginWrites();
        const Task task{lo, hi, placement_.origins(partition).data(), choice_.team};
        computeOnHost(choice_, [&] { compute(task, partition); });
      }
    }
  }
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (OutOfCorePipeline* pipeline = placement_.pipeline(partition)) {
      pipeline->finish();
      noteDone(partition);
    }
  }
}

void Execution::runAroundHalos(Compute compute) {
  Partitions interiors;
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    interiors.push(placement_.halos().interiorOf(partitions_[partition]));
    launch(partition, interiors[partition].lo, interiors[partition].hi, compute);
  }
  placement_.endHalos();
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    const Partition& all = partitions_[partition];
    if (all.lo != interiors[partition].lo)
      launch(partition, all.lo, interiors[partition].lo, compute);
    if (all.hi != interiors[partition].hi)
      launch(partition, interiors[partition].hi, all.hi, compute);
  }
}

void Execution::runTasks(Compute compute, bool writes) {
  Violations violations(call_);
  const auto checked = [&](const Task& task, std::size_t partition) {
    violations.watch(task, [&] { compute(task, partition); });
  };
  const Compute each = call_.settings.options.isChecked ? Compute(checked) : compute;
  if (placement_.halos().areUnderWay()) {
    runAroundHalos(each);
  } else {
    // The devices first, so that they work while the host does.
    bool needsHost = false;
    for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
      needsHost |= !isResident(partition);
      if (isResident(partition))
        launch(partition, partitions_[partition].lo, partitions_[partition].hi, each);
    }
    if (needsHost) runThroughHost(each, writes);
  }
  violations.throwLowest();
}

void Execution::survey(Compute compute) {
  try {
    runTasks(compute, false);
  } catch (...) {
    placement_.closePipelines();
    throw;
  }
}

void Execution::run(Compute compute) {
  for (OnDevice& partition : onDevices_) partition.lastLaunch = 0;
  try {
    runTasks(compute, true);
    placement_.recordWrites();
    aliasCopies_.putOutputsBack();
  } catch (...) {
    placement_.closePipelines();
    // A first launch that was refused, if only for an earlier kernel's fault, has changed nothing.
    const auto hasLaunched = [](const OnDevice& partition) { return partition.lastLaunch != 0; };
    if (hostHasBegun_ || std::ranges::any_of(onDevices_, hasLaunched)) {
      placement_.recordFailure();
      markOutputsLost(asked_);
    }
    throw;
  }
}

void Execution::report() const {
  Outcome outcome{{choice_.type, choice_.team.threads, 0, 0}, false, lackedMemory_};
  Usage& usage = outcome.usage;
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    const Location location = partitions_[partition].location;
    if (location != nullptr) usage.devices |= location->bit();
    if (location == nullptr) usage.cpuFraction = choice_.cpuFraction;
    outcome.isOutOfCore |= placement_.pipeline(partition) != nullptr;
  }
  if (partitions_.empty() && !choice_.devices.empty()) usage.devices = choice_.device(0).bit();
  if (usage.devices == 0) usage.cpuFraction = 1;
  const CallRecord record(call_.settings);
  record.setOutcome(outcome);
  if (record.rationale().note == Note::Failed)
    record.setNote(Note::None);  // A retry has succeeded.
  if (call_.settings.options.debugLevel == 0) return;
  std::string text =
      concat(call_.settings.title(), ": ", counted(call_.hi() - call_.lo(), "iteration"),
             call_.isShared() ? concat(" of ", call_.iterations) : "", " on ", choice_.type);
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    const auto [lo, hi, location] = partitions_[partition];
    text += concat(", ",
                   location != nullptr ? location->name() : counted(choice_.team.threads, "thread"),
                   partitions_.size() > 1 ? concat(" from iteration ", lo) : "",
                   placement_.pipeline(partition) != nullptr ? " in chunks" : "");
  }
  log(LogLevel::Debug, text);
}

Choice fallBackToHost(const Call& call, const Choice& choice) {
  Choice onHost = choiceFor(call, call.settings.spec(), Option::onThreads(choice.fallbackThreads));
  onHost.timer = choice.timer;
  if (Activity* activity = Activity::current()) activity->fallBackTo(onHost.type);
  return onHost;
}

void markOutputsLost(const Call& call) noexcept {
  if (call.hasBegunWriting != nullptr && !*call.hasBegunWriting) return;
  if (call.isShared()) call.rankPartition.collective->noteWriting();
  std::string cause;
  try {
    cause = concat(call.settings.title(), " threw ", describeCurrentException());
  } catch (const std::bad_alloc&) {
    // The outputs must be marked as lost even without a cause.
  }
  for (const Operand& operand : call.operands) {
    const Interval range = touchedHere(call, operand);
    if (isLostOnFailure(operand) && !range.empty())
      stateOf(operand).lockFor(range)->markLost(range, cause);
  }
}

}  // namespace skepu::detail
