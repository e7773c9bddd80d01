// Each result of ReduceByKey and ScanByKey has the bits of the manual's fold, or scan, of that run.
// Unique keeps what std::unique does.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {

using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace keyed {

/// Equal if the cells are, whatever the tags.
struct Key {
  int cell, tag;
  SKEPU_FUNCTION bool operator==(const Key& other) const { return cell == other.cell; }
};

struct Wide {
  double part[9];
};

SKEPU_FUNCTION Wide operator+(const Wide& a, const Wide& b) {
  Wide sum = a;
  for (int i = 0; i < 9; ++i) sum.part[i] += b.part[i];
  return sum;
}

SKEPU_FUNCTION Affine compose(Affine first, Affine then) {
  return {then.a * first.a, then.a * first.b + then.b};
}

/// Spoils the count unless the two are neighbours.
SKEPU_FUNCTION Span join(Span left, Span right) {
  return {left.begin, right.end, left.end == right.begin ? left.joins + right.joins + 1 : 1U << 31};
}

SKEPU_FUNCTION bool isOneLess(int before, int key) { return before + 1 == key; }

SKEPU_FUNCTION int tenth(skepu::Index1D at, float) { return static_cast<int>(at.i / 10); }

}  // namespace keyed

namespace {

/// Keys for runs whose lengths are from `least` to `most`. They come back, as 0, 1, 2, 0, ...
std::vector<int> runsOf(size_t n, size_t least, size_t most) {
  std::vector<int> keys;
  for (size_t run = 0; keys.size() < n; ++run) {
    keys.resize(keys.size() + least + mix(run) % (most - least + 1), static_cast<int>(run % 3));
  }
  keys.resize(n);
  return keys;
}

template <class T, class K, class E>
testing::AssertionResult areFoldsOfRuns(const Vector<K>& outKeys, const Vector<T>& outValues,
                                        const std::vector<K>& keys, const std::vector<E>& values) {
  std::vector<K> firstKeys;
  std::vector<T> folds;
  for (size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    while (end < keys.size() && (end == begin || keys[end] == keys[end - 1])) ++end;
    firstKeys.push_back(keys[begin]);
    folds.push_back(referenceFold<T>(&values[begin], end - begin));
  }
  auto ofKeys = holds(outKeys, firstKeys);
  auto ofValues = holds(outValues, folds);
  return ofKeys ? ofValues : ofKeys << " of the keys";
}

/// With a `start`, the scans are exclusive.
template <class T, class K>
std::vector<T> scansOfRuns(const std::vector<K>& keys, const std::vector<T>& values,
                           const T* start = nullptr) {
  std::vector<T> scans;
  for (size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    while (end < keys.size() && (end == begin || keys[end] == keys[end - 1])) ++end;
    const auto scan =
        referenceScan<T>(std::vector(values.begin() + by(begin), values.begin() + by(end)));
    for (size_t i = 0; i < scan.size(); ++i)
      scans.push_back(start == nullptr ? scan[i]
                      : i == 0         ? *start
                                       : referenceOperator(*start, scan[i - 1]));
  }
  return scans;
}

auto sumByKey() { return skepu::ReduceByKey(std::plus<float>()); }

class ByKeyTest : public BackendTest {
 protected:
  template <class T, class Skeleton, class K, class E>
  static testing::AssertionResult foldsRuns(Skeleton fold, const std::vector<K>& keys,
                                            const std::vector<E>& values) {
    Vector<K> outKeys;
    Vector<T> outValues;
    run(fold, outKeys, outValues, Vector<K>(keys), Vector<E>(values));
    return areFoldsOfRuns(outKeys, outValues, keys, values);
  }

  /// In place, and then exclusively from the first value.
  template <class Op, class K, class T>
  static testing::AssertionResult scansRuns(Op op, const std::vector<K>& keys,
                                            const std::vector<T>& values) {
    auto scan = skepu::ScanByKey(op);
    const Vector<K> k(keys);
    Vector<T> inclusive(values), exclusive(values);
    auto ofInclusive = holds(run(scan, inclusive, k, inclusive), scansOfRuns(keys, values));
    if (!ofInclusive || values.empty()) return ofInclusive;
    scan.setScanMode(skepu::ScanMode::Exclusive).setStartValue(values[0]);
    return holds(run(scan, exclusive, k, exclusive), scansOfRuns(keys, values, values.data()))
           << ", exclusive";
  }

