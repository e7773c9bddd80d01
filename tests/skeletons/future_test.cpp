// A Future has the bits of the ordinary call, and reaches later calls with no wait.
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Future;
using skepu::Matrix;
using skepu::Vector;
using std::size_t;

namespace future {

SKEPU_FUNCTION Affine compose(Affine first, Affine then) {
  return {then.a * first.a, then.a * first.b + then.b};
}
SKEPU_FUNCTION int larger(int a, int b) { return a < b ? b : a; }
SKEPU_FUNCTION int mixed(int x, int seed) { return (x + seed) % 7; }
SKEPU_FUNCTION double widened(int x, double offset) { return x + offset / 2; }
SKEPU_FUNCTION skepu::multiple<int, int> moments(int x) { return skepu::ret(x, x * x); }
SKEPU_FUNCTION int spread(int x, const skepu::multiple<int, int>& sums) {
  return x + sums.get<1>() - sums.get<0>();
}
SKEPU_FUNCTION int ofRegion(skepu::Region1D<int> r, int offset) { return r(-1) + r(1) + offset; }
SKEPU_FUNCTION int ofPool(skepu::Pool1D<int> p, int offset) { return p(0) * p(1) + offset; }
SKEPU_FUNCTION int ofPair(int v, int h, int offset) { return v * h + offset; }
SKEPU_FUNCTION void pin(skepu::Vec<int> all, int value) { all(1) = value; }

/// Holds an emulated device up while it is set.
std::atomic<bool> isHeld;

/// Takes long on 0, and faults on a negative number.
struct Slow {
  SKEPU_FUNCTION int operator()(int x) const {
#ifdef __CUDA_ARCH__
    for (int i = 0; i < 300 && x <= 0; ++i) __nanosleep(1'000'000);
    if (x < 0) return *reinterpret_cast<volatile int*>(static_cast<std::uintptr_t>(-4 * x));
#else
    for (int i = 0; i < 5000 && x <= 0 && isHeld; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (x < 0) throw std::domain_error("negative");
#endif
    return x;
  }
};

auto sumOn(const skepu::BackendSpec& spec) {
  return skepu::Reduce(std::plus<int>()).setBackend(spec);
}
auto addOn(const skepu::BackendSpec& spec) {
  return skepu::Map<1>(std::plus<int>()).setBackend(spec);
}
skepu::BackendSpec onDevice(size_t index) {
  return skepu::BackendSpec(kCuda).setDeviceList({index});
}

}  // namespace future

namespace {

class FutureTest : public BackendTest {
 protected:
  template <class Skeleton, class... Args>
  static auto start(Skeleton&& skeleton, const Args&... args) {
    auto result = skeleton.setBackend(spec()).async(args...);
    noteRun(spec(), skeleton.lastBackend());
    return result;
  }

