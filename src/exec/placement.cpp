#include "exec/placement.hpp"

#include <algorithm>

#include "exec/footprint.hpp"
#include "memory/fetch.hpp"
#include "runtime/faults/failure.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {
namespace {

Interval touchedBy(const Part& part, const Operand& operand) {
  return touched(operand.footprint, part.lo, part.hi);
}

/// Whether the two write overlapping parts of one container in ways that only one copy can record.
bool writeTogether(const Part& part, const Operand& a, const Operand& b) {
  return a.buffer == b.buffer && a.writes && b.writes && !coincide(a, b) &&
         (a.role != Role::Element || b.role != Role::Element) &&
         !overlap(touchedBy(part, a), touchedBy(part, b)).empty();
}

}  // namespace

void Placement::reset() {
  halos_.abandon();
  streams_.clear();
  for (const auto& [state, hold] : holds_) state->lock()->endHold(hold);
  holds_.clear();
  std::ranges::fill(origins_, nullptr);
  std::ranges::fill(windows_, nullptr);
}

void Placement::release() {
  reset();
  for (const Part& part : parts_) {
    for (const Operand& operand : call_.operands) {
      if (part.place != nullptr && operand.buffer->size() != 0) {
        stateOf(operand).lock()->releaseIfUnused(*part.place);
      }
    }
  }
}

std::span<void*> Placement::origins(std::size_t part) {
  return std::span(origins_).subspan(entry(part, 0), call_.operands.size());
}

std::shared_ptr<Window> Placement::readyWindow(const Part& part, const Operand& operand) const {
  const auto copies = stateOf(operand).inspect();
  if (!isBanded(operand)) return copies->readyWindow(*part.place, touchedBy(part, operand));
  std::shared_ptr<Window> window;
  bool isReady = true;
  forEachRun(operand.footprint, part.lo, part.hi, [&](Interval run) {
    if (isReady) window = copies->readyWindow(*part.place, run);
    isReady = window != nullptr;
  });
  return window;
}

bool Placement::takeIfReady() {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (parts_[part].place == nullptr) return false;
    for (std::size_t i = 0; i < call_.operands.size(); ++i) {
      if (touchedBy(parts_[part], call_.operands[i]).empty()) continue;
      const auto& window = windows_[entry(part, i)] = readyWindow(parts_[part], call_.operands[i]);
      if (!window) return false;
      origins_[entry(part, i)] = window->origin();
    }
  }
  return true;
}

std::optional<Shortage> Placement::prepare(bool mayStream) try {
  reset();
  mayStream = mayStream && call_.settings.whyUndivided == nullptr;
  std::optional<Shortage> shortage;
  std::uint64_t reserved = 0;
  for (const Part& part : parts_) {
    if (shortage || part.place == nullptr || (reserved & part.place->bit()) != 0) continue;
    reserved |= part.place->bit();
    shortage = reserve(*part.place, Windows::All);
    if (shortage && mayStream) shortage = reserve(*part.place, Windows::WholeOrPresent);
    if (shortage && mayStream) shortage = reserve(*part.place, Windows::Whole);
  }
  for (std::size_t i = 0; i < call_.operands.size() && !shortage; ++i) shortage = fetch(i);
  if (shortage) release();
  return shortage;
} catch (...) {
  release();
  throw;
}

bool Placement::getsWindow(const Part& part, const Operand& operand, Windows which) const {
  if (touchedBy(part, operand).empty()) return false;
  if (which == Windows::All || mustBeWhole(operand)) return true;
  bool isPresent = which == Windows::WholeOrPresent;
  for (const Operand& use : call_.operands) {
    if (writeTogether(part, operand, use)) return true;
    if (isPresent && use.buffer == operand.buffer) isPresent = readyWindow(part, use) != nullptr;
  }
  return isPresent;
}

