// Sort gives what std::stable_sort does.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <new>
#include <type_traits>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/device_array.hpp"
#include "support/values.hpp"

namespace support {

using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace orders {

/// With no default constructor.
struct Entry {
  SKEPU_FUNCTION Entry(int group, int number) : rank(group), id(number) {}
  int rank, id;
};

SKEPU_FUNCTION bool byRank(const Entry& a, const Entry& b) { return a.rank < b.rank; }
SKEPU_FUNCTION bool byTens(int a, int b) { return a / 10 < b / 10; }

}  // namespace orders

namespace {

/// `less`, with all NaNs after the numbers.
template <class K, class Less>
bool comesBefore(const K& a, const K& b, Less less) {
  if constexpr (std::is_floating_point_v<K>) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  }
  return less(a, b);
}

template <class K, class Less>
std::vector<K> sorted(std::vector<K> keys, Less less) {
  std::ranges::stable_sort(keys, [&](const K& a, const K& b) { return comesBefore(a, b, less); });
  return keys;
}

/// Numbers, zeros, subnormal numbers, infinities, and quiet and signalling NaNs with any payload,
/// all with both signs.
template <class Real>
std::vector<Real> withSpecialValues(size_t n) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr Bits kSign = ~(~Bits{0} >> 1);
  constexpr Bits kFraction = (Bits{1} << (std::numeric_limits<Real>::digits - 1)) - 1;
  constexpr Bits kInfinity = ~kSign & ~kFraction;
  return tabulate(n, [](size_t i) {
    const auto any = static_cast<Bits>(mix(i + 1'000'000));
    const Bits magnitudes[] = {any,
                               any,
                               0,
                               1,
                               any & kFraction,
                               kInfinity - 1,
                               kInfinity,
                               kInfinity + 1,
                               ~kSign,
                               any | kInfinity};
    const Bits bits = magnitudes[mix(i) % std::size(magnitudes)] | (any & kSign);
    Real value = 0;
    std::memcpy(&value, &bits, sizeof(Real));
    return value;
  });
}

/// `values` in the order of their keys.
template <class V, class K, class Less>
std::vector<V> sortedBy(const std::vector<V>& values, const std::vector<K>& keys, Less less) {
  const auto order =
      sorted(tabulate(keys.size(), [](size_t i) { return i; }),
             [&](size_t a, size_t b) { return comesBefore(keys[a], keys[b], less); });
  return tabulate(keys.size(), [&](size_t i) { return values[order[i]]; });
}

class SortTest : public BackendTest {
 protected:
  template <class K, class Less>
  static testing::AssertionResult sortsKeys(const std::vector<K>& keys, Less less) {
    Vector<K> inPlace(keys);
    return holds(run(skepu::Sort(less), inPlace), sorted(keys, less));
  }

  template <class V, class K, class Less>
  static testing::AssertionResult sortsPairs(const std::vector<K>& keys, Less less) {
    const auto values = randomValues<V>(keys.size(), 3);
    Vector<K> k(keys);
    Vector<V> v(values);
    run(skepu::Sort(less), k, v);
    auto ofKeys = holds(k, sorted(keys, less));
    auto ofValues = holds(v, sortedBy(values, keys, less));
    return ofKeys ? ofValues << " of the values" : ofKeys;
  }
};
INSTANTIATE_FOR(everyBackend(), SortTest);

