// The log, and the macros through which a program reports.
#include "skepu/runtime/log.hpp"

#include <stdexcept>
#include <thread>

#include "support/checks.hpp"

namespace support {
namespace {

static_assert(std::is_base_of_v<std::runtime_error, skepu::Error>);
static_assert(std::is_base_of_v<skepu::DeviceError, skepu::OutOfDeviceMemory>);

std::string stderrOfAWarning() {
  testing::internal::CaptureStderr();
  SKEPU_WARNING("only " << 3 << " left")
  return testing::internal::GetCapturedStderr();
}

TEST(LogTest, GoesToStderrUnlessThereIsASink) {
  {
    const LogCapture log;
    EXPECT_EQ(stderrOfAWarning(), "");
    EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning, {"only 3 left"}));
  }
  EXPECT_EQ(stderrOfAWarning(), "skepu warning: only 3 left\n");
}

TEST(LogTest, EmptyOrThrowingSinkLosesNoMessage) {
  skepu::setLogSink([](skepu::LogLevel, std::string_view) { throw std::runtime_error("full"); });
  EXPECT_EQ(stderrOfAWarning(), "skepu warning: only 3 left\n");
  skepu::setLogSink(nullptr);
  EXPECT_EQ(stderrOfAWarning(), "skepu warning: only 3 left\n");
}

TEST(LogThreadsTest, SinkGetsOneMessageAtATime) {
  const LogCapture log;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        for (int i = 0; i < 1000; ++i) SKEPU_WARNING(i);
      });
    }
  }
  EXPECT_EQ(log.entries().size(), 4000u);
}

TEST(LogTest, ErrorAndAssertThrowInEveryBuild) {
  const auto refuse = [](int n) { SKEPU_ERROR("bad size " << n) };
  EXPECT_ERROR(skepu::Error, refuse(7), "bad size 7");
  int checks = 0;
  SKEPU_ASSERT(++checks == 1);
  EXPECT_ERROR(skepu::Error, SKEPU_ASSERT(checks == 2), "checks == 2", "log_test.cpp");
  EXPECT_EQ(checks, 1);
}

}  // namespace
}  // namespace support