std::optional<Shortage> Placement::reserve(Device& device, Windows which) {
  // A buffer has one window on a device, which must serve every use that this call makes of it.
  std::pmr::vector<Claim> claims(&memory_);
  std::pmr::vector<std::pair<std::size_t, std::size_t>> entryAndClaim(&memory_);
  claims.reserve(call_.operands.size());
  entryAndClaim.reserve(call_.operands.size());
  Shortage shortage{&device, nullptr, 0, 0};
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    for (std::size_t i = 0; i < call_.operands.size() && parts_[part].place == &device; ++i) {
      const Operand& operand = call_.operands[i];
      windows_[entry(part, i)].reset();
      if (!getsWindow(parts_[part], operand, which)) continue;
      auto claim = std::ranges::find(claims, &stateOf(operand), &Claim::buffer);
      if (claim == claims.end()) claim = claims.insert(claim, {&stateOf(operand), {}});
      claim->range = hull(claim->range, touchedBy(parts_[part], operand));
      entryAndClaim.emplace_back(entry(part, i), claim - claims.begin());
      if (claim->bytes() > shortage.bytes) shortage = {&device, &operand, claim->bytes(), 0};
    }
  }
  for (const Claim& claim : claims) shortage.total += claim.bytes();

  const bool hasAllSteps = parts_.size() == 1 && !call_.isShared();
  const Fit fit = which == Windows::Whole                ? Fit::Exact
                  : which == Windows::All && hasAllSteps ? Fit::Growing
                                                         : Fit::Loose;
  if (!makeRoom(device, claims, fit)) return shortage;
  for (const auto& [at, claim] : entryAndClaim) windows_[at] = claims[claim].window;
  if (which == Windows::All) return std::nullopt;

  std::size_t room = device.info().memory;
  for (const Claim& claim : claims) room -= claim.window->bytes();
  // Keeping an operand saves its transfer, but not if that leaves only crumbs for the chunks.
  if (which == Windows::WholeOrPresent && room < device.info().memory / 16) return shortage;
  const auto sharers = static_cast<std::size_t>(std::ranges::count(parts_, &device, &Part::place));
  const std::optional<Shortage> ofChunks = openStreams(device, sharers > 1 ? room / sharers : room);
  if (!ofChunks) return std::nullopt;
  const Shortage& larger = ofChunks->bytes > shortage.bytes ? *ofChunks : shortage;
  return Shortage{&device, larger.operand, larger.bytes, shortage.total + ofChunks->total};
}

std::optional<Shortage> Placement::openStreams(Device& device, std::size_t room) {
  streams_.resize(parts_.size());
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (parts_[part].place != &device) continue;
    auto stream = std::make_unique<Stream>(
        call_, parts_[part], std::span(windows_).subspan(entry(part, 0), call_.operands.size()));
    if (!stream->hasOperands()) continue;
    const std::size_t least = stream->leastBytes();
    if (room >= least && stream->allocate(room)) {
      streams_[part] = std::move(stream);
      continue;
    }
    for (std::size_t earlier = 0; earlier < part; ++earlier) {
      if (parts_[earlier].place == &device) streams_[earlier].reset();
    }
    // The device has less than the accounts say, so the chunks must be shorter.
    if (room > least) return openStreams(device, std::max(stream->bytes() / 2, least));
    const auto [operand, bytes] = stream->largestOperand();
    return Shortage{&device, operand, bytes, least};
  }
  return std::nullopt;
}

std::optional<Shortage> Placement::fetch(std::size_t operandIndex) {
  const Operand& operand = call_.operands[operandIndex];
  const Interval all = touchedHere(call_, operand);
  if (all.empty()) return std::nullopt;
  const bool reachesDevice =
      std::ranges::any_of(parts_, [](const Part& part) { return part.place != nullptr; });
  const auto copies = stateOf(operand).lockFor(reachesDevice ? all : Interval{});
  if (!overwrites(operand)) {
    forEachRun(operand.footprint, call_.lo(), call_.hi(),
               [&](Interval run) { copies->checkNotLost(run); });
  }
  const bool needsValues = !overwrites(operand) || (call_.needsOldOutputs && !copies->isLost(all));

  Fetch batch(*copies, parts_.size());
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    const auto [lo, hi, device] = parts_[part];
    std::shared_ptr<Window>& window = windows_[entry(part, operandIndex)];
    if (window) {
      // The window is the reserved one, unless a call on another thread has replaced it.
      const Interval range = touched(operand.footprint, lo, hi);
      window = copies->reserve(*device, range, range);
      if (!window) return Shortage{device, &operand, copies->bytes(range), copies->bytes(range)};
    }
    origins_[entry(part, operandIndex)] = window ? window->origin() : copies->host();
  }
  if (operand.footprint.halo != nullptr && startHalos(operandIndex, *copies)) return std::nullopt;
  for (std::size_t part = 0; part < parts_.size() && needsValues; ++part) {
    const Place place = windows_[entry(part, operandIndex)] ? parts_[part].place : nullptr;
    forEachRun(operand.footprint, parts_[part].lo, parts_[part].hi,
               [&](Interval run) { batch.add(place, run); });
  }
  batch.finish();
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (!windows_[entry(part, operandIndex)]) holdOnHost(parts_[part], operand, *copies);
  }
  return std::nullopt;
}

