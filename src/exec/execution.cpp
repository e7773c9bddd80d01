#include "exec/execution.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "exec/footprint.hpp"
#include "exec/holdings.hpp"
#include "exec/observe.hpp"
#include "exec/violations.hpp"
#include "memory/room.hpp"
#include "runtime/environment.hpp"
#include "runtime/text.hpp"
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
  const char* mend =
      shortage.total <= device.info().memory
          ? "Device pointers that are in use, or other programs, may hold the rest: check "
            "nvidia-smi, or use a host back end."
      : call.settings.whyUndivided != nullptr
          ? "This skeleton needs all of its data in one place. Use a host back end, or Auto."
      : shortage.operand->role == Role::Side
          ? "Any step may read any of it, so it must be whole on a device. Use a host back end, or "
            "for MapPairs make the longer side the vertical one."
      : shortage.operand->role == Role::Slice
          ? "A device needs all that one row of a matrix, or one plane of a tensor, reads. Make "
            "the longest dimension the first, or use a host back end."
      : mustBeWhole(*shortage.operand)
          ? "A Vec, Mat or MatCol must be whole on a device. Take the data element-wise or as a "
            "MatRow, which can be streamed, or use a host back end."
          : "Raise SKEPU_DEVICE_MEMORY if it is set, or use a host back end.";
  const std::string need =
      concat(nameOf(*shortage.operand), " needs ", byteSize(shortage.bytes), " at once", beside);
  return noRoomOn(device, call.settings.title(), need, mend);
}

}  // namespace

Execution::Execution(const Call& call, const Choice& choice, const Parts& parts)
    : asked_(call), choice_(choice), parts_(parts) {
  for (const Part& part : parts) {
    if (part.place != nullptr && !tenancy_) tenancy_.emplace();
  }
  if (!choice.isWeighed) noteUses(call, choice);
  try {
    if (!placement_.takeIfReady()) prepare();
  } catch (...) {
    CallRecord(call.settings).setNote(Note::Failed);
    throw;
  }
  onDevices_.resize(parts_.size());
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (Device* device = parts_[part].place)
      onDevices_[part].workspace.reset(device->takeWorkspace());
  }
}

void Execution::prepare() {
  std::optional<Shortage> shortage = placement_.prepare(choice_.mayStream);
  if (shortage && choice_.fallbackThreads != 0) {
    if (call_.settings.options.debugLevel > 0) {
      log(LogLevel::Debug,
          concat(call_.settings.title(), ": the operands do not fit ", shortage->device->name()));
    }
    tenancy_.reset();
    lackedRoom_ = true;
    choice_ = choiceFor(call_, call_.settings.spec(), Option::onThreads(choice_.fallbackThreads));
    observeFallBack(choice_);
    parts_.clear();
    parts_.push({call_.lo(), call_.hi(), nullptr});
    shortage = placement_.prepare(false);
  }
  if (shortage && tenancy_ && shortage->total <= shortage->device->info().memory) {
    tenancy_->runAlone([&] { shortage = placement_.prepare(true); });
  }
  if (shortage) throw errorFor(call_, *shortage);
  if (tenancy_) noteSpread(call_, choice_, parts_);
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (const Stream* stream = placement_.stream(part)) {
      rounds_ =
          std::max(rounds_, divideUp(parts_[part].hi - parts_[part].lo, stream->chunkSteps()));
    }
  }
}

std::size_t Execution::shareEnd(std::size_t part, std::size_t lo) const {
  const Part& steps = parts_[part];
  if (isResident(part) || (steps.place == nullptr && rounds_ == 1)) return steps.hi;
  if (const Stream* stream = placement_.stream(part)) return stream->chunkEnd(lo);
  // The host's threads also feed the streams, so they compute in as many rounds.
  Grain slices = grainOf(call_);
  slices.steps *= ceilPowerOfTwo((steps.hi - steps.lo) / slices.steps / rounds_);
  return std::min(steps.hi, slices.endOf(lo));
}

void Execution::launch(std::size_t part, std::size_t lo, std::size_t hi, Compute compute) {
  Device& device = *parts_[part].place;
  const Stream* stream = placement_.stream(part);
  const Share share{lo,
                    hi,
                    placement_.origins(part).data(),
                    {},
                    workspace(part),
                    device.emulator(),
                    stream != nullptr && stream->packsBands(),
                    &device};
  for (;;) {
    try {
      const Launches launches(device, name_, onDevices_[part].lastLaunch);
      device.run([&] { compute(share, part); });
      if (call_.settings.options.isChecked || environment().sync) noteDone(part);
      return;
    } catch (const OutOfDeviceMemory&) {
      // A primitive asks for its scratch before it launches anything.
      if (share.gpu == nullptr || !evictOne(device)) throw;
    }
  }
}

void Execution::noteDone(std::size_t part) const {
  if (Device* device = parts_[part].place) device->inFlight().retire(onDevices_[part].lastLaunch);
}

/// The streams and the host's own part take turns, a share at a time.
void Execution::runThroughHost(Compute compute, bool writes) {
  Parts left = parts_;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (Stream* stream = placement_.stream(part)) stream->start(placement_.origins(part));
    if (isResident(part)) left[part].lo = left[part].hi;
  }
  // As late as can be, so that a failure before then leaves the outputs as they were.
  const auto beginWrites = [&] {
    if (writes && !std::exchange(hostHasBegun_, true)) placement_.beginHostWrites();
  };
  while (std::ranges::any_of(left, [](const Part& rest) { return rest.lo < rest.hi; })) {
    for (std::size_t part = parts_.size(); part-- > 0;) {  // The host's is the first.
      const std::size_t lo = left[part].lo;
      if (lo == left[part].hi) continue;
      const std::size_t hi = left[part].lo = shareEnd(part, lo);
      if (Stream* stream = placement_.stream(part)) {
        stream->push(lo, hi, writes, [&] {
          launch(part, lo, hi, compute);
          beginWrites();
        });
      } else {
        beginWrites();
        compute({lo, hi, placement_.origins(part).data(), choice_.team}, part);
      }
    }
  }
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (Stream* stream = placement_.stream(part)) {
      stream->finish();
      noteDone(part);
    }
  }
}

