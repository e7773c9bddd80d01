// Partial results that are summed. The host and each device add to counters of their own.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "exec/call/layout.hpp"
#include "exec/combine/host_output.hpp"
#include "exec/driver.hpp"
#include "host/reused_memory.hpp"
#include "memory/borrowed.hpp"
#include "memory/reservation.hpp"
#include "skepu/host/histogram.hpp"

namespace skepu::detail {
namespace {

/// Adds as many counters, of the same width.
void addCounters(const Counters& sums, const std::byte* more) {
  host::withCounts(sums, [&]<class Count>(Count* counts) {
    parallelFor(teamForBytes(sums.bins * sizeof(Count)), 0, sums.bins,
                [&](std::size_t bin, std::size_t end) {
                  for (Count count = 0; bin < end; ++bin) {
                    std::memcpy(&count, more + bin * sizeof(Count), sizeof(Count));
                    counts[bin] += count;
                  }
                });
  });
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
    onHost_.reset();
  }

  /// The counters at `location`, initially zero. Tasks there run one after another, so they can use
  /// the same array.
  Counters in(Location location) {
    return {location != nullptr ? onDevice(*location) : onHost(), bins_, width_ == 8};
  }
  std::size_t width() const { return width_; }

  /// Copies the counters into a buffer whose elements are as wide, if one device has counted all.
  bool copyWithinDevice(Copies& counts) const {
    if (onDevices_.size() != 1 || onHost_ || counts.elementSize() != width_) return false;
    const auto [device, memory] = onDevices_[0];
    const auto slice = counts.reserve(*device, counts.all(), counts.all());
    if (!slice) return false;
    device->copy(slice->address(0), memory, bytes());
    counts.markWritten(counts.all(), slice.get());
    return true;
  }

  /// Waits for the devices, and gives the sums of all counters. Call it only once.
  Counters sum() {
    const Counters sums = in(nullptr);
    const host::ReusedMemory arrived(onDevices_.empty() ? 0 : bytes());
    for (const OnDevice& counters : onDevices_) {
      counters.device->download(arrived.data(), counters.memory, bytes());
      addCounters(sums, arrived.data());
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
    if (onHost_) return onHost_->data();
    std::byte* const memory = onHost_.emplace(bytes()).data();
    parallelFor(teamForBytes(bytes()), 0, bytes(),
                [&](std::size_t lo, std::size_t hi) { std::memset(memory + lo, 0, hi - lo); });
    return memory;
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
  std::optional<host::ReusedMemory> onHost_;
};

Operand operandOf(const CountedOutput& counts) {
  return {counts.buffer, counts.label, 0, 0, 0, Role::Whole, true, 1};
}

void storeSums(const Call& call, const CountedOutput& counts, const Counters& sums,
               bool isOnAllRanks) {
  const bool mayOverflow = call.iterations > counts.most;
  host::withCounts(sums, [&](const auto* sum) {
    for (std::size_t bin = 0; mayOverflow && bin < sums.bins; ++bin) {
      if (sum[bin] <= counts.most) continue;
      refuse(call.settings, "bin ", bin, " has a count of ", sum[bin], ", but an element of ",
             nameOf(operandOf(counts)), " holds at most ", counts.most, ". Give it a wider type.");
    }
    overwriteOnHost(*counts.buffer, isOnAllRanks, sum, sizeof(*sum));
  });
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

  Bytes* partialResult() override {
    const auto* sums = static_cast<const std::byte*>(counters_.sum().counts);
    sums_.assign(sums, sums + bins() * counters_.width());
    return &sums_;
  }

  void join(Bytes& left, std::span<const std::byte> right) const override {
    checkSameBins(left.size(), right.size());
    addCounters(countersIn(left), right.data());
  }

  void store(bool isOnAllRanks) {
    if (isOnAllRanks) checkSameBins(sums_.size(), bins() * counters_.width());
    if (bins() == 0) return;
    BufferState& state = BufferState::of(*output_.buffer);
    const bool mayStay =
        !isOnAllRanks && call_.iterations <= output_.most;  // They cannot overflow.
    if (!mayStay || !counters_.copyWithinDevice(*state.lockFor({0, bins()}))) {
      storeSums(call_, output_, isOnAllRanks ? countersIn(sums_) : counters_.sum(), isOnAllRanks);
    }
    returnToProgram(state);
  }

 private:
  std::size_t bins() const { return output_.buffer->size(); }
  void addTask(const Task& task) { add_(task, counters_.in(task.device)); }
  Counters countersIn(Bytes& bytes) const {
    return {bytes.data(), bytes.size() / counters_.width(), counters_.width() == 8};
  }

  void checkSameBins(std::size_t bytes, std::size_t otherBytes) const {
    if (bytes == otherBytes) return;
    refuse(call_.settings, "one rank has ", counted(bytes / counters_.width(), "bin"),
           " and another ", otherBytes / counters_.width(),
           ". Give argument 1 the same size on every rank.");
  }

  const Call& call_;
  const CountedOutput& output_;
  CountTask add_;
  PrivateCounters counters_;
  Bytes sums_;  // As ranks exchange them.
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
