// Loops of calls whose times are formulas. No data moves, so the least estimate is chosen.
#include "tune/timings.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tune/estimator.hpp"

namespace support {
namespace {

using namespace skepu::detail;

const Option kOneCore = Option::oneCore(), kThreads = Option::onThreads(16);
const Option kGpu = Option::onDevices(1);

/// A machine that is unlike the built-in models, and a function on it.
class SimulatedLoop {
 public:
  explicit SimulatedLoop(double work, std::size_t devices = 0)
      : limits{16, devices}, load_{work, 8 * work, work} {}

  // Microseconds.
  double costOnCore = 2e-4, teamOverhead = 5, launch = 7, gpuSpeedUp = 300;
  Limits limits;
  bool widens = false;  ///< Whether the threads finish a long call that began on one core.
  std::optional<Model> stored;

  Times truthOf(const Option& option) const {
    const double onCore = costOnCore * load_.work;
    if (option.devices != 0) return {launch, onCore / gpuSpeedUp};
    return {option.threads == 1 ? 0 : teamOverhead, onCore / option.threads};
  }

  double best() const {
    double least = std::min(truthOf(kOneCore).total(), truthOf(kThreads).total());
    return limits.devices == 0 ? least : std::min(least, truthOf(kGpu).total());
  }

  Estimate estimateOf(const Option& option) const { return estimator().of(option); }

  /// `delay` lengthens the overhead, and `factor` the whole.
  void call(double delay = 0, double factor = 1) {
    const Estimates estimates = estimator().within(limits);
    const Estimate* least = std::ranges::min_element(estimates, {}, &Estimate::compute);
    timings_.noteChoice(estimates, static_cast<std::size_t>(least - estimates.begin()));
    switches += std::exchange(last, least->option) != least->option ? 1 : 0;
    const Times truth = truthOf(last);
    const double time = factor * truth.total() + (last == kOneCore ? 0 : delay);
    ideal += best();
    if (widens && last == kOneCore && time > 100 + 2 * truthOf(kThreads).total()) {
      timings_.addProjection(load_, time);
      spent += truthOf(kThreads).total();
      return;
    }
    timings_.add({last, load_, std::round(time), std::round(factor * truth.busy)});
    spent += time;
  }

  void run(int calls) {
    for (int i = 0; i < calls; ++i) call();
  }

  void restartCounts() { spent = ideal = switches = 0; }

  Option last{};
  double spent = 0, ideal = 0;
  int switches = 0;

 private:
  Estimator estimator() const {
    return {Form::Map, load_, timings_, {}, stored ? &*stored : nullptr};
  }