  template <class K>
  static testing::AssertionResult keepsFirsts(const std::vector<K>& keys) {
    std::vector<K> expected = keys;
    expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
    Vector<K> inPlace(keys);
    return holds(run(skepu::Unique(), inPlace, inPlace), expected);
  }
};
INSTANTIATE_FOR(everyBackend(), ByKeyTest);

TEST_P(ByKeyTest, AllEqualAllDifferentAndInBetween) {
  for (const size_t n : kSizes) {
    const auto values = randomValues<float>(n);
    for (const auto& [least, most] : {std::pair<size_t, size_t>{1, 1},
                                      {1, 5},
                                      {1, 70},
                                      {400, 1100},
                                      {1, 300'000},
                                      {n + 1, n + 1}}) {
      SCOPED_TRACE(testing::Message() << n << " in runs of " << least << " to " << most);
      EXPECT_TRUE(foldsRuns<float>(sumByKey(), runsOf(n, least, most), values));
      const auto keys = runsOf(most < 1000 ? std::min<size_t>(n, 50'021) : n, least, most);
      EXPECT_TRUE(scansRuns(std::plus<float>(), keys, randomValues<float>(keys.size())));
      EXPECT_TRUE(keepsFirsts(keys));
    }
  }
}

TEST_P(ByKeyTest, RunsOnBothSidesOfEachPowerOfTwoBeginAnywhere) {
  const auto values = randomValues<float>(100'000);
  for (size_t power = 2; power <= 32'768; power *= 2) {
    const auto keys = runsOf(values.size(), power - 1, power + 1);
    EXPECT_TRUE(foldsRuns<float>(sumByKey(), keys, values)) << power;
    EXPECT_TRUE(scansRuns(std::plus<float>(), keys, values)) << power;
  }
}

TEST_P(ByKeyTest, TheOperatorSeesOnlyNeighboursInOrder) {
  constexpr size_t kCount = 70'001;
  const auto spans = tabulate(kCount, [](size_t i) {
    return Span{static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(i + 1), 0};
  });
  for (const size_t most : {3, 40, 20'000}) {
    const auto keys = runsOf(kCount, 1, most);
    EXPECT_TRUE(foldsRuns<Span>(skepu::ReduceByKey(skepu::fn<keyed::join>), keys, spans)) << most;
    Vector<Span> prefixes(spans);
    run(skepu::ScanByKey(skepu::fn<keyed::join>), prefixes, Vector<int>(keys), Vector<Span>(spans));
    EXPECT_TRUE(holds(prefixes, scansOfRuns(keys, spans))) << most;
    const std::vector<std::uint8_t> bytes(keys.begin(), keys.end());
    EXPECT_TRUE(foldsRuns<Affine>(skepu::ReduceByKey(skepu::fn<keyed::compose>), bytes,
                                  randomValues<Affine>(kCount)))
        << most;
  }
}

TEST_P(ByKeyTest, KeysAndValuesMayBeStructsAndTheFirstKeyStays) {
  const auto cells = runsOf(5003, 1, 300);
  const auto keys = tabulate(cells.size(), [&](size_t i) {
    return keyed::Key{cells[i], static_cast<int>(i)};
  });
  const auto values = tabulate(cells.size(), [](size_t i) {
    keyed::Wide wide{};
    for (size_t k = 0; k < 9; ++k) wide.part[k] = randomValue<double>(9 * i + k);
    return wide;
  });
  EXPECT_TRUE(foldsRuns<keyed::Wide>(skepu::ReduceByKey(std::plus<keyed::Wide>()), keys, values));
  EXPECT_TRUE(scansRuns(std::plus<keyed::Wide>(), keys, values));
  EXPECT_TRUE(keepsFirsts(keys));
}

TEST_P(ByKeyTest, TakesIteratorsAndExpressionsAndWorksInPlace) {
  const auto k = runsOf(20'000, 1, 30);
  const auto x = randomValues<float>(k.size());
  Vector<int> keys(k), outKeys;
  Vector<float> values(x), sums;
  run(sumByKey(), outKeys, sums, keys.cbegin() + 3, values.cbegin() + 1);
  EXPECT_TRUE(areFoldsOfRuns(outKeys, sums, std::vector(k.begin() + 3, k.end()),
                             std::vector(x.begin() + 1, x.end())));

  run(sumByKey(), outKeys, sums, skepu::Map(skepu::fn<keyed::tenth>).lazy(values),
      skepu::Map(std::multiplies<float>()).lazy(values, values));
  EXPECT_TRUE(areFoldsOfRuns(outKeys, sums,
                             tabulate(x.size(), [](size_t i) { return static_cast<int>(i / 10); }),
                             tabulate(x.size(), [&](size_t i) { return x[i] * x[i]; })));

  Vector<float> prefixes(k.size() - 3);
  run(skepu::ScanByKey(std::plus<>()), prefixes, keys.cbegin() + 3, values.cbegin() + 1);
  EXPECT_TRUE(holds(prefixes, scansOfRuns(std::vector(k.begin() + 3, k.end()),
                                          std::vector(x.begin() + 1, x.end()))));
  EXPECT_TRUE(holds(run(skepu::Unique(), outKeys, skepu::Map(skepu::fn<keyed::tenth>).lazy(values)),
                    countingFrom(0, 2000)));

  EXPECT_EQ(&run(sumByKey(), keys, values, keys, values), &values);
  EXPECT_TRUE(areFoldsOfRuns(keys, values, k, x));
}

TEST_P(ByKeyTest, UniqueComparesEachWithTheOneBeforeIt) {
  const Vector<int> keys(tabulate(30'000, [](size_t i) { return static_cast<int>(i + i / 7000); }));
  Vector<int> firsts;
  run(skepu::Unique(skepu::fn<keyed::isOneLess>), firsts, keys.begin() + 1, keys.end());
  EXPECT_TRUE(holds(firsts, {1, 7001, 14'002, 21'003, 28'004}));
  Vector<float> reals{0.F, -0.F, NAN, NAN, 1, 1};
  EXPECT_TRUE(holds(run(skepu::Unique(), reals, reals), {0.F, NAN, NAN, 1}));
}

TEST_P(ByKeyTest, LargeRunsPassFourBillionSteps) {
  REQUIRE(needLargeRun());
  const size_t n = (size_t{1} << 32) + 1000;
  Vector<std::uint8_t> keys(n, 1), outKeys;
  keys(0) = 3;
  keys(n - 1) = 2;
  Vector<size_t> lengths;
  run(skepu::ReduceByKey(std::plus<size_t>()), outKeys, lengths, keys, keys);
  EXPECT_TRUE(holds(outKeys, {3, 1, 2}));
  EXPECT_TRUE(holds(lengths, {3, n - 2, 2}));
}

TEST(ByKeyFaultTest, BadArgumentsChangeNothing) {
  Vector<int> out{1, 2};
  Vector<float> sums;
  EXPECT_ERROR(ShapeError, sumByKey()(out, sums, Vector<int>(5), Vector<float>(4, "few")),
               "argument 4", "few", "has 4", "needs 5", "argument 3 gives");
  EXPECT_ERROR(ShapeError, skepu::ReduceByKey(std::plus<int>())(out, out, out, out),
               "same container");
  EXPECT_ERROR(ShapeError,
               skepu::ScanByKey(std::plus<float>())(Vector<float>(3), out, Vector<float>(3)),
               "argument 2 has 2", "needs 3");
  EXPECT_TRUE(holds(out, {1, 2}));
}

TEST(ByKeyTuningTest, ATunedSkeletonGivesTheSame) {
  Vector<int> keys{7, 7, 2, 7};
  Vector<float> values{1, 2, 3, 4};
  EXPECT_TRUE(holds(sumByKey().tune(1000)(keys, values, keys, values), {3, 3, 4}));
}

using CappedByKeyTest = CappedTest;

TEST_F(CappedByKeyTest, RunsGoOnThroughTheChunksOfDataThatDoesNotFit) {
  const auto values = randomValues<float>(percent(150));
  for (const size_t most : {size_t{50}, 10 * values.size()}) {
    const auto keys = runsOf(values.size(), most / 10, most);
    const Vector<int> k(keys);
    const Vector<float> v(values);
    Vector<int> outKeys, firsts;
    Vector<float> sums, prefixes(values.size());
    runOn(kCuda, sumByKey(), outKeys, sums, k, v);
    EXPECT_TRUE(areFoldsOfRuns(outKeys, sums, keys, values));
    EXPECT_EQ(runOn(kCuda, skepu::Unique(), firsts, k), outKeys);
    EXPECT_TRUE(holds(runOn(kCuda, skepu::ScanByKey(std::plus<float>()), prefixes, k, v),
                      scansOfRuns(keys, values)));
  }
}

using SeveralByKeyTest = SeveralTest;

TEST_F(SeveralByKeyTest, OneRunStaysOnItsDevices) {
  constexpr size_t kCount = 300'000;
  const Vector<int> keys(kCount, 1);
  const Vector<float> values(kCount, 1.F);
  Vector<int> outKeys;
  Vector<float> sums;
  auto sum = sumByKey();
  runOn(onAllDevices(), sum, outKeys, sums, keys, values);
  EXPECT_EQ(sum.lastBackend().devices(), count());
  const Moved moved = takeMoved();
  EXPECT_LT(moved.up + moved.down + moved.between, 100U);
  EXPECT_TRUE(holds(sums, {kCount}));
}

}  // namespace
}  // namespace support
