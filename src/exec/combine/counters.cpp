// Partial results that are summed. The host and each device add to counters of their own.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "exec/call/layout.hpp"
#include "exec/combine/host_output.hpp"
#include "exec/driver.hpp"
#include "memory/borrowed.hpp"
#include "memory/reservation.hpp"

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

/// One private array of bin counts for the host and one for each device, allocated on first use.
class PrivateCounters {
 public:
  PrivateCounters(const Settings& settings, std::size_t bins, std::size_t width)
      : settings_(settings), bins_(bins), width_(width) {}
  PrivateCounters(const PrivateCounters&) = delete;
  PrivateCounters& operator=(const PrivateCounters&) = delete;
  ~PrivateCounters() { clear(); }

  void clear() noexcept {
    for (const OnDevice& counters : onDevices_) counters.device->freeUncounted(counters.memory);
    onDevices_.clear();
    onHost_.clear();
  }

  /// The counters at `location`, initially zero. Tasks there run one after another, so they can use
  /// the same array.
  Counters in(Location location) {
    return {location != nullptr ? onDevice(*location) : onHost(), bins_, width_ == 8};
  }

  /// Copies the counters into a buffer whose elements are as wide, if one device has counted all.
  bool copyWithinDevice(Copies& counts) const {
    if (onDevices_.size() != 1 || !onHost_.empty() || counts.elementSize() != width_) return false;
    const auto [device, memory] = onDevices_[0];
    const auto slice = counts.reserve(*device, counts.all(), counts.all());
    if (!slice) return false;
    device->copy(slice->address(0), memory, bytes());
    counts.markWritten(counts.all(), slice.get());
    return true;
  }

  /// Waits for the devices.
  Sums sum() {
    Sums sums(bins_ * sizeof(std::uint64_t));
    addCounters(sums, onHost(), width_);
    for (const OnDevice& counters : onDevices_) {
      counters.device->download(onHost(), counters.memory, bytes());
      addCounters(sums, onHost(), width_);
    }
    return sums;
  }

 private:
  /// One device's array of counters.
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
      throw outOfMemoryOn(
          device, settings_.title(),
          concat("the counts of ", counted(bins_, "bin"), " need ", byteSize(bytes())),
          "Use fewer bins, or a host back end.");
    }
    onDevices_.push({&device, memory});
    device.fill(memory, bytes(), std::array<std::byte, 1>{});
    return memory;
  }

  const Settings& settings_;
  std::size_t bins_, width_;
  FixedList<OnDevice, kMaxDevices> onDevices_;
  std::vector<std::byte> onHost_;
};

Operand operandOf(const CountedOutput& counts) {
  return {counts.buffer, counts.label, 0, 0, 0, Role::Whole, true, 1};
}

void storeSums(const Call& call, const CountedOutput& counts, const Sums& sums, bool isOnAllRanks) {
  const std::size_t bins = counts.buffer->size();
  for (std::size_t bin = 0; bin < bins; ++bin) {
    std::uint64_t sum = 0;
    std::memcpy(&sum, &sums[bin * sizeof(sum)], sizeof(sum));
    if (sum <= counts.most) continue;
    refuse(call.settings, "bin ", bin, " has a count of ", sum, ", but an element of ",
           nameOf(operandOf(counts)), " holds at most ", counts.most, ". Give it a wider type.");
  }
  overwriteOnHost(*counts.buffer, isOnAllRanks,
                  [&](std::size_t bin) { return &sums[bin * sizeof(std::uint64_t)]; });
}

/// The pattern for `driveCounted`. Tasks add to private counters, and only `store` changes the
/// output.
class Counting final : public Pattern {
 public:
  Counting(const Call& call, const CountedOutput& output, CountTask add)
      : call_(call),
        output_(output),
        add_(add),
        counters_(call.settings, bins(),
                  std::max<std::uint64_t>(call.iterations, output.most) > UINT32_MAX ? 8 : 4) {
    form = Form::Fold;
    needsScratch = true;
  }

  void compute(const Call&, const Task& task) override {
    counters_.clear();
    addTask(task);
  }

  void schedule(const Call& call, const Choice& choice) override {
    counters_.clear();
    Execution(call, choice).run([&](const Task& task, std::size_t) { addTask(task); });
  }

  Bytes* partialResult() override { return &(sums_ = counters_.sum()); }

  void join(Sums& left, std::span<const std::byte> right) const override {
    checkSameBins(left.size(), right.size());
    addCounters(left, right.data(), sizeof(std::uint64_t));
  }

  void store(bool isOnAllRanks) {
    if (isOnAllRanks) checkSameBins(sums_.size(), bins() * sizeof(std::uint64_t));
    if (bins() == 0) return;
    BufferState& state = BufferState::of(*output_.buffer);
    const bool mayStay =
        !isOnAllRanks && call_.iterations <= output_.most;  // They cannot overflow.
    if (!mayStay || !counters_.copyWithinDevice(*state.lockFor({0, bins()}))) {
      if (!isOnAllRanks) sums_ = counters_.sum();
      storeSums(call_, output_, sums_, isOnAllRanks);
    }
    returnToProgram(state);
  }

 private:
  std::size_t bins() const { return output_.buffer->size(); }
  void addTask(const Task& task) { add_(task, counters_.in(task.device)); }

  void checkSameBins(std::size_t bytes, std::size_t otherBytes) const {
    if (bytes == otherBytes) return;
    refuse(call_.settings, "one rank has ", counted(bytes / 8, "bin"), " and another ",
           otherBytes / 8, ". Give argument 1 the same size on every rank.");
  }

  const Call& call_;
  const CountedOutput& output_;
  CountTask add_;
  PrivateCounters counters_;
  Sums sums_;
};

}  // namespace

void driveCounted(const Call& call, const CountedOutput& output, CountTask add) {
  static_assert(std::endian::native == std::endian::little, "a narrow count is its first bytes");
  if (output.buffer->size() == 0 && call.iterations != 0) {
    refuseEmptyOutput(call, operandOf(output), call.operands.front());
  }
  Counting pattern(call, output, add);
  const Ran ran = runCall(call, pattern);
  if (ran != Ran::No) pattern.store(ran != Ran::Alone);
}

}  // namespace skepu::detail
