// Find gives what std::find_if does.
#include <atomic>
#include <optional>
#include <stdexcept>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Vector;
using std::size_t;

namespace sought {

SKEPU_FUNCTION bool isAbove(int x, int limit) { return x > limit; }
SKEPU_FUNCTION bool differs(skepu::Index2D at, int x, const skepu::Vec<int>& expected) {
  return x != expected(at.col);
}

}  // namespace sought

namespace {

class FindTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), FindTest);

TEST_P(FindTest, GivesTheFirstMatchOrNone) {
  auto find = skepu::Find<1>(skepu::fn<sought::isAbove>);
  for (const size_t n : kSizes) {
    const Vector<int> ascending(countingFrom(1, n));
    EXPECT_EQ(run(find, ascending, static_cast<int>(n)), std::nullopt) << n;
    for (const size_t first : {size_t{0}, n / 3, n - 1}) {
      if (n == 0) continue;
      EXPECT_EQ(run(find, ascending, static_cast<int>(first)), first) << n;
    }
  }
}

TEST_P(FindTest, ALoneMatchIsFoundInARangeABlockOrAnExpression) {
  skepu::Matrix<int> m(300, 211, 0);
  m(200, 17) = 5;
  auto find = skepu::Find<1>(skepu::fn<sought::isAbove>);
  EXPECT_EQ(run(find, m.cbegin() + 3, m.cend(), 0), 200 * 211 + 14);
  EXPECT_EQ(run(find, m.block({100, 250}, {10, 30}), 0), 100 * 20 + 7);
  EXPECT_EQ(run(find, skepu::Map(std::plus<int>()).lazy(m, m), 9), 200 * 211 + 17);
  EXPECT_EQ(run(skepu::Find(skepu::fn<sought::differs>), m, Vector<int>(211, 0)), 200 * 211 + 17);
}

using CappedFindTest = CappedTest;

TEST_F(CappedFindTest, ChunksBeyondAMatchAreNotUploaded) {
  const Vector<int> ascending(countingFrom(1, 3'000'000));
  auto find = skepu::Find<1>(skepu::fn<sought::isAbove>);
  find.setBackend(skepu::BackendSpec(kCuda));
  EXPECT_EQ(find(ascending, 10), 10);
  EXPECT_LT(takeMoved().up, ascending.size() * sizeof(int) / 4);
  for (const int limit : {999'999, 1'000'001, 2'999'999}) EXPECT_EQ(find(ascending, limit), limit);
}

TEST(FindOnHostTest, ItStopsSoonAfterAMatch) {
  std::atomic<size_t> calls = 0;
  auto find = skepu::Find(skepu::hostOnly([&calls](int x) { return ++calls, x >= 1000; }));
  EXPECT_EQ(runOn(kCpu, find, Vector<int>(countingFrom(0, 1'000'000))), 1000);
  EXPECT_LT(calls, 2000U);
}

TEST(FindOnHostTest, AnExceptionCountsOnlyIfItComesBeforeTheMatch) {
  auto find = skepu::Find<1>(skepu::hostOnly([](int x, int match) {
    if (x % 100 == 99) throw std::range_error(std::to_string(x));
    return x == match;
  }));
  find.setBackend(skepu::BackendSpec(kAuto).setCPUThreads(3));
  const Vector<int> values(countingFrom(0, 100'000));
  EXPECT_EQ(find(values, 98), 98);
  EXPECT_ERROR(std::range_error, find(values, 100), "99");
}

}  // namespace
}  // namespace support
