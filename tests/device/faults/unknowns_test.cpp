// An NVML that is missing, old or unwilling.
#include "device/faults/diagnosis.hpp"
#include "device/faults/fixture.hpp"
#include "device/faults/record.hpp"
#include "device/faults/watch.hpp"

namespace support {
namespace {

using namespace skepu;
using namespace stand_in;

/// The code still speaks, and nothing is claimed for the hardware.
void expectOnlyTheCode(std::string_view reason) {
  fail(kIllegalAddress);
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_EQ(std::get<CoreFault>(info.detail), CoreFault::Software);
  EXPECT_FALSE(info.hasReadNvml);
  EXPECT_FALSE(info.tryRepair);
  EXPECT_EQ(joined(info.findings), "");
  EXPECT_EQ(info.unknowns.size(), 1U);
  EXPECT_TRUE(mentions(reportOf(info), {reason, "NVML:        not read", "Repair:      unknown"}));
}

TEST(UnknownsTest, NoNvml) {
  WITH_NVML("broken");
  detail::watchGpu(0, "0000:C1:00.0", [] {});
  expectOnlyTheCode("NVML could not be loaded");
}

TEST(UnknownsTest, NvmlDoesNotStart) {
  WITH_NVML("whole");
  machine().initRefusal = kDriverNotLoaded;
  watch();
  expectOnlyTheCode("NVML did not start: the driver is not loaded");
  EXPECT_TRUE(machine().busIdsAsked.empty());
}

TEST(UnknownsTest, NoGpuHasTheBusId) {
  WITH_NVML("whole");
  gpu().isRemapPending = true;
  detail::watchGpu(0, "0000:99:00.0", [] {});
  expectOnlyTheCode("no GPU at 0000:99:00.0: not found");
}

TEST(UnknownsTest, NoPermission) {
  WITH_NVML("whole");
  gpu().refusal = kNoPermission;
  watch();
  expectOnlyTheCode("the recovery action, Xid events (no permission)");
}

TEST(UnknownsTest, NotSupported) {
  WITH_NVML("whole");
  gpu().refusal = kNotSupported;
  watch();
  expectOnlyTheCode("(not supported by this GPU)");
}

TEST(UnknownsTest, OldNvmlGivesWhatItHas) {
  WITH_NVML("old");
  watch();
  ++gpu().uncorrected[kDram];
  const ErrorInfo info = fail(kLaunchFailure);
  EXPECT_EQ(info.errorType, ErrorType::Memory);
  EXPECT_FALSE(info.hasDetail);
  EXPECT_TRUE(
      mentions(reportOf(info), {"Addresses:   unknown", "none asked for in what could be read"}));
  EXPECT_TRUE(mentions(joined(info.unknowns), {"remapped rows", "retired pages",
                                               "Xid events (not in this driver's NVML)"}));
}

TEST(UnknownsTest, OnlyRootCanTellL2FromACore) {
  WITH_NVML("whole");
  gpu().sramRefusal = kNoPermission;
  watch();
  ++gpu().uncorrected[kSram];
  ++gpu().sramL2;
  const ErrorInfo info = fail(kLaunchFailure);
  EXPECT_EQ(info.errorType, ErrorType::Other);
  EXPECT_EQ(info.suspect, Suspect::Hardware);
  EXPECT_EQ(joined(info.unknowns), "SRAM errors by part (no permission)");
}

TEST(UnknownsTest, RefusedBaselineIsNotZero) {
  WITH_NVML("whole");
  gpu().refusal = kNoPermission;
  watch();
  gpu().refusal = kSuccess;
  const ErrorInfo info = fail(kEccUncorrectable);
  EXPECT_EQ(info.errorType, ErrorType::Memory);
  EXPECT_FALSE(info.hasDetail);
  EXPECT_TRUE(mentions(joined(info.findings), {"uncorrected errors in DRAM: 7 of unknown age"}));
}

TEST(UnknownsTest, ClearedCounterIsNoNewError) {
  WITH_NVML("whole");
  watch();
  gpu().uncorrected[kDram] = 0;
  const ErrorInfo info = fail(kLaunchFailure);
  EXPECT_EQ(info.suspect, Suspect::Software);
  EXPECT_EQ(joined(info.findings), "");
  EXPECT_EQ(joined(info.unknowns), "DRAM errors (the counter was cleared meanwhile)");
}

TEST(UnknownsTest, UnwatchedGpuShowsItsStateButNoCause) {
  WITH_NVML("whole");
  gpu().isRemapPending = true;
  const ErrorInfo info = detail::diagnose(detail::factsOf(kLaunchFailure, 0),
                                          detail::examineUnwatchedGpu(gpu().busId));
  EXPECT_EQ(info.suspect, Suspect::Software);
  EXPECT_TRUE(info.tryRepair);
  EXPECT_TRUE(mentions(joined(info.findings), {"uncorrected errors in DRAM: 7 of unknown age"}));
  EXPECT_TRUE(mentions(joined(info.unknowns), {"Xid events", "no baseline"}));
}

TEST(UnknownsTest, GpuThatIsLostBeforeItIsFoundAsksForARepair) {
  WITH_NVML("whole");
  gpu().refusal = kGpuIsLost;
  watch();
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_TRUE(info.tryRepair);
  EXPECT_EQ(joined(info.findings), "the driver has lost the GPU");
}

}  // namespace
}  // namespace support
