// TopK gives the first elements of std::stable_sort.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace ranked {

SKEPU_FUNCTION bool byEights(int a, int b) { return a >> 3 < b >> 3; }
SKEPU_FUNCTION unsigned positionOf(skepu::Index1D at, int) { return static_cast<unsigned>(at.i); }

}  // namespace ranked

namespace {

class TopKTest : public BackendTest {
 protected:
  static testing::AssertionResult picksFirst(size_t k, const std::vector<int>& keys) {
    auto order = tabulate(keys.size(), [](size_t i) { return static_cast<unsigned>(i); });
    std::ranges::stable_sort(order, ranked::byEights, [&](unsigned i) { return keys[i]; });
    order.resize(k);
    const Vector<int> in(keys);
    Vector<int> best(k);
    Vector<unsigned> positions(k);
    run(skepu::TopK(skepu::fn<ranked::byEights>), best, positions, in,
        skepu::Map(skepu::fn<ranked::positionOf>).lazy(in));
    const auto ofPositions = holds(positions, order);
    return ofPositions ? holds(best, tabulate(k, [&](size_t i) { return keys[order[i]]; }))
                       : ofPositions;
  }
};
INSTANTIATE_FOR(everyBackend(), TopKTest);

TEST_P(TopKTest, FewManyAndAllOfAnyNumber) {
  for (size_t n : kSizes) {
    n = std::min<size_t>(n, 50'021);
    for (const size_t k : {std::min<size_t>(n, 1), (n + 2) / 3, n})
      EXPECT_TRUE(picksFirst(k, randomValues<int>(n))) << k << " of " << n;
  }
}

TEST_P(TopKTest, EqualAscendingAndDescendingKeys) {
  const auto up = countingFrom(0, 200'003);
  for (const auto& keys : {std::vector(up.size(), 5), up, std::vector(up.rbegin(), up.rend())})
    EXPECT_TRUE(picksFirst(100, keys));
}

// A GPU's sample then has none of the small keys, so its first bound lets too many through.
TEST_P(TopKTest, ASampleThatMisleadsOnlyCostsTime) {
  constexpr size_t kSample = 4096, kStride = 64;
  auto keys = randomValues<int>(kSample * kStride);
  for (size_t i = 0; i < kSample; ++i)
    keys[i * kStride + skepu::detail::scrambled(i) % kStride] = 1000;
  EXPECT_TRUE(picksFirst(10, keys));
}

TEST_P(TopKTest, NansComeLastAndTheOutputMayBeTheInput) {
  auto largest = skepu::TopK(std::greater<>());
  Vector<float> keys{NAN, 1, -0.F, 4, 0.F};
  EXPECT_TRUE(holds(run(largest, Vector<float>(3), keys), {4, 1, -0.F}));
  EXPECT_TRUE(holds(run(largest, keys, keys), {4, 1, -0.F, 0.F, NAN}));
}

TEST(TopKFaultTest, BadArgumentsChangeNothing) {
  auto first = skepu::TopK(skepu::hostOnly(std::less<int>()));
  Vector<int> keys{2, 1}, out{7, 7, 7}, one{7};
  EXPECT_ERROR(ShapeError, first(out, keys), "3 elements", "only 2 keys");
  EXPECT_ERROR(ShapeError, first(Vector<int>(), keys), "is empty", "give it a size");
  EXPECT_ERROR(ShapeError, first(one, out, keys, keys), "1 element", "has 3", "one size");
  EXPECT_ERROR(ShapeError, first(one, one, keys, keys), "same container");
  EXPECT_TRUE(holds(first.tuneOn(one, keys)(Vector<int>(1), keys), {1}));
  EXPECT_TRUE(holds(one, {7}));
}

}  // namespace
}  // namespace support