void Placement::holdOnHost(const Part& part, const Operand& operand, Copies& copies) {
  const HostHold hold{touchedBy(part, operand),
                      operand.writes ? HostAccess::Write : HostAccess::Read};
  // Only a stream cannot take a fault, if the first pointer is handed out while it runs.
  if (hold.range.empty() || (!copies.isGuarded() && part.place == nullptr)) return;
  const auto writer = std::ranges::find_if(call_.operands, [&](const Operand& use) {
    return use.buffer == operand.buffer && isSpoilt(use);
  });
  holds_.reserve(holds_.size() + 1);
  copies.holdOnHost(hold,
                    writer != call_.operands.end() ? touchedHere(call_, *writer) : Interval{});
  holds_.emplace_back(&stateOf(operand), hold);
}

bool Placement::startHalos(std::size_t operand, const Copies& copies) {
  const bool isResident =
      streams_.empty() && std::ranges::count(parts_, nullptr, &Part::place) == 0;
  return isResident && parts_.size() > 1 &&
         halos_.start(call_, parts_, call_.operands[operand], copies, windowsOf(operand));
}

void Placement::endHalos() {
  halos_.end(parts_, windowsOf(static_cast<std::size_t>(halos_.input() - call_.operands.data())));
}

void Placement::beginHostWrites() {
  for (std::size_t i = 0; i < call_.operands.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (!operand.writes || operand.footprint.width == 0) continue;
    const auto copies = stateOf(operand).lockFor(touchedHere(call_, operand));
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      const Interval range = touchedBy(parts_[part], operand);
      if (!range.empty() && !windows_[entry(part, i)]) copies->beginOverwriting(range);
    }
  }
}

void Placement::record(std::size_t i) {
  const Operand& operand = call_.operands[i];
  const Interval all = touchedHere(call_, operand);
  if (all.empty() || (!operand.writes && !stateOf(operand).isMirrored())) return;
  const auto copies = stateOf(operand).lockFor(
      stateOf(operand).isMirrored() ? Interval{0, operand.buffer->size()} : all);
  for (std::size_t part = 0; part < parts_.size() && operand.writes; ++part) {
    const Interval range = touchedBy(parts_[part], operand);
    const Window* window = windows_[entry(part, i)].get();
    if (range.empty()) continue;
    if (window != nullptr && hasGaps(operand) && copies->isMirroredOnHost()) {
      // The program may have written the gaps in the meantime.
      const HostTemporary results(copies->bytes(range));
      auto* values = static_cast<std::byte*>(results.data());
      window->device().download(values, window->address(range.begin), copies->bytes(range));
      copies->overwriteEvery(magnitude(operand.footprint.stride), range, values);
    } else {
      copies->markWritten(range, window);
    }
  }
  // The call's own holds must not count as another thread's.
  std::erase_if(holds_, [&](const auto& held) {
    if (held.first == &stateOf(operand)) copies->endHold(held.second);
    return held.first == &stateOf(operand);
  });
  copies->returnToProgram(all);
}

void Placement::recordWrites() {
  for (std::size_t i = 0; i < call_.operands.size(); ++i) record(i);
}

void Placement::recordFailure() noexcept {
  for (std::size_t i = 0; i < call_.operands.size(); ++i) {
    try {
      // After a fault nothing can be had from a device, so the older values stay.
      if (!isSpoilt(call_.operands[i]) && !devicesAreLost()) record(i);
    } catch (const std::exception&) {
      // The same holds then, and the call's own exception is on its way.
    }
  }
}

}  // namespace skepu::detail
