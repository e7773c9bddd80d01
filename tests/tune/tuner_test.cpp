// Fitting models, on a machine whose true times are known.
#include <gtest/gtest.h>

#include "tune/fake_machine.hpp"

namespace support {
namespace {

using skepu::detail::Curve;
using skepu::detail::Model;
using Type = skepu::Backend::Type;

/// The worst, over sizes that are no powers of two, of the true time of the model's choice over the
/// least true time of these options.
double worstLoss(const FakeMachine& machine, const Model& model,
                 const std::vector<Option>& options) {
  double worst = 0;
  for (int step = 0; step < 70; ++step) {
    const double size = 17 * std::pow(1.3, step);  // Up to 1.2e9, beyond the samples.
    double best = HUGE_VAL;
    for (const Option& option : options) best = std::min(best, machine.timeOf(option, size));
    worst = std::max(worst, machine.timeOf(model.quickest(size).option, size) / best);
  }
  return worst;
}

const std::vector<Option>& usualOptions() {
  static const std::vector options{Option::oneCore(), Option::onThreads(8), Option::onDevices(1)};
  return options;
}

TEST(CurveTest, IsLevelThenStraightBetweenPointsThenSloped) {
  const Curve curve = Curve::fit({{400, 30}, {100, 10}, {800, 70}});
  EXPECT_DOUBLE_EQ(curve.at(1), 10);
  EXPECT_DOUBLE_EQ(curve.at(250), 20);
  EXPECT_DOUBLE_EQ(curve.at(800), 70);
  EXPECT_DOUBLE_EQ(curve.at(1600), 140);
  EXPECT_DOUBLE_EQ(Curve::fit({{100, 10}, {200, 11}}).at(1200), 21);
  EXPECT_DOUBLE_EQ(Curve::fit({{100, 10}, {200, 11}}, 1).at(1200), 1011);
}

TEST(CurveTest, SampleAboveALargerOneCountsAsNoise) {
  EXPECT_DOUBLE_EQ(Curve::fit({{1, 5}, {2, 900}, {4, 8}, {4, 7}}).at(2), 7);
}

TEST(TunerTest, ChoosesWithinATenthOfTheBestAtEverySizeAndInTime) {
  for (const double coreStep : {2e-4, 1e-3, 0.3, 40.0, 15e3}) {
    SCOPED_TRACE(coreStep);
    FakeMachine machine;
    machine.coreStep = coreStep;
    machine.deviceSteps = {coreStep / 100};
    EXPECT_LT(worstLoss(machine, machine.tune(), usualOptions()), 1.1);
    EXPECT_LT(machine.elapsed(), 2e6);
  }
}

TEST(TunerTest, InterruptionsChangeNothing) {
  FakeMachine machine;
  machine.interruptEvery = 23;
  EXPECT_LT(worstLoss(machine, machine.tune(), usualOptions()), 1.1);
}

TEST(TunerTest, DataThatIsDearToRestoreGetsFewerSamples) {
  FakeMachine machine;
  machine.preparation = 30e3;
  const Model model = machine.tune();
  EXPECT_LT(machine.elapsed(), 2e6);
  EXPECT_EQ(model.quickest(100).option, Option::oneCore());
  EXPECT_EQ(model.quickest(1e7).option.side(), skepu::detail::kDevices);
}

TEST(TunerTest, DeviceWhoseLanesAreNotYetFullIsNotTakenToBeSlow) {
  FakeMachine machine;
  machine.coreStep = 500;
  machine.lanes = 100'000;
  machine.deviceSteps = {0.3};  // 30 ms for one step, and for 100,000.
  const Model model = machine.tune();
  EXPECT_EQ(model.quickest(20).option.type(), Type::OpenMP);
  EXPECT_EQ(model.quickest(50'000).option.side(), skepu::detail::kDevices);
}

TEST(TunerTest, DeviceTimesSetTheSharesAndLargeCallsTakeAllDevices) {
  FakeMachine machine;
  machine.deviceSteps = {1e-5, 4e-5, 1.05e-5};
  const Model model = machine.tune();
  ASSERT_EQ(machine.speeds().size(), 3u);
  EXPECT_EQ(machine.speeds()[0], 1);
  EXPECT_NEAR(machine.speeds()[1], 0.25, 0.001);
  EXPECT_EQ(machine.speeds()[2], 1);
  EXPECT_EQ(model.quickest(1e5).option, Option::onDevices(1));
  EXPECT_EQ(model.quickest(1e9).option.devices, 3);
}

TEST(TunerTest, ShareThatSuitsTheCachesIsNotTakenBeyondThem) {
  FakeMachine machine;
  machine.coreStep = 2e-4;
  machine.cachedSteps = 1 << 24;
  machine.deviceSteps = {machine.coreStep / 32};
  skepu::detail::Stopwatch stopwatch = machine.stopwatch();
  const std::vector<float> shares = skepu::detail::Tuner(machine, machine.limits(), stopwatch)
                                        .fitCpuFractions({1 << 25, std::size_t{1} << 34});
  EXPECT_NEAR(shares.at(0), 0.2, 0.03);
  EXPECT_LT(shares.at(1), 0.04);
}

TEST(TunerTest, SamplesThatAreMostlyTheLaunchSetNoSlope) {
  FakeMachine machine;
  machine.size = 1 << 18;
  machine.coreStep = 2e-4;
  machine.deviceSteps = {1.5e-5};  // 4 us for the largest sample, which could as well be noise.
  const Model model = machine.tune();
  EXPECT_EQ(model.options.back().option, Option::onDevices(1));
  EXPECT_DOUBLE_EQ(model.options.back().curve.slope, FakeMachine::kBytesPerStep / 3000e3);
}

TEST(TunerTest, FittedShareMakesBothSidesEndTogether) {
  FakeMachine machine;
  machine.deviceSteps = {machine.coreStep / 24};
  skepu::detail::Stopwatch stopwatch = machine.stopwatch();
  const std::vector<float> shares =
      skepu::detail::Tuner(machine, machine.limits(), stopwatch).fitCpuFractions({1024, 1 << 26});
  EXPECT_EQ(shares.at(0), 1);  // The threads have ended before a launch has.
  EXPECT_NEAR(shares.at(1), 0.25, 0.01);
}

TEST(TunerTest, DeviceWithLittleRoomIsStillModelled) {
  FakeMachine machine;
  machine.deviceRoom = 100'000;
  EXPECT_EQ(machine.tune().quickest(1e6).option.side(), skepu::detail::kDevices);
  machine.deviceRoom = 0;
  EXPECT_EQ(machine.tune().quickest(1e6).option, Option::onThreads(8));
}

}  // namespace
}  // namespace support
