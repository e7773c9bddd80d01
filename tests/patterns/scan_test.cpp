// Scans follow one order of operations, in every mode and on every back end.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::ShapeError;
using skepu::Vector;

class ScanTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), ScanTest);

/// Round each of the host's and the GPU's tiles, and with two levels of tiles above those.
constexpr std::size_t kLengths[] = {
    0,    1,    2,    3,    4,    5,    31,   32,   33,    127,    128,     129,     1023,
    1024, 1025, 2048, 4096, 8191, 8192, 8193, 9000, 16384, 65'537, 262'144, 270'341, 1'000'003};

template <class T>
std::vector<T> exclusiveOf(std::vector<T> inclusive, const std::optional<T>& start) {
  if (inclusive.empty()) return inclusive;
  inclusive.pop_back();
  for (T& prefix : inclusive) prefix = start ? referenceOperator(*start, prefix) : prefix;
  inclusive.insert(inclusive.begin(), start.value_or(T{}));
  return inclusive;
}

template <class E>
void expectEveryMode(const skepu::BackendSpec& spec, const std::vector<E>& values,
                     Folded<E> start) {
  SCOPED_TRACE(values.size());
  const auto inclusive = referenceScan<Folded<E>>(values);
  const Vector<E> in(values);
  Vector<Folded<E>> out(values.size());
  scan(spec, out, in, Mode::Inclusive, start);
  EXPECT_TRUE(holds(out, inclusive));
  scan(spec, out, in, Mode::Exclusive);
  EXPECT_TRUE(holds(out, exclusiveOf<Folded<E>>(inclusive, std::nullopt)));
  scan(spec, out, in, Mode::Exclusive, start);
  EXPECT_TRUE(holds(out, exclusiveOf<Folded<E>>(inclusive, start)));
}

TEST_P(ScanTest, FloatsHaveThePromisedBits) {
  for (const std::size_t n : kLengths) expectEveryMode(spec(), randomValues<float>(n), 0.1F);
}

TEST_P(ScanTest, OperatorSeesOnlyNeighboursInOrder) {
  takeInvalidJoins();
  for (const std::size_t n : kLengths) {
    const auto spans = tabulate(n, [](std::size_t i) {
      return Span{static_cast<std::uint32_t>(i + 1), static_cast<std::uint32_t>(i + 2), 0};
    });
    expectEveryMode(spec(), spans, Span{0, 1, 0});
  }
  EXPECT_EQ(takeInvalidJoins(), 0u);
}

TEST_P(ScanTest, IntegersAreRightInEveryMode) {
  for (const std::size_t n : kLengths) expectEveryMode(spec(), randomValues<std::uint8_t>(n), 7);
}

TEST_P(ScanTest, RunningValueHasTheOperatorsType) {
  for (const std::size_t n : {300, 4097, 100'003}) {
    const Vector<std::uint8_t> in(n, 200);
    Vector<std::int64_t> out(n);
    scan(spec(), out, in);
    EXPECT_TRUE(
        holds(out, tabulate(n, [](std::size_t i) -> std::int64_t { return 200 * by(i + 1); })));
  }
}

TEST_P(ScanTest, StartValueEntersEachResultOnce) {
  Vector<float> v(1000, 1);
  scan(spec(), v, v, Mode::Exclusive, 100);
  EXPECT_TRUE(holds(v, tabulate(1000, [](std::size_t i) { return static_cast<float>(100 + i); })));
}

TEST_P(ScanTest, WorksInPlace) {
  Vector<float> few{5, 1, 2, 7};
  scan(spec(), few, few, Mode::Exclusive);
  EXPECT_TRUE(holds(few, {0, 5, 6, 8}));
  const auto values = randomValues<float>(300'007);
  Vector<float> v(values);
  scan(spec(), v, v);
  const auto once = referenceScan<float>(values);
  scan(spec(), v, v, Mode::Exclusive);
  EXPECT_TRUE(holds(v, exclusiveOf<float>(referenceScan<float>(once), std::nullopt)));
}

TEST_P(ScanTest, RangeAtAnyOffsetLeavesTheRestAlone) {
  for (const std::size_t n : {997, 16384}) {
    const auto values = randomValues<float>(n + 4);
    const Vector<float> in(values);
    for (const auto& [outStart, inStart] : {std::pair{1, 0}, {0, 1}, {3, 2}, {1, 1}}) {
      Vector<float> out(n + 4, -1);
      Scanned<float>::range(spec(), out.begin() + outStart, out.begin() + outStart + by(n),
                            in.begin() + inStart);
      std::vector<float> expected(n + 4, -1);
      const std::vector<float> part(values.begin() + inStart, values.begin() + inStart + by(n));
      std::ranges::copy(referenceScan<float>(part), expected.begin() + outStart);
      EXPECT_TRUE(holds(out, expected));
    }
  }
}

TEST_P(ScanTest, ShortInputIsRefusedAndChangesNothing) {
  Vector<float> out{1, 2, 3};
  EXPECT_ERROR(ShapeError, scan(spec(), out, Vector<float>(2)), "skepu::Scan",
               "argument 3 has 2 elements but the call needs 3");
  EXPECT_TRUE(holds(out, {1, 2, 3}));
}

class ScanLargeTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), ScanLargeTest);

/// Beyond the host's caches, and with three levels above a GPU's tiles.
TEST_P(ScanLargeTest, HasTheSameBitsInEveryRun) {
  const auto values = tabulate((std::size_t{9} << 20) + 5, [](std::size_t i) {
    constexpr float kCycle[] = {1e8F, 0.1F, -1e8F, 0.3F, 7};
    return kCycle[i % 5];
  });
  const auto inclusive = referenceScan<float>(values);
  const Vector<float> in(values);
  Vector<float> out(values.size());
  for (int run = 0; run < 3; ++run) {
    scan(spec(), out, in);
    EXPECT_TRUE(holds(out, inclusive));
  }
  scan(spec(), out, in, Mode::Exclusive, 2);
  EXPECT_TRUE(holds(out, exclusiveOf<float>(inclusive, 2)));
  out = in;
  scan(spec(), out, out);
  EXPECT_TRUE(holds(out, inclusive));
}

class DeviceScanTest : public DeviceTest {};

TEST_F(DeviceScanTest, OneDeviceTakesOneLaunchAndKeepsTheResult) {
  const Vector<float> in(randomValues<float>(100'000));
  Vector<float> out(in.size());
  scan(skepu::BackendSpec(kCuda).setDevices(1), out, in);
  EXPECT_EQ(skepu::transferStats().launches, 1u);
  EXPECT_EQ(takeMoved(), (Moved{.up = 400'000}));
}

class SeveralScanTest : public SeveralTest {};

TEST_F(SeveralScanTest, RepeatedScansMoveOnlyScalars) {
  Vector<float> v(randomValues<float>(100'003));
  scan(onAllDevices(), v, v);
  takeMoved();
  scan(onAllDevices(), v, v);
  EXPECT_EQ(lastRun().devices(), count());
  EXPECT_EQ(takeMoved(), Moved{});
}

class CappedScanTest : public CappedTest {};

TEST_F(CappedScanTest, StreamedInputGoesUpTwiceAndTheResultsComeDownOnce) {
  const auto values = randomValues<float>(1 << 20);
  Vector<float> v(values);
  scan(kCuda, v, v);
  EXPECT_EQ(takeMoved(), (Moved{.up = 8 << 20, .down = 4 << 20}));
  EXPECT_TRUE(holds(v, referenceScan<float>(values)));
}

}  // namespace
}  // namespace support
