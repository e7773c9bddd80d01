// ForEach, and the atomic operations under contention.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Vec;
using skepu::Vector;
using std::size_t;

namespace acting {

/// Each operation has its own elements, which for small types share a word.
template <class T>
SKEPU_FUNCTION void contend(T x, Vec<T> cells) {
  skepu::atomic::add(cells(0), x);
  skepu::atomic::min(cells(1), x);
  skepu::atomic::max(cells(2), x);
  skepu::atomic::add(cells(4), skepu::atomic::exchange(cells(3), x));
  for (T seen = skepu::atomic::load(cells(5)), old = static_cast<T>(seen + 1); seen != old;) {
    old = seen;
    seen = skepu::atomic::compareExchange(cells(5), old, static_cast<T>(old + x));
  }
}

SKEPU_FUNCTION void addUp(float x, Vec<float> sum) { skepu::atomic::add(sum(0), x); }

SKEPU_FUNCTION void enqueue(skepu::Index1D at, Vec<int> queue, Vec<unsigned> length) {
  queue(skepu::atomic::add(length(0), 1)) = static_cast<int>(at.i);
}

SKEPU_FUNCTION bool isFirstVisit(int node, Vec<bool> visited) {
  return !skepu::atomic::exchange(visited(static_cast<size_t>(node)), true);
}

SKEPU_FUNCTION void scaleRow(float factor, skepu::MatRow<float> row) {
  for (size_t j = 0; j < row.cols; ++j) row(j) *= factor;
}

}  // namespace acting

namespace {

class ForEachTest : public BackendTest {
 protected:
  template <class T>
  static void expectNoUpdateLost() {
    const auto values =
        tabulate(2003, [](size_t i) { return static_cast<T>(randomValue<int>(i) >> 2); });
    T sum = 0;
    for (const T x : values) sum = static_cast<T>(sum + x);
    Vector<T> cells(7, T(0));
    skepu::ForEach(skepu::fn<acting::contend<T>>).setBackend(spec())(Vector<T>(values), cells);
    const auto result = cells.read();
    EXPECT_EQ(result[0], sum);
    EXPECT_EQ(result[1], std::min(T(0), std::ranges::min(values)));
    EXPECT_EQ(result[2], std::ranges::max(values));
    EXPECT_EQ(static_cast<T>(result[3] + result[4]), sum);
    EXPECT_EQ(result[5], sum);
    EXPECT_EQ(result[6], T(0));
  }

  static std::vector<int> ascending(const Vector<int>& values) {
    const auto all = values.read();
    std::vector<int> copy(all.begin(), all.end());
    std::ranges::sort(copy);
    return copy;
  }
};
INSTANTIATE_FOR(everyBackend(), ForEachTest);

TEST_P(ForEachTest, AtomicsLoseNoUpdateInAnyType) {
  expectNoUpdateLost<std::int8_t>();
  expectNoUpdateLost<std::uint16_t>();
  expectNoUpdateLost<int>();
  expectNoUpdateLost<std::uint64_t>();
  expectNoUpdateLost<float>();
  expectNoUpdateLost<double>();
}

TEST_P(ForEachTest, SubnormalFloatsAddUp) {
  Vector<float> sum(1);
  skepu::ForEach(skepu::fn<acting::addUp>).setBackend(spec())(Vector<float>(1001, 0x1p-140F), sum);
  EXPECT_EQ(sum.read()[0], 1001 * 0x1p-140F);
}

TEST(AtomicTest, ANanWinsAndTheOldValueIsReturned) {
  float x = 1;
  EXPECT_EQ(skepu::atomic::min(x, NAN), 1);
  EXPECT_TRUE(std::isnan(skepu::atomic::max(x, 5)));
  EXPECT_TRUE(std::isnan(x));
  int n = 3;
  EXPECT_EQ(skepu::atomic::compareExchange(n, 4, 9), 3);
  EXPECT_EQ(n, 3);
}

// Under MPI the copy is split among the ranks, which must all have the same order.
TEST_P(ForEachTest, AQueueGetsEveryIterationOnce) {
  auto enqueue = skepu::ForEach(skepu::fn<acting::enqueue>);
  for (const size_t n : sizesForProxyOf(sizeof(int))) {
    Vector<int> queue(n), copy(n);
    Vector<unsigned> length(1);
    enqueue.setDefaultSize(n).setBackend(spec())(queue, length);
    noteRun(spec(), enqueue.lastBackend());
    EXPECT_EQ(length(0), n);
    run(skepu::Map(std::multiplies<int>()), copy, queue, Vector<int>(n, 1));
    EXPECT_EQ(ascending(copy), countingFrom(0, n));
  }
}

TEST_P(ForEachTest, AFilterMayClaimItsElementsAtomically) {
  const Vector<int> nodes(tabulate(20'011, [](size_t i) { return static_cast<int>(i % 1000); }));
  Vector<bool> visited(1000);
  Vector<int> frontier;
  EXPECT_EQ(
      ascending(run(skepu::Filter(skepu::fn<acting::isFirstVisit>), frontier, nodes, visited)),
      countingFrom(0, 1000));
}

TEST_P(ForEachTest, EachIterationMayHaveARowOfItsOwn) {
  skepu::Matrix<float> rows(3, 2, 1.F);
  auto scale = skepu::ForEach(skepu::fn<acting::scaleRow>).setBackend(spec());
  scale(Vector<float>{2, 3, 4}, rows);
  EXPECT_ERROR(skepu::ShapeError, scale(Vector<float>(4), rows), "3 rows", "needs 4");
  EXPECT_TRUE(holds(rows, {2, 2, 3, 3, 4, 4}));
}

}  // namespace
}  // namespace support
