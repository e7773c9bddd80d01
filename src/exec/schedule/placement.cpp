#include "exec/schedule/placement.hpp"

#include <algorithm>

#include "device/faults/failure.hpp"
#include "exec/call/footprint.hpp"
#include "memory/fetch.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {
namespace {

Interval touchedBy(const Partition& partition, const Operand& operand) {
  return touched(operand.footprint, partition.lo, partition.hi);
}

/// Whether the two write overlapping parts of one container in ways that only one copy can record.
bool writeTogether(const Partition& partition, const Operand& a, const Operand& b) {
  return a.buffer == b.buffer && a.writes && b.writes && !coincide(a, b) &&
         (a.role != Role::Element || b.role != Role::Element) &&
         !overlap(touchedBy(partition, a), touchedBy(partition, b)).empty();
}

}  // namespace

void Placement::reset() {
  halos_.abandon();
  pipelines_.clear();
  for (const auto& [state, hold] : holds_) state->lock()->endHold(hold);
  holds_.clear();
  std::ranges::fill(origins_, nullptr);
  std::ranges::fill(slices_, nullptr);
}

void Placement::release() {
  reset();
  for (const Partition& partition : partitions_) {
    for (const Operand& operand : call_.operands) {
      if (partition.location != nullptr && operand.buffer->size() != 0) {
        stateOf(operand).lock()->releaseIfUnused(*partition.location);
      }
    }
  }
}

std::span<void*> Placement::origins(std::size_t partition) {
  return std::span(origins_).subspan(entry(partition, 0), call_.operands.size());
}

std::shared_ptr<DeviceSlice> Placement::readySlice(const Partition& partition,
                                                   const Operand& operand) const {
  const auto copies = stateOf(operand).inspect();
  if (!isBanded(operand))
    return copies->readySlice(*partition.location, touchedBy(partition, operand));
  std::shared_ptr<DeviceSlice> slice;
  bool isReady = true;
  forEachRun(operand.footprint, partition.lo, partition.hi, [&](Interval run) {
    if (isReady) slice = copies->readySlice(*partition.location, run);
    isReady = slice != nullptr;
  });
  return slice;
}

bool Placement::takeIfReady() {
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (partitions_[partition].location == nullptr) return false;
    for (std::size_t i = 0; i < call_.operands.size(); ++i) {
      if (touchedBy(partitions_[partition], call_.operands[i]).empty()) continue;
      const auto& slice = slices_[entry(partition, i)] =
          readySlice(partitions_[partition], call_.operands[i]);
      if (!slice) return false;
      origins_[entry(partition, i)] = slice->origin();
    }
  }
  return true;
}

std::optional<Shortage> Placement::prepare(bool mayGoOutOfCore) try {
  reset();
  mayGoOutOfCore = mayGoOutOfCore && call_.settings.whyUndivided == nullptr;
  std::optional<Shortage> shortage;
  std::uint64_t reserved = 0;
  for (const Partition& partition : partitions_) {
    if (shortage || partition.location == nullptr || (reserved & partition.location->bit()) != 0)
      continue;
    reserved |= partition.location->bit();
    shortage = reserve(*partition.location, Slices::All);
    if (shortage && mayGoOutOfCore) shortage = reserve(*partition.location, Slices::WholeOrPresent);
    if (shortage && mayGoOutOfCore) shortage = reserve(*partition.location, Slices::Whole);
  }
  for (std::size_t i = 0; i < call_.operands.size() && !shortage; ++i) shortage = fetch(i);
  if (shortage) release();
  return shortage;
} catch (...) {
  release();
  throw;
}

bool Placement::getsSlice(const Partition& partition, const Operand& operand, Slices which) const {
  if (touchedBy(partition, operand).empty()) return false;
  if (which == Slices::All || mustBeWhole(operand)) return true;
  bool isPresent = which == Slices::WholeOrPresent;
  for (const Operand& use : call_.operands) {
    if (writeTogether(partition, operand, use)) return true;
    if (isPresent && use.buffer == operand.buffer)
      isPresent = readySlice(partition, use) != nullptr;
  }
  return isPresent;
}

