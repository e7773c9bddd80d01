// The machine that the stand-in for NVML shows, which a test sets up and then breaks. Its numbers
// are NVML's own, written out again so that a wrong one in the library fails a test.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace stand_in {

using Count = unsigned long long;

enum Status {
  kSuccess = 0,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
  kTimeout = 10,
  kGpuIsLost = 15,
  kResetRequired = 16,
  kVersionMismatch = 25,
};

enum Location { kL1, kL2, kDram, kRegisters, kTexture, kShared, kCbu, kSram };

enum Field {
  kNvlinkReplays = 161,
  kNvlinkRecoveries = 162,
  kNvlinkCrcErrors = 163,
  kPcieFatalErrors = 180,
  kNvlink5Recoveries = 213,
  kNvlink5Failures = 214,
  kRecoveryAction = 230,
};

struct Gpu {
  static constexpr unsigned kLinks = 4;

  std::string busId;
  Status refusal = kSuccess;      ///< What every question about it gives.
  Status sramRefusal = kSuccess;  ///< The real one answers only root.

  std::array<Count, 8> corrected{}, uncorrected{};  ///< By Location.
  Count sramL2 = 0, sramCores = 0, sramPcie = 0, sramMicrocontrollers = 0;
  bool isSramOverThreshold = false;
  unsigned rowsForCorrected = 0, rowsForUncorrected = 0;
  bool isRemapPending = false, hasRemapFailed = false;
  bool isChannelPending = false, isTpcPending = false, isRetirementPending = false;
  std::vector<Count> pagesForCorrected, pagesForUncorrected;
  unsigned pcieReplays = 0;
  std::map<std::pair<unsigned, unsigned>, Count> fields;  ///< By Field and link.

  std::optional<std::deque<Count>> xids;  ///< Nothing until someone registers for them.

  void raise(Count xid) {
    if (xids) xids->push_back(xid);
  }
};

struct Machine {
  std::deque<Gpu> gpus;
  Status initRefusal = kSuccess;
  int inits = 0;
  int questions = 0;  ///< About a GPU.
  std::vector<std::string> busIdsAsked;
};

}  // namespace stand_in

extern "C" stand_in::Machine* standInMachine();
