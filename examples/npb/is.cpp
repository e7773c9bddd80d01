// IS: ranks integer keys. For every value, each iteration counts the keys that are at most that.
#include <cstddef>
#include <functional>
#include <skepu-lib/util.hpp>
#include <skepu/skeletons/find.hpp>
#include <skepu/skeletons/for_each.hpp>
#include <skepu/skeletons/histogram.hpp>

#include "../hash.hpp"
#include "npb.hpp"

namespace npb {
namespace is {

/// In iteration t, the key at `position` must have the rank `base + slope * t`.
struct Check {
  int position, base, slope;
};

struct Problem {
  int log2Keys, keyBits;
  Check checks[5];
};

// clang-format off
constexpr Problem kProblems[] = {
    {16, 11, {{48'427, 0, 1}, {17'148, 18, 1}, {23'627, 346, 1}, {62'548, 64'917, -1},
              {4431, 65'463, -1}}},
    {23, 19, {{2'112'377, 103, 1}, {662'041, 17'522, 1}, {5'336'171, 123'927, 1},
              {3'642'833, 8'288'933, -1}, {4'250'760, 8'388'265, -1}}},
    {25, 21, {{41'869, 33'422'937, -1}, {812'306, 10'244, 1}, {5'102'857, 59'149, 1},
              {18'232'239, 33'135'281, -1}, {26'860'214, 99, 1}}},
    {27, 23, {{44'172'927, 61'147, 1}, {72'999'161, 882'988, 1}, {74'326'391, 266'290, 1},
              {129'606'274, 133'997'595, -1}, {21'736'814, 133'525'895, -1}}},
};
// clang-format on

constexpr int kIterations = 10;

SKEPU_FUNCTION int keyAt(skepu::Index1D at, int keyBits) {
  Generator generator(4 * at.i);
  std::int64_t sum = 0;
  for (int draw = 0; draw < 4; ++draw) sum += generator.nextInteger();
  return static_cast<int>(sum >> (48 - keyBits));
}

/// Adds 1 to the times that a check has passed, if it does in iteration t.
SKEPU_FUNCTION int passes(int times, Check check, const skepu::Vec<int>& keys,
                          const skepu::Vec<int>& atMost, int t) {
  const int key = keys(check.position);
  const int rank = key == 0 ? 0 : atMost(key - 1);
  return times + (rank == check.base + check.slope * t ? 1 : 0);
}

/// Equal keys may take their slots in any order.
SKEPU_FUNCTION void place(int key, skepu::Vec<int> ends, skepu::Vec<int> sorted) {
  sorted(skepu::atomic::add(ends(key), -1) - 1) = key;
}

}  // namespace is

Result runIs(Class size) {
  using skepu::fn;
  const is::Problem& problem = is::kProblems[size];
  const int values = 1 << problem.keyBits;
  skepu::Vector<int> keys(std::size_t{1} << problem.log2Keys), atMost(values), passed(5);
  const skepu::Vector<is::Check> checks(std::begin(problem.checks), std::end(problem.checks));
  skepu::Map<0>(fn<is::keyAt>)(keys, problem.keyBits);

  auto count = skepu::Histogram(fn<skepu::util::identity<int>>);
  auto accumulate = skepu::Scan(std::plus<int>());
  auto check = skepu::Map<2>(fn<is::passes>);
  const auto rank = [&](int t) {
    keys.block({t, t + 1}).fill(t);
    keys.block({t + is::kIterations, t + is::kIterations + 1}).fill(values - t);
    accumulate(atMost, count(atMost, keys));
    check(passed, passed, checks, keys, atMost, t);
  };

  rank(1);
  passed.fill(0);
  int partialChecks = 0;
  const double seconds = secondsOf([&] {
    for (int t = 1; t <= is::kIterations; ++t) rank(t);
    for (const int times : passed.read()) partialChecks += times;
  });

  skepu::Vector<int> sorted(keys.size(), -1), ends = atMost;
  skepu::ForEach(fn<is::place>)(keys, ends, sorted);
  const bool isSorted =
      !skepu::Find(std::greater<int>())(sorted.begin(), sorted.end() - 1, sorted.begin() + 1) &&
      sorted(0) >= 0;
  return {"checks passed",
          partialChecks + (isSorted ? 1.0 : 0.0),
          partialChecks == 5 * is::kIterations && isSorted,
          seconds,
          is::kIterations * static_cast<double>(keys.size()),
          hashOf(atMost.read()),
          count.lastBackend()};
}

}  // namespace npb
