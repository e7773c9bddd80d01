// A GPU's counters and flags at one moment, as NVML gives them.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "device/faults/nvml.hpp"

namespace skepu::detail {

/// The NVML counters and states that the library reads.
enum class Gauge {
  // Counters, which mean something only against a baseline.
  DramErrors,
  L2Errors,
  CoreErrors,
  SramErrors,
  SramL2Errors,
  SramCoreErrors,
  SramPcieErrors,
  SramOtherErrors,
  CorrectedDramErrors,
  CorrectedSramErrors,
  RowsRemapped,
  RowsRemappedEarly,  ///< For corrected errors.
  PagesRetired,
  PagesRetiredEarly,  ///< For corrected errors.
  NvlinkFailures,
  NvlinkRecoveries,
  NvlinkRetries,
  PcieFatalErrors,
  PcieReplays,
  // States.
  RemapPending,
  RemapFailed,
  RetirementPending,
  ChannelRepairPending,
  TpcRepairPending,
  SramOverThreshold,
  RecoveryAction,
};

/// The value of one gauge, or the reason why it could not be read.
struct Reading {
  nvml::Status status = nvml::Status::NotSupported;
  nvml::Count value = 0;  ///< Meaningless unless it is known.

  bool isKnown() const { return status == nvml::Status::Success; }
};

/// A snapshot of all gauges of one GPU.
struct Health {
  std::array<Reading, static_cast<std::size_t>(Gauge::RecoveryAction) + 1> readings;
  /// The hardware addresses that `PagesRetired` and `PagesRetiredEarly` count.
  std::vector<nvml::Count> pagesRetired, pagesRetiredEarly;

  Reading& operator[](Gauge gauge) { return readings.at(static_cast<std::size_t>(gauge)); }
  Reading operator[](Gauge gauge) const { return readings.at(static_cast<std::size_t>(gauge)); }
};

Health readHealth(nvml::Gpu gpu);

}  // namespace skepu::detail
