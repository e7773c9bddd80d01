// The part of NVML that the library uses. It comes with the driver, and a toolkit may lack even its
// header, so it is declared here and loaded at run time.
#pragma once

#include <string>

namespace skepu::detail::nvml {

/// `nvmlReturn_t`. A driver may give values that are not named here.
enum class Status : int {
  Success = 0,
  InvalidArgument = 2,
  NotSupported = 3,
  NoPermission = 4,
  NotFound = 6,
  InsufficientSize = 7,
  DriverNotLoaded = 9,
  Timeout = 10,
  FunctionNotFound = 13,
  GpuIsLost = 15,
  ResetRequired = 16,
  BlockedBySystem = 17,
  DriverMismatch = 18,
  StructMismatch = 25,
};

/// Why a call failed, as in "no permission".
std::string reasonFor(Status status);

using Count = unsigned long long;
using Gpu = struct OpaqueGpu*;
using EventSet = struct OpaqueEventSet*;

enum class EccKind : int { Corrected = 0, Uncorrected = 1 };
enum class EccPeriod : int { SinceDriverLoad = 0 };
enum class Location : int { L1 = 0, L2, Dram, Registers, Texture, Shared, Cbu, Sram };
enum class RetiredFor : int { CorrectedErrors = 0, UncorrectedError = 1 };
enum class ValueType : int { Double = 0, Uint, Ulong, UlongLong, LongLong, Int, Ushort };

enum class FieldId : unsigned {
  // Before NVLink 5, for each link.
  NvlinkReplays = 161,
  NvlinkRecoveries = 162,
  NvlinkCrcErrors = 163,
  PcieFatalErrors = 180,
  // From NVLink 5, for each link.
  Nvlink5Recoveries = 213,
  Nvlink5FailedRecoveries = 214,
  RecoveryAction = 230,
};

inline constexpr unsigned kMaxLinks = 18;
inline constexpr Count kXidEvents = 0x8;

/// A versioned struct starts with its size, and its version in the top byte.
inline constexpr unsigned kVersion1 = 1U << 24;

/// `nvmlEccSramErrorStatus_v1_t`
struct SramStatus {
  unsigned version = sizeof(SramStatus) | kVersion1;
  Count totals[6] = {};
  Count l2 = 0, cores = 0, pcie = 0, microcontrollers = 0, other = 0;  ///< Uncorrected, ever.
  unsigned isOverThreshold = 0;
};

/// `nvmlRepairStatus_v1_t`
struct RepairStatus {
  unsigned version = sizeof(RepairStatus) | kVersion1;
  unsigned isChannelPending = 0;
  unsigned isTpcPending = 0;
};

/// `nvmlFieldValue_t`
struct FieldValue {
  FieldId field{};
  unsigned link = 0;
  long long timestamp = 0, latency = 0;
  ValueType type{};
  Status status = Status::NotSupported;
  union {
    Count asUlongLong;
    double asDouble;
    unsigned asUint;
    unsigned short asUshort;
  } value{};
};

/// `nvmlEventData_t`
struct EventData {
  Gpu gpu = nullptr;
  Count type = 0;
  Count xid = 0;
  unsigned gpuInstance = 0, computeInstance = 0;
};

/// One of NVML's functions. If the driver lacks it, a call fails as any other may.
template <class... Args>
struct Function {
  Status (*address)(Args...) = nullptr;

  Status operator()(Args... args) const {
    return address != nullptr ? address(args...) : Status::FunctionNotFound;
  }
};

/// The NVML entry points, as found by `dlsym`.
struct Library {
  std::string whyMissing;  ///< Empty if it was loaded.

  Function<> init;
  Function<const char*, Gpu*> gpuByBusId;
  Function<Gpu, EccKind, EccPeriod, Location, Count*> eccErrors;
  Function<Gpu, SramStatus*> sramStatus;
  /// Rows remapped for corrected and for uncorrected errors; whether one is pending; has failed.
  Function<Gpu, unsigned*, unsigned*, unsigned*, unsigned*> remappedRows;
  Function<Gpu, RepairStatus*> repairStatus;
  Function<Gpu, RetiredFor, unsigned*, Count*> retiredPages;
  Function<Gpu, int*> isRetirementPending;
  Function<Gpu, unsigned*> pcieReplays;
  Function<Gpu, int, FieldValue*> fieldValues;
  Function<EventSet*> makeEventSet;
  Function<Gpu, Count, EventSet> registerEvents;
  Function<EventSet, EventData*, unsigned> waitForEvent;
};

/// Loads NVML at the first call, and never unloads it. The caller starts it, with `init`.
const Library& library();

}  // namespace skepu::detail::nvml
