#include "exec/execution.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <exception>

#include "exec/footprint.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/log.hpp"

namespace skepu::detail {
namespace {

Interval touchedBy(const Part& part, const Operand& operand) {
  return touched(operand.footprint, part.lo, part.hi);
}

/// Whether the part's device could take the whole of `operand`, and still what the part needs of
/// the call's other containers.
bool hasRoomForAllOf(const Operand& operand, const Call& call, const Part& part) {
  std::size_t wanted =
      BufferState::of(*operand.buffer).inspect()->bytes({0, operand.buffer->size()});
  for (const Operand& other : call.operands) {
    const Interval range = touchedBy(part, other);
    if (other.buffer == operand.buffer || range.empty()) continue;
    wanted += BufferState::of(*other.buffer).inspect()->bytes(range);
  }
  return wanted <= part.place->info().memory - part.place->bytesInUse();
}

std::string nameOf(const Device& device) {
  const DeviceInfo& info = device.info();
  return info.emulated ? concat("emulated device ", device.index())
                       : concat("GPU ", info.ordinal, " (", info.name, ')');
}

[[noreturn]] void throwNoRoom(const Call& call, const Operand& operand, const Device& device,
                              std::size_t bytes) {
  const DeviceInfo& info = device.info();
  throw OutOfDeviceMemory(
      concat(call.settings.title(), ": ", nameOf(operand), " needs ", byteSize(bytes), " on ",
             nameOf(device), ", which has no room: containers hold ", byteSize(device.bytesInUse()),
             " of its ", byteSize(info.memory), ". ",
             bytes > info.memory ? "Use a host back end, or work on the data in smaller pieces."
                                 : "Free other containers' copies with flush(FlushMode::Dealloc), "
                                   "check nvidia-smi for other programs, or use a host back end."),
      info.emulated ? static_cast<int>(device.index()) : info.ordinal);
}

std::string describeCurrentException() {
  try {
    throw;
  } catch (const std::exception& error) {
    return quote(error.what());
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

}  // namespace

Execution::Execution(const Call& call, const Choice& choice) : call_(call), choice_(choice) {
  try {
    prepare();
  } catch (const OutOfDeviceMemory& error) {
    releaseUnusedWindows();
    if (!choice_.isAutomatic) throw;
    if (call_.settings.options.debugLevel > 0) log(LogLevel::Debug, error.what());
    choice_ = chooseOnHost(call_, call_.settings.spec());
    prepare();
  }
  report();
}

void Execution::prepare() {
  parts_.clear();
  if (call_.steps != 0) split(call_, choice_, parts_);
  const std::size_t operands = call_.operands.size();
  origins_.assign(parts_.size() * operands, nullptr);
  windows_.resize(origins_.size());
  workspaces_.resize(parts_.size());
  const bool isResident = takeReadyWindows();
  // Room for everything comes first, so that a call which does not fit moves nothing.
  for (std::size_t part = 0; part < parts_.size() && !isResident; ++part) {
    for (const Operand& operand : call_.operands) reserve(parts_[part], operand);
  }
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (std::size_t operand = 0; operand < operands && !isResident; ++operand)
      fetch(part, operand);
    if (Device* device = parts_[part].place) workspaces_[part].reset(device->takeWorkspace());
  }
}

/// The usual state in a loop of calls: one device, on which every operand is ready as it is.
bool Execution::takeReadyWindows() {
  if (parts_.size() != 1 || parts_.front().place == nullptr) return false;
  for (std::size_t i = 0; i < call_.operands.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (operand.buffer->size() != 0) {
      windows_[i] = BufferState::of(*operand.buffer).inspect()->readyWindow(*parts_.front().place);
    }
    if (!windows_[i]) {
      std::fill(windows_.begin(), windows_.end(), nullptr);
      return false;
    }
    origins_[i] = windows_[i]->origin();
  }
  return true;
}

void Execution::reserve(const Part& part, const Operand& operand) {
  if (part.place == nullptr || touchedBy(part, operand).empty()) return;
  // A buffer has one window on a device, which must serve every use that this call makes of it.
  Interval range;
  for (const Part& anyPart : parts_) {
    for (const Operand& use : call_.operands) {
      if (anyPart.place == part.place && use.buffer == operand.buffer) {
        range = hull(range, touchedBy(anyPart, use));
      }
    }
  }
  const bool mayTakeAll = parts_.size() == 1 && hasRoomForAllOf(operand, call_, part);
  const auto copies = BufferState::of(*operand.buffer).lock();
  if (!copies->reserve(*part.place, range, mayTakeAll ? copies->all() : range)) {
    throwNoRoom(call_, operand, *part.place, copies->bytes(range));
  }
}

void Execution::fetch(std::size_t part, std::size_t operandIndex) {
  const Operand& operand = call_.operands[operandIndex];
  const Place place = parts_[part].place;
  const Interval range = touchedBy(parts_[part], operand);
  if (range.empty()) return;
  const std::size_t entry = part * call_.operands.size() + operandIndex;
  const auto copies =
      BufferState::of(*operand.buffer).lockFor(place != nullptr ? range : Interval{});
  if (place == nullptr) {
    origins_[entry] = copies->host();
  } else {
    // The window is the reserved one, unless a call on another thread has replaced it.
    windows_[entry] = copies->reserve(*place, range, range);
    if (!windows_[entry]) throwNoRoom(call_, operand, *place, copies->bytes(range));
    origins_[entry] = windows_[entry]->origin();
  }
  if (overwrites(operand) && (!call_.needsOldOutputs || copies->isLost(range))) return;
  copies->checkNotLost(range);
  copies->fetch(place, range);
}

void Execution::releaseUnusedWindows() {
  windows_.clear();
  workspaces_.clear();
  for (const Part& part : parts_) {
    for (const Operand& operand : call_.operands) {
      if (part.place != nullptr && operand.buffer->size() != 0) {
        BufferState::of(*operand.buffer).lock()->releaseIfUnused(*part.place);
      }
    }
  }
}

Share Execution::share(std::size_t part) const {
  const Part& steps = parts_[part];
  return {steps.lo, steps.hi, origins_.data() + part * call_.operands.size(),
          steps.place == nullptr ? choice_.team : Team{}, workspaces_[part].get()};
}

void Execution::run(FunctionRef<void(std::size_t)> compute) {
  bool hasWritten = false;
  try {
    // The devices first, so that they work while the host does.
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      if (parts_[part].place == nullptr) continue;
      hasWritten |= !workspaces_[part];
      parts_[part].place->run([&] { compute(part); });
      hasWritten = true;
      recordWrites(part);
    }
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      if (parts_[part].place != nullptr) continue;
      hasWritten = true;
      forEachWrite(part, [](Copies& copies, Interval range, const Window*) {
        copies.beginOverwriting(range);
      });
      compute(part);
      recordWrites(part);
    }
  } catch (const DeviceError& error) {
    // A launch that was refused, or that found no room for its scratch, has changed nothing.
    if (hasWritten || error.isSticky()) markOutputsLost(call_);
    throw;
  } catch (...) {
    markOutputsLost(call_);
    throw;
  }
}

