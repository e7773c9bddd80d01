// Faults of the hardware, as the stand-in for NVML shows them.
#include <numeric>

#include "device/faults/fixture.hpp"

namespace support {
namespace {

using namespace skepu;
using namespace stand_in;
using enum ErrorType;

constexpr Suspect kSoftware = Suspect::Software;
constexpr Suspect kHardware = Suspect::Hardware;
constexpr Suspect kEither = Suspect::Unknown;

struct Story {
  const char* name;
  int code;
  void (*happen)(Gpu&);
  ErrorType type;
  Suspect suspect;
  const char* findings;
  const char* repair = nullptr;  // A part of the next step, if a repair is called for.
};

std::ostream& operator<<(std::ostream& os, const Story& story) { return os << story.name; }

void makeNoise(Gpu& gpu) {
  gpu.corrected[kDram] += 9;
  gpu.corrected[kSram] += 8;
  gpu.rowsForCorrected += 1;
  gpu.fields[{kNvlinkRecoveries, 0}] += 1;
  gpu.fields[{kNvlink5Recoveries, 1}] += 1;
  gpu.fields[{kNvlinkReplays, 0}] += 10;
  gpu.fields[{kNvlinkCrcErrors, 3}] += 20;
  gpu.pcieReplays += 3;
  gpu.raise(92);
}

constexpr const char* kNoise =
    "corrected errors in DRAM: 9 new\n"
    "corrected errors in SRAM: 8 new\n"
    "rows remapped for corrected errors: 1 new\n"
    "NVLink recoveries: 2 new\n"
    "NVLink replays and CRC errors: 30 new\n"
    "PCIe replays: 3 new\n"
    "Xid 92: many corrected ECC errors";

// clang-format off
const Story kStories[] = {
    // Where an ECC error was.
    {"Dram", kEccUncorrectable, [](Gpu& g) { g.uncorrected[kDram] += 2; },
     Memory, kHardware, "uncorrected errors in DRAM: 2 new"},
    {"L2", kEccUncorrectable, [](Gpu& g) { ++g.uncorrected[kL2]; },
     L2, kHardware, "uncorrected errors in the L2 cache: 1 new"},
    {"Cores", kEccUncorrectable,
     [](Gpu& g) { for (int at : {kL1, kRegisters, kTexture, kShared, kCbu}) ++g.uncorrected[at]; },
     Core, kHardware, "uncorrected errors in the cores: 5 new"},
    {"SramOfL2", kEccUncorrectable, [](Gpu& g) { ++g.sramL2, g.raise(48); },
     L2, kHardware,
     "uncorrected SRAM errors in the L2 cache: 1 new\nXid 48: a double-bit ECC error"},
    {"SramOfCores", kEccUncorrectable, [](Gpu& g) { ++g.sramCores; },
     Core, kHardware, "uncorrected SRAM errors in the cores: 1 new"},
    {"SramOfNoKnownPart", kEccUncorrectable, [](Gpu& g) { ++g.uncorrected[kSram]; },
     Memory, kHardware, "uncorrected errors in SRAM (caches, cores or other units): 1 new"},

    // A vague code takes its cause from NVML.
    {"OldCountsBlameNothing", kLaunchFailure, [](Gpu&) {}, Core, kSoftware, ""},
    {"RemappedRow", kLaunchFailure, [](Gpu& g) { ++g.rowsForUncorrected; },
     Memory, kHardware, "rows remapped for uncorrected errors: 1 new"},
    {"DeadLink", kContained, [](Gpu& g) { ++g.fields[{kNvlink5Failures, 3}]; },
     Link, kHardware, "NVLinks that failed to recover: 1 new"},
    {"LinkXid", kUnknownError, [](Gpu& g) { g.raise(74), g.raise(74); },
     Link, kHardware, "Xid 74: an NVLink error (2 times)"},
    {"Pcie", kUnknownError, [](Gpu& g) { ++g.fields[{kPcieFatalErrors, 0}], ++g.sramPcie; },
     Link, kHardware, "fatal PCIe errors: 1 new\nuncorrected SRAM errors in the PCIe unit: 1 new"},
    {"Microcontroller", kLaunchTimeout, [](Gpu& g) { ++g.sramMicrocontrollers; },
     Other, kHardware, "uncorrected SRAM errors in other units: 1 new"},
    {"BadPeerAccess", kContained, [](Gpu& g) { g.raise(31); },
     Link, kSoftware, "Xid 31: an access to an unmapped address"},
    {"StrangeXid", kUnknownError, [](Gpu& g) { g.raise(777); },
     Other, kEither, "Xid 777: see NVIDIA's Xid catalogue"},

    // A clear code is not overruled by what may be a coincidence.
    {"NoiseAndBadAddress", kIllegalAddress, makeNoise, Core, kSoftware, kNoise},
    {"NoiseAndVagueCode", kLaunchFailure, makeNoise, Core, kSoftware, kNoise},
    {"DramAndBadAddress", kIllegalAddress, [](Gpu& g) { ++g.uncorrected[kDram]; },
     Core, kEither, "uncorrected errors in DRAM: 1 new"},
    {"CoresAndBadAddress", kIllegalAddress, [](Gpu& g) { ++g.sramCores; },
     Core, kHardware, "uncorrected SRAM errors in the cores: 1 new"},
    {"DramAndOutOfMemory", kOutOfMemory, [](Gpu& g) { g.pagesForUncorrected.push_back(1); },
     Memory, kSoftware, "pages retired for uncorrected errors: 1 new"},

    // Repairs.
    {"BrokenNvlink", kNvlinkUncorrectable, [](Gpu&) {}, Link, kHardware, "", "NVLinks"},
    {"OffTheBus", kUnknownError, [](Gpu& g) { g.raise(79), g.refusal = kGpuIsLost; },
     Link, kHardware, "the driver has lost the GPU\nXid 79: the GPU fell off the bus", "reboot"},
    {"ResetRequired", kUnknownError, [](Gpu& g) { g.refusal = kResetRequired; },
     Other, kHardware, "the GPU is unusable until it is reset", "--gpu-reset"},
    {"Uncontained", kLaunchFailure, [](Gpu& g) { g.raise(95); },
     Memory, kHardware, "Xid 95: an uncontained ECC error", "--gpu-reset"},
    {"RepairAndBadAddress", kIllegalAddress, [](Gpu& g) { g.isRemapPending = true; },
     Core, kSoftware, "a row of memory waits to be remapped", "--gpu-reset"},
    {"WorstRepairWins", 0, [](Gpu& g) { g.hasRemapFailed = g.isChannelPending = true; },
     None, kEither, "a row of memory could not be remapped\na memory channel waits for repair",
     "serviced"},
    {"TpcPending", 0, [](Gpu& g) { g.isTpcPending = true; },
     None, kEither, "a cluster of cores (TPC) waits for repair", "--gpu-reset"},
    {"PagePending", 0, [](Gpu& g) { g.isRetirementPending = true; },
     None, kEither, "a page of memory waits to be retired", "reboot"},
    {"SramWornOut", 0, [](Gpu& g) { g.isSramOverThreshold = true; },
     None, kEither, "SRAM errors have passed the driver's threshold", "serviced"},
    {"AskedToReset", 0, [](Gpu& g) { g.fields[{kRecoveryAction, 0}] = 1; },
     None, kEither, "the driver asks for a reset of the GPU", "--gpu-reset"},
    {"AskedToReboot", 0, [](Gpu& g) { g.fields[{kRecoveryAction, 0}] = 2; },
     None, kEither, "the driver asks for a reboot", "reboot"},
    {"AskedToDrain", 0, [](Gpu& g) { g.fields[{kRecoveryAction, 0}] = 3; },
     None, kEither, "the driver asks for an end to peer traffic", "between this GPU and others"},
};
// clang-format on

class StoryTest : public testing::TestWithParam<Story> {};
INSTANTIATE_TEST_SUITE_P(Hardware, StoryTest, testing::ValuesIn(kStories),
                         testing::PrintToStringParamName());

TEST_P(StoryTest, IsDiagnosed) {
  WITH_NVML("whole");
  const Story& story = GetParam();
  watch();
  story.happen(gpu());
  const ErrorInfo thrown = fail(story.code);
  const ErrorInfo info = getErrorVerbose(0);

  EXPECT_EQ(info.errorType, story.type);
  EXPECT_EQ(info.suspect, story.suspect);
  EXPECT_EQ(joined(info.findings), story.findings);
  EXPECT_EQ(info.tryRepair, story.repair != nullptr);
  if (story.repair != nullptr) {
    EXPECT_TRUE(mentions(info.nextStep, {story.repair}));
  }
  EXPECT_EQ(info.hasDetail, story.type == Core);
  if (story.type == Core) {
    EXPECT_EQ(testing::PrintToString(std::get<CoreFault>(info.detail)),
              testing::PrintToString(story.suspect));
  }
  if (info.isSticky) {
    EXPECT_EQ(reportOf(thrown), reportOf(info));
  }
}

TEST(HardwareTest, DevicesAreMatchedByBusId) {
  WITH_NVML("whole");
  for (const int device : {0, 1, 2}) {
    watch(device);
    ASSERT_NE(&gpu(device), &machine().gpus.at(device));
  }
  gpu(0).pcieReplays += 10;
  gpu(1).raise(43);
  EXPECT_EQ(joined(getErrorVerbose(0).findings), "PCIe replays: 10 new");
  EXPECT_EQ(joined(getErrorVerbose(1).findings), "Xid 43: a process's work was stopped");
  EXPECT_EQ(joined(getErrorVerbose(2).findings), "");
  EXPECT_EQ(machine().inits, 1);
}

TEST(HardwareTest, SecondWatchKeepsTheBaseline) {
  WITH_NVML("whole");
  watch();
  ++gpu().uncorrected[kDram];
  watch();
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_EQ(joined(info.findings), "uncorrected errors in DRAM: 1 new");
  EXPECT_TRUE(mentions(info.nextStep, {"distrust"}));
}

TEST(HardwareTest, AtMostTwentyNewPagesAreGiven) {
  WITH_NVML("whole");
  watch();
  std::vector<std::uint64_t> pages(100);
  std::iota(pages.begin(), pages.end(), 0x7'0000'0000);
  auto& retired = gpu().pagesForUncorrected;
  retired.insert(retired.begin() + 1, pages.begin(), pages.end());

  const ErrorInfo info = fail(kEccUncorrectable);
  ASSERT_TRUE(info.hasDetail);
  const auto& fault = std::get<MemoryFault>(info.detail);
  pages.resize(20);
  EXPECT_EQ(fault.addresses, pages);
  EXPECT_EQ(fault.omitted, 80U);
  EXPECT_EQ(fault.addressKind, MemoryFault::AddressKind::Hardware);
  EXPECT_TRUE(mentions(reportOf(info), {"0x700000013\n", "and 80 more"}));
}

TEST(HardwareTest, PageRetiredForCorrectedErrorsComesLast) {
  WITH_NVML("whole");
  watch();
  gpu().pagesForCorrected.push_back(0x10);
  gpu().pagesForUncorrected.push_back(0x20);
  EXPECT_EQ(std::get<MemoryFault>(fail(kEccUncorrectable).detail).addresses,
            (std::vector<std::uint64_t>{0x20, 0x10}));
}

}  // namespace
}  // namespace support
