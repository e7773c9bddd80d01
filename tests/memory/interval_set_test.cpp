#include "memory/interval_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace {

using skepu::detail::Interval;
using skepu::detail::IntervalSet;

/// The longest runs within `range` in which `members` has this value.
std::vector<Interval> runsOf(bool value, const std::vector<bool>& members, Interval range) {
  std::vector<Interval> runs;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (members[i] != value) continue;
    if (runs.empty() || runs.back().end != i) runs.push_back({i, i});
    ++runs.back().end;
  }
  return runs;
}

TEST(IntervalSetTest, FollowsASetOfBits) {
  constexpr std::size_t kSize = 40;
  std::mt19937 random(1);
  const auto anyInterval = [&](std::size_t longest) {
    const std::size_t begin = random() % (kSize + 1);
    return Interval{begin, std::min<std::size_t>(kSize, begin + random() % longest)};
  };
  IntervalSet set;
  std::vector<bool> members(kSize);
  for (int step = 0; step < 20'000; ++step) {
    const Interval changed = anyInterval(step % 10 == 0 ? kSize : 5);
    const bool adds = random() % 2 == 0;
    adds ? set.add(changed) : set.remove(changed);
    for (std::size_t i = changed.begin; i < changed.end; ++i) members[i] = adds;

    const Interval asked = anyInterval(kSize);
    std::vector<Interval> parts, gaps;
    set.forEachPart(asked, [&](Interval part) { parts.push_back(part); });
    set.forEachGap(asked, [&](Interval gap) { gaps.push_back(gap); });
    ASSERT_EQ(parts, runsOf(true, members, asked)) << "step " << step;
    ASSERT_EQ(gaps, runsOf(false, members, asked)) << "step " << step;
    ASSERT_EQ(set.covers(asked), gaps.empty());
    ASSERT_EQ(set.meets(asked), !parts.empty());
    ASSERT_EQ(set.count({0, kSize}),
              static_cast<std::size_t>(std::count(members.begin(), members.end(), true)));
  }
}

TEST(IntervalSetTest, VisitorMayChangeTheSet) {
  IntervalSet set;
  set.add({2, 4});
  set.add({6, 8});
  set.forEachGap({0, 10}, [&](Interval gap) { set.add(gap); });
  EXPECT_EQ(set.firstPart({0, 20}), (Interval{0, 10}));
  set.forEachPart({0, 20}, [&](Interval part) { set.remove(part); });
  EXPECT_TRUE(set.empty());
}

}  // namespace