std::optional<Shortage> Placement::reserve(Device& device, Slices which) {
  // A buffer has one device slice on a device, which must serve every use that this call makes of
  // it.
  std::pmr::vector<Claim> claims(&memory_);
  std::pmr::vector<std::pair<std::size_t, std::size_t>> entryAndClaim(&memory_);
  claims.reserve(call_.operands.size());
  entryAndClaim.reserve(call_.operands.size());
  Shortage shortage{&device, nullptr, 0, 0};
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    for (std::size_t i = 0; i < call_.operands.size() && partitions_[partition].location == &device;
         ++i) {
      const Operand& operand = call_.operands[i];
      slices_[entry(partition, i)].reset();
      if (!getsSlice(partitions_[partition], operand, which)) continue;
      auto claim = std::ranges::find(claims, &stateOf(operand), &Claim::buffer);
      if (claim == claims.end()) claim = claims.insert(claim, {&stateOf(operand), {}});
      claim->range = hull(claim->range, touchedBy(partitions_[partition], operand));
      entryAndClaim.emplace_back(entry(partition, i), claim - claims.begin());
      if (claim->bytes() > shortage.bytes) shortage = {&device, &operand, claim->bytes(), 0};
    }
  }
  for (const Claim& claim : claims) shortage.total += claim.bytes();

  const bool hasAllIterations = partitions_.size() == 1 && !call_.isShared();
  const Fit fit = which == Slices::Whole                     ? Fit::Exact
                  : which == Slices::All && hasAllIterations ? Fit::Growing
                                                             : Fit::Loose;
  if (!reserveAll(device, claims, fit)) return shortage;
  for (const auto& [at, claim] : entryAndClaim) slices_[at] = claims[claim].slice;
  if (which == Slices::All) return std::nullopt;

  std::size_t freeBytes = device.info().memory;
  for (const Claim& claim : claims) freeBytes -= claim.slice->bytes();
  // Keeping an operand saves its transfer, but not if that leaves too little memory for the chunks.
  if (which == Slices::WholeOrPresent && freeBytes < device.info().memory / 16) return shortage;
  const auto partitionsHere =
      static_cast<std::size_t>(std::ranges::count(partitions_, &device, &Partition::location));
  const std::optional<Shortage> ofChunks =
      openPipelines(device, partitionsHere > 1 ? freeBytes / partitionsHere : freeBytes);
  if (!ofChunks) return std::nullopt;
  const Shortage& larger = ofChunks->bytes > shortage.bytes ? *ofChunks : shortage;
  return Shortage{&device, larger.operand, larger.bytes, shortage.total + ofChunks->total};
}

std::optional<Shortage> Placement::openPipelines(Device& device, std::size_t freeBytes) {
  pipelines_.resize(partitions_.size());
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (partitions_[partition].location != &device) continue;
    auto pipeline = std::make_unique<OutOfCorePipeline>(
        call_, partitions_[partition],
        std::span(slices_).subspan(entry(partition, 0), call_.operands.size()));
    if (!pipeline->hasOperands()) continue;
    const std::size_t least = pipeline->leastBytes();
    if (freeBytes >= least && pipeline->allocate(freeBytes)) {
      pipelines_[partition] = std::move(pipeline);
      continue;
    }
    for (std::size_t earlier = 0; earlier < partition; ++earlier) {
      if (partitions_[earlier].location == &device) pipelines_[earlier].reset();
    }
    // The device has less free memory than our count says, so the chunks must be shorter.
    if (freeBytes > least) return openPipelines(device, std::max(pipeline->bytes() / 2, least));
    const auto [operand, bytes] = pipeline->largestOperand();
    return Shortage{&device, operand, bytes, least};
  }
  return std::nullopt;
}

std::optional<Shortage> Placement::fetch(std::size_t operandIndex) {
  const Operand& operand = call_.operands[operandIndex];
  const Interval all = touchedHere(call_, operand);
  if (all.empty()) return std::nullopt;
  const bool reachesDevice = std::ranges::any_of(
      partitions_, [](const Partition& partition) { return partition.location != nullptr; });
  const auto copies = stateOf(operand).lockFor(reachesDevice ? all : Interval{});
  if (!overwrites(operand)) {
    forEachRun(operand.footprint, call_.lo(), call_.hi(),
               [&](Interval run) { copies->checkNotLost(run); });
  }
  const bool needsValues = !overwrites(operand) || (call_.needsOldOutputs && !copies->isLost(all));

  Fetch batch(*copies, partitions_.size());
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    const auto [lo, hi, device] = partitions_[partition];
    std::shared_ptr<DeviceSlice>& slice = slices_[entry(partition, operandIndex)];
    if (slice) {
      // The device slice is the reserved one, unless a call on another thread has replaced it.
      const Interval range = touched(operand.footprint, lo, hi);
      slice = copies->reserve(*device, range, range);
      if (!slice) return Shortage{device, &operand, copies->bytes(range), copies->bytes(range)};
    }
    origins_[entry(partition, operandIndex)] = slice ? slice->origin() : copies->host();
  }
  // Only a stencil's own pattern can compute its interior apart.
  if (operand.footprint.halo != nullptr && !operand.isFused && startHalos(operandIndex, *copies))
    return std::nullopt;
  for (std::size_t partition = 0; partition < partitions_.size() && needsValues; ++partition) {
    const Location location =
        slices_[entry(partition, operandIndex)] ? partitions_[partition].location : nullptr;
    forEachRun(operand.footprint, partitions_[partition].lo, partitions_[partition].hi,
               [&](Interval run) { batch.add(location, run); });
  }
  batch.finish();
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    if (!slices_[entry(partition, operandIndex)])
      holdOnHost(partitions_[partition], operand, *copies);
  }
  return std::nullopt;
}

