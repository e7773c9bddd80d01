// The accumulators of one target of a call, wherever its tasks have run.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "cluster/collective.hpp"
#include "exec/driver.hpp"
#include "host/accumulators.hpp"

namespace skepu::detail {

/// Owns a set of accumulators for the host and one for each device, each made at its first use.
class TargetAccumulators {
 public:
  TargetAccumulators(const Settings& settings, const AccumulatedOutput& output);
  TargetAccumulators(const TargetAccumulators&) = delete;
  TargetAccumulators& operator=(const TargetAccumulators&) = delete;
  ~TargetAccumulators() { clear(); }

  const AccumulatedOutput& output() const { return output_; }
  void clear() noexcept;

  /// Tasks at one location run one after another, so they use the same accumulators.
  Accumulators in(Location location);
  /// Whether no task has had any.
  bool isUnused() const { return !onHost_ && onDevices_.empty(); }
  /// The device that has them all, if there is one.
  Device* onlyDevice() const;

  /// Waits for the devices, and throws ShapeError if any accumulators have a fault.
  void check() const;
  /// Merges the pages that the devices have touched into the host's accumulators.
  void moveToHost();
  /// Sends each accumulator that has a term to the rank which computes its element in `store`, a
  /// collective call over the target. All ranks call it, with their accumulators on the host.
  void moveToOwners(const Call& store);

 private:
  /// One device's allocation.
  struct OnDevice {
    Device* device;
    std::byte* memory;
  };

  void dropWaitingTerms() noexcept;
  void refuseFaults(const ScatterFaults& faults) const;
  void mergeFrom(const OnDevice& from);

  const Settings& settings_;
  const AccumulatedOutput& output_;
  host::AccumulatorLayout layout_;
  std::optional<host::OwnedAccumulators> onHost_;
  FixedList<OnDevice, kMaxDevices> onDevices_;
  std::unique_ptr<WaitingTerms> waiting_;  // Only if one device has all the terms.
};

}  // namespace skepu::detail
