// `Auto` learning from real calls, whose functions say how long they take.
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <thread>

#include "device/device.hpp"
#include "skepu/algorithms.hpp"
#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/clock.hpp"
#include "support/process.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"
#include "tune/built_in.hpp"
#include "tune/plan_file.hpp"
#include "tune/scratch.hpp"

namespace support {

using skepu::Vector;

namespace learning {

SKEPU_FUNCTION int slowNext(int x, int microseconds) {
  spend(microseconds);
  return x + 1;
}

/// Its last bits differ between the host and a GPU.
SKEPU_FUNCTION float slowExp(skepu::Index1D index, bool prints) {
  spend(1000);
  if (prints && index.i == 0) SKEPU_PRINTF("iteration 0\n");
  return std::exp(static_cast<float>(index.i % 1000) / 100);
}

}  // namespace learning

namespace {

const skepu::BackendSpec kOnFour = skepu::BackendSpec().setCPUThreads(4).setDevices(1);

class LearningTest : public testing::Test {
 protected:
  void SetUp() override { needBackend(kOpenMP); }

 private:
  ClockOfAuto clock_{spentTime};
};

/// Every instance is made at this one place, and stays on the host.
auto hostNext(const char* label) {
  return skepu::Map<1>(learning::slowNext).setBackend(kOnFour).setLabel(label);
}

template <class Skeleton>
skepu::Backend::Type placeOf(const Skeleton& next, Vector<int>& v, int microseconds) {
  next(v, v, microseconds);
  return next.lastBackend().getType();
}

TEST_F(LearningTest, LongFirstCallWidensAndRunsEachIterationOnce) {
  for (const std::size_t n : {40, 1000, 1025, 4099}) {
    std::vector<std::atomic<int>> runs(n);
    const auto slow = [&](skepu::Index1D index, float x) {
      spend(100);
      ++runs[index.i];
      return x;
    };
    const std::vector<float> values = randomValues<float>(n, 1);
    const Vector<float> in(values);
    Vector<float> out(n);
    const std::string label = std::to_string(n);
    const auto map = skepu::Map<1>(slow).setBackend(kOnFour).setLabel(label);
    const auto sum =
        skepu::MapReduce<1>(slow, std::plus<float>()).setBackend(kOnFour).setLabel(label);
    EXPECT_TRUE(holds(map(out, in), values));
    EXPECT_TRUE(sameBits(sum(in), referenceFold<float>(values.data(), n)));
    EXPECT_EQ(std::count(runs.begin(), runs.end(), 2), by(n));
    for (const std::string& text : {map.explain(), sum.explain()})
      EXPECT_TRUE(
          mentions(text, {"ran on OpenMP, 4 threads", "chose one core", "compute the rest"}));
  }
}

TEST_F(LearningTest, LoopThatIsSlowOnlyLaterWidensThere) {
  Vector<int> v(1024);
  const auto late = skepu::Map<0>([](skepu::Index1D index) {
                      spend(index.i < 512 ? 0 : 100);
                      return static_cast<int>(index.i);
                    }).setBackend(kOnFour);
  EXPECT_TRUE(holds(late(v), countingFrom(0, 1024)));
  EXPECT_EQ(late.lastBackend().getType(), kOpenMP);
}

TEST_F(LearningTest, FoldThatIsSlowOnlyLaterWidensThereAndKeepsItsBits) {
  for (const std::size_t n : {1024, 1500, 4099}) {
    const std::vector<float> values = randomValues<float>(n, 1);
    auto late = skepu::MapReduce<1>(
        [n](skepu::Index1D index, float x) {
          spend(index.i < n * 5 / 8 ? 0 : 100);
          return x;
        },
        std::plus<float>());
    late.setBackend(kOnFour).setLabel(std::to_string(n));
    EXPECT_TRUE(sameBits(late(Vector<float>(values)), referenceFold<float>(values.data(), n)));
    EXPECT_EQ(late.lastBackend().getType(), kOpenMP) << n;
  }
}

TEST_F(LearningTest, SlowFoldOfFewColumnsWidens) {
  auto sum = skepu::Reduce([](int a, int b) { return learning::slowNext(a + b, 100) - 1; });
  sum.setBackend(kOnFour).setReduceMode(skepu::ReduceMode::ColWise);
  Vector<int> sums(2);
  sum(sums, skepu::Matrix<int>(1025, 2, 1));
  EXPECT_TRUE(holds(sums, {1025, 1025}));
  EXPECT_EQ(sum.lastBackend().getType(), kOpenMP);
}

TEST_F(LearningTest, OneSlowIterationDoesNotWiden) {
  Vector<int> v(1024);
  for (const std::size_t slow : {0, 1, 300}) {
    auto once = skepu::Map<0>([slow](skepu::Index1D index) {
      spend(index.i == slow ? 4000 : 0);
      return 1;
    });
    once.setBackend(kOnFour).setLabel(std::to_string(slow))(v);
    EXPECT_EQ(once.lastBackend().getType(), kCpu) << slow;
  }
}

TEST_F(LearningTest, OtherSkeletonsDoNotFinishALongFirstCallOnOneCore) {
  const auto slow = [](int a, int b) { return learning::slowNext(a + b, 100) - 1; };
  const Vector<int> ones(2048, 1);
  Vector<int> out(2048), counts(2), few(64);
  const auto check = [](auto skeleton, auto&... arguments) {
    skeleton.setBackend(kOnFour)(arguments...);
    EXPECT_EQ(skeleton.lastBackend().getType(), kOpenMP) << skeleton.explain();
  };
  check(skepu::Scan(slow), out, ones);
  EXPECT_TRUE(holds(out, countingFrom(1, 2048)));
  check(skepu::MapOverlap([&](skepu::Region1D<int> r) { return slow(r(-1), r(1)); }), out, ones);
  EXPECT_TRUE(holds(out, std::vector(2048, 2)));
  check(skepu::Histogram([&](int x) { return slow(x, 0); }), counts, ones);
  EXPECT_TRUE(holds(counts, {0, 2048}));
  const Vector<int> side(64, 1);
  check(skepu::MapPairsReduce<1, 1>(slow, std::plus<int>()), few, side, side);
  EXPECT_TRUE(holds(few, std::vector(64, 128)));
}

TEST_F(LearningTest, ExceptionReachesTheCallerBeforeAndAfterWidening) {
  for (const int bad : {0, 2, 900}) {
    const Vector<int> in(countingFrom(0, 1000));
    auto sum = skepu::MapReduce(skepu::hostOnly([bad](int x) {
                                  return x == bad ? throw std::domain_error("bad")
                                                  : learning::slowNext(x, 100);
                                }),
                                std::plus<int>());
    EXPECT_ERROR(std::domain_error, sum.setBackend(kOnFour)(in), "bad");
  }
}

TEST_F(LearningTest, FollowsAUniformThatChangesTheCost) {
  const auto next = hostNext("uniform");
  Vector<int> v(countingFrom(0, 1000));
  for (int round = 0; round < 2; ++round) {
    for (int call = 0; call < 10; ++call) placeOf(next, v, 0);
    EXPECT_EQ(next.lastBackend().getType(), kCpu);
    for (int call = 0; call < 10; ++call) ASSERT_EQ(placeOf(next, v, 100), kOpenMP) << call;
    EXPECT_TRUE(mentions(next.explain(), {"measured times", "Measured  Estimated", "ms   CPU\n",
                                          "s          -   OpenMP"}));
  }
  EXPECT_TRUE(holds(v, countingFrom(40, 1000)));
}

TEST_F(LearningTest, NewInstanceKnowsWhatItsPlaceHasLearned) {
  Vector<int> v(1000);
  const auto widens = [&](const char* label) {
    const auto next = hostNext(label);
    EXPECT_EQ(placeOf(next, v, 100), kOpenMP);
    return next.explain().find("compute the rest") != std::string::npos;
  };
  EXPECT_TRUE(widens("anew"));
  EXPECT_FALSE(widens("anew"));
  EXPECT_TRUE(widens("another label"));
}

TEST_F(LearningTest, InstancesThatLiveAtOnceAndExpressionsLearnApart) {
  const auto light = hostNext("apart"), heavy = hostNext("apart");
  const auto sum = skepu::Reduce(std::plus<int>()).setBackend(kOnFour);
  Vector<int> v(1000);
  for (int call = 1; call <= 10; ++call) {
    EXPECT_EQ(placeOf(heavy, v, 100), kOpenMP);
    EXPECT_EQ(placeOf(light, v, 0), kCpu);
    EXPECT_EQ(sum(heavy.lazy(v, 100)), 1000 * (2 * call + 1));
    EXPECT_EQ(sum.lastBackend().getType(), kOpenMP);
    EXPECT_EQ(sum(v), 2000 * call);
    EXPECT_EQ(sum.lastBackend().getType(), kCpu);
  }
}

TEST_F(LearningTest, ThreadsShareAnInstanceAndAPlace) {
  const auto shared = hostNext("shared").tune();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Vector<int> v(countingFrom(0, 100));
      for (int call = 0; call < 50; ++call) {
        shared(v, v, call % 3);
        hostNext("shared")(v, v, call % 3);
      }
      EXPECT_TRUE(holds(v, countingFrom(100, 100)));
    });
  }
}