void Placement::holdOnHost(const Partition& partition, const Operand& operand, Copies& copies) {
  const HostHold hold{touchedBy(partition, operand),
                      operand.writes ? HostAccess::Write : HostAccess::Read};
  // Host threads survive a page fault, so they need a hold only if the pages are already guarded.
  // An out-of-core transfer does not, and the first pointer may be exported while it runs.
  if (hold.range.empty() || (!copies.isGuarded() && partition.location == nullptr)) return;
  const auto writer = std::ranges::find_if(call_.operands, [&](const Operand& use) {
    return use.buffer == operand.buffer && isLostOnFailure(use);
  });
  holds_.reserve(holds_.size() + 1);
  copies.holdOnHost(hold,
                    writer != call_.operands.end() ? touchedHere(call_, *writer) : Interval{});
  holds_.emplace_back(&stateOf(operand), hold);
}

bool Placement::startHalos(std::size_t operand, const Copies& copies) {
  const bool isResident =
      pipelines_.empty() && std::ranges::count(partitions_, nullptr, &Partition::location) == 0;
  return isResident && partitions_.size() > 1 && halos_.start(operand, copies, sliceOf());
}

void Placement::endHalos() { halos_.end(sliceOf()); }

void Placement::beginHostWrites() {
  for (std::size_t i = 0; i < call_.operands.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (!operand.writes || operand.footprint.width == 0) continue;
    const auto copies = stateOf(operand).lockFor(touchedHere(call_, operand));
    for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
      const Interval range = touchedBy(partitions_[partition], operand);
      if (!range.empty() && !slices_[entry(partition, i)]) copies->beginOverwriting(range);
    }
  }
}

/// In a loop of calls on devices, each writes what only those devices hold already.
bool Placement::isAlreadyRecorded(std::size_t i) const {
  const Operand& operand = call_.operands[i];
  if (!holds_.empty()) return false;
  const auto copies = stateOf(operand).inspect();
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    const DeviceSlice* slice = slices_[entry(partition, i)].get();
    if (slice == nullptr || !copies->isOnlyIn(*slice, touchedBy(partitions_[partition], operand)))
      return false;
  }
  return true;
}

void Placement::record(std::size_t i) {
  const Operand& operand = call_.operands[i];
  if (operand.footprint.width == 0 || partitions_.empty()) return;
  if (!stateOf(operand).isMirrored() && (!operand.writes || isAlreadyRecorded(i))) return;
  const Interval all = touchedHere(call_, operand);
  if (all.empty()) return;
  const auto copies = stateOf(operand).lockFor(
      stateOf(operand).isMirrored() ? Interval{0, operand.buffer->size()} : all);
  for (std::size_t partition = 0; partition < partitions_.size() && operand.writes; ++partition) {
    const Interval range = touchedBy(partitions_[partition], operand);
    const DeviceSlice* slice = slices_[entry(partition, i)].get();
    if (range.empty()) continue;
    if (slice != nullptr && hasGaps(operand) && copies->isMirroredOnHost()) {
      // The program may have written the gaps in the meantime.
      const HostTemporary results(copies->bytes(range));
      auto* values = static_cast<std::byte*>(results.data());
      slice->device().download(values, slice->address(range.begin), copies->bytes(range));
      copies->overwriteEvery(magnitude(operand.footprint.stride), operand.footprint.width, range,
                             values);
    } else {
      copies->markWritten(range, slice);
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
      if (!isLostOnFailure(call_.operands[i]) && !devicesAreLost()) record(i);
    } catch (const std::exception&) {
      // The older values stay here too, and the call's own exception is already propagating.
    }
  }
}

}  // namespace skepu::detail