  static Future<int> sumOf(const Vector<int>& values) {
    return start(skepu::Reduce(std::plus<int>()), values);
  }
};
INSTANTIATE_FOR(everyBackend(), FutureTest);

TEST_P(FutureTest, HasTheBitsOfTheFoldAndHandsThemOn) {
  auto minus = skepu::Map<1>(std::minus<float>());
  for (const size_t n : kSizes) {
    const auto x = randomValues<float>(n);
    const float total = n == 0 ? 0 : referenceFold<float>(x.data(), n);
    const auto rests = tabulate(n, [&](size_t i) { return x[i] - total; });
    const Vector<float> v(x);
    Vector<float> out(n);
    auto sum = skepu::Reduce(std::plus<float>());
    const Future<float> first = start(sum, v);
    const Future<float> second = start(sum.setStartValue(0.1F), minus.lazy(v, first));
    EXPECT_TRUE(holds(run(minus, out, v, first), rests));
    EXPECT_TRUE(
        sameBits(second.get(), n == 0 ? 0.1F : 0.1F + referenceFold<float>(rests.data(), n)));
    EXPECT_TRUE(sameBits(first.get(), total));
  }
}

TEST_P(FutureTest, StartValueComesOnceAndFirstInARange) {
  const auto maps = randomValues<Affine>(3000);
  const Vector<Affine> v(maps);
  const Affine first{3, 5};
  auto compose = skepu::Reduce(skepu::fn<future::compose>).setStartValue(first);
  for (const std::ptrdiff_t length : {0, 1, 33, 2990}) {
    const Affine expected =
        std::accumulate(maps.begin() + 7, maps.begin() + 7 + length, first,
                        [](Affine left, Affine right) { return referenceOperator(left, right); });
    EXPECT_TRUE(sameBits(start(compose, v.begin() + 7, v.begin() + 7 + length).get(), expected));
  }
}

TEST_P(FutureTest, HoldsSeveralResults) {
  const Vector<int> v{1, 2, 3};
  auto moments = skepu::MapReduce(skepu::fn<future::moments>, std::plus<int>());
  const auto sums = start(moments.setStartValue({100, 1000}), v);
  Vector<int> out(3);
  EXPECT_TRUE(holds(run(skepu::Map<1>(skepu::fn<future::spread>), out, v, sums), {909, 910, 911}));
  const auto [sum, squares] = sums.get();
  EXPECT_EQ(sum, 106);
  EXPECT_EQ(squares, 1014);
}

TEST_P(FutureTest, ComesFromTwoOperators) {
  const Matrix<int> m(2, 3, std::vector<int>{1, 2, 3, 4, 5, 6});
  auto largestSum = skepu::Reduce(std::plus<int>(), skepu::fn<future::larger>);
  const Future<int> ofRows = start(largestSum, m);
  const Future<int> ofColumns = start(largestSum.setReduceMode(skepu::ReduceMode::ColWise), m);
  EXPECT_EQ(start(largestSum, Vector<int>{1, 2, 4}).get(), 7);
  EXPECT_EQ(ofRows.get(), 15);
  EXPECT_EQ(ofColumns.get(), 9);
}

TEST_P(FutureTest, ReachesEveryKindOfCall) {
  const Vector<int> v{1, 2, 3, 4}, two{1, 2};
  const Future<int> ten = sumOf(v);
  Vector<int> out(4), pooled(2);
  auto stencil = skepu::MapOverlap(skepu::fn<future::ofRegion>);
  stencil.setOverlap(1).setEdgeMode(skepu::Edge::Cyclic);
  EXPECT_TRUE(holds(run(stencil, out, v, ten), {16, 14, 16, 14}));
  EXPECT_TRUE(
      holds(run(skepu::MapPool(skepu::fn<future::ofPool>).setPoolSizeAndStride(2), pooled, v, ten),
            {12, 22}));

  Matrix<int> table(2, 4);
  EXPECT_TRUE(holds(run(skepu::MapPairs<1, 1>(skepu::fn<future::ofPair>), table, two, v, ten),
                    {11, 12, 13, 14, 12, 14, 16, 18}));
  auto rowSums = skepu::MapPairsReduce<1, 1>(skepu::fn<future::ofPair>, std::plus<int>());
  EXPECT_TRUE(holds(run(rowSums, pooled, two, v, ten), {50, 60}));

  const auto raised = skepu::Map<1>(std::plus<int>()).lazy(v, ten);
  EXPECT_TRUE(holds(run(skepu::Scan(std::plus<int>()), out, raised), {11, 23, 36, 50}));
  skepu::Call(skepu::fn<future::pin>).setBackend(spec())(out, ten);
  EXPECT_TRUE(holds(out, {11, 10, 36, 50}));

  Vector<double> halves(2);
  EXPECT_TRUE(
      holds(run(skepu::Map<1>(skepu::fn<future::widened>), halves, two, sumOf(two)), {2.5, 3.5}));
}

TEST_P(FutureTest, MayReplaceTheOneThatItsCallReads) {
  const std::vector<int> x = countingFrom(0, 1025);
  const Vector<int> v(x);
  auto next = skepu::MapReduce<1>(skepu::fn<future::mixed>, std::plus<int>());
  Future<int> seed(3);
  int expected = 3;
  for (int turn = 0; turn < 20; ++turn) {
    seed = start(next.setStartValue(turn), v, seed);
    int sum = turn;
    for (const int value : x) sum += (value + expected) % 7;
    expected = sum;
  }
  EXPECT_EQ(seed.get(), expected);
}

TEST_P(FutureTest, ManyLiveAtOnceAndAnyMayEndEarly) {
  constexpr int kCount = 300;
  auto add = future::addOn(spec());
  Vector<int> v(3, 0), totals(2, 0);
  std::vector<Future<int>> kept;
  for (int i = 0; i < kCount; ++i) {
    add(v, v, 1);
    add(totals, totals, sumOf(v));
    kept.push_back(sumOf(v));
  }
  EXPECT_TRUE(holds(totals, std::vector<int>(2, 3 * kCount * (kCount + 1) / 2)));
  int expected = 0;
  for (const Future<int>& sum : kept) EXPECT_EQ(sum.get(), expected += 3);
}

TEST(FutureOnTheHostTest, MayBeAssignedThoughItsValueHasItsOwnAssignment) {
  using Pair = std::pair<int, int>;
  const auto ends = skepu::Reduce([](Pair a, Pair b) { return Pair(a.first, b.second); });
  Future<Pair> both;
  EXPECT_EQ(both.get(), Pair(0, 0));
  both = ends.async(Vector<Pair>{{1, 2}, {3, 4}});
  EXPECT_EQ(both.get(), Pair(1, 4));
}

class DeviceFutureTest : public DeviceTest {
 protected:
  const skepu::BackendSpec one_ = future::onDevice(0);
};

TEST_F(DeviceFutureTest, EachCallIsOneLaunchAndNothingMoves) {
  Vector<int> v(100'000, 1);
  auto sum = future::sumOn(one_).setStartValue(5);
  auto add = future::addOn(one_);
  add(v, v, 0);
  skepu::resetTransferStats();
  const Future<int> total = sum.async(v);
  add(v, v, total);
  add(v, v, Future<int>(-100'004));
  EXPECT_EQ(sum.async(v).get(), 200'005);
  EXPECT_EQ(total.get(), 100'005);
  EXPECT_EQ(skepu::transferStats().launches, 4U);
  EXPECT_EQ(takeMoved(), Moved{});
}

TEST_F(DeviceFutureTest, HostDoesNotWaitBeforeGet) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  auto slowSum = skepu::MapReduce(future::Slow(), std::plus<int>()).setBackend(one_);
  auto add = future::addOn(one_);
  Vector<int> v{5, 0, 2}, out(3);
  const auto queueAll = [&] {
    const Future<int> total = slowSum.async(v);
    add(out, v, total);
    return future::sumOn(one_).async(add.lazy(out, total));
  };
  queueAll();  // The first launch of a kernel may wait.
  skepu::wait();

  using Clock = std::chrono::steady_clock;
  future::isHeld = true;
  const auto begin = Clock::now();
  const Future<int> last = queueAll();
  EXPECT_LT(Clock::now() - begin, std::chrono::milliseconds(100));
  future::isHeld = false;
  EXPECT_EQ(last.get(), 7 + 6 * 7);
}

TEST_F(DeviceFutureTest, FaultReachesGetAndAHostCall) {
  IN_FRESH_PROCESS("SKEPU_SYNC=0");
  const LogCapture log;
  auto slowSum = skepu::MapReduce(future::Slow(), std::plus<int>()).setBackend(one_);
  const Future<int> good = slowSum.setLabel("good").async(Vector<int>{1, 2});
  ASSERT_EQ(good.get(), 3);
  const Vector<int> v{1, -1, 3};
  future::isHeld = true;
  const Future<int> bad = slowSum.setLabel("bad").async(v);
  future::isHeld = false;
  EXPECT_ERROR(skepu::DeviceError, bad.get(),
               "during a wait for a Future. In flight: MapReduce \"bad\".");
  EXPECT_THROW((void)bad.get(), skepu::DeviceError);
  Vector<int> out(3);
  EXPECT_THROW(future::addOn(kCpu)(out, v, bad), skepu::DeviceError);
  EXPECT_TRUE(holds(future::addOn(kCpu)(out, v, good), {4, 2, 6}));
}

TEST_F(DeviceFutureTest, HasNoSayInWhereACallRuns) {
  const Vector<int> small{1, 2, 3};
  Vector<int> out(3);
  auto add = future::addOn(kAuto);
  EXPECT_TRUE(holds(add(out, small, future::sumOn(one_).async(Vector<int>(10, 1))), {11, 12, 13}));
  EXPECT_EQ(add.lastBackend().getType(), kCpu);
  EXPECT_EQ(takeMoved(), Moved{});
}

TEST_F(DeviceFutureTest, ServesATunedSkeletonAndItsTuning) {
  const Vector<int> v(2000, 1);
  auto sum = skepu::MapReduce<1>(std::plus<int>(), std::plus<int>());
  const Future<int> total = future::sumOn(one_).async(v);
  sum.tuneOn(v, total);
  EXPECT_EQ(sum.async(v, total).get(), 2000 * 2001);
}

class DeviceFutureThreadsTest : public DeviceFutureTest {};

TEST_F(DeviceFutureThreadsTest, ThreadsShareOne) {
  const Vector<int> v(1000, 1);
  const Future<int> total = future::sumOn(one_).async(v);
  const auto sum = skepu::MapReduce<1>(std::plus<int>(), std::plus<int>()).setBackend(one_);
  const auto use = [&] {
    for (int i = 0; i < 20; ++i) EXPECT_EQ(sum.async(v, total).get(), 1000 * 1001);
    EXPECT_EQ(total.get(), 1000);
  };
  std::thread other(use);
  use();
  other.join();
}

class SeveralFutureTest : public SeveralTest {};

TEST_F(SeveralFutureTest, GoesStraightToEachOtherDeviceOnce) {
  auto add = future::addOn(onAllDevices());
  Vector<int> v(10'000, 0);
  add(v, v, 0);
  takeMoved();
  for (int turn = 1; turn <= 3; ++turn) {
    const Future<int> total = future::sumOn(future::onDevice(1)).async(Vector<int>(100, turn));
    add(v, v, total);
    add(v, v, total);
    EXPECT_EQ(takeMoved(), (Moved{0, 0, (count() - 1) * sizeof(int)}));
  }
  EXPECT_TRUE(holds(v, std::vector<int>(10'000, 1200)));
}

class CappedFutureTest : public CappedTest {};

TEST_F(CappedFutureTest, StreamedCallsGiveAndTakeOne) {
  const skepu::BackendSpec spec = future::onDevice(0);
  Vector<int> v(percent(250), 0);
  future::addOn(spec)(v, v, future::sumOn(spec).async(Vector<int>{1, 2}));
  EXPECT_EQ(future::sumOn(spec).async(v).get(), 3 * static_cast<int>(v.size()));
}

}  // namespace
}  // namespace support
