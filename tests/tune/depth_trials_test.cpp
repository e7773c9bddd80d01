// How `iterate` chooses the steps of a pass, on made-up times.
#include "tune/depth_trials.hpp"

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <utility>

namespace {

using skepu::detail::DepthTrials;
using RoundTime = std::function<double(int depth)>;

/// The time of a loop, over that of single steps which take 1 each.
double timeOfLoop(DepthTrials& trials, std::size_t steps, const RoundTime& timeOf) {
  double total = 0;
  for (std::size_t left = steps; left != 0;) {
    const auto [depth, isTimed] = trials.next(left);
    EXPECT_TRUE(depth >= 1 && static_cast<std::size_t>(depth) <= left);
    const double time = timeOf(depth);
    if (isTimed) trials.add(depth, time);
    total += time;
    left -= depth;
  }
  return total / static_cast<double>(steps);
}

double boundByMemory(int depth) { return depth == 1 ? 1 : 1 + depth / 8.0; }
double boundByArithmetic(int depth) { return depth * (1 + (depth - 1) / 16.0); }

TEST(DepthTrialsTest, CheapFunctionTakesTheDeepestRounds) {
  DepthTrials trials(16, true);
  EXPECT_LT(timeOfLoop(trials, 1000, boundByMemory), 1.05 * boundByMemory(16) / 16);
  EXPECT_EQ(trials.quickest(), 16);
  EXPECT_EQ(trials.next(15).depth, 4) << "a part of the deepest round might take longer";
}

TEST(DepthTrialsTest, CostlyFunctionLosesLittleToTheTrials) {
  DepthTrials trials(16, true);
  EXPECT_LT(timeOfLoop(trials, 100'000, boundByArithmetic), 1.02);
  EXPECT_EQ(trials.quickest(), 1);
}

TEST(DepthTrialsTest, ShortLoopsCompleteTheTrialsTogether) {
  DepthTrials trials(8, false);
  for (int loop = 0; loop < 3; ++loop) timeOfLoop(trials, 8, boundByMemory);
  EXPECT_TRUE(trials.hasTriedAll());
  EXPECT_EQ(timeOfLoop(trials, 8, boundByMemory), boundByMemory(8) / 8);
  EXPECT_EQ(trials.next(7).depth, 7);
}

TEST(DepthTrialsTest, ColdRoundsAndAChangeOfCostDoNotMisleadIt) {
  DepthTrials trials(8, false);
  bool isLoaded = false;
  timeOfLoop(trials, 100, [&](int depth) {
    return depth == 1 || std::exchange(isLoaded, true) ? boundByMemory(depth) : 500;
  });
  EXPECT_EQ(trials.quickest(), 8);
  timeOfLoop(trials, 20'000, boundByArithmetic);
  EXPECT_EQ(trials.quickest(), 1);
}

}  // namespace