  Load load_;
  SizeTimings timings_;
};

TEST(TimingsTest, ForetellsTheCallThatEarnsATrial) {
  Estimate own{};
  own.option = kOneCore;
  own.expected = 5;
  own.hoped = 1;
  OptionTimings timings;
  EXPECT_EQ(timings.notePassedOver(own, 1, 1), HUGE_VAL);
  const int calls = static_cast<int>(std::ceil(timings.notePassedOver(own, 4, 1)));
  ASSERT_GT(calls, 1);
  timings.notePassedOver(own, 4, calls - 1);
  EXPECT_FALSE(timings.isOnTrial());
  EXPECT_EQ(timings.notePassedOver(own, 4, 1), 0);
  EXPECT_TRUE(timings.isOnTrial());
}

TEST(TimingsTest, HeavyFunctionLeavesOneCoreAfterOneCall) {
  for (const std::size_t devices : {0, 1}) {
    SimulatedLoop loop(4096, devices);
    loop.costOnCore = 10;
    loop.call();
    EXPECT_EQ(loop.last, kOneCore);
    loop.call();
    EXPECT_EQ(loop.last, devices == 0 ? kThreads : kGpu);
    EXPECT_EQ(loop.estimateOf(kOneCore).basis, Basis::Measured);
    EXPECT_NEAR(loop.estimateOf(kOneCore).expected, 40'960, 1);
  }
}

TEST(TimingsTest, AnyFunctionOnAnyMachineEndsNearTheBestWithoutBouncing) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto between = [&](double least, double most) {
      return least * std::pow(most / least, std::uniform_real_distribution()(random));
    };
    SimulatedLoop loop(between(100, 1e6));
    loop.costOnCore = between(2e-4, 1);
    loop.teamOverhead = between(5, 500);
    loop.launch = between(4, 40);
    loop.gpuSpeedUp = between(5, 2000);
    SCOPED_TRACE(testing::Message() << loop.truthOf(kOneCore).total() << " us on a core, "
                                    << loop.truthOf(kThreads).total() << " on threads, "
                                    << loop.truthOf(kGpu).total() << " on a GPU");
    const auto runWithNoise = [&] {
      for (int call = 0; call < 1000; ++call) loop.call(0, between(0.93, 1.07));
    };
    loop.widens = seed % 4 >= 2;
    loop.run(seed % 8 < 4 ? 2 : 1);  // As before CUDA has started.
    loop.limits.devices = seed % 2;
    runWithNoise();
    loop.restartCounts();
    runWithNoise();
    EXPECT_LT(loop.spent, 1.15 * loop.ideal + 1000);
    EXPECT_LE(loop.switches, 20);
  }
}

TEST(TimingsTest, QuickKernelDoesNotMakeTheFunctionLookLightOnTheHost) {
  SimulatedLoop loop(10'000, 1);
  loop.costOnCore = 0.6;
  loop.gpuSpeedUp = 3000;
  loop.widens = true;
  loop.run(2);
  ASSERT_EQ(loop.last, kGpu);
  loop.restartCounts();
  loop.run(100);
  loop.costOnCore *= 5;
  loop.run(100);
  EXPECT_EQ(loop.switches, 0);
  EXPECT_GT(loop.estimateOf(kOneCore).expected, 15'000);
}

TEST(TimingsTest, OneSlowSampleInASettledLoopChangesNothing) {
  SimulatedLoop loop(1e5);
  loop.run(20);
  ASSERT_EQ(loop.last, kThreads);
  loop.restartCounts();
  for (const auto& [delay, factor] : {std::pair{8000, 1}, {0, 1000}}) {
    loop.call(delay, factor);
    loop.run(5000);
  }
  EXPECT_EQ(loop.switches, 0);
}

TEST(TimingsTest, SlowSampleAtTheStartCostsAtMostTwiceItself) {
  for (int slow = 0; slow < 8; ++slow) {
    SimulatedLoop loop(1e5);
    for (int call = 0; call < 1000; ++call) loop.call(call == slow ? 8000 : 0);
    EXPECT_LT(loop.spent, loop.ideal + 2 * 8000) << slow;
    EXPECT_EQ(loop.last, kThreads) << slow;
  }
}

TEST(TimingsTest, CallsLeaveCoresThatAreBusyAndReturnWhenTheyAreFree) {
  SimulatedLoop loop(1e5);
  loop.run(100);
  loop.teamOverhead = 8500;
  loop.run(3);
  EXPECT_EQ(loop.last, kOneCore);
  loop.restartCounts();
  while (loop.spent < 1e6) loop.call();
  EXPECT_LT(loop.spent, 1.15 * loop.ideal);

  loop.teamOverhead = 5;
  loop.restartCounts();
  while (loop.last == kOneCore && loop.spent < 1e7) loop.call();
  EXPECT_LT(loop.spent, 2e6);
  loop.run(1000);
  EXPECT_EQ(loop.switches, 1);
}

TEST(TimingsTest, RareLongDelaysCountInFull) {
  for (const int period : {3, 30, 300}) {
    SimulatedLoop loop(1e5);
    int calls = 0;
    while (loop.spent < 1e6) loop.call(++calls % period == 0 ? 8500 : 0);
    EXPECT_LT(loop.spent, 1.3 * calls * loop.truthOf(kOneCore).total()) << period;
  }
}

TEST(TimingsTest, ChangeOfCostIsFollowedBothWays) {
  for (const std::size_t devices : {0, 1}) {
    SimulatedLoop loop(4096, devices);
    for (int round = 0; round < 3; ++round) {
      loop.costOnCore = 2e-4;
      loop.run(5);
      EXPECT_EQ(loop.last, kOneCore);
      loop.run(100);
      loop.costOnCore = 10;
      loop.run(3);
      EXPECT_EQ(loop.last, devices == 0 ? kThreads : kGpu);
      loop.run(100);
    }
  }
}

TEST(TimingsTest, OptionThatTheModelsWrongGetsATrial) {
  SimulatedLoop loop(3e4);
  loop.teamOverhead = 1;  // The models say 7.6.
  loop.costOnCore = 2.5e-4;
  loop.run(100);
  EXPECT_EQ(loop.last, kThreads);
}

TEST(TimingsTest, OptionThatCannotGainIsNeverTried) {
  SimulatedLoop loop(1e6, 1);
  loop.costOnCore = 1;
  loop.gpuSpeedUp = 5000;
  loop.run(10'000);
  EXPECT_EQ(loop.switches, 1);
  EXPECT_EQ(loop.estimateOf(kOneCore).basis, Basis::Estimated);
}

TEST(TimingsTest, StoredModelCountsUntilACallContradictsIt) {
  SimulatedLoop loop(4096);
  const auto line = [](double time) { return Curve::fit({{4096, time}}); };
  loop.stored = Model{Form::Map, {{kOneCore, line(40'000)}, {kThreads, line(2500)}}, builtInBus()};
  EXPECT_EQ(loop.estimateOf(kThreads).basis, Basis::Stored);
  loop.call();
  EXPECT_EQ(loop.last, kThreads);
  loop.run(2);  // The function has been rewritten, and is light.
  EXPECT_EQ(loop.last, kOneCore);

  SimulatedLoop larger(100 * 4096);
  larger.stored = loop.stored;
  EXPECT_EQ(larger.estimateOf(kThreads).basis, Basis::Estimated);
  EXPECT_NEAR(larger.estimateOf(kThreads).expected, 250'000, 100);
}

TEST(TimingsTest, EstimatesKeepToTheLimitsAndFollowAMeasuredDevice) {
  const Load load{1e7, 8e7, 1e7};
  SizeTimings timings;
  const auto within = [&](const Limits& limits) {
    return Estimator(Form::Map, load, timings, {}, nullptr).within(limits);
  };
  std::vector<Option> options;
  for (const Limits& limits : {Limits{3, 1}, {1, 2, true}, {1, 4, false, false}}) {
    for (const Estimate& any : within(limits)) options.push_back(any.option);
  }
  EXPECT_EQ(options, (std::vector{kOneCore, Option::onThreads(3), kGpu, kOneCore,
                                  Option::onDevices(2), kOneCore, kGpu}));
  EXPECT_EQ(within({8, 64}).back().option.devices, 64);

  for (int call = 0; call < 2; ++call) timings.add({kGpu, load, 4000, 4000});
  EXPECT_FLOAT_EQ(within({1, 4}).back().expected, 1000);
}

}  // namespace
}  // namespace support
