// Faults of software, provoked on a real GPU, and the report on each. Each has a process of its
// own.
#undef NDEBUG

#include <cassert>
#include <functional>
#include <sstream>
#include <string>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using skepu::CoreFault;
using skepu::DeviceError;
using skepu::ErrorInfo;
using skepu::ErrorType;
using skepu::Vector;

enum class Mistake { IllegalAddress, MisalignedAddress, Assertion, Trap };

SKEPU_FUNCTION int commit(const skepu::Vec<int>& data, Mistake mistake) {
  const volatile int* address = data.data;
  if (mistake == Mistake::IllegalAddress) address += std::size_t{1} << 40;
  if (mistake == Mistake::MisalignedAddress) {
    address = reinterpret_cast<const int*>(reinterpret_cast<const char*>(data.data) + data(0));
  }
  assert(mistake != Mistake::Assertion);
#ifdef __CUDA_ARCH__
  if (mistake == Mistake::Trap) __trap();
#endif
  return *address;
}

/// A thread may have 512 KiB of local memory, so no GPU launches this.
SKEPU_FUNCTION int hoard(int i) {
  volatile int local[1 << 18];
  local[i] = i;
  return local[i];
}

__global__ void nothing() {}

std::string textOf(const ErrorInfo& info) { return (std::ostringstream() << info).str(); }

/// The report on what `action` throws, from `getErrorVerbose`. A fault of software asks for no
/// repair and has no addresses.
ErrorInfo reportOn(const std::function<void()>& action) {
  const LogCapture log;
  try {
    action();
  } catch (const DeviceError& error) {
    const ErrorInfo info = skepu::getErrorVerbose(error.device());
    EXPECT_EQ(error.device(), 0);
    EXPECT_EQ(info.code, error.code());
    EXPECT_EQ(info.isSticky, error.isSticky());
    EXPECT_EQ(info.errorType, error.info().errorType);
    EXPECT_EQ(info.suspect, skepu::Suspect::Software);
    EXPECT_FALSE(info.tryRepair);
    EXPECT_FALSE(std::holds_alternative<skepu::MemoryFault>(info.detail));
    EXPECT_FALSE(info.nextStep.empty());
    EXPECT_TRUE(textOf(info).ends_with(info.nextStep));
    std::printf("%s\n%s\n", error.what(), textOf(info).c_str());
    return info;
  }
  ADD_FAILURE() << "threw nothing";
  return {};
}

void expectFaultOfAKernel(Mistake mistake, cudaError_t code, const char* advice) {
  const Vector<int> data{1, 2, 3};
  Vector<int> out(1);
  auto wrong = skepu::Map<0>(skepu::fn<commit>).setBackend(kCuda).setLabel("wrong");
  const ErrorInfo info = reportOn([&] { wrong(out, data, mistake).read(); });
  EXPECT_EQ(info.code, code);
  EXPECT_EQ(info.errorType, ErrorType::Core);
  EXPECT_TRUE(info.isSticky && info.hasDetail);
  EXPECT_EQ(std::get<CoreFault>(info.detail), CoreFault::Software);
  EXPECT_EQ(info.callsInFlight, std::vector<std::string>{"Map \"wrong\""});
  EXPECT_TRUE(mentions(textOf(info), {cudaGetErrorName(code), "Map \"wrong\"", "restarts"}));
  EXPECT_TRUE(mentions(info.nextStep, {advice, "SKEPU_SYNC=1"}));
  EXPECT_ERROR(DeviceError, out.read(), "only on a device", cudaGetErrorName(code));
  EXPECT_EQ(fold(kAuto, data), 6);
}

class GpuFaultReportTest : public GpuTest {};

TEST_F(GpuFaultReportTest, IllegalAddress) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  expectFaultOfAKernel(Mistake::IllegalAddress, cudaErrorIllegalAddress, "bad index");
}

TEST_F(GpuFaultReportTest, MisalignedAddress) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  expectFaultOfAKernel(Mistake::MisalignedAddress, cudaErrorMisalignedAddress, "misaligned");
}

TEST_F(GpuFaultReportTest, FailedAssertion) {
  const auto text = stderrOfFreshProcess({"SKEPU_SYNC=0"}, [] {
    expectFaultOfAKernel(Mistake::Assertion, cudaErrorAssert, "assertion");
  });
  if (text) {
    EXPECT_TRUE(mentions(*text, {"fault_report_test.cpp:", "mistake != Mistake::Assertion"}));
  }
}

TEST_F(GpuFaultReportTest, Trap) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  expectFaultOfAKernel(Mistake::Trap, cudaErrorLaunchFailure, "trap");
}

TEST_F(GpuFaultReportTest, RefusedLaunchOfASkeletonChangesNothing) {
  IN_FRESH_PROCESS();
  Vector<int> v{1, 2, 3};
  add(kCuda, v, v, 1);
  auto greedy = skepu::Map(skepu::fn<hoard>).setBackend(kCuda).setLabel("greedy");
  const ErrorInfo info = reportOn([&] { greedy(v, v); });
  EXPECT_EQ(info.errorType, ErrorType::Other);
  EXPECT_FALSE(info.isSticky || info.hasDetail);
  EXPECT_TRUE(mentions(info.detectedIn, {"a call of Map \"greedy\"", "cudaLaunchKernelEx"}));
  EXPECT_TRUE(mentions(info.nextStep, {"local arrays"}));
  EXPECT_EQ(fold(kCuda, v), 9);
}

TEST_F(GpuFaultReportTest, RefusedLaunchOfTheProgramsOwn) {
  IN_FRESH_PROCESS();
  const ErrorInfo info = reportOn([] {
    nothing<<<1, 2048>>>();
    CudaCheckError();
  });
  EXPECT_EQ(info.errorType, ErrorType::Other);
  EXPECT_FALSE(info.isSticky);
  EXPECT_TRUE(mentions(info.detectedIn, {"fault_report_test.cpp:"}));
  EXPECT_TRUE(mentions(info.nextStep, {"block"}));
  EXPECT_EQ(fold(kCuda, Vector<int>{1, 2, 3}), 6);
}

TEST_F(GpuFaultReportTest, ExhaustedMemory) {
  IN_FRESH_PROCESS();
  Vector<int> out{1, 2, 3}, table(skepu::devices().front().memory / sizeof(int) - 1024);
  const ErrorInfo ofCall = reportOn([&] { repeatTable(kCuda, out, table); });
  EXPECT_TRUE(mentions(textOf(ofCall), {"argument 2 needs", "GiB", "a call of Map"}));
  void* memory = nullptr;
  const ErrorInfo own = reportOn([&] { CudaSafeCall(cudaMalloc(&memory, std::size_t{1} << 42)); });
  EXPECT_TRUE(mentions(own.detectedIn, {"cudaMalloc(&memory"}));
  for (const ErrorInfo& info : {ofCall, own}) {
    EXPECT_EQ(info.code, cudaErrorMemoryAllocation);
    EXPECT_EQ(info.errorType, ErrorType::Memory);
    EXPECT_FALSE(info.isSticky || info.hasDetail);
  }
  EXPECT_EQ(fold(kCuda, out), 6);
}

TEST_F(GpuFaultReportTest, StickyCodeThatCudaDidNotGiveLeavesTheDevicesInUse) {
  IN_FRESH_PROCESS();
  Vector<int> v{1, 2, 3};
  add(kCuda, v, v, 1);
  const LogCapture log;
  EXPECT_THROW(CudaSafeCall(cudaErrorUnknown), DeviceError);
  EXPECT_TRUE(holds(v, {2, 3, 4}));
}

}  // namespace
}  // namespace support
