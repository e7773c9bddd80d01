#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "exec/schedule/halos.hpp"
#include "exec/schedule/out_of_core.hpp"
#include "exec/schedule/split.hpp"
#include "memory/reservation.hpp"

namespace skepu::detail {

/// What a call could not do without, and could not get.
struct Shortage {
  const Device* device;
  const Operand* operand;  ///< The one that needs most.
  std::size_t bytes;       ///< For that operand.
  std::size_t total;       ///< For all that must be on the device at one time.
};

/// Where each part of a call finds each operand: in a window on its device, or in the host's
/// storage, which a device reaches through a Stream.
class Placement {
 public:
  /// `parts` may later shrink, before a further `prepare`.
  Placement(const Call& call, const Partitions& partitions, std::pmr::memory_resource& memory)
      : call_(call),
        partitions_(partitions),
        memory_(memory),
        origins_(entry(partitions.size(), 0), nullptr, &memory),
        slices_(origins_.size(), &memory),
        holds_(&memory) {}
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() { reset(); }

  /// Whether every part is on a device that has all of its operands already, as in a loop of calls.
  /// Then nothing more is needed.
  bool takeIfReady();
  /// Makes room for everything, and then moves what is missing. After a shortage or an exception
  /// no container's contents have changed, and nothing is held.
  std::optional<Shortage> prepare(bool mayGoOutOfCore);

  std::span<void*> origins(std::size_t partition);
  /// Null unless the part is streamed.
  OutOfCorePipeline* pipeline(std::size_t partition) const {
    return pipelines_.empty() ? nullptr : pipelines_[partition].get();
  }
  /// Waits for what the streams still have under way.
  void closePipelines() { pipelines_.clear(); }

  /// While these are under way, a part may compute only its interior.
  const Halos& halos() const { return halos_; }
  void endHalos();

  /// Before, and after, the parts write.
  void beginHostWrites();
  void recordWrites();
  /// In place of that, where they have failed: records the operands that keep their values.
  void recordFailure() noexcept;

 private:
  /// Which operands get windows. Those that do not are streamed.
  enum class Slices { All, WholeOrPresent, Whole };

  void reset();
  void release();
  std::optional<Shortage> reserve(Device& device, Slices which);
  bool getsSlice(const Partition& partition, const Operand& operand, Slices which) const;
  /// `room` is for each of the device's parts.
  std::optional<Shortage> openPipelines(Device& device, std::size_t room);
  std::optional<Shortage> fetch(std::size_t operand);
  bool startHalos(std::size_t operand, const Copies& copies);
  auto slicesOf(std::size_t operand) const {
    return [=, this](std::size_t partition) -> const DeviceSlice& {
      return *slices_[entry(partition, operand)];
    };
  }
  std::shared_ptr<DeviceSlice> readySlice(const Partition& partition, const Operand& operand) const;
  void holdOnHost(const Partition& partition, const Operand& operand, Copies& copies);
  void record(std::size_t i);

  std::size_t entry(std::size_t partition, std::size_t operand) const {
    return partition * call_.operands.size() + operand;
  }

  const Call& call_;
  const Partitions& partitions_;
  std::pmr::memory_resource& memory_;
  // For each part, one entry for each operand.
  std::pmr::vector<void*> origins_;
  std::pmr::vector<std::shared_ptr<DeviceSlice>> slices_;
  std::pmr::vector<std::pair<BufferState*, HostHold>> holds_;
  std::vector<std::unique_ptr<OutOfCorePipeline>> pipelines_;  // Empty, or one for each part.
  Halos halos_;  // Last, so that its copies end before the windows go.
};

}  // namespace skepu::detail