TEST_F(LearningTest, ReportsOnceAFunctionThatAGpuWouldSpeedUp) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  const LogCapture log;
  Vector<int> v(1000);
  const auto call = [&](const char* label) {
    hostNext(label).setBackend(skepu::BackendSpec().setCPUThreads(1))(v, v, 300);
  };
  for (int i = 0; i < 3; ++i) call("missed");
  EXPECT_TRUE(log.entries().empty());
  EXPECT_FALSE(skepu::detail::hasLookedForDevices());
  for (int i = 0; i < 10; ++i) call("missed");
  EXPECT_TRUE(log.hasOnly(skepu::LogLevel::Warning,
                          {"Map \"missed\"", "learning_test.cpp:", "a second", "skepu::fn<name>"}));
}

TEST_F(LearningTest, ReportsNothingWithoutAGpu) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=0", "CUDA_VISIBLE_DEVICES=");
  const LogCapture log;
  Vector<int> v(1000);
  hostNext("no GPU")(v, v, 100'000);
  EXPECT_TRUE(log.entries().empty());
}

TEST_F(LearningTest, HeavyLoopStartsCudaOnceItHasLostWhatThatTakes) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  const auto next = skepu::Map<1>(skepu::fn<learning::slowNext>)
                        .setBackend(skepu::BackendSpec().setCPUThreads(1));
  Vector<int> v(countingFrom(0, 1000));
  for (int call = 0; call < 50'000; ++call) next(v.begin(), v.begin() + 1, v.begin(), 40);
  EXPECT_FALSE(skepu::detail::hasLookedForDevices());
  int calls = 1;
  while (placeOf(next, v, 10) == kCpu && calls < 1000) ++calls;
  EXPECT_NEAR(calls, skepu::detail::kTimeToStartCuda / 10'000, 2);
  EXPECT_EQ(placeOf(next, v, 10), kCuda);
  EXPECT_EQ(v(999), 1000 + calls);
}

TEST_F(LearningTest, LargeCallWithNoOperandsDoesNotStartCudaAtOnce) {
  IN_FRESH_PROCESS("SKEPU_EMULATED_DEVICES=1");
  auto sum = skepu::MapReduce<0>(skepu::fn<learning::slowNext>, std::plus<int>());
  EXPECT_EQ(sum.setDefaultSize(1 << 22).setBackend(kOnFour)(0, 0), 1 << 22);
  EXPECT_EQ(sum.lastBackend().getType(), kOpenMP);
  EXPECT_FALSE(skepu::detail::hasLookedForDevices());
}

TEST(RoutineTest, RepeatedChoicesKeepToANewSpec) {
  const ClockOfAuto clock(skepu::detail::timeOfDay);
  REQUIRE(needBackend(kOpenMP));
  auto next = skepu::Map<1>(learning::slowNext);
  Vector<int> v(countingFrom(0, 20'000));
  for (std::size_t call = 0; call < 600; ++call) {
    const std::size_t threads = 1 + call / 20 % 3;
    next.setBackend(skepu::BackendSpec().setCPUThreads(threads))(v, v, 0);
    const std::size_t used = next.lastBackend().CPUThreads();
    ASSERT_TRUE(used == 1 || used == threads) << call;
  }
  EXPECT_TRUE(holds(v, countingFrom(600, 20'000)));
}

TEST_F(LearningTest, NextRunStartsFromWhatThisOneLearned) {
  const ScratchFile file;
  const auto runWith = [&](const std::string& step) {
    return stderrOfFreshProcess(
        {"SKEPU_PLANS=" + file.path(), "SKEPU_EMULATED_DEVICES=1", "STEP=" + step}, [] {
          const std::string own = std::getenv("STEP");
          const auto next = hostNext("stored");
          Vector<int> v(1000);
          const skepu::Backend::Type first = placeOf(next, v, own == "light" ? 0 : 100);
          std::cerr << first << ": " << next.explain();
          for (int call = 0; call < 9; ++call) placeOf(next, v, own == "light" ? 0 : 100);
          std::cerr << "last on " << next.lastBackend().getType();
          EXPECT_FALSE(skepu::detail::hasLookedForDevices());
        });
  };
  const std::optional<std::string> first = runWith("heavy");
  if (!first) return;
  EXPECT_TRUE(mentions(*first, {"built-in", "compute the rest"}));
  const auto plans = skepu::detail::parsePlans(file.text());
  ASSERT_EQ(plans.size(), 1u);
  EXPECT_EQ(plans[0].name, "tune_tests: Map \"stored\"");
  EXPECT_ERROR(skepu::IoError, skepu::ExecPlan::load(file.path()), "holds no plan");

  EXPECT_TRUE(mentions(runWith("heavy").value_or(""),
                       {"an earlier run", "(from a plan)", "last on OpenMP"}));
  EXPECT_TRUE(
      mentions(runWith("light").value_or(""), {"OpenMP: ", "an earlier run", "last on CPU"}));
  EXPECT_TRUE(mentions(runWith("light").value_or(""), {"CPU: ", "last on CPU"}));

  file.write("{");
  EXPECT_TRUE(mentions(runWith("heavy").value_or(""), {"not valid JSON", "last on OpenMP"}));
  EXPECT_EQ(file.text(), "{");
}

class DeviceLearningTest : public DeviceTest {
 protected:
  void SetUp() override {
    REQUIRE(DeviceTest::SetUp());
    needBackend(kOpenMP);
  }

  /// Where a call that would take the host seconds ends up, if it has no side effect.
  static skepu::Backend::Type placeOfPureCall() {
    return skepu::devices()[0].emulated ? kOpenMP : kCuda;
  }

  static constexpr std::size_t kLong = 10'007;
};

TEST_F(DeviceLearningTest, VeryLongFirstCallStartsOverOnAGpu) {
  const ClockOfAuto clock(spentTime);
  auto map = skepu::Map<0>(skepu::fn<learning::slowExp>);
  auto sum =
      skepu::MapReduce<0>(skepu::fn<learning::slowExp>, std::plus<float>()).setDefaultSize(kLong);
  Vector<float> out(kLong), expected(kLong);
  map.setBackend(kOnFour)(out, false);
  const float total = sum.setBackend(kOnFour)(false);
  EXPECT_EQ(map.lastBackend().getType(), placeOfPureCall());
  EXPECT_EQ(sum.lastBackend().getType(), placeOfPureCall());
  map.setBackend(placeOfPureCall())(expected, false);
  EXPECT_TRUE(sameElements<float>(out.read(), expected.read()));
  EXPECT_TRUE(sameBits(total, sum.setBackend(placeOfPureCall())(false)));
}

TEST_F(DeviceLearningTest, CallThatReadsItsOutputOrPrintsNeverStartsOver) {
  const ClockOfAuto clock(spentTime);
  const auto next = skepu::Map<1>(skepu::fn<learning::slowNext>).setBackend(kOnFour);
  Vector<int> v(countingFrom(0, kLong));
  v.read();
  EXPECT_EQ(placeOf(next, v, 1000), kOpenMP);
  EXPECT_TRUE(holds(v, countingFrom(1, kLong)));

  for (std::size_t mode = 0; mode < 6; ++mode) {
    const int buffering = std::array{_IOFBF, _IOLBF, _IONBF}[mode / 2];
    const bool prints = mode % 2 == 0;
    const auto map = skepu::Map<0>(skepu::fn<learning::slowExp>)
                         .setBackend(kOnFour)
                         .setLabel(std::to_string(mode));
    Vector<float> out(kLong);
    static std::array<char, 256> buffer;
    testing::internal::CaptureStdout();
    std::setvbuf(stdout, buffer.data(), buffering, buffer.size());
    std::puts("iteration 0");
    map(out, prints).read();
    EXPECT_EQ(testing::internal::GetCapturedStdout(),
              prints ? "iteration 0\niteration 0\n" : "iteration 0\n");
    // Without a buffer, nothing shows whether it has printed.
    EXPECT_EQ(map.lastBackend().getType(),
              prints || buffering == _IONBF ? kOpenMP : placeOfPureCall())
        << mode;
  }
}

TEST_F(DeviceLearningTest, DeviceIsTimedByItsEvents) {
  const ClockOfAuto clock(skepu::detail::timeOfDay);
  auto next = skepu::Map<1>(skepu::fn<learning::slowNext>).setLabel("events");
  Vector<int> v(countingFrom(0, 1 << 18));
  next.setBackend(skepu::BackendSpec(kCuda).setDevices(1))(v, v, 0);
  next.setBackend(skepu::BackendSpec().setCPUThreads(1).setDevices(1));
  for (int call = 0; call < 2; ++call) ASSERT_EQ(placeOf(next, v, 0), kCuda);
  placeOf(next, v, 0);
  EXPECT_TRUE(testing::internal::RE::PartialMatch(
      next.explain(), testing::internal::RE("\n  [ *] +[0-9.]+ [um]?s +- [^\n]*CUDA, 1 device")))
      << next.explain();
  EXPECT_TRUE(holds(v, countingFrom(4, 1 << 18)));
}

}  // namespace
}  // namespace support
