// How a call is spread over several devices, and what moves. The suites over every back end check
// the values of each form of call there.
#include <functional>
#include <thread>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::BackendSpec;
using skepu::Matrix;
using skepu::Vector;
using Positions = std::vector<std::size_t>;

constexpr std::size_t kShare = 1 << 18;
constexpr std::size_t kShareBytes = kShare * sizeof(int);

class SeveralDevicesTest : public SeveralTest {};

BackendSpec upTo(std::size_t devices) { return BackendSpec(kCuda).setDevices(devices); }

TEST_F(SeveralDevicesTest, EachHoldsAndReceivesOnlyItsWindow) {
  const std::size_t n = count() * kShare;
  const auto before = tabulate(count(), bytesOnDevice);
  const Vector<int> in(countingFrom(0, n));
  Vector<int> out(n);
  add(kCuda, out, in, 1);
  EXPECT_EQ(lastRun().devices(), count());
  for (std::size_t d = 0; d < count(); ++d)
    EXPECT_EQ(bytesOnDevice(d) - before[d], 2 * kShareBytes);
  EXPECT_TRUE(holds(out, countingFrom(1, n)));
  EXPECT_EQ(takeMoved(), (Moved{.up = n * sizeof(int), .down = n * sizeof(int)}));
}

TEST_F(SeveralDevicesTest, SmallCallUsesFewerAndTheLimitHolds) {
  const auto usedFor = [](const BackendSpec& spec, std::size_t n) {
    EXPECT_EQ(fold(spec, Vector<int>(n, 1)), by(n));
    return lastRun().devices();
  };
  EXPECT_EQ(usedFor(kCuda, 1000), 1u);
  EXPECT_EQ(usedFor(kCuda, 300'000), 2u);
  EXPECT_EQ(usedFor(upTo(1), 1 << 22), 1u);
  EXPECT_EQ(usedFor(upTo(2), 1 << 22), 2u);
  EXPECT_EQ(usedFor(upTo(1000), 1 << 22), count());
  EXPECT_EQ(usedFor(onAllDevices(), 1000), count());
  EXPECT_EQ(usedFor(onAllDevices(), 1), 1u);
}

TEST_F(SeveralDevicesTest, ListNamesTheDevicesAndTheirOrder) {
  const std::size_t last = count() - 1;
  const std::size_t before = bytesOnDevice(0);
  Vector<int> v(countingFrom(0, 1024));
  add(BackendSpec(kCuda).setDeviceList({last}), v, v, 1);
  EXPECT_EQ(lastRun().deviceList(), Positions{last});
  EXPECT_EQ(bytesOnDevice(0), before);
  EXPECT_EQ(fold(kCuda, v), 1024 * 1025 / 2);
  EXPECT_EQ(lastRun().deviceList(), Positions{last}) << "a small call goes to its data";

  add(BackendSpec(kCuda).setDeviceList(Positions{last, 0}), v, v, 1);
  EXPECT_EQ(lastRun().deviceList(), (Positions{0, last}));
  takeMoved();
  Fold<int>::range(BackendSpec(kCuda).setDeviceList({0}), v.begin() + 512, v.end());
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_TRUE(holds(v, countingFrom(2, 1024)));
}

TEST_F(SeveralDevicesTest, ListOfADeviceThatDoesNotExistIsRefused) {
  Vector<int> v{1, 2};
  EXPECT_ERROR(skepu::BackendError,
               add(BackendSpec(kCuda).setDeviceList(Positions{0, count()}), v, v, 1), "skepu::Map",
               "device " + std::to_string(count()), "setDeviceList accepts",
               "0 to " + std::to_string(count() - 1));
  EXPECT_TRUE(holds(v, {1, 2}));
}

TEST_F(SeveralDevicesTest, FoldIsOneLaunchOnEachWhereverItIsCut) {
  const auto values = randomValues<float>(3'000'017);
  EXPECT_TRUE(sameBits(fold(kCuda, Vector<float>(values)),
                       referenceFold<float>(values.data(), values.size())));
  EXPECT_EQ(skepu::transferStats().launches, count());
}

/// Runs `round` until the data has settled, and gives what three more rounds move.
Moved movedOnceSettled(const std::function<void()>& round) {
  round();
  round();
  takeMoved();
  for (int i = 0; i < 3; ++i) round();
  return takeMoved();
}

TEST_F(SeveralDevicesTest, LoopOverRangesAndStridesMovesNothing) {
  constexpr std::size_t kCount = 1'000'003;
  for (const BackendSpec& spec : {BackendSpec(kCuda), BackendSpec(kHybrid)}) {
    Vector<int> a(countingFrom(0, kCount)), b(kCount);
    std::int64_t rounds = 0;
    const auto round = [&] {
      add(spec, b, a, 1);
      Add<int>::range(spec, a.begin() + 1, a.end() - 1, b.begin() + 1, 0);
      Add<int>::range(spec, b.begin(), b.end(), a.begin(), 0, -1, -1);
      Add<int>::range(spec, b.begin(), b.begin() + kCount / 4, b.begin(), 0, 3, 3);
      EXPECT_EQ(Fold<int>::range(spec, b.end() - 3, b.end() - 1), 2 * (by(kCount) + ++rounds) - 5);
    };
    EXPECT_EQ(movedOnceSettled(round), Moved{}) << spec.getType();
  }
}

TEST_F(SeveralDevicesTest, LoopOverAMatrixAndItsRowsMovesNothing) {
  constexpr std::size_t kRows = 1001, kCols = 997;
  for (const BackendSpec& spec : {BackendSpec(kCuda), BackendSpec(kHybrid)}) {
    Matrix<float> m(kRows, kCols, 0.f);
    const Vector<float> ones(kCols, 1.f);
    Vector<float> sums(kRows), products(kRows);
    const auto round = [&] {
      increase(spec, m, 1);
      Fold<float>::lines(spec, Axis::Rows, sums, m);
      multiply(spec, products, m, ones);
      EXPECT_EQ(fold(spec, sums), fold(spec, products));
    };
    EXPECT_EQ(movedOnceSettled(round), Moved{}) << spec.getType();
    EXPECT_TRUE(holds(sums, std::vector<float>(kRows, 5 * kCols)));
  }
}

TEST_F(SeveralDevicesTest, ShiftedRangesMoveOnlyTheElementsAtTheCuts) {
  constexpr std::size_t kCount = 1'000'003;
  Vector<int> a(kCount, 1), b(kCount, 1);
  const auto round = [&] {
    Add<int>::range(kCuda, a.begin(), a.end() - 1, b.begin() + 1, 1);
    Add<int>::range(kCuda, b.begin(), b.end() - 1, a.begin() + 1, 1);
  };
  EXPECT_EQ(movedOnceSettled(round), (Moved{.between = (count() - 1) * 6 * sizeof(int)}));
  EXPECT_EQ(std::as_const(b)(kCount / 2), 11);
}

TEST_F(SeveralDevicesTest, ColumnsOfATallMatrixMoveOnlyPartialResults) {
  constexpr std::size_t kRows = 1024, kCols = 256;
  const auto values = randomValues<float>(count() * kRows * kCols);
  Matrix<float> m(count() * kRows, kCols, values);
  Vector<float> sums(kCols);
  const auto round = [&] {
    increase(kCuda, m, 0);
    Fold<float>::lines(kCuda, Axis::Columns, sums, m);
    EXPECT_EQ(lastRun().devices(), count());
  };
  EXPECT_EQ(movedOnceSettled(round), (Moved{.between = 3 * (count() - 1) * kCols * sizeof(float)}));
  EXPECT_TRUE(holds(sums, tabulate(kCols, [&](std::size_t j) {
                      return referenceFold<float>(&values[j], count() * kRows, kCols);
                    })));
}

TEST_F(SeveralDevicesTest, ManyPartialResultsAreFoldedAgainBeforeTheyMove) {
  constexpr std::size_t kCols = 40'000;
  const std::size_t rows = count() * 410;  // Slabs of 8 rows, whose sums are as large as they are.
  skepu::Matrix<std::uint8_t> m(rows, kCols, 1);
  m(rows / 2, 7) = 11;
  Vector<std::int64_t> sums(kCols);
  Fold<std::uint8_t>::lines(kCuda, Axis::Columns, sums, m, 100);
  EXPECT_LT(takeMoved().between, m.size() / 3);
  EXPECT_TRUE(
      holds(sums, tabulate(kCols, [&](std::size_t j) { return by(rows) + (j == 7 ? 110 : 100); })));
}

TEST_F(SeveralDevicesTest, ColumnsOfAShortMatrixMoveEachBandOnce) {
  const Matrix<float> m(3, 500'000, std::vector<float>(1'500'000, 2));
  Vector<float> sums(500'000);
  for (int call = 0; call < 2; ++call) Fold<float>::lines(kCuda, Axis::Columns, sums, m);
  EXPECT_EQ(lastRun().devices(), count());
  EXPECT_EQ(takeMoved(), (Moved{.up = m.size() * sizeof(float)}));
  EXPECT_TRUE(holds(sums, std::vector<float>(500'000, 6)));
}

/// Spreads what the first device has, gathers it again, and gives the bytes of each.
std::pair<Moved, Moved> spreadAndGather(std::size_t devices) {
  Vector<int> v(countingFrom(0, devices * kShare));
  add(upTo(1), v, v, 1);
  takeMoved();
  add(kCuda, v, v, 1);
  const Moved spread = takeMoved();
  add(upTo(1), v, v, 1);
  const Moved gathered = takeMoved();
  EXPECT_TRUE(holds(v, countingFrom(3, v.size())));
  return {spread, gathered};
}

TEST_F(SeveralDevicesTest, NewSplitMovesOnlyWhatIsMissingAndDirectly) {
  const Moved expected{.between = (count() - 1) * kShareBytes};
  EXPECT_EQ(spreadAndGather(count()), std::pair(expected, expected));
}

TEST_F(SeveralDevicesTest, WithoutLinksTheDataGoesThroughTheHost) {
  IN_FRESH_PROCESS("SKEPU_PEER_COPIES=0");
  const std::size_t bytes = (count() - 1) * kShareBytes;
  const Moved expected{.up = bytes, .down = bytes};
  EXPECT_EQ(spreadAndGather(count()), std::pair(expected, expected));
}

TEST_F(SeveralDevicesTest, ReadOnlyProxyIsCopiedOnceToEach) {
  const std::size_t n = count() * kShare;
  Vector<int> table(countingFrom(0, n)), out(n);
  for (int call = 0; call < 2; ++call) repeatTable(kCuda, out, table);
  EXPECT_EQ(takeMoved(), (Moved{.up = count() * n * sizeof(int)}));
  add(kCuda, table, table, 1);
  for (int call = 0; call < 2; ++call) repeatTable(kCuda, out, table);
  EXPECT_EQ(takeMoved(), (Moved{.between = (count() - 1) * n * sizeof(int)}));
  EXPECT_TRUE(holds(out, countingFrom(1, n)));
}

TEST_F(SeveralDevicesTest, WrittenVecKeepsItsCallOnOneDevice) {
  const std::size_t n = count() * kShare;
  for (const skepu::Backend::Type type : {kCuda, kHybrid}) {
    Vector<int> in(countingFrom(-1, n)), reversed(n);
    add(onAllDevices(type), in, in, 1);
    storeReversed(onAllDevices(type), in, reversed);
    EXPECT_EQ(lastRun().devices(), 1u);
    EXPECT_TRUE(type == kCuda || lastRun().CPUPartitionRatio() == 0);
    EXPECT_TRUE(
        holds(reversed, tabulate(n, [&](std::size_t i) { return static_cast<int>(n - 1 - i); })));
  }
}

TEST_F(SeveralDevicesTest, WrittenMatRowSplitsBetweenRows) {
  for (const std::size_t rows : {count(), std::size_t{7}, std::size_t{1001}}) {
    Matrix<int> out(rows, 13), written(rows, 13, 5);
    numberRows(onAllDevices(), out, written);
    EXPECT_EQ(lastRun().devices(), count());
    EXPECT_TRUE(holds(written, countingFrom(5, written.size())));
  }
}

TEST_F(SeveralDevicesTest, SourceOfACopyMayChangeOrEndAtOnce) {
  const BackendSpec first = BackendSpec(kCuda).setDeviceList({0});
  const BackendSpec second = BackendSpec(kCuda).setDeviceList({1});
  for (int round = 0; round < 30; ++round) {
    Vector<int> source(countingFrom(0, 50'000)), out(50'000);
    add(first, source, source, round);
    add(second, out, source, 0);
    add(first, source, source, 1000);
    EXPECT_EQ(fold(first, source), 50'000 * (round + 1000 + std::int64_t{25'000}) - 25'000);
    source = Vector<int>();
    ASSERT_TRUE(holds(out, countingFrom(round, 50'000)));
  }
}

TEST_F(SeveralDevicesTest, CopyOfASpreadContainerStaysSpread) {
  Vector<int> v(countingFrom(0, 1000));
  add(onAllDevices(), v, v, 1);
  takeMoved();
  EXPECT_EQ(fold(kCuda, Vector<int>(v)), 500'500);
  EXPECT_EQ(takeMoved(), Moved{});
}

/// The bytes that each device gets of `v`, which it has not held before.
std::vector<double> sharesOf(const Vector<int>& v) {
  EXPECT_EQ(fold(onAllDevices(), v), by(v.size()));
  return tabulate(skepu::devices().size(), [&](std::size_t d) {
    return static_cast<double>(bytesOnDevice(d)) / static_cast<double>(v.size() * sizeof(int));
  });
}

TEST_F(SeveralDevicesTest, FasterDeviceGetsMore) {
  IN_FRESH_PROCESS(devicesLikeThese(3), "SKEPU_DEVICE_SPEEDS=1,2,5");
  const std::vector<double> shares = sharesOf(Vector<int>(1'000'003, 1));
  EXPECT_NEAR(shares[0], 0.125, 0.003);
  EXPECT_NEAR(shares[1], 0.25, 0.006);
  EXPECT_NEAR(shares[2], 0.625, 0.006);
}

TEST_F(SeveralDevicesTest, SmallerDeviceGetsWhatItCanHold) {
  IN_FRESH_PROCESS(devicesLikeThese(3), "SKEPU_DEVICE_MEMORY=1M,4M,4M");
  EXPECT_NEAR(sharesOf(Vector<int>(300'000, 1))[0], 1.0 / 3, 0.006) << "while all fits";
  Vector<int> a(countingFrom(0, 1'000'003)), b(1'000'003);
  const auto round = [&] {
    add(kCuda, b, a, 1);
    add(kCuda, a, b, 1);
    EXPECT_EQ(fold(kCuda, a) - fold(kCuda, b), 1'000'003);
    EXPECT_EQ(lastRun().devices(), 3u);
  };
  EXPECT_EQ(movedOnceSettled(round), Moved{});
  EXPECT_GT(bytesOnDevice(0), 900'000u);

  Vector<int> table(countingFrom(0, 300'000)), out(1000);
  repeatTable(onAllDevices(), out, table);
  EXPECT_EQ(lastRun().deviceList(), (Positions{1, 2})) << "the first cannot hold the table";
  EXPECT_TRUE(holds(out, countingFrom(0, 1000)));
}

TEST_F(SeveralDevicesTest, DeviceThatIsTooSmallNeverFailsACall) {
  IN_FRESH_PROCESS(devicesLikeThese(2), "SKEPU_DEVICE_MEMORY=40K,200K");
  Vector<int> table(countingFrom(0, 10'240)), out(100'000);
  repeatTable(onAllDevices(), out, table);
  EXPECT_TRUE(
      holds(out, tabulate(out.size(), [](std::size_t i) { return static_cast<int>(i % 10'240); })));

  Matrix<int> wide(20, 6000), written(20, 6000, 0);
  numberRows(onAllDevices(), wide, written);
  EXPECT_TRUE(holds(written, countingFrom(0, written.size())));

  for (std::size_t cols = 1100; cols < 1300; cols += 13) {
    Vector<float> sums(cols);
    Fold<float>::lines(onAllDevices(), Axis::Columns, sums, Matrix<float>(35, cols, 1.f));
    EXPECT_TRUE(holds(sums, std::vector<float>(cols, 35)));
  }
}

TEST_F(SeveralDevicesTest, DataThatOnlyJustFitsStays) {
  IN_FRESH_PROCESS(devicesLikeThese(3), "SKEPU_DEVICE_MEMORY=1M");
  const Vector<int> v(countingFrom(0, 3 * percent(100) - 1000));
  EXPECT_EQ(movedOnceSettled([&] { fold(kCuda, v); }), Moved{});
}

TEST_F(SeveralDevicesTest, CallOverARangeDoesNotUnbalanceLaterCalls) {
  Vector<int> v(count() * kShare, 1);
  Add<int>::range(kCuda, v.begin(), v.begin() + by(v.size() / 5 * 4), v.begin(), 1);
  add(kCuda, v, v, 1);
  takeMoved();
  Fold<int>::range(BackendSpec(kCuda).setDeviceList({0}), v.begin(), v.begin() + by(kShare));
  EXPECT_EQ(takeMoved(), Moved{}) << "the first device has its full share";
}

TEST_F(SeveralDevicesTest, LoopOverNestedRangesMovesNothing) {
  Vector<int> v(4'000'000, 1);
  const auto round = [&] {
    for (const std::ptrdiff_t n : {2'000'000, 2'800'000})
      Add<int>::range(kCuda, v.begin(), v.begin() + n, v.begin(), 1);
  };
  EXPECT_EQ(movedOnceSettled(round), Moved{});
}

TEST_F(SeveralDevicesTest, WindowTimesTheDevicesThatWorkedInIt) {
  Vector<int> v(1 << 20, 1);
  add(onAllDevices(), v, v, 1);
  skepu::TimerLinux_GTOD timer;
  timer.start_record_multi();
  for (int call = 0; call < 100; ++call) add(BackendSpec(kCuda).setDeviceList({1}), v, v, 1);
  timer.stop_record_multi();
  add(onAllDevices(), v, v, 1);
  timer.start_record_multi();
  timer.stop_record_multi();
  timer.start_record_multi();
  add(onAllDevices(), v, v, 1);
  timer.stop_record_multi();

  const auto busyIn = [&](int run) {
    const std::vector<double> times = timer.getDeviceTimes(run);
    return tabulate(times.size(), [&](std::size_t d) { return times[d] > 0; });
  };
  EXPECT_EQ(busyIn(0), tabulate(count(), [](std::size_t d) { return d == 1; }));
  EXPECT_EQ(busyIn(1), std::vector<bool>(count(), false));
  EXPECT_EQ(busyIn(2), std::vector<bool>(count(), true));
}

TEST_F(SeveralDevicesTest, NothingIsTimedOutsideAWindow) {
  Vector<int> v(1000, 1);
  skepu::TimerLinux_GTOD timer;
  timer.start_record_multi();
  skepu::TimerLinux_GTOD(timer).stop_record_multi();
  timer.reset();
  const double before = busyMilliseconds(0);
  timer.start();
  add(onAllDevices(), v, v, 1);
  timer.stop();
  EXPECT_EQ(busyMilliseconds(0), before);
}

class SeveralThreadsTest : public SeveralTest {};

TEST_F(SeveralThreadsTest, EachDrivesItsOwnDeviceInAWindow) {
  const Vector<int> in(countingFrom(0, 100'000));
  skepu::TimerLinux_GTOD timer;
  timer.start_record_multi();
  {
    std::vector<std::jthread> threads;
    threads.reserve(count());
    for (std::size_t d = 0; d < count(); ++d) {
      threads.emplace_back([&, d] {
        const BackendSpec mine = BackendSpec(kCuda).setDeviceList({d});
        Vector<int> out(in.size());
        timer.start();
        add(mine, out, in, 0);
        for (int call = 0; call < 100; ++call) add(mine, out, out, static_cast<int>(d));
        timer.stop();
        EXPECT_EQ(lastRun().deviceList(), Positions{d});
        EXPECT_TRUE(holds(out, countingFrom(100 * static_cast<int>(d), in.size())));
      });
    }
  }
  timer.stop_record_multi();
  for (std::size_t d = 0; d < count(); ++d) EXPECT_GT(timer.getDeviceTimes().at(d), 0);
  const Moved moved = takeMoved();
  EXPECT_EQ(moved.up + moved.between, count() * in.size() * sizeof(int));
}

}  // namespace
}  // namespace support
