// Loops of calls, with known times and containers that are only ledgers.
#include "tune/decide.hpp"

#include <gtest/gtest.h>

namespace support {
namespace {

using namespace skepu::detail;

constexpr std::size_t kBytes = 32 << 20;
constexpr double kTransfer = 10 + (kBytes - 1) / 50e3;

/// Transfers at 50 GB/s, after 10 microseconds.
const Bus& testBus() {
  const Curve route{{{1, 10}}, 1 / 50e3};
  static const Bus bus{route, route, route};
  return bus;
}

/// A skeleton whose call on the host, and on the device, takes so many transfers' time.
struct Skeleton {
  Skeleton(double onHost, double onDevice) {
    estimates.push(
        {.option = Option::oneCore(), .compute = static_cast<float>(onHost * kTransfer)});
    estimates.push(
        {.option = Option::onDevices(1), .compute = static_cast<float>(onDevice * kTransfer)});
  }

  Estimates estimates;
};

/// A program that updates one container in place.
class Program {
 public:
  void call(const Skeleton& skeleton) {
    Residency holding{kBytes, {}, 0, true, true, true, history_};
    holding.missing[opposite(side_)] = kBytes;
    holding.devices = side_ == kDevices ? 1 : 0;
    const float latest = history_.needed[kHost] != 0 ? 1 : 0;
    holding.expected[kHost] = history_.habits[kHost].expected(latest);
    history_.habits[kHost].add(latest);
    Estimates estimates = skeleton.estimates;
    for (Estimate& any : estimates) addTransfers(any, {testBus()}, {&holding, 1});
    const Decision decision = decide(estimates, {&holding, 1});
    history_.restart(true);
    history_.renewWatch();
    history_.balances = decision.balances;
    moveTo(estimates[decision.chosen].option.side());
    time_ += estimates[decision.chosen].compute / kTransfer;
  }

  void loop(const Skeleton& skeleton, int calls) {
    for (int i = 0; i < calls; ++i) call(skeleton);
  }

  void updateOnHost() {
    history_.noteUse(kHost, kBytes, kBytes);
    moveTo(kHost);
  }

  Side side() const { return side_; }
  int moves() const { return moves_; }
  /// In transfers.
  double time() const { return time_ + moves_; }

 private:
  void moveTo(Side side) { moves_ += std::exchange(side_, side) != side ? 1 : 0; }

