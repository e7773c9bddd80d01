#include "skepu/exec/tally.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "exec/dispatch.hpp"
#include "exec/execution.hpp"
#include "exec/layout.hpp"
#include "memory/borrowed.hpp"
#include "memory/room.hpp"

namespace skepu::detail {
namespace {

using Sums = Bytes;  // 64 bits for each bin, which is how ranks exchange them.

/// Adds counters of `width` bytes to the sums.
void addCounters(Sums& sums, const std::byte* counters, std::size_t width) {
  for (std::size_t at = 0; at < sums.size(); at += sizeof(std::uint64_t), counters += width) {
    std::uint64_t sum = 0, count = 0;
    std::memcpy(&sum, &sums[at], sizeof(sum));
    std::memcpy(&count, counters, width);
    sum += count;
    std::memcpy(&sums[at], &sum, sizeof(sum));
  }
}

/// The counters of each part of a call, in that part's place.
class Tallies {
 public:
  Tallies(std::size_t bins, std::size_t width) : bins_(bins), width_(width) {}
  Tallies(const Tallies&) = delete;
  Tallies& operator=(const Tallies&) = delete;
  ~Tallies() { clear(); }

  void clear() noexcept {
    for (const OnDevice& tally : onDevices_) tally.device->freeUncounted(tally.memory);
    onDevices_.clear();
    onHost_.clear();
  }

  /// Zero at first. Parts in one place come one after another, so they share theirs.
  Tally in(Place place) {
    return {place != nullptr ? onDevice(*place) : onHost(), bins_, width_ == 8};
  }

  /// Copies the counters into a buffer whose elements are as wide, if one device has counted all.
  bool copyWithinDevice(Copies& counts) const {
    if (onDevices_.size() != 1 || !onHost_.empty() || counts.elementSize() != width_) return false;
    const auto [device, memory] = onDevices_[0];
    const auto window = counts.reserve(*device, counts.all(), counts.all());
    if (!window) return false;
    device->copy(window->address(0), memory, bytes());
    counts.markWritten(counts.all(), window.get());
    return true;
  }

  /// Waits for the devices.
  Sums sum() {
    Sums sums(bins_ * sizeof(std::uint64_t));
    addCounters(sums, onHost(), width_);
    for (const OnDevice& tally : onDevices_) {
      tally.device->download(onHost(), tally.memory, bytes());
      addCounters(sums, onHost(), width_);
    }
    return sums;
  }

 private:
  struct OnDevice {
    Device* device;
    std::byte* memory;
  };

  std::size_t bytes() const { return std::max<std::size_t>(bins_, 1) * width_; }

  std::byte* onHost() {
    onHost_.resize(bytes());
    return onHost_.data();
  }

  std::byte* onDevice(Device& device) {
    const OnDevice* known = std::ranges::find(onDevices_, &device, &OnDevice::device);
    if (known != onDevices_.end()) return known->memory;
    std::byte* memory = device.allocateUncounted(bytes());
    if (memory == nullptr) {
      throw noRoomOn(device, "skepu::Histogram",
                     concat("the counts of ", counted(bins_, "bin"), " need ", byteSize(bytes())),
                     "Use fewer bins, or a host back end.");
    }
    onDevices_.push({&device, memory});
    device.fill(memory, bytes(), std::array<std::byte, 1>{});
    return memory;
  }

  std::size_t bins_, width_;
  FixedList<OnDevice, kMaxDevices> onDevices_;
  std::vector<std::byte> onHost_;
};

Operand operandOf(const Counts& counts) {
  return {counts.buffer, counts.label, 0, 0, 0, Role::Whole, true, 1};
}

void storeSums(const Call& call, const Counts& counts, const Sums& sums, bool isOnAllRanks) {
  const std::size_t bins = counts.buffer->size();
  for (std::size_t bin = 0; bin < bins; ++bin) {
    std::uint64_t sum = 0;
    std::memcpy(&sum, &sums[bin * sizeof(sum)], sizeof(sum));
    if (sum <= counts.most) continue;
    refuse(call.settings, "bin ", bin, " has a count of ", sum, ", but an element of ",
           nameOf(operandOf(counts)), " holds at most ", counts.most, ". Give it a wider type.");
  }
  const auto copies = BufferState::of(*counts.buffer).lockFor({0, bins});
  std::byte* host = copies->openForOverwriting(copies->all());
  const std::size_t width = copies->elementSize();
  copies->markWritten(copies->all(), nullptr);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    std::memcpy(host + bin * width, &sums[bin * sizeof(std::uint64_t)], width);
  }
  if (isOnAllRanks) copies->directory().noteWrittenByAll(copies->all());
}

}  // namespace

void executeTally(const Call& asked, const Counts& counts,
                  FunctionRef<void(const Share&, const Tally&)> add) {
  static_assert(std::endian::native == std::endian::little, "a narrow count is its first bytes");
  const std::size_t bins = counts.buffer->size();
  if (bins == 0 && asked.steps != 0) {
    refuseEmptyOutput(asked, operandOf(counts), asked.operands.front());
  }
  Tallies tallies(bins, std::max<std::uint64_t>(asked.steps, counts.most) > UINT32_MAX ? 8 : 4);
  const auto addShare = [&](const Share& share) { add(share, tallies.in(share.device)); };
  const auto count = [&](const Call& call, const Choice& chosen) {
    runWhereScratchFits(call, chosen, [&](const Choice& choice) {
      tallies.clear();
      if (runInPlace(call, choice, addShare)) return;
      Execution(call, choice).run([&](const Share& share, std::size_t) { addShare(share); });
    });
  };
  Sums sums;
  bool isOnAllRanks = false;
  dispatch(asked, Form::Fold, count, [&] {
    isOnAllRanks = true;
    RankCall ranks(asked, Form::Fold);
    const auto countShare = [&](const Call& call, const Choice& choice) {
      count(call, choice);
      sums = tallies.sum();
    };
    ranks.carryOut(countShare, sums, [&](Bytes& left, std::span<const std::byte> right) {
      if (left.size() != right.size()) {
        refuse(asked.settings, "one rank has ", counted(left.size() / 8, "bin"), " and another ",
               right.size() / 8, ". Give argument 1 the same size on every rank.");
      }
      if (!ranks.isRepeated()) addCounters(left, right.data(), sizeof(std::uint64_t));
    });
  });
  if (bins == 0) return;
  BufferState& state = BufferState::of(*counts.buffer);
  const bool mayStay = !isOnAllRanks && asked.steps <= counts.most;  // They cannot overflow.
  if (!mayStay || !tallies.copyWithinDevice(*state.lockFor({0, bins}))) {
    storeSums(asked, counts, isOnAllRanks ? sums : tallies.sum(), isOnAllRanks);
  }
  returnToProgram(state);
}

}  // namespace skepu::detail
