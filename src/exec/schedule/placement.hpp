// Placement: reserves device memory for a call's operands, moves their data, and records the
// writes.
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

/// Device memory that a call needs and could not get.
struct Shortage {
  const Device* device;
  const Operand* operand;  ///< The one that needs most.
  std::size_t bytes;       ///< For that operand.
  std::size_t total;       ///< For all that must be on the device at one time.
};

/// Where each partition of a call finds each operand: in a device slice on its device, or in the
/// host's storage, which a device reaches through an OutOfCorePipeline.
class Placement {
 public:
  /// `partitions` may later shrink, before a further `prepare`.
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

  /// Whether every partition is on a device that has all of its operands already, as in a loop of
  /// calls. Then nothing more is needed.
  bool takeIfReady();
  /// Reserves memory for everything, and then moves what is missing. After a shortage or an
  /// exception no container's contents have changed, and nothing is held.
  std::optional<Shortage> prepare(bool mayGoOutOfCore);

  std::span<void*> origins(std::size_t partition);
  /// Null unless the partition runs out of core.
  OutOfCorePipeline* pipeline(std::size_t partition) const {
    return pipelines_.empty() ? nullptr : pipelines_[partition].get();
  }
  /// Waits for what the out-of-core pipelines still have under way.
  void closePipelines() { pipelines_.clear(); }

  /// While these are under way, a partition may compute only its interior.
  const Halos& halos() const { return halos_; }
  void endHalos();

  /// Before, and after, the partitions write.
  void beginHostWrites();
  void recordWrites();
  /// Replaces `recordWrites` after a failure: records only the operands that keep their values.
  void recordFailure() noexcept;

 private:
  /// Which operands get device slices. The others pass through the device in chunks.
  enum class Slices { All, WholeOrPresent, Whole };

  void reset();
  void release();
  std::optional<Shortage> reserve(Device& device, Slices which);
  bool getsSlice(const Partition& partition, const Operand& operand, Slices which) const;
  /// `freeBytes` is for each of the device's partitions.
  std::optional<Shortage> openPipelines(Device& device, std::size_t freeBytes);
  std::optional<Shortage> fetch(std::size_t operand);
  bool startHalos(std::size_t operand, const Copies& copies);
  auto sliceOf() const {
    return [this](std::size_t partition, std::size_t operand) -> const DeviceSlice& {
      return *slices_[entry(partition, operand)];
    };
  }
  std::shared_ptr<DeviceSlice> readySlice(const Partition& partition, const Operand& operand) const;
  void holdOnHost(const Partition& partition, const Operand& operand, Copies& copies);
  bool isAlreadyRecorded(std::size_t i) const;
  void record(std::size_t i);

  std::size_t entry(std::size_t partition, std::size_t operand) const {
    return partition * call_.operands.size() + operand;
  }

  const Call& call_;
  const Partitions& partitions_;
  std::pmr::memory_resource& memory_;
  // For each partition, one entry for each operand.
  std::pmr::vector<void*> origins_;
  std::pmr::vector<std::shared_ptr<DeviceSlice>> slices_;
  std::pmr::vector<std::pair<BufferState*, HostHold>> holds_;
  std::vector<std::unique_ptr<OutOfCorePipeline>> pipelines_;  // Empty, or one for each partition.
  Halos halos_{call_, partitions_};  // Last, so that its copies end before the device slices go.
};

}  // namespace skepu::detail