  History history_;
  Side side_ = kHost;
  int moves_ = 0;
  double time_ = 0;
};

TEST(DecideTest, LoopOfAnyLengthTakesAtMostTwiceWhatForesightWould) {
  const Skeleton light(0.1, 0.01);  // An upload costs ten calls, and a hundred kernels.
  Program program;
  for (int calls = 1; calls <= 500; ++calls) {
    program.call(light);
    const double best = std::min(0.1 * calls, 1 + 0.01 * calls);
    ASSERT_LE(program.time(), 2 * best + 0.1) << calls;
    ASSERT_EQ(program.side(), calls < 13 ? kHost : kDevices) << calls;
  }
}

TEST(DecideTest, CallThatRepaysItsUploadGoesAtOnce) {
  Program program;
  program.call(Skeleton(3, 0.1));
  EXPECT_EQ(program.side(), kDevices);
}

TEST(DecideTest, HostThatUpdatesTheDataBetweenCallsKeepsItUnlessTheRoundTripPays) {
  for (const auto& [onThreads, movesEachRound] : {std::pair{1.5, 0}, {2.5, 2}}) {
    const Skeleton skeleton(onThreads, 0.01);
    Program program;
    int whenWarm = 0;
    for (int round = 0; round < 100; ++round) {
      if (round == 10) whenWarm = program.moves();
      program.call(skeleton);
      program.updateOnHost();
    }
    EXPECT_EQ(program.moves() - whenWarm, 90 * movesEachRound) << onThreads;
  }
}

TEST(DecideTest, SkeletonsThatPullBothWaysSettleOnTheBetterSide) {
  // Each phase alone would repay a move, but none repays a round trip.
  for (const int phase : {1, 3, 10}) {
    for (const auto& [gain, loss, side] : {std::tuple{1.6, 1.2, kDevices}, {1.2, 1.6, kHost}}) {
      SCOPED_TRACE(testing::Message() << phase << " calls gain " << gain);
      const Skeleton forDevice(0.1 + gain / phase, 0.1), forHost(0.1, 0.1 + loss / phase);
      Program program;
      for (int round = 0; round < 200; ++round) {
        program.loop(forDevice, phase);
        program.loop(forHost, phase);
      }
      EXPECT_LE(program.moves(), 5);
      EXPECT_EQ(program.side(), side);
    }
  }
}

TEST(DecideTest, LongPhasesEachGetTheirSide) {
  const Skeleton forDevice(0.3, 0.05), forHost(0.05, 0.3);
  Program program;
  for (int round = 0; round < 20; ++round) {
    program.loop(forDevice, 100);
    EXPECT_EQ(program.side(), kDevices);
    program.loop(forHost, 100);
    EXPECT_EQ(program.side(), kHost);
  }
  EXPECT_EQ(program.moves(), 40);
}

TEST(DecideTest, SolverThatIsRestartedFromTheHostLearnsToUploadEarly) {
  const Skeleton light(0.1, 0.01);
  Program program;
  for (int solve = 0; solve < 5; ++solve) {
    program.loop(light, 200);
    program.updateOnHost();
  }
  program.loop(light, 5);
  EXPECT_EQ(program.side(), kDevices);
}

Estimate transfersFor(const Option& option, const Residency& holding) {
  Estimate estimate{option};
  addTransfers(estimate, {testBus()}, {&holding, 1});
  return estimate;
}

TEST(DecideTest, EachOptionPaysForTheBytesThatItLacks) {
  Residency onHost{1'000'001, {0, 1'000'001}, 0, true, false, true, {.isKnown = true}};
  EXPECT_EQ(transfersFor(Option::oneCore(), onHost).once, 0);
  EXPECT_FLOAT_EQ(transfersFor(Option::onDevices(1), onHost).once, 30);
  onHost.history.written[kHost] = 500'001;
  EXPECT_FLOAT_EQ(transfersFor(Option::onDevices(1), onHost).recurring, 20);
  EXPECT_FLOAT_EQ(transfersFor(Option::onDevices(1), onHost).once, 10);

  const Residency onFour{2'000'004, {2'000'004, 0}, 4, true, false, true, {.isKnown = true}};
  EXPECT_EQ(transfersFor(Option::onDevices(4), onFour).once, 0);
  EXPECT_FLOAT_EQ(transfersFor(Option::onDevices(1), onFour).once, 3 * 20);
}

TEST(DecideTest, LossIsForgottenOnceTheDeviceProvesToRewriteTheData) {
  Residency input{kBytes, {kBytes, 0}, 1, true, false, true, {.isKnown = true}};
  input.history.written[kDevices] = kBytes;
  input.history.balances[kDevices].lost = 5;
  Estimates estimates = Skeleton(0.001, 0.01).estimates;
  for (Estimate& any : estimates) addTransfers(any, {testBus()}, {&input, 1});
  const Decision decision = decide(estimates, {&input, 1});
  EXPECT_EQ(estimates[decision.chosen].option.side(), kDevices);
  EXPECT_EQ(decision.balances[kDevices].lost, 0);
}

TEST(DecideTest, MeasuredSpeedReplacesThatOfTheBus) {
  const Transfers transfers{testBus(), {1 / 10e3, 0}};
  EXPECT_DOUBLE_EQ(transfers.toward(kHost, 1'000'000), 110);
  EXPECT_DOUBLE_EQ(transfers.toward(kDevices, 1'000'001), 30);
}

}  // namespace
}  // namespace support