void Execution::runRoundHalos(Compute compute) {
  Parts interiors;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    interiors.push(placement_.halos().interiorOf(parts_[part]));
    launch(part, interiors[part].lo, interiors[part].hi, compute);
  }
  placement_.endHalos();
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const Part& all = parts_[part];
    if (all.lo != interiors[part].lo) launch(part, all.lo, interiors[part].lo, compute);
    if (all.hi != interiors[part].hi) launch(part, interiors[part].hi, all.hi, compute);
  }
}

void Execution::runShares(Compute compute, bool writes) {
  Violations violations(call_);
  const auto checked = [&](const Share& share, std::size_t part) {
    violations.watch(share, [&] { compute(share, part); });
  };
  const Compute each = call_.settings.options.isChecked ? Compute(checked) : compute;
  if (placement_.halos().input() != nullptr) {
    runRoundHalos(each);
  } else {
    // The devices first, so that they work while the host does.
    bool needsHost = false;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      needsHost |= !isResident(part);
      if (isResident(part)) launch(part, parts_[part].lo, parts_[part].hi, each);
    }
    if (needsHost) runThroughHost(each, writes);
  }
  violations.throwLowest();
}

void Execution::survey(Compute compute) {
  try {
    runShares(compute, false);
  } catch (...) {
    placement_.closeStreams();
    throw;
  }
}

void Execution::run(Compute compute) {
  for (OnDevice& part : onDevices_) part.lastLaunch = 0;
  try {
    runShares(compute, true);
    placement_.recordWrites();
    aliasCopies_.putOutputsBack();
  } catch (...) {
    placement_.closeStreams();
    // A first launch that was refused, if only for an earlier kernel's fault, has changed nothing.
    const auto hasLaunched = [](const OnDevice& part) { return part.lastLaunch != 0; };
    if (hostHasBegun_ || std::ranges::any_of(onDevices_, hasLaunched)) {
      placement_.recordFailure();
      markOutputsLost(asked_);
    }
    throw;
  }
}

void Execution::report() const {
  Outcome outcome{{choice_.type, choice_.team.threads, 0, 0}, false, lackedRoom_};
  Usage& usage = outcome.usage;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const Place place = parts_[part].place;
    if (place != nullptr) usage.devices |= place->bit();
    if (place == nullptr) usage.cpuShare = choice_.cpuShare;
    outcome.isStreamed |= placement_.stream(part) != nullptr;
  }
  if (parts_.empty() && !choice_.devices.empty()) usage.devices = choice_.device(0).bit();
  if (usage.devices == 0) usage.cpuShare = 1;
  const CallRecord record(call_.settings);
  record.setOutcome(outcome);
  if (record.grounds().note == Note::Failed)
    record.setNote(Note::None);  // It has found another way.
  if (call_.settings.options.debugLevel == 0) return;
  std::string text =
      concat(call_.settings.title(), ": ", counted(call_.hi() - call_.lo(), "step"),
             call_.isShared() ? concat(" of ", call_.steps) : "", " on ", choice_.type);
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const auto [lo, hi, place] = parts_[part];
    text += concat(", ", place != nullptr ? place->name() : counted(choice_.team.threads, "thread"),
                   parts_.size() > 1 ? concat(" from step ", lo) : "",
                   placement_.stream(part) != nullptr ? " in chunks" : "");
  }
  log(LogLevel::Debug, text);
}

bool isShareOnHost(const Call& call, const Choice& choice, const Operand& operand) {
  BufferState& state = stateOf(operand);
  if (!state.isSharedOut() || state.isGuarded() || (state.isWatched() && !choice.isWeighed))
    return false;
  const auto copies = state.inspect();
  const auto isThere = [&](Interval range) {
    return operand.writes ? copies->isOnlyOnHost(range) : copies->isOnHost(range);
  };
  return isThere(touchedHere(call, operand)) &&
         std::ranges::all_of(farEndsOf(operand.footprint, call.lo(), call.hi()), isThere);
}

void runWhereScratchFits(const Call& call, const Choice& choice,
                         FunctionRef<void(const Choice&)> run) {
  try {
    return run(choice);
  } catch (const OutOfDeviceMemory&) {
    if (choice.fallbackThreads == 0 || choice.devices.empty()) throw;
  }
  const Choice onHost =
      choiceFor(call, call.settings.spec(), Option::onThreads(choice.fallbackThreads));
  observeFallBack(onHost);
  run(onHost);
  const CallRecord record(call.settings);
  record.setOutcome({record.outcome().usage, false, true});
}

void markOutputsLost(const Call& call) noexcept {
  if (call.hasBegunWriting != nullptr && !*call.hasBegunWriting) return;
  if (call.isShared()) *call.rankShare.hasSpoiltOutputs = true;
  std::string cause;
  try {
    cause = concat(call.settings.title(), " threw ", describeCurrentException());
  } catch (const std::bad_alloc&) {
    // That they are lost matters more than why.
  }
  for (const Operand& operand : call.operands) {
    const Interval range = touchedHere(call, operand);
    if (isSpoilt(operand) && !range.empty())
      stateOf(operand).lockFor(range)->markLost(range, cause);
  }
}

}  // namespace skepu::detail
