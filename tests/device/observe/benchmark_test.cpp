#include <chrono>
#include <functional>
#include <skepu-lib/benchmark.hpp>
#include <sstream>
#include <thread>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace support {
namespace {

using namespace skepu::benchmark;
using skepu::BackendSpec;
using skepu::Error;
using skepu::ShapeError;
using Type = skepu::Backend::Type;

TEST(BenchmarkTest, MeasuresOneRunAfterNoneOrOneUntimed) {
  int runs = 0;
  const auto sleep = [](int& count, int ms) {
    std::this_thread::sleep_for(std::chrono::milliseconds(ms));
    return ++count;
  };
  EXPECT_GE(measureExecTime(sleep, runs, 2), TimeSpan(1000));  // A sleep is never short.
  EXPECT_EQ(runs, 1);
  measureExecTimeIdempotent(sleep, runs, 0);
  EXPECT_EQ(runs, 3);
}

TEST(BenchmarkTest, GivesTheMedianOfWhatTheCallbackSaw) {
  std::vector<int> even = {9, 1, 7, 3};
  EXPECT_EQ(median(even), 7);

  std::vector<TimeSpan> times;
  std::string runs;
  const auto medians = measureForEachBackend(
      3, 5, {kCpu, kAuto},
      [&](std::size_t n, const BackendSpec& spec) {
        runs += testing::PrintToString(spec.getType()) + std::to_string(n);
      },
      [&](TimeSpan time) { times.push_back(time); });
  EXPECT_EQ(runs, "CPU5CPU5CPU5Auto5Auto5Auto5");
  ASSERT_EQ(times.size(), 6u);
  std::sort(times.begin(), times.begin() + 3);
  std::sort(times.begin() + 3, times.end());
  EXPECT_EQ(medians, (std::vector{times[1], times[4]}));
}

TEST(BenchmarkTest, ResultIsOneLineForEachTime) {
  BenchmarkResult result("two\nlines");
  result.set(kCuda, 8, TimeSpan(3));
  result.set(kCpu, 1024, TimeSpan(20));
  result.set(kCpu, 8, TimeSpan(1));
  std::ostringstream text;
  result.serialize(text);
  EXPECT_EQ(text.str(), "two lines\nCPU 8 1\nCPU 1024 20\nCUDA 8 3\n");
  EXPECT_EQ(result.get(kCpu, 1024), TimeSpan(20));
  EXPECT_ERROR(Error, result.get(kCpu, 9), "CPU at size 9", "8, 1024");
  EXPECT_ERROR(Error, result.get(kHybrid, 8), "Hybrid", "not measured");
}

TEST(BenchmarkTest, ArgumentsOverrideTheDefaultsInTurn) {
  const char* argv[] = {"program", "4", "64", "3", "1"};
  EXPECT_EQ(parseArgs(1, argv), std::tuple(1u, 1000u, 10u));
  EXPECT_EQ(parseArgs(2, argv, 2, 50, 7), std::tuple(4u, 50u, 7u));
  EXPECT_EQ(parseArgs(4, argv), std::tuple(4u, 64u, 3u));
  EXPECT_ERROR(Error, parseArgs(5, argv), "4 arguments", "up to three");
  for (const char* bad : {"", "ten", "1e3", "-1", "0", "99999999999999999999"}) {
    argv[2] = bad;
    EXPECT_ERROR(Error, parseArgs(3, argv), std::string("argument 2 is \"") + bad + '"', "above 0");
  }
}

TEST(BenchmarkTest, BadCountsAreRefusedBeforeAnyRun) {
  auto sum = skepu::Reduce(std::plus<int>());
  const auto never = [](auto&&...) { ADD_FAILURE(); };
  std::vector<int> none;
  EXPECT_ERROR(ShapeError, median(none), "0 elements");
  EXPECT_ERROR(ShapeError, basicBenchmark(0, 1, never), "basicBenchmark", "repeats is 0");
  EXPECT_ERROR(Error, basicBenchmark(1, 1, nullptr), "f is empty");
  EXPECT_ERROR(ShapeError, measureForEachBackend(0, 1, {}, never), "repeats is 0");
  EXPECT_ERROR(ShapeError, fullBenchmark("", sum, 1, 8, 0, never, never), "repeats is 0");
  EXPECT_ERROR(ShapeError, fullBenchmark("", sum, 0, 8, 1, never, never), "minSize is 0");
  EXPECT_ERROR(ShapeError, fullBenchmark("", sum, 9, 8, 1, never, never), "9 and maxSize is 8");
}

TEST(BenchmarkTest, FullSweepVisitsEachBackendAndRestoresTheSkeletons) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  auto own = skepu::Reduce(std::plus<int>());
  auto global = own;
  own.setBackend(BackendSpec(kCpu).setCPUThreads(3));
  skepu::Vector<int> data;
  std::vector<std::pair<Type, std::size_t>> runs, expected;
  const auto run = [&](std::size_t n, BackendSpec spec) {
    EXPECT_EQ(own(data) + global(data), static_cast<int>(2 * n));
    EXPECT_EQ(global.selectBackend().getType(), spec.getType());
    runs.emplace_back(own.selectBackend().getType(), n);
  };
  const auto result = fullBenchmark("sum", std::tie(own, global), 3, 23, 2, run,
                                    [&](std::size_t n) { data = skepu::Vector<int>(n, 1); });
  std::vector<Type> types = skepu::Backend::availableTypes();
  types.push_back(kAuto);
  for (const Type type : types) {
    for (const std::size_t n : {3u, 6u, 12u}) {
      expected.insert(expected.end(), 2, {type, n});
      EXPECT_TRUE(result.has(type, n));
    }
  }
  EXPECT_EQ(runs, expected);