TEST_P(SortTest, RandomEqualAscendingAndDescendingKeys) {
  for (size_t n : kSizes) {
    n = std::min<size_t>(n, 100'003);
    const auto up = countingFrom(-70'000, n);
    for (const auto& keys :
         {randomValues<int>(n), std::vector(n, 5), up, std::vector(up.rbegin(), up.rend())}) {
      EXPECT_TRUE(sortsKeys(keys, std::less<int>())) << n;
      EXPECT_TRUE(sortsPairs<unsigned>(keys, std::less<int>())) << n;
      EXPECT_TRUE(sortsPairs<Bytes<3>>(keys, skepu::fn<orders::byTens>)) << n;
    }
  }
}

TEST_P(SortTest, NumbersOfEachWidthInBothDirections) {
  constexpr size_t kCount = 30'011;
  EXPECT_TRUE(
      sortsPairs<Bytes<12>>(randomValues<std::int8_t>(kCount), std::greater<std::int8_t>()));
  EXPECT_TRUE(sortsKeys(randomValues<std::uint16_t>(kCount), std::less<std::uint16_t>()));
  EXPECT_TRUE(sortsKeys(randomValues<float>(kCount), std::greater<float>()));
  EXPECT_TRUE(sortsPairs<std::uint64_t>(randomValues<double>(kCount), std::less<double>()));
}

TEST_P(SortTest, ZerosAreEqualAndNaNsComeLastInTheirOldOrder) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float nan = std::copysign(NAN, 1.F);
  Vector<float> keys{0.F, -nan, -0.F, -kInfinity, nan, 0.F, kInfinity, -1.F, -0.F};
  EXPECT_TRUE(holds(run(skepu::Sort(std::greater<float>()), keys),
                    {kInfinity, 0.F, -0.F, 0.F, -0.F, -1.F, -kInfinity, -nan, nan}));
  EXPECT_TRUE(holds(run(skepu::Sort(std::less<float>()), keys),
                    {-kInfinity, -1.F, 0.F, -0.F, 0.F, -0.F, kInfinity, -nan, nan}));
}

// On a GPU, the sizes take one block, and many with a ragged last tile.
TEST_P(SortTest, SpecialValuesByRadixAndByMerging) {
  for (const size_t n : {1, 1003, 50'021}) {
    SCOPED_TRACE(n);
    const auto floats = withSpecialValues<float>(n);
    const auto doubles = withSpecialValues<double>(n);
    EXPECT_TRUE(sortsKeys(floats, std::less<float>()));
    EXPECT_TRUE(sortsKeys(floats, std::greater<float>()));
    EXPECT_TRUE(sortsPairs<std::uint64_t>(doubles, std::less<double>()));
    EXPECT_TRUE(sortsKeys(doubles, std::greater<double>()));
    EXPECT_TRUE(sortsPairs<Bytes<68>>(floats, std::greater<float>()));
    EXPECT_TRUE(sortsPairs<Bytes<68>>(doubles, std::less<double>()));
  }
}

TEST(SortOnHostTest, LongDoublesHaveTheirNaNsLastToo) {
  Vector<long double> keys{2, -NAN, std::strtold("1e400", nullptr), NAN, -1, 1};
  Vector<int> places{0, 1, 2, 3, 4, 5};
  skepu::Sort(std::less<long double>())(keys, places);
  EXPECT_TRUE(holds(places, {4, 5, 0, 2, 1, 3}));
  skepu::Sort(std::greater<long double>())(keys, places);
  EXPECT_TRUE(holds(places, {2, 0, 5, 4, 1, 3}));
}

TEST_P(SortTest, StructsKeepTheOrderOfEqualKeys) {
  const auto entries = tabulate(
      50'021, [](size_t i) { return orders::Entry(randomValue<int>(i), static_cast<int>(i)); });
  EXPECT_TRUE(sortsKeys(entries, skepu::fn<orders::byRank>));
}

TEST_P(SortTest, AMatrixIsSortedFlatAndExplainSaysWhenItIsSplit) {
  skepu::Matrix<int> keys(2, 2, std::vector{4, 1, 3, 2});
  auto sort = skepu::Sort(std::less<int>());
  EXPECT_TRUE(holds(run(sort, keys), {1, 2, 3, 4}));
  EXPECT_TRUE(mentions(sort.explain(), {"may move anywhere", "only if it does not fit one"}));
}

TEST_P(SortTest, SeveralContainersOfValuesMoveWithTheirKeys) {
  for (const size_t n : {0, 1, 30'011}) {
    const auto keys = randomValues<int>(n);
    const auto bytes = randomValues<std::uint8_t>(n, 2);
    const auto reals = randomValues<double>(n, 3);
    Vector<int> k(keys);
    Vector<std::uint8_t> b(bytes);
    Vector<double> r(reals);
    run(skepu::Sort(std::less<int>()), k, b, r);
    EXPECT_TRUE(holds(k, sorted(keys, std::less<>())));
    EXPECT_TRUE(holds(b, sortedBy(bytes, keys, std::less<>())));
    EXPECT_TRUE(holds(r, sortedBy(reals, keys, std::less<>())));
    EXPECT_ERROR(ShapeError, skepu::Sort(std::less<int>())(k, b, Vector<double>(n + 1)),
                 "argument 3 has");
  }
}

TEST_P(SortTest, ABlockIsSortedAndTheRestStays) {
  constexpr size_t kLength = 20'011;
  auto keys = randomValues<int>(kLength + 10);
  auto values = randomValues<unsigned>(kLength + 5);
  Vector<int> k(keys);
  Vector<unsigned> v(values);
  run(skepu::Sort(std::less<int>()), k.block({3, kLength + 3}), v.block({5, kLength + 5}));
  const std::vector inBlock(keys.begin() + 3, keys.end() - 7);
  std::ranges::copy(sortedBy(std::vector(values.begin() + 5, values.end()), inBlock, std::less<>()),
                    values.begin() + 5);
  std::ranges::copy(sorted(inBlock, std::less<>()), keys.begin() + 3);
  EXPECT_TRUE(holds(k, keys));
  EXPECT_TRUE(holds(v, values));
}

TEST_P(SortTest, NothingIsLostIfAnyRankCannotGetItsSpare) {
  using namespace skepu::detail;
  Settings settings("Sort", SKEPU_DETAIL_FILE_OPTIONS, "It is a test");
  settings.ownSpec = spec();
  settings.hasOwnSpec = true;
  const auto askForSpare = [](const Task&, ErasedItems, FunctionRef<void()> begin) {
    if (skepu::cluster::mpi_rank() == 0) throw std::bad_alloc();
    begin();
  };
  const host::Merger<int, NoValue, std::less<>> merger({});
  for (const size_t n : {3, 30'000}) {  // Ranks gather the first, and split the second.
    const auto values = randomValues<int>(n);
    Vector<int> keys(values);
    Operand operands[] = {operandOf(keys, Role::Element, true, 1)};
    Call call{settings, GpuSupport::Ready, operands};
    layOutSort(call);
    EXPECT_ERROR(std::bad_alloc, driveMerged(call, askForSpare, merger.operations()));
    EXPECT_TRUE(holds(keys, values));
  }
}

TEST_P(SortTest, LargeInputsHaveMoreThanFourBillionKeys) {
  REQUIRE(needLargeRun());
  const size_t n = (size_t{1} << 32) + 1000;
  Vector<std::uint8_t> keys(n, 1);
  keys(0) = 2;
  keys(n - 1) = 0;
  const auto result = run(skepu::Sort(std::less<std::uint8_t>()), keys).read();
  EXPECT_EQ((std::vector<int>{result[0], result[1], result[n - 2], result[n - 1]}),
            (std::vector{0, 1, 1, 2}));
}

TEST(SortFaultTest, BadArgumentsChangeNothing) {
  Vector<int> keys{2, 1};
  Vector<unsigned> values(3, "ids");
  auto sort = skepu::Sort(std::less<int>());
  EXPECT_ERROR(ShapeError, sort(keys, values), "2 keys", "ids", "3 values");
  EXPECT_ERROR(ShapeError, skepu::Sort([](int a, int b) { return a < b; })(keys, keys),
               "same container");
  EXPECT_TRUE(holds(keys, {2, 1}));
}

TEST(SortFaultTest, AFunctionThatIsNoOrderLosesNoKeyOnTheHost) {
  const auto values = countingFrom(0, 10'007);
  Vector<int> keys(values);
  auto shuffle = skepu::Sort([](int a, int b) { return mix(size_t(a) * 31 + size_t(b)) % 2 == 0; });
  const auto result = shuffle.setBackend(skepu::BackendSpec(kAuto).setCPUThreads(5))(keys).read();
  EXPECT_EQ(sorted(std::vector(result.begin(), result.end()), std::less<>()), values);
}

TEST(SortTuningTest, TuningChangesNoContainer) {
  const auto values = randomValues<int>(3000);
  Vector<int> keys(values);
  auto sort = skepu::Sort(std::less<int>()).tune(1000).tuneOn(keys);
  EXPECT_TRUE(holds(keys, values));
  EXPECT_TRUE(holds(sort(keys), sorted(values, std::less<>())));
}

using CappedSortTest = CappedTest;

TEST_F(CappedSortTest, KeysThatDoNotFitAreSortedInPartsOrOnTheHost) {
  for (const size_t share : {60, 110, 160}) {
    const auto keys = randomValues<int>(percent(share));
    const auto values = randomValues<unsigned>(keys.size());
    for (const auto type : {kCuda, kAuto}) {
      Vector<int> k(keys);
      Vector<unsigned> v(values);
      runOn(type, skepu::Sort(std::less<int>()), k, v);
      EXPECT_TRUE(holds(k, sorted(keys, std::less<>())));
      EXPECT_TRUE(holds(v, sortedBy(values, keys, std::less<>())));
    }
  }
}

using SeveralSortTest = SeveralTest;

TEST_F(SeveralSortTest, KeysThatFitOneDeviceStayThere) {
  Vector<int> keys(randomValues<int>(100'000));
  auto sort = skepu::Sort(std::less<int>());
  runOn(onAllDevices(), sort, keys);
  EXPECT_EQ(sort.lastBackend().devices(), 1U);
  EXPECT_EQ(takeMoved(), Moved{.up = keys.size() * sizeof(int)});
}

using GpuSortTest = GpuTest;

TEST_F(GpuSortTest, WithNoRoomForItsSpareAutoTakesTheHost) {
#ifdef __CUDACC__
  const auto values = randomValues<int>(size_t{1} << 25);
  Vector<int> keys(values);
  runOn(skepu::BackendSpec(kCuda), skepu::Map(std::negate<int>()), keys, keys);
  skepu::wait();
  const Hoard hoard;
  auto sort = skepu::Sort(std::less<int>());
  EXPECT_ERROR(skepu::OutOfDeviceMemory, sort.setBackend(skepu::BackendSpec(kCuda))(keys),
               "no free memory");
  sort.setBackend(skepu::BackendSpec(kAuto))(keys);
  EXPECT_TRUE(mentions(sort.explain(), {"lacked the memory"}));
  EXPECT_TRUE(holds(
      keys, sorted(tabulate(values.size(), [&](size_t i) { return -values[i]; }), std::less<>())));
#endif
}

TEST_F(GpuSortTest, SpecialValuesWithWideCounts) {
  const auto floats = withSpecialValues<float>(2'000'003);
  Vector<float> floatKeys(floats);
  runOn(skepu::BackendSpec(kCuda), skepu::Sort(std::greater<float>()), floatKeys);
  EXPECT_TRUE(holds(floatKeys, sorted(floats, std::greater<>())));
  const auto doubles = withSpecialValues<double>((size_t{1} << 23) + 1);
  Vector<double> doubleKeys(doubles);
  runOn(skepu::BackendSpec(kCuda), skepu::Sort(std::greater<double>()), doubleKeys);
  EXPECT_TRUE(holds(doubleKeys, sorted(doubles, std::greater<>())));
}

TEST_F(GpuSortTest, KeysOnEitherSideOfTheChangeToWideCounts) {
  for (const size_t n : {size_t{1} << 23, (size_t{1} << 23) + 1}) {
    const auto values = randomValues<int>(n);
    Vector<int> keys(values);
    runOn(skepu::BackendSpec(kCuda), skepu::Sort(std::less<int>()), keys);
    EXPECT_TRUE(holds(keys, sorted(values, std::less<>())));
  }
}

}  // namespace
}  // namespace support
