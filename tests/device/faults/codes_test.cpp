// What follows from a CUDA code alone.
#include <set>
#include <type_traits>

#include "device/faults/cuda_codes.hpp"
#include "device/faults/fixture.hpp"

namespace support {
namespace {

using namespace skepu;
using detail::adviceFor;

static_assert(std::is_nothrow_copy_constructible_v<OutOfDeviceMemory>);

ErrorInfo infoOf(int code) { return DeviceError("", code, 0).info(); }

TEST(CodesTest, GiveTheKindAndTheSuspect) {
  struct Case {
    int code;
    ErrorType type;
    Suspect suspect;
  };
  for (const auto [code, type, suspect] :
       std::initializer_list<Case>{{0, ErrorType::None, Suspect::Unknown},
                                   {600, ErrorType::None, Suspect::Unknown},
                                   {kOutOfMemory, ErrorType::Memory, Suspect::Software},
                                   {kEccUncorrectable, ErrorType::Memory, Suspect::Hardware},
                                   {kNvlinkUncorrectable, ErrorType::Link, Suspect::Hardware},
                                   {kContained, ErrorType::Link, Suspect::Unknown},
                                   {kIllegalAddress, ErrorType::Core, Suspect::Software},
                                   {710, ErrorType::Core, Suspect::Software},
                                   {kLaunchFailure, ErrorType::Core, Suspect::Software},
                                   {kLaunchTimeout, ErrorType::Core, Suspect::Unknown},
                                   {kInvalidValue, ErrorType::Other, Suspect::Software},
                                   {kUnknownError, ErrorType::Other, Suspect::Unknown},
                                   {12345, ErrorType::Other, Suspect::Unknown}}) {
    SCOPED_TRACE(code);
    EXPECT_EQ(infoOf(code).errorType, type);
    EXPECT_EQ(infoOf(code).suspect, suspect);
  }
}

TEST(CodesTest, NoneInventsADetail) {
  const std::set<int> sticky{214, 220, 226, 700, 702, 710, 714, 715,
                             716, 717, 718, 719, 721, 810, 911, 999};
  for (int code = -1; code <= 1100; ++code) {
    SCOPED_TRACE(code);
    const ErrorInfo info = infoOf(code);
    EXPECT_EQ(info.isSticky, sticky.contains(code));
    EXPECT_EQ(info.tryRepair, code == kNvlinkUncorrectable);
    EXPECT_EQ(info.hasDetail, info.errorType == ErrorType::Core);
    EXPECT_EQ(info.hasDetail, std::holds_alternative<CoreFault>(info.detail));
    EXPECT_FALSE(std::holds_alternative<MemoryFault>(info.detail));
    EXPECT_FALSE(info.errorType == ErrorType::L2 || info.errorType == ErrorType::L3Port);
    EXPECT_FALSE(info.hasReadNvml);
    EXPECT_TRUE(info.nextStep.ends_with('.'));
    EXPECT_TRUE(reportOf(info).ends_with(info.nextStep));
  }
}

TEST(CodesTest, CoreFaultFollowsTheSuspect) {
  EXPECT_EQ(std::get<CoreFault>(infoOf(kIllegalAddress).detail), CoreFault::Software);
  EXPECT_EQ(std::get<CoreFault>(infoOf(kLaunchTimeout).detail), CoreFault::Unknown);
}

TEST(CodesTest, AdviceNamesTheTools) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  EXPECT_TRUE(mentions(adviceFor(kIllegalAddress),
                       {"restart", "SKEPU_SYNC=1", "SKEPU_CHECKED", "compute-sanitizer"}));
  EXPECT_TRUE(mentions(adviceFor(209), {"CMAKE_CUDA_ARCHITECTURES"}));
  EXPECT_FALSE(mentions(adviceFor(kOutOfMemory), {"restart"}));
  EXPECT_FALSE(mentions(adviceFor(kEccUncorrectable), {"compute-sanitizer"}));
}

TEST(CodesTest, AdviceLeavesOutASwitchThatIsOn) {
  IN_FRESH_PROCESS("SKEPU_SYNC=1");
  EXPECT_FALSE(mentions(adviceFor(kIllegalAddress), {"SKEPU_SYNC"}));
  EXPECT_TRUE(mentions(adviceFor(kIllegalAddress), {"SKEPU_CHECKED", "compute-sanitizer"}));
}

TEST(CodesTest, BadVariableDoesNotDisplaceAFault) {
  IN_FRESH_PROCESS(withNvml("broken"), "SKEPU_SYNC=maybe");
  EXPECT_TRUE(mentions(fail(kIllegalAddress).nextStep, {"SKEPU_SYNC=1"}));
}

TEST(CodesTest, ErrorKeepsItsInfoWhenMoved) {
  OutOfDeviceMemory error("full", 2);
  const DeviceError moved = std::move(error);  // NOLINT(performance-move-const-arg)
  EXPECT_EQ(moved.info().errorType, ErrorType::Memory);
  EXPECT_EQ(moved.device(), 2);
  EXPECT_EQ(error.code(), kOutOfMemory);  // NOLINT(bugprone-use-after-move)
}

}  // namespace
}  // namespace support
