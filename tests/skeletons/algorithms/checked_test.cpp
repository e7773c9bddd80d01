// Under SKEPU_CHECKED a failed check names its step, and leaves the outputs as they were.
#ifndef SKEPU_CHECKED
#define SKEPU_CHECKED
#endif

#include <functional>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

using skepu::ShapeError;
using skepu::Vector;

namespace checked_algorithms {

SKEPU_FUNCTION int lookUp(int i, const skepu::Vec<int>& table) {
  return table(static_cast<std::size_t>(i));
}

SKEPU_FUNCTION void putLookedUp(skepu::Target<float> to, int i, const skepu::Vec<int>& table) {
  to.put(lookUp(i, table), 1);
}

SKEPU_FUNCTION int addSmall(int a, int b) {
  SKEPU_CHECK(a + b < 1000);
  return a + b;
}

}  // namespace checked_algorithms

namespace {

class CheckedAlgorithmTest : public BackendTest {
 protected:
  static Vector<int> zerosBut(int atStep40000) {
    Vector<int> values(100'000, 0);
    values(40'000) = atStep40000;
    return values;
  }

  const Vector<int> table_{0, 1};
  Vector<int> out_{7, 7};
};
INSTANTIATE_FOR(everyBackend(), CheckedAlgorithmTest);

TEST_P(CheckedAlgorithmTest, Filter) {
  auto keep = skepu::Filter(skepu::fn<checked_algorithms::lookUp>);
  EXPECT_ERROR(ShapeError, run(keep, out_, zerosBut(2), table_), "Filter", "iteration 40000",
               "argument 3");
  EXPECT_TRUE(holds(out_, {7, 7}));
  EXPECT_TRUE(holds(run(keep, out_, zerosBut(1), table_), {1}));
}

TEST_P(CheckedAlgorithmTest, Histogram) {
  auto count = skepu::Histogram(skepu::fn<checked_algorithms::lookUp>);
  EXPECT_ERROR(ShapeError, run(count, out_, zerosBut(2), table_), "Histogram", "iteration 40000");
  EXPECT_TRUE(holds(out_, {7, 7}));
  EXPECT_TRUE(holds(run(count, out_, zerosBut(1), table_), {99'999, 1}));
}

TEST_P(CheckedAlgorithmTest, ReduceByKey) {
  auto sum = skepu::ReduceByKey(skepu::fn<checked_algorithms::addSmall>);
  const auto keysOf = [&](int odd) {
    return skepu::Map(skepu::fn<checked_algorithms::lookUp>).lazy(zerosBut(odd), table_);
  };
  Vector<int> keys;
  EXPECT_ERROR(ShapeError, run(sum, keys, out_, keysOf(2), zerosBut(0)), "iteration 40000");
  EXPECT_ERROR(ShapeError, run(sum, keys, out_, keysOf(0), zerosBut(1000)), "in its operator");
  EXPECT_TRUE(holds(out_, {7, 7}));
  EXPECT_TRUE(holds(run(sum, keys, out_, keysOf(1), zerosBut(5)), {0, 5, 0}));
}

TEST_P(CheckedAlgorithmTest, ScanByKeyAndUnique) {
  auto scan = skepu::ScanByKey(skepu::fn<checked_algorithms::addSmall>);
  Vector<int> prefixes(100'000);
  EXPECT_ERROR(ShapeError, run(scan, prefixes, zerosBut(0), zerosBut(1000)), "in its operator");
  EXPECT_EQ(run(scan, prefixes, zerosBut(0), zerosBut(5)).read().back(), 5);
  const auto lookUp = skepu::Map(skepu::fn<checked_algorithms::lookUp>);
  EXPECT_ERROR(ShapeError, run(skepu::Unique(), out_, lookUp.lazy(zerosBut(2), table_)),
               "iteration 40000");
  EXPECT_TRUE(holds(run(skepu::Unique(), out_, lookUp.lazy(zerosBut(1), table_)), {0, 1, 0}));
}

TEST_P(CheckedAlgorithmTest, FindAndTopK) {
  auto find = skepu::Find(skepu::fn<checked_algorithms::lookUp>);
  EXPECT_ERROR(ShapeError, run(find, zerosBut(2), table_), "Find", "iteration 40000");
  EXPECT_EQ(run(find, zerosBut(1), table_), 40'000);
  auto largest = skepu::TopK(std::greater<int>());
  const auto lookUp = skepu::Map(skepu::fn<checked_algorithms::lookUp>);
  EXPECT_ERROR(ShapeError, run(largest, out_, lookUp.lazy(zerosBut(2), table_)), "iteration 40000");
  EXPECT_TRUE(holds(run(largest, out_, lookUp.lazy(zerosBut(1), table_)), {1, 0}));
}

TEST_P(CheckedAlgorithmTest, Scatter) {
  auto count = skepu::Scatter(skepu::fn<checked_algorithms::putLookedUp>, std::plus<float>());
  for (const std::size_t size : {2, 30'000}) {
    Vector<float> counts(size);
    EXPECT_ERROR(ShapeError, run(count, counts, zerosBut(2), table_), "Scatter", "iteration 40000",
                 "argument 3");
    EXPECT_ERROR(ShapeError, run(count, counts, zerosBut(1), Vector<int>{0, -1}), "iteration 40000",
                 "index -1", "Target");
    EXPECT_TRUE(sameElements<float>(run(count, counts, zerosBut(1), table_).read().first(2),
                                    std::vector{99'999.F, 1.F}));
  }
}

TEST(CheckedSortTest, TheHostReportsTheCheck) {
  Vector<int> keys{3, -1, 2};
  auto sort = skepu::Sort([](int a, int b) {
    SKEPU_CHECK(a >= 0);
    return a < b;
  });
  EXPECT_ERROR(ShapeError, sort(keys), "Sort", "a >= 0");
  EXPECT_ERROR(skepu::Error, keys.read(), "no values");
}

}  // namespace
}  // namespace support