  const auto fail = [](auto&&...) { throw std::range_error("no"); };
  EXPECT_THROW(fullBenchmark("", std::tie(own, global), 1, SIZE_MAX, 1, fail), std::range_error);
  EXPECT_EQ(own.selectBackend().getType(), kCpu);
  EXPECT_EQ(own.selectBackend().CPUThreads(), 3u);
  EXPECT_FALSE(global.hasOwnBackend());
}

class DeviceBenchmarkTest : public DeviceTest {};

TEST_F(DeviceBenchmarkTest, ABackendThatTheCodeCannotUseIsLeftOutWithAWarning) {
  auto sum = skepu::Reduce(std::plus<int>());
  const skepu::Vector<int> data(8, 1);
  const BackendRun refused = [&](std::size_t, BackendSpec& spec) {
    // A GPU refuses this file, which nvcc does not compile. An emulated device refuses nothing.
    const bool usesDevices = spec.getType() == kCuda || spec.getType() == kHybrid;
    if (usesDevices && skepu::devices().front().emulated) sum.setBackend(Type::OpenCL);
    sum(data);
  };
  const BackendRun fallsBack = [&](std::size_t, BackendSpec&) { sum.setBackend(kCpu)(data); };
  for (const auto& [run, reason] : {std::pair{refused, "cannot run"}, {fallsBack, "on the host"}}) {
    const LogCapture log;
    const auto result = fullBenchmark("sum", sum, 4, 8, 1, run);
    EXPECT_TRUE(result.has(kCpu, 8) && result.has(kAuto, 8));
    EXPECT_FALSE(result.has(kCuda, 4) || result.has(kHybrid, 4));
    ASSERT_EQ(log.entries().size(), 2u);
    EXPECT_TRUE(mentions(log.entries()[0].text, {"\"sum\" leaves out CUDA from size 4", reason}));
    EXPECT_TRUE(mentions(log.entries()[1].text, {"leaves out Hybrid", reason}));
  }
}

}  // namespace
}  // namespace support
