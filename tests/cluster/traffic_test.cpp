// What ranks compute together, what each holds, and what they send.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <skepu/algorithms.hpp>

#include "cluster/ranks.hpp"
#include "memory/buffer_state.hpp"
#include "support/reference.hpp"
#include "support/stencil_calls.hpp"

namespace support {
namespace {

class TrafficTest : public RanksBackendTest {};
INSTANTIATE_FOR(wholeBackends(), TrafficTest);

std::size_t neighbours() { return (ownRank() != 0 ? 1 : 0) + (isLastRank() ? 0 : 1); }

TEST_P(TrafficTest, MapsFoldsAndScansSendNoElements) {
  const auto values = randomValues<float>(100'003);
  const auto sums = referenceScan<float>(values);
  // The first calls at each place also agree on the back end, in an exchange of their own.
  constexpr int kRounds = 12;
  for (int round = 1; round <= kRounds; ++round) {
    Vector<float> v(values);
    const Meter meter;
    Vector<int> numbers = sharedOut(v.size(), spec());
    add(spec(), numbers, numbers, 1);
    scan(spec(), v, v);
    EXPECT_TRUE(sameBits(fold(spec(), v), referenceFold<float>(sums.data(), sums.size())));
    scan(spec(), v, v);
    EXPECT_EQ(meter.messages(), 0U);
    EXPECT_LE(meter.rollCalls(), round == kRounds ? 7U : 12U);
    EXPECT_TRUE(holds(v, referenceScan<float>(sums)));
    EXPECT_TRUE(holds(numbers, countingFrom(1, v.size())));
  }
}

TEST_P(TrafficTest, RanksMayOutnumberTheElements) {
  for (std::size_t n = 0; n <= rankCount() + 1; ++n) {
    const auto values = randomValues<float>(n);
    const auto sums = referenceScan<float>(values);
    Vector<float> v(values);
    scan(spec(), v, v);
    const float total = n == 0 ? 7 : 7 + referenceFold<float>(sums.data(), n);
    EXPECT_TRUE(sameBits(Fold<float>::range(spec(), v.cbegin(), v.cend(), 7), total));
    EXPECT_TRUE(holds(v, sums));
    EXPECT_TRUE(holds(sharedOut(n, spec()), countingFrom(0, n)));
  }
}

TEST_P(TrafficTest, StencilMayBeWiderThanAShare) {
  for (const int n : {1, 3, 11, 40}) {
    for (const int radius : {1, 5, 17, 100}) {
      for (const bool isCyclic : {false, true}) {
        const auto at = [&](int i) { return isCyclic ? (i % n + n) % n : std::clamp(i, 0, n - 1); };
        Vector<int> out(static_cast<std::size_t>(n));
        subtractEnds(spec(), out, sharedOut(out.size(), spec()), radius, isCyclic);
        EXPECT_TRUE(holds(out, tabulate(out.size(),
                                        [&](std::size_t i) {
                                          return at(static_cast<int>(i) - radius) -
                                                 at(static_cast<int>(i) + radius);
                                        })))
            << n << " elements, radius " << radius;
      }
    }
  }
}

/// Large enough for the interior to be computed while the halos are under way.
TEST_P(TrafficTest, StencilLoopSendsOnlyHalos) {
  for (const skepu::Edge edge : {skepu::Edge::Duplicate, skepu::Edge::Cyclic}) {
    constexpr int kCols = 301;
    const int rows = 128 * static_cast<int>(rankCount());
    const StencilCase c{.in = {rows, kCols}, .out = {rows, kCols}, .reach = {2, 1}, .edge = edge};
    std::vector<Cell> expected = randomValues<Cell>(productOf(c.in));
    Matrix<Cell> now(rows, kCols, expected), next(rows, kCols);
    for (int step = 0; step < 5; ++step) {
      const Meter meter;
      callStencil(spec(), c, next, now);
      std::swap(now, next);
      expected = referenceStencil(c, expected, expected);
      const std::size_t halos = step == 0 ? 0 : edge == skepu::Edge::Cyclic ? 2 : neighbours();
      EXPECT_EQ(meter.messages(), halos);
      EXPECT_EQ(meter.bytes(), halos * 2 * kCols * sizeof(Cell));
    }
    EXPECT_TRUE(holds(now, expected));
  }
}

TEST_P(TrafficTest, ProxyIsGatheredOnceAndKeptUntilWritten) {
  Vector<int> table = sharedOut(100 * rankCount(), spec());
  Vector<int> out(3 * table.size());
  for (int round = 0; round < 2; ++round) {
    const Meter meter;
    for (int call = 0; call < 3; ++call) repeatTable(spec(), out, table);
    EXPECT_EQ(meter.bytes(), 100 * sizeof(int) * (rankCount() - 1));
    EXPECT_TRUE(holds(out, tabulate(out.size(), [&](std::size_t i) {
                        return static_cast<int>(i % table.size()) + round;
                      })));
    add(spec(), table, table, 1);
  }
}

TEST_P(TrafficTest, WrittenProxyLeavesAllOnEveryRank) {
  Vector<int> target(100);
  storeReversed(spec(), sharedOut(100, spec()), target);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(target(static_cast<std::size_t>(i)), 99 - i);
}

TEST_P(TrafficTest, ShiftedInputIsFetchedOnce) {
  const Vector<int> in = sharedOut(1000, spec());
  Vector<int> out(300);
  Add<int>::range(spec(), out.begin(), out.end(), in.begin() + 650, 1);
  const Meter meter;
  Add<int>::range(spec(), out.begin(), out.end(), in.begin() + 650, 2);
  EXPECT_EQ(meter.messages(), 0U);
  EXPECT_TRUE(holds(out, countingFrom(652, 300)));
}

TEST_P(TrafficTest, ColumnFoldLeavesTheMatrixWhereItLies) {
  constexpr std::size_t kCols = 37;
  for (const std::size_t rows : {std::size_t{3}, 9 * rankCount(), 1024 * rankCount() + 5}) {
    const auto values = randomValues<float>(rows * kCols);
    Matrix<float> matrix(rows, kCols, values);
    increase(spec(), matrix, 0);
    Vector<float> sums(kCols);
    const Meter meter;
    Fold<float>::lines(spec(), Axis::Columns, sums, matrix);
    if (rows > 1000) {
      EXPECT_LT(meter.bytes(), 128 * kCols * sizeof(float));
    }
    EXPECT_TRUE(holds(sums, tabulate(kCols, [&](std::size_t col) {
                        return referenceFold<float>(values.data() + col, rows, kCols);
                      })));
  }
}

TEST_P(TrafficTest, CopyResizeAndFillSendNothing) {
  Vector<int> v = sharedOut(1000, spec());
  Vector<int> assigned(countingFrom(5, 1000));
  const Meter meter;
  Vector<int> longer = v, shorter = v;
  assigned = v;
  longer.resize(1003, 9);
  shorter.resize(700);
  v.fill(4);
  EXPECT_EQ(meter.rollCalls(), 0U);
  EXPECT_EQ(v(0) + v(999) + longer(1002), 17);
  auto expected = countingFrom(0, 1000);
  EXPECT_TRUE(holds(assigned, expected));
  expected.resize(1003, 9);
  EXPECT_TRUE(holds(longer, expected));
  EXPECT_TRUE(holds(shorter, countingFrom(0, 700)));
}

/// The bytes for which this rank has pages, or device memory.
std::size_t bytesHeldOf(const Vector<int>& v) {
  constexpr std::size_t kPage = 4096;
  auto* host = static_cast<std::byte*>(skepu::detail::Internals::buffer(v).header()->host);
  std::vector<unsigned char> pages(v.size() * sizeof(int) / kPage);
  if (host != nullptr) {
    EXPECT_EQ(mincore(host - reinterpret_cast<std::uintptr_t>(host) % kPage, pages.size() * kPage,
                      pages.data()),
              0);
  }
  return kPage * static_cast<std::size_t>(
                     std::ranges::count_if(pages, [](auto page) { return (page & 1) != 0; }));
}

TEST_P(TrafficTest, RankHoldsOnlyItsShare) {
  constexpr std::size_t kShare = 16 << 20, kSlack = 64 << 10;
  const std::size_t n = kShare / sizeof(int) * rankCount();
  Vector<int> a(n, 3), b(n);
  add(spec(), a, a, 1);
  subtractEnds(spec(), b, a, 2, false);
  a.fill(2);
  add(spec(), b, a, 1);
  EXPECT_EQ(fold(spec(), b), 3 * by(n));
  for (const Vector<int>* v : {&a, &b}) EXPECT_LE(bytesHeldOf(*v), kShare + kSlack);
  const bool usesDevices = GetParam().type == kCuda || GetParam().type == kHybrid;
  const std::size_t onDevices = usesDevices ? bytesOnDevices() : 0;
  EXPECT_LE(onDevices, 2 * kShare + kSlack);
  EXPECT_GE(onDevices + bytesHeldOf(b), kShare / 2);
}

/// The skeletons here are compiled for the host alone.
class IrregularTrafficTest : public RanksTest {
 protected:
  static constexpr std::size_t kShare = 4 << 20, kSlack = 64 << 10;
  const std::size_t n_ = kShare / sizeof(int) * rankCount();

  template <class Make>
  Vector<int> tabulated(const Make& make) const {
    Vector<int> v(n_);
    skepu::Map<0>([&](skepu::Index1D at) { return static_cast<int>(make(at.i)); })(v);
    return v;
  }
};

TEST_F(IrregularTrafficTest, SortLeavesEachRankItsShareWhateverTheKeys) {
  for (const std::size_t distinct : {std::size_t{1}, std::size_t{2}, n_}) {
    const auto keyAt = [&](std::size_t i) { return (n_ - 1 - i) * distinct / n_; };
    Vector<int> keys = tabulated(keyAt), values = tabulated(std::identity());
    const Meter meter;
    skepu::Sort(std::less<int>())(keys, values);
    EXPECT_LE(meter.bytes(), (distinct == 1 ? 0 : 2 * kShare) + kSlack);
    for (const Vector<int>* v : {&keys, &values}) EXPECT_LE(bytesHeldOf(*v), kShare + kSlack);
    const std::size_t run = n_ / distinct;
    EXPECT_TRUE(
        holds(keys, tabulate(n_, [&](std::size_t i) { return static_cast<int>(i / run); })));
    EXPECT_TRUE(holds(values, tabulate(n_, [&](std::size_t i) {
                        return static_cast<int>(n_ - run - i / run * run + i % run);
                      })));
  }
}

TEST_F(IrregularTrafficTest, RunsAreFoldedWhereTheyLieEvenIfAllKeysAreEqual) {
  for (const std::size_t run : {n_, n_ / 2, std::size_t{1}}) {
    const Vector<int> keys = tabulated([&](std::size_t i) { return i / run; });
    const Vector<int> ones = tabulated([](std::size_t) { return 1; });
    Vector<int> distinct, sums, scanned(n_);
    const Meter meter;
    skepu::ReduceByKey(std::plus<int>())(distinct, sums, keys, ones);
    skepu::ScanByKey(std::plus<int>())(scanned, keys, ones);
    EXPECT_LE(meter.bytes(), kSlack);
    for (const Vector<int>* v : {&keys, &ones}) EXPECT_LE(bytesHeldOf(*v), kShare + kSlack);
    EXPECT_TRUE(holds(sums, std::vector<int>(n_ / run, static_cast<int>(run))));
    EXPECT_TRUE(
        holds(scanned, tabulate(n_, [&](std::size_t i) { return static_cast<int>(i % run + 1); })));
  }
}

TEST_F(IrregularTrafficTest, ScatterSendsOnlyTheSumsForOtherRanksElements) {
  const Vector<int> positions = tabulated([&](std::size_t i) { return (i + 5) % n_; });
  Vector<int> target = tabulated(std::identity());
  const Meter meter;
  skepu::Scatter([](skepu::Target<int> to, int at) { to.put(at, at); }, std::plus<int>())(
      target, positions);
  EXPECT_LE(meter.bytes(), kSlack);
  EXPECT_LE(bytesHeldOf(target), kShare + kSlack);
  EXPECT_TRUE(holds(target, tabulate(n_, [](std::size_t i) { return static_cast<int>(2 * i); })));
}

class DeviceTrafficTest : public DeviceTest {};

/// An MPI sends short and long messages in different ways.
TEST_F(DeviceTrafficTest, HalosAreStagedUnlessMpiTakesDeviceMemory) {
  REQUIRE(needRanks());
  const char* said = std::getenv("SKEPU_CUDA_AWARE_MPI");
  const auto spec = skepu::BackendSpec(kCuda).setDevices(1);
  for (const int radius : {8, 40'000}) {
    Vector<int> a = sharedOut(200'000 * rankCount(), spec), b(a.size());
    subtractEnds(spec, b, a, radius, false);
    add(spec, a, a, 1);
    takeMoved();
    const Meter meter;
    subtractEnds(spec, b, a, radius, false);
    const std::size_t halos = neighbours() * static_cast<std::size_t>(radius) * sizeof(int);
    const bool isDirect = said != nullptr ? *said == '1' : meter.bytesFromDevices() != 0;
    EXPECT_EQ(meter.bytes(), halos);
    EXPECT_EQ(meter.bytesFromDevices(), isDirect ? halos : 0);
    EXPECT_EQ(takeMoved(), (isDirect ? Moved{} : Moved{.up = halos, .down = halos}));
    const auto last = static_cast<int>(a.size() - 1);
    EXPECT_TRUE(holds(b, tabulate(a.size(), [&](std::size_t step) {
                        const auto i = static_cast<int>(step);
                        return std::max(i - radius, 0) - std::min(i + radius, last);
                      })));
    RecordProperty("direct", isDirect ? "yes" : "no");
  }
}

class LargeTrafficTest : public RanksTest {};

TEST_F(LargeTrafficTest, MessageMayExceedWhatAnIntCounts) {
  REQUIRE(needLargeRun());
  constexpr std::size_t kLength = (std::size_t{1} << 29) + 1001;
  Vector<int> v(kLength);
  skepu::external([&] { std::iota(v.data(), v.data() + kLength, 0); }, skepu::write(v));
  const Meter meter;
  const auto values = v.read();
  EXPECT_EQ(meter.messages(), ownRank() == 0 ? rankCount() - 1 : 0);
  std::size_t right = 0;
  for (std::size_t i = 0; i < kLength; ++i) right += values[i] == static_cast<int>(i) ? 1 : 0;
  EXPECT_EQ(right, kLength);
}

}  // namespace
}  // namespace support
