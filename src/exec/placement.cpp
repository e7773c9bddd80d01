#include "exec/placement.hpp"

#include <algorithm>

#include "exec/footprint.hpp"
#include "memory/fetch.hpp"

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
  return std::nullopt;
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

template <class Visit>
void Placement::forEachWrite(const Visit& visit) {
  for (std::size_t i = 0; i < call_.operands.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (!operand.writes || operand.footprint.width == 0) continue;
    const auto copies = stateOf(operand).lockFor(touchedHere(call_, operand));
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      const Interval range = touchedBy(parts_[part], operand);
      if (!range.empty()) visit(*copies, range, windows_[entry(part, i)].get());
    }
  }
}

void Placement::beginHostWrites() {
  forEachWrite([](Copies& copies, Interval range, const Window* window) {
    if (window == nullptr) copies.beginOverwriting(range);
  });
}

void Placement::recordWrites() {
  forEachWrite([](Copies& copies, Interval range, const Window* window) {
    copies.markWritten(range, window);
  });
}

}  // namespace skepu::detail
