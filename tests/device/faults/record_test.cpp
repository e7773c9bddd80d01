// The record of each device's last fault, and its report.
#include "device/faults/record.hpp"

#include <thread>

#include "device/faults/fixture.hpp"
#include "device/faults/watch.hpp"

namespace support {
namespace {

using namespace skepu;
using namespace stand_in;

TEST(RecordTest, HealthyDeviceHasNoFault) {
  WITH_NVML("whole");
  watch();
  EXPECT_EQ(reportOf(getErrorVerbose(0)),
            "Device 0: no fault recorded\n"
            "  NVML:        nothing amiss in what could be read\n"
            "  Repair:      none asked for\n"
            "  Next:        Nothing: no fault is known.");
}

TEST(RecordTest, ReportTellsAllAndEndsWithTheNextStep) {
  WITH_NVML("whole");
  gpu(1).sramRefusal = kNoPermission;
  watch(1);
  gpu(1).pagesForUncorrected.push_back(0x1f000);
  gpu(1).isRemapPending = true;
  ErrorInfo facts = detail::factsOf(kEccUncorrectable, 1);
  facts.name = "cudaErrorECCUncorrectable";
  facts.description = "bad bits";
  facts.detectedIn = "wait";
  facts.callsInFlight = {"Map", "Reduce"};
  detail::recordFault(facts);
  EXPECT_EQ(reportOf(getErrorVerbose(1)),
            "Device 1: cudaErrorECCUncorrectable (214: bad bits)\n"
            "  Kind:        memory\n"
            "  Suspect:     hardware\n"
            "  CUDA:        unusable until the process restarts\n"
            "  Detected in: wait\n"
            "  In flight:   Map\n"
            "               Reduce\n"
            "  Addresses:   hardware addresses, not pointers:\n"
            "               0x1f000\n"
            "  NVML:        pages retired for uncorrected errors: 1 new\n"
            "               a row of memory waits to be remapped\n"
            "               (these cover the whole GPU, and may come from another process)\n"
            "  Unknown:     SRAM errors by part (no permission)\n"
            "  Repair:      called for\n"
            "  Next:        Discard the GPU's results, and restart the process. Have the "
            "administrator end all work on this GPU and reset it (nvidia-smi --gpu-reset).");
}

TEST(RecordTest, UnknownDeviceIsRefused) {
  WITH_NVML("whole");
  fail(kInvalidValue, -1);
  EXPECT_ERROR(BackendError, getErrorVerbose(3), "no device 3", "3 emulated devices", "0 to 2");
  EXPECT_ERROR(BackendError, getErrorVerbose(-1), "no device -1", "DeviceError::info()");
}

TEST(RecordTest, MachineWithoutGpusHasNoDevice) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=", "CUDA_VISIBLE_DEVICES=");
  EXPECT_ERROR(BackendError, getErrorVerbose(0), "no device 0", "0 GPUs", "nvidia-smi");
}

TEST(RecordTest, EmulatedDeviceLoadsNoNvml) {
  WITH_NVML("whole");
  fail(kLaunchFailure);
  EXPECT_EQ(joined(getErrorVerbose(0).unknowns), "the hardware's health (the device is emulated)");
  EXPECT_FALSE(isNvmlLoaded());
}

TEST(RecordTest, OnlyTheFirstStickyFaultAsksNvml) {
  WITH_NVML("whole");
  watch();
  machine().questions = 0;
  fail(kOutOfMemory);
  fail(kInvalidValue);
  EXPECT_EQ(machine().questions, 0);
  fail(kIllegalAddress);
  EXPECT_GT(std::exchange(machine().questions, 0), 0);
  fail(kIllegalAddress);
  EXPECT_EQ(machine().questions, 0);
}

TEST(RecordTest, LastFaultIsKeptUntilAStickyOne) {
  WITH_NVML("whole");
  const auto lastAfter = [](int code) {
    EXPECT_EQ(fail(code).code, code);
    return getErrorVerbose(0).code;
  };
  EXPECT_EQ(lastAfter(kOutOfMemory), kOutOfMemory);
  EXPECT_EQ(lastAfter(600), kOutOfMemory);  // cudaErrorNotReady is no fault.
  EXPECT_EQ(lastAfter(kInvalidValue), kInvalidValue);
  EXPECT_EQ(lastAfter(kIllegalAddress), kIllegalAddress);
  EXPECT_EQ(lastAfter(kInvalidValue), kIllegalAddress);
  EXPECT_EQ(lastAfter(kLaunchFailure), kIllegalAddress);
}

TEST(RecordTest, ErrorMadeFromACodeIsNotRecorded) {
  WITH_NVML("whole");
  EXPECT_TRUE(DeviceError("", kIllegalAddress, 0).isSticky());
  EXPECT_EQ(getErrorVerbose(0).errorType, ErrorType::None);
}

TEST(RecordTest, OtherDevicesPointToAStickyFault) {
  WITH_NVML("whole");
  fail(kIllegalAddress, 2);
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_EQ(info.errorType, ErrorType::None);
  EXPECT_EQ(info.nextStep, "Restart the process: CUDA is unusable after error 700 on device 2.");
}

TEST(RecordTest, LateXidChangesTheVerdict) {
  WITH_NVML("whole");
  gpu().raise(79);  // Before the watch, so never seen.
  watch();
  const DeviceError error("", fail(kLaunchFailure));
  gpu().raise(94);
  for (int look = 0; look < 2; ++look) {
    const ErrorInfo info = getErrorVerbose(0);
    EXPECT_EQ(info.suspect, Suspect::Hardware);
    EXPECT_EQ(joined(info.findings), "Xid 94: a contained ECC error");
  }
  EXPECT_EQ(error.info().suspect, Suspect::Software);
}

TEST(RecordTest, EvidenceOutlivesTheGpu) {
  WITH_NVML("whole");
  watch();
  gpu().pagesForUncorrected.push_back(0x1f000);
  fail(kLaunchFailure);
  gpu().refusal = kGpuIsLost;
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_EQ(std::get<MemoryFault>(info.detail).addresses, std::vector<std::uint64_t>{0x1f000});
  EXPECT_EQ(joined(info.findings),
            "the driver has lost the GPU\npages retired for uncorrected errors: 1 new");
  EXPECT_TRUE(info.tryRepair);
}

TEST(RecordTest, FaultMayBeRecordedWhileTheWatchStarts) {
  WITH_NVML("whole");
  const auto failToStart = [] { throw DeviceError("no context", fail(kEccUncorrectable)); };
  EXPECT_ERROR(DeviceError, detail::watchGpu(0, gpu().busId, failToStart), "no context");
  const ErrorInfo info = getErrorVerbose(0);
  EXPECT_EQ(info.code, kEccUncorrectable);
  EXPECT_TRUE(info.hasReadNvml);
}

TEST(RecordTest, ThreadsAgreeOnTheFirstStickyFault) {
  WITH_NVML("whole");
  watch();
  std::vector<int> seen{700, 702, 710, 714, 715, 716, 717, 718};
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (int& code : seen) {
      threads.emplace_back([&code] {
        fail(code);
        code = getErrorVerbose(0).code;
      });
    }
  }
  EXPECT_EQ(seen, std::vector<int>(seen.size(), getErrorVerbose(0).code));
  EXPECT_TRUE(getErrorVerbose(0).isSticky);
}

}  // namespace
}  // namespace support
