#include "runtime/printf.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>
#include <thread>
#include <vector>
#include "skepu/skepu.hpp"

#include "device/device.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

/// What has reached stdout when `action` returns. Nothing here waits for a device.
std::string printedBy(skepu::detail::FunctionRef<void()> action) {
  testing::internal::CaptureStdout();
  try {
    action();
  } catch (...) {
    testing::internal::GetCapturedStdout();
    throw;
  }
  return testing::internal::GetCapturedStdout();
}

/// Whether the text is "line 0" up to "line <count - 1>", in any order.
testing::AssertionResult hasEachLineOnce(const std::string& text, std::size_t count) {
  std::vector<std::string> lines, expected(count);
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  for (std::size_t i = 0; i < count; ++i) expected[i] = "line " + std::to_string(i);
  std::sort(lines.begin(), lines.end());
  std::sort(expected.begin(), expected.end());
  if (lines == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << lines.size() << " lines for " << count << " steps, from: " << text.substr(0, 200);
}

enum Colour : char { Red, Green };
constexpr int kAnswer = 42;

SKEPU_FUNCTION int printEverything(int one) {
  const int minus = -one;
  SKEPU_PRINTF("no arguments\n");
  SKEPU_PRINTF("percent %%\n");
  SKEPU_PRINTF("integers %d %i %o %u %x %X %d%%\n", minus, kAnswer, 8, 4'000'000'000u, 255, 255, 5);
  SKEPU_PRINTF("floats %e %E %f %g %G %a %A %lf\n", 1.5, 1.5, 1.5f, 1e-10, 1e-10, 0.75, 0.75, 2.0);
  SKEPU_PRINTF("others %c %s %p\n", 'x', "text", reinterpret_cast<int*>(std::uintptr_t{0xbeef0}));
  SKEPU_PRINTF("sizes %hd %hu %ld %d %lu %lld %llx\n", short{-2}, std::uint16_t{65535},
               -5'000'000'000L, one, SIZE_MAX, -6'000'000'000LL, 0x123456789abULL);
  SKEPU_PRINTF("flags [%-4d] [%+d] [% d] [%04d] [%#o] [%#x] [%#.0f] [%+08.2f]\n", one, one, one,
               minus, 8, 255, 3.0, 2.5);
  SKEPU_PRINTF("fields [%4d] [%.3d] [%7.2f] [%.2s] [%-5s] [%3c]\n", one, one, 3.14159, "text", "ab",
               'x');
  SKEPU_PRINTF("stars [%*d] [%-*.1f]\n", 4, one, 6, 2.5);
  SKEPU_PRINTF("promoted %d %d %d %f %u\n", true, std::int8_t{-3}, Green, 0.25f, std::uint8_t{200});
  SKEPU_PRINTF("signs %u %x %d\n", minus, minus, 4'294'967'295u);
  SKEPU_PRINTF(
      "most %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d "
      "%d %d %d %d %d %d %d %d %d %d %d %d %d %d %g %s\n",
      one, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
      26, 27, 28, 29, 30, 31.0, "32");
  int evaluations = 0;
  SKEPU_PRINTF("evaluated %d\n", ++evaluations);
  return evaluations;
}

constexpr const char* kEverything = R"(no arguments
percent %
integers -1 42 10 4000000000 ff FF 5%
floats 1.500000e+00 1.500000E+00 1.500000 1e-10 1E-10 0x1.8p-1 0X1.8P-1 2.000000
others x text 0xbeef0
sizes -2 65535 -5000000000 1 18446744073709551615 -6000000000 123456789ab
flags [1   ] [+1] [ 1] [-001] [010] [0xff] [3.] [+0002.50]
fields [   1] [001] [   3.14] [te] [ab   ] [  x]
stars [   1] [2.5   ]
promoted 1 -3 1 0.250000 200
signs 4294967295 ffffffff -1
most 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
evaluated 1
)";

/// Queues a call that prints a line for each element, from a lambda that captures only for that.
void printLines(const skepu::BackendSpec& spec, skepu::Vector<int>& out, std::size_t first = 0) {
  auto print = skepu::Map<0>(SKEPU_LAMBDA((skepu::Index1D index) {
    SKEPU_PRINTF("line %lu\n", first + index.i);
    return 1;
  }));
  runOn(spec, print, out);
}

std::string linesFrom(const skepu::BackendSpec& spec, std::size_t count) {
  skepu::Vector<int> out(count);
  return printedBy([&] {
    printLines(spec, out);
    static_cast<void>(out.read());
  });
}

SKEPU_FUNCTION int printStep(skepu::Index1D index) {
  SKEPU_PRINTF("line %lu\n", index.i);
  return 1;
}

/// On an emulated device it is slow, so that a process which does not wait ends before the text.
SKEPU_FUNCTION int printLate(int x) {
#ifndef __CUDA_ARCH__
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
#endif
  SKEPU_PRINTF("last words %d\n", x);
  return x;
}

class PrintfTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), PrintfTest);

TEST_P(PrintfTest, PrintsEverySpecifierFlagAndSize) {
  skepu::Vector<int> one(1, 1), evaluations(1);
  const std::string text = printedBy([&] {
    run(skepu::Map(skepu::fn<printEverything>), evaluations, one);
    static_cast<void>(evaluations.read());
  });
  EXPECT_EQ(text, kEverything);
  EXPECT_TRUE(holds(evaluations, {1}));
}

