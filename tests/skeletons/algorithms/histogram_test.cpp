// Histogram gives what a plain loop does.
#include <cstdint>
#include <functional>
#include <stdexcept>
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

namespace bins {

SKEPU_FUNCTION int itself(int x) { return x; }
SKEPU_FUNCTION std::uint8_t level(std::uint8_t x) { return x; }
SKEPU_FUNCTION std::int64_t shifted(int x, int shift) { return x * (std::int64_t{1} << shift); }
SKEPU_FUNCTION size_t cell(skepu::Index1D at, int x, int y, const skepu::Vec<int>& rows) {
  return 4 * static_cast<size_t>(rows(at.i % 2)) + (x < 0 ? 2 : 0) + (y < 0 ? 1 : 0);
}

}  // namespace bins

namespace {

template <class Count, class Bin>
std::vector<Count> countsOf(const std::vector<Bin>& found, size_t bins) {
  std::vector<Count> counts(bins);
  for (const std::int64_t bin : found) {
    if (bin >= 0 && static_cast<size_t>(bin) < bins) ++counts[static_cast<size_t>(bin)];
  }
  return counts;
}

auto byValue() { return skepu::Histogram(skepu::fn<bins::itself>); }

class HistogramTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), HistogramTest);

TEST_P(HistogramTest, OverwritesTheCountsAndIgnoresOtherBins) {
  for (const size_t n : kSizes) {
    const auto values = randomValues<int>(n);
    const Vector<int> in(values);
    for (const size_t bins : {1, 7, 256, 600}) {
      Vector<int> counts(bins, 99);
      EXPECT_EQ(&run(byValue(), counts, in), &counts);
      EXPECT_TRUE(holds(counts, countsOf<int>(values, bins))) << n << " in " << bins;
    }
  }
}

TEST_P(HistogramTest, CountsThatWereNeverGivenASizeAreRefused) {
  Vector<int> unsized;
  EXPECT_ERROR(skepu::ShapeError, run(byValue(), unsized, Vector<int>(1000)), "argument 1 is empty",
               "1000 elements");
}

TEST_P(HistogramTest, PointersToTheCountsStayGood) {
  std::vector<int> array(3);
  Vector<int> wrapping(array.data(), 3, skepu::no_dealloc), counts(3);
  const int* kept = counts.data();
  run(byValue(), wrapping, Vector<int>{2, 0, 2});
  run(byValue(), counts, Vector<int>{1, 1, 2});
  EXPECT_EQ(array, (std::vector{1, 0, 2}));
  EXPECT_EQ(std::vector(kept, kept + 3), (std::vector{0, 2, 1}));
}

TEST_P(HistogramTest, AllEqualOrAllDifferentInFewBinsOrMany) {
  constexpr size_t kCount = 200'003;
  for (const size_t bins : {5, 5000, 11'264, 11'265, 65'536, 65'537, 100'000}) {
    for (const auto& values : {std::vector(kCount, 3), countingFrom(-9, kCount)}) {
      Vector<std::uint64_t> counts(bins);
      run(byValue(), counts, Vector<int>(values));
      EXPECT_TRUE(holds(counts, countsOf<std::uint64_t>(values, bins))) << bins;
    }
  }
}

// The host counts so many bins in bytes.
TEST_P(HistogramTest, ManyBinsCountPast255AndIgnoreTheOthers) {
  constexpr size_t kBins = 70'001;
  const auto values = tabulate(150'011, [](size_t i) {
    return i % 3 == 0 ? -1 : static_cast<int>(kBins - (mix(i) % kBins >> i % 17));
  });
  Vector<int> counts(kBins, 99);
  EXPECT_TRUE(holds(run(byValue(), counts, Vector<int>(values)), countsOf<int>(values, kBins)));
}

TEST_P(HistogramTest, ABinBeyond32BitsDoesNotWrapRound) {
  Vector<int> counts(4);
  run(skepu::Histogram<1>(skepu::fn<bins::shifted>), counts, Vector<int>(5000, -1), 32);
  EXPECT_TRUE(holds(counts, {0, 0, 0, 0}));
}