void Execution::forEachWrite(std::size_t part,
                             FunctionRef<void(Copies&, Interval, const Window*)> visit) {
  std::size_t entry = part * call_.operands.size();
  for (const Operand& operand : call_.operands) {
    const Window* window = windows_[entry++].get();
    if (!operand.writes) continue;
    const Interval range = touchedBy(parts_[part], operand);
    if (!range.empty()) visit(*BufferState::of(*operand.buffer).lockFor(range), range, window);
  }
}

void Execution::recordWrites(std::size_t part) {
  forEachWrite(part, [](Copies& copies, Interval range, const Window* window) {
    copies.markWritten(range, window);
  });
}

void Execution::report() const {
  std::uint64_t used = 0;
  for (const Part& part : parts_) {
    if (part.place != nullptr) used |= std::uint64_t{1} << part.place->index();
  }
  if (parts_.empty() && choice_.device != nullptr) used = 1;
  const auto devices = static_cast<std::size_t>(std::popcount(used));
  call_.settings.lastRun.record(choice_.type, choice_.team.threads, devices);
  if (call_.settings.options.debugLevel == 0) return;
  log(LogLevel::Debug,
      concat(call_.settings.title(), ": ", counted(call_.steps, "step"), " on ", choice_.type, ", ",
             choice_.device != nullptr ? nameOf(*choice_.device)
                                       : counted(choice_.team.threads, "thread")));
}

void markOutputsLost(const Call& call) {
  const std::string cause = concat(call.settings.title(), " threw ", describeCurrentException());
  for (const Operand& operand : call.operands) {
    const Interval range = touched(operand.footprint, 0, call.steps);
    if (operand.writes && !range.empty()) {
      BufferState::of(*operand.buffer).lockFor(range)->markLost(range, cause);
    }
  }
}

}  // namespace skepu::detail