TEST_P(PrintfTest, TextIsThereAfterTheResultIsRead) {
  EXPECT_TRUE(hasEachLineOnce(linesFrom(spec(), 1025), 1025));
}

TEST_P(PrintfTest, TextIsThereAfterAWait) {
  skepu::Vector<int> out(33);
  const std::string text = printedBy([&] {
    printLines(spec(), out);
    skepu::wait();
  });
  EXPECT_TRUE(hasEachLineOnce(text, 33));
}

TEST_P(PrintfTest, TextIsThereWhenAFoldReturns) {
  auto count = skepu::MapReduce<0>(skepu::fn<printStep>, std::plus<int>());
  count.setDefaultSize(33);
  // A slow fold, as the first may be, waits for its stream whether it prints or not.
  for (int round = 0; round < 5; ++round) {
    int steps = 0;
    EXPECT_TRUE(hasEachLineOnce(printedBy([&] { steps = run(count); }), 33)) << "round " << round;
    EXPECT_EQ(steps, 33);
  }
}

TEST_P(PrintfTest, TextIsThereAtExitWithNoRead) {
  const auto printAndExit = [] {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // A death test sees only stderr.
    skepu::Vector<int> in(1, 7), out(1);
    run(skepu::Map(skepu::fn<printLate>), out, in);
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A mere fork could not use the devices.
  EXPECT_EXIT(printAndExit(), testing::ExitedWithCode(0), "last words 7\n");
}

TEST(PrintfUseTest, IsKnownBeforeMainIfNvccCompiledIt) {
  IN_FRESH_PROCESS();
  EXPECT_EQ(skepu::detail::kernelsMayPrint(), SKEPU_DETAIL_KERNELS == 1);
}

TEST(PrintfBufferTest, SettingTheSizeCountsAsUseAndStartsNoDevice) {
  IN_FRESH_PROCESS();
  skepu::detail::printfIsInUse = false;
  skepu::setPrintfBufferSize(64 << 20);
  EXPECT_TRUE(skepu::detail::kernelsMayPrint());
  EXPECT_FALSE(skepu::detail::hasLookedForDevices());
}

TEST(PrintfBufferTest, AbsurdSizeIsRefused) {
  EXPECT_ERROR(skepu::ShapeError, skepu::setPrintfBufferSize(0), "is 0 bytes", "2.0 GiB");
  EXPECT_ERROR(skepu::ShapeError, skepu::setPrintfBufferSize((std::size_t{2} << 30) + 1),
               "2147483649 bytes", "2.0 GiB");
}

#if SKEPU_DETAIL_KERNELS

class GpuPrintfTest : public GpuTest {
 protected:
  static constexpr std::size_t kManyLines = 500'000;

  static std::size_t bufferSize() {
    std::size_t bytes = 0;
    CudaSafeCall(cudaDeviceGetLimit(&bytes, cudaLimitPrintfFifoSize));
    return bytes;
  }

  static void startGpu() { skepu::detail::deviceList().devices.front()->wait(); }

  static testing::AssertionResult keeps(std::size_t lines) {
    return hasEachLineOnce(linesFrom(skepu::BackendSpec(kCuda).setDeviceList({0}), lines), lines);
  }
};

TEST_F(GpuPrintfTest, LargeBufferKeepsAllOfManyLines) {
  IN_FRESH_PROCESS("SKEPU_PRINTF_BUFFER=1M");  // Which the call overrides.
  skepu::setPrintfBufferSize(256 << 20);
  EXPECT_TRUE(keeps(kManyLines));
  EXPECT_GE(bufferSize(), 256u << 20);
}

TEST_F(GpuPrintfTest, SmallBufferFromTheVariableLosesSome) {
  IN_FRESH_PROCESS("SKEPU_PRINTF_BUFFER=1M");
  EXPECT_FALSE(keeps(kManyLines));
  EXPECT_LT(bufferSize(), 32u << 20);
}

TEST_F(GpuPrintfTest, SizeAppliesAtOnceToAStartedGpu) {
  IN_FRESH_PROCESS("SKEPU_PRINTF_BUFFER=");
  startGpu();
  EXPECT_GE(bufferSize(), 32u << 20);
  EXPECT_LT(bufferSize(), 64u << 20);
  skepu::setPrintfBufferSize(64 << 20);
  EXPECT_GE(bufferSize(), 64u << 20);
}

TEST_F(GpuPrintfTest, DefaultDoesNotShrinkTheProgramsOwnSize) {
  IN_FRESH_PROCESS("SKEPU_PRINTF_BUFFER=");
  CudaSafeCall(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 64 << 20));
  startGpu();
  EXPECT_GE(bufferSize(), 64u << 20);
}

TEST_F(GpuPrintfTest, SettingTheSizeTooLateThrowsAndChangesNothing) {
  IN_FRESH_PROCESS("SKEPU_PRINTF_BUFFER=");
  ASSERT_TRUE(keeps(3));
  const std::size_t before = bufferSize();
  EXPECT_ERROR(skepu::DeviceError, skepu::setPrintfBufferSize(128 << 20), "128.0 MiB", "GPU 0",
               "set it before");
  EXPECT_EQ(bufferSize(), before);
  EXPECT_TRUE(hasEachLineOnce(linesFrom(onAllDevices(), 1025), 1025));
}

#endif

}  // namespace
}  // namespace support