TEST_P(HistogramTest, TakesBytesARangeSeveralInputsAndAnExpression) {
  const auto levels = randomValues<std::uint8_t>(70'001);
  const Vector<std::uint8_t> image(levels);
  Vector<unsigned> counts(256);
  run(skepu::Histogram(skepu::fn<bins::level>), counts, image);
  EXPECT_TRUE(holds(counts, countsOf<unsigned>(levels, 256)));
  run(skepu::Histogram(skepu::fn<bins::level>), counts, image.begin() + 5, image.end());
  EXPECT_TRUE(
      holds(counts, countsOf<unsigned>(std::vector(levels.begin() + 5, levels.end()), 256)));

  const auto x = randomValues<int>(30'000), y = randomValues<int>(30'000, 2);
  const Vector<int> a(x), b(y);
  skepu::Matrix<long> cells(2, 4);
  run(skepu::Histogram(skepu::fn<bins::cell>), cells, a, b, Vector<int>{1, 0});
  const auto cellOf = [&](size_t i) { return (i % 2 == 0 ? 4 : 0) + (x[i] < 0) * 2 + (y[i] < 0); };
  EXPECT_TRUE(holds(cells, countsOf<long>(tabulate(x.size(), cellOf), 8)));

  run(byValue(), counts, skepu::Map(std::minus<int>()).lazy(a, b));
  EXPECT_TRUE(holds(
      counts, countsOf<unsigned>(tabulate(x.size(), [&](size_t i) { return x[i] - y[i]; }), 256)));
}

TEST_P(HistogramTest, TheCountsMayBeTheInput) {
  Vector<int> v{2, 0, 2, 9};
  EXPECT_TRUE(holds(run(byValue(), v, v), {1, 0, 2, 0}));
}

TEST_P(HistogramTest, ACountThatDoesNotFitIsAnError) {
  Vector<std::uint8_t> counts(3, "small", 7);
  EXPECT_ERROR(ShapeError, run(byValue(), counts, Vector<int>(256, 2)), "bin 2", "256", "small",
               "255", "wider");
  EXPECT_TRUE(holds(counts, {7, 7, 7}));
  EXPECT_TRUE(holds(run(byValue(), counts, Vector<int>(255, 2)), {0, 0, 255}));
}

TEST_P(HistogramTest, LargeCountsPassFourBillion) {
  REQUIRE(needLargeRun());
  const size_t n = (size_t{1} << 32) + 1000;
  const Vector<std::uint8_t> in(n, 1);
  Vector<size_t> counts(2);
  EXPECT_TRUE(holds(run(skepu::Histogram(skepu::fn<bins::level>), counts, in), {0, n}));
  Vector<unsigned> narrow(2);
  EXPECT_ERROR(ShapeError, run(skepu::Histogram(skepu::fn<bins::level>), narrow, in), "4294968296");
}

TEST(HistogramFaultTest, ACallThatFailsLeavesTheCounts) {
  Vector<int> counts{1, 2};
  auto fussy =
      skepu::Histogram(skepu::hostOnly([](int, int) -> int { throw std::range_error("no"); }));
  EXPECT_ERROR(std::range_error, fussy(counts, counts, counts), "no");
  EXPECT_ERROR(ShapeError, fussy(counts, Vector<int>(3), counts), "argument 3 has 2",
               "argument 2 gives");
  EXPECT_TRUE(holds(counts, {1, 2}));
}

TEST(HistogramTuningTest, TuningChangesNoContainer) {
  Vector<int> counts{1, 2};
  const Vector<int> in(5000, 1);
  auto count = byValue().tune(1000).tuneOn(counts, in);
  EXPECT_TRUE(holds(counts, {1, 2}));
  EXPECT_TRUE(holds(count(counts, in), {0, 5000}));
}

using DeviceHistogramTest = DeviceTest;

TEST_F(DeviceHistogramTest, OneDeviceKeepsItsCounts) {
  const Vector<int> in(5000, 1);
  Vector<int> counts(2);
  runOn(skepu::BackendSpec(kCuda).setDevices(1), byValue(), counts, in);
  EXPECT_EQ(takeMoved(), Moved{});
  EXPECT_TRUE(holds(counts, {0, 5000}));
}

using SeveralHistogramTest = SeveralTest;

TEST_F(SeveralHistogramTest, OnlyCountsLeaveTheDevices) {
  const Vector<int> in(300'000, 1);
  Vector<int> counts(10);
  runOn(onAllDevices(), byValue(), counts, in);
  EXPECT_EQ(takeMoved(), Moved{.down = count() * 10 * sizeof(int)});
  EXPECT_EQ(counts(1), 300'000);
}

using GpuHistogramTest = GpuTest;

TEST_F(GpuHistogramTest, WithNoRoomForItsCountsAutoTakesTheHost) {
#ifdef __CUDACC__
  const auto values = countingFrom(-1000, size_t{1} << 22);
  Vector<int> in(values.size()), counts(size_t{1} << 26);
  runOn(skepu::BackendSpec(kCuda), skepu::Map(skepu::fn<bins::itself>), in, Vector<int>(values));
  skepu::wait();
  const Hoard hoard;
  auto count = byValue();
  EXPECT_ERROR(skepu::OutOfDeviceMemory, count.setBackend(skepu::BackendSpec(kCuda))(counts, in),
               "fewer bins");
  count.setBackend(skepu::BackendSpec(kAuto))(counts, in);
  EXPECT_TRUE(mentions(count.explain(), {"lacked the memory"}));
  EXPECT_TRUE(holds(counts, countsOf<int>(values, counts.size())));
#endif
}

}  // namespace
}  // namespace support
