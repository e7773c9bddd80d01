// Every skeleton takes values far larger than the share of a thread's stack that each could have.
#include <cstddef>
#include <cstdint>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::Vector;
using std::size_t;

/// A number x as the series x, 2 x, 3 x, ..., so that a sum of them is the series of the sum.
struct Series {
  static constexpr size_t kLength = (256 << 10) / sizeof(std::uint32_t);

  Series() = default;
  Series(int x) {
    for (std::uint32_t i = 0; i < kLength; ++i) item[i] = static_cast<std::uint32_t>(x) * (i + 1);
  }

  /// The number, or -1 if this is no series.
  int number() const {
    for (std::uint32_t i = 0; i < kLength; ++i) {
      if (item[i] != item[0] * (i + 1)) return -1;
    }
    return static_cast<int>(item[0]);
  }

  bool operator==(const Series& other) const { return item[0] == other.item[0]; }

  std::uint32_t item[kLength];
};

// By value, which takes the most stack.
Series add(Series a, Series b) {
  for (size_t i = 0; i < Series::kLength; ++i) a.item[i] += b.item[i];
  return a;
}
Series times(int a, int b) { return a * b; }
bool isLess(Series a, Series b) { return a.item[0] < b.item[0]; }

constexpr auto kAdd = skepu::fn<add>;

template <class Container>
std::vector<int> numbersOf(const Container& container) {
  std::vector<int> numbers;
  for (const Series& series : container.read()) numbers.push_back(series.number());
  return numbers;
}

Vector<Series> seriesOf(const std::vector<int>& numbers) {
  Vector<Series> series(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) series(i) = numbers[i];
  return series;
}

class LargeValuesTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), LargeValuesTest);

TEST_P(LargeValuesTest, WholeFolds) {
  const Vector<int> twos(1027, 2);
  auto sum = skepu::Reduce(kAdd);
  EXPECT_EQ(run(sum, twos).number(), 2054);
  EXPECT_EQ(sum.setStartValue(6).async(twos).get().number(), 2060);
}

TEST_P(LargeValuesTest, AFoldOfAFunctionsResults) {
  const Vector<int> twos(133, 2);
  EXPECT_EQ(run(skepu::MapReduce(skepu::fn<times>, kAdd), twos, twos).number(), 532);
}

TEST_P(LargeValuesTest, RowsAndColumns) {
  Vector<Series> out(2);
  auto sum = skepu::Reduce(kAdd);
  EXPECT_EQ(numbersOf(run(sum, out, Matrix<int>(2, 61, 1))), (std::vector{61, 61}));
  sum.setReduceMode(skepu::ReduceMode::ColWise).setStartValue(1);
  EXPECT_EQ(numbersOf(run(sum, out, Matrix<int>(261, 2, 1))), (std::vector{262, 262}));
}

TEST_P(LargeValuesTest, AFoldOfTheRowsFolds) {
  EXPECT_EQ(run(skepu::Reduce(kAdd, kAdd), Matrix<int>(5, 13, 1)).number(), 65);
}

TEST_P(LargeValuesTest, Scan) {
  constexpr size_t kElements = 67;
  std::vector<int> expected(kElements);
  for (size_t i = 0; i < kElements; ++i) expected[i] = 5 + 3 * static_cast<int>(i);
  Vector<Series> out(kElements);
  auto scan = skepu::Scan(kAdd);
  scan.setScanMode(skepu::ScanMode::Exclusive).setStartValue(5);
  EXPECT_EQ(numbersOf(run(scan, out, Vector<int>(kElements, 3))), expected);
}

TEST_P(LargeValuesTest, Pairs) {
  Vector<Series> out(2);
  run(skepu::MapPairsReduce(skepu::fn<times>, kAdd), out, Vector<int>{1, 2}, Vector<int>(67, 3));
  EXPECT_EQ(numbersOf(out), (std::vector{201, 402}));
  Matrix<Series> all(2, 2);
  run(skepu::MapPairs(skepu::fn<times>), all, Vector<int>{1, 2}, Vector<int>{3, 4});
  EXPECT_EQ(numbersOf(all), (std::vector{3, 4, 6, 8}));
}

TEST_P(LargeValuesTest, MapAndStencil) {
  const Vector<Series> in = seriesOf({1, 2, 4, 8, 16});
  Vector<Series> out(5);
  EXPECT_EQ(numbersOf(run(skepu::Map(kAdd), out, in, in)), (std::vector{2, 4, 8, 16, 32}));
  const auto both = [](skepu::Region1D<Series> r) { return add(r(-1), r.data[r.stride]); };
  EXPECT_EQ(numbersOf(run(skepu::MapOverlap(both), out, in)), (std::vector{3, 5, 10, 20, 24}));
}

TEST_P(LargeValuesTest, SortFilterAndReduceByKey) {
  Vector<Series> keys = seriesOf({7, 2, 7, 2, 7, 1}), values = seriesOf({1, 2, 3, 4, 5, 6});
  run(skepu::Sort(skepu::fn<isLess>), keys, values);
  EXPECT_EQ(numbersOf(keys), (std::vector{1, 2, 2, 7, 7, 7}));
  EXPECT_EQ(numbersOf(values), (std::vector{6, 2, 4, 1, 3, 5}));

  Vector<Series> firstKeys, sums, kept;
  EXPECT_EQ(numbersOf(run(skepu::ReduceByKey(kAdd), firstKeys, sums, keys, values)),
            (std::vector{6, 6, 9}));
  EXPECT_EQ(numbersOf(firstKeys), (std::vector{1, 2, 7}));
  run(skepu::Filter([](Series a) { return a.number() % 2 == 0; }), kept, values);
  EXPECT_EQ(numbersOf(kept), (std::vector{6, 2, 4}));
}

TEST_P(LargeValuesTest, ANestedFoldAndAnExceptionCrossTheLargerStacks) {
  const Vector<int> ones(9, 1);
  auto inner = skepu::Reduce(kAdd);
  inner.setBackend(skepu::BackendSpec(kCpu));
  const auto nested = [&](int a) {
    if (a < 0) throw skepu::Error("on purpose");
    return inner(ones);
  };
  auto outer = skepu::MapReduce(nested, kAdd);
  EXPECT_ERROR(skepu::Error, run(outer, Vector<int>{1, -1, 1}), "on purpose");
  EXPECT_EQ(run(outer, Vector<int>{1, 1, 1}).number(), 27);
}

}  // namespace
}  // namespace support
