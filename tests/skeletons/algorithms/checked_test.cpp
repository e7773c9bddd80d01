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
