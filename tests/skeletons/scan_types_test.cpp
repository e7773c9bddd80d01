// Scans of elements that are small, large or odd, and of other containers than vectors.
#include <cstdint>
#include <functional>
#include <stdexcept>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::ScanMode;
using skepu::Vector;

class ScanTypesTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), ScanTypesTest);

auto byteSums() { return skepu::Scan(std::plus<std::uint8_t>()); }

TEST_P(ScanTypesTest, BytesOfAMatrixAreScannedFlat) {
  for (const std::size_t rows : {1, 7, 1031}) {
    const auto values = randomValues<std::uint8_t>(rows * 97 + 3);
    const Vector<std::uint8_t> in(values);
    skepu::Matrix<std::uint8_t> out(rows, 97);
    EXPECT_EQ(&run(byteSums(), out, in.begin() + 3), &out);
    std::uint8_t sum = 0;
    EXPECT_TRUE(
        holds(out, tabulate(out.size(), [&](std::size_t i) { return sum += values[i + 3]; })));
  }
}

struct Wide {
  SKEPU_FUNCTION explicit Wide(double value) {
    for (double& each : field) each = value;
  }
  double field[128];
};

SKEPU_FUNCTION Wide addWide(const Wide& a, const Wide& b) {
  Wide sum = a;
  for (int i = 0; i < 128; ++i) sum.field[i] += b.field[i];
  return sum;
}

TEST_P(ScanTypesTest, LargeElementWithNoDefaultValueNeedsAStartOnlyToBeExclusive) {
  auto sums = skepu::Scan(skepu::fn<addWide>);
  const Vector<Wide> in(1000, Wide(1));
  Vector<Wide> out(1000, Wide(0));
  const auto counting = [](double first) {
    return tabulate(1000, [=](std::size_t i) { return Wide(first + static_cast<double>(i)); });
  };
  EXPECT_TRUE(holds(run(sums, out, in), counting(1)));
  EXPECT_ERROR(skepu::ShapeError, run(sums.setScanMode(ScanMode::Exclusive), out, in),
               "setStartValue");
  EXPECT_TRUE(holds(run(sums.setStartValue(Wide(7)), out, in), counting(7)));
}

class ScanTypesLargeTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), ScanTypesLargeTest);

TEST_P(ScanTypesLargeTest, ScansMoreThanFourBillionElements) {
  REQUIRE(needLargeRun());
  constexpr std::size_t kCount = (std::size_t{1} << 32) + 5;
  Vector<std::uint8_t> v(kCount, 1);
  v(7) = 11;
  run(byteSums(), v, v);
  for (const std::size_t i : {std::size_t{7}, kCount / 2 - 3, kCount / 2, kCount - 6, kCount - 1}) {
    EXPECT_EQ(v(i), static_cast<std::uint8_t>(i + 11)) << i;
  }
}

class ScanOnTheHostTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), ScanOnTheHostTest);

/// Integers may be regrouped, but not reordered.
TEST_P(ScanOnTheHostTest, IntegerOperatorNeedNotCommute) {
  auto fillGaps = skepu::Scan([](int a, int b) { return b != 0 ? b : a; });
  for (const std::size_t n : {1, 2, 5, 6, 1024, 1025, 2051, 70'001}) {
    const auto values = tabulate(
        n, [](std::size_t i) { return i % 7 < 3 && i / 3000 != 1 ? static_cast<int>(i + 1) : 0; });
    int last = 0;
    const auto filled =
        tabulate(n, [&](std::size_t i) { return last = values[i] != 0 ? values[i] : last; });
    Vector<int> in(values), out(n);
    EXPECT_TRUE(holds(run(fillGaps, out, in), filled));
    EXPECT_TRUE(holds(run(fillGaps, in, in), filled));
  }
}

TEST_P(ScanOnTheHostTest, ExceptionFromTheOperatorSpoilsOnlyTheOutput) {
  auto sums = skepu::Scan(skepu::hostOnly(
      [](int a, int b) { return b < 0 ? throw std::domain_error("negative") : a + b; }));
  Vector<int> in(5000, 1);
  Vector<double> out(5000);
  EXPECT_EQ(run(sums, out, in).read()[4999], 5000);
  in(3001) = -1;
  EXPECT_ERROR(std::domain_error, run(sums, out, in), "negative");
  if (skepu::cluster::mpi_size() == 1) {
    EXPECT_ERROR(skepu::Error, out.read(), "negative");
  } else {  // Ranks fold their shares before they write anything.
    EXPECT_TRUE(
        holds(out, tabulate(5000, [](std::size_t i) { return static_cast<double>(i + 1); })));
  }
  EXPECT_EQ(in(3001), -1);
}

/// Threads wait for each other's parts here, and none may wait for one that has failed.
TEST_P(ScanOnTheHostTest, LongScanEndsWithItsFirstException) {
  auto sums = skepu::Scan(skepu::hostOnly([](double a, double b) {
    if (a < 0 || b < 0) throw std::domain_error(a == -1 || b == -1 ? "first" : "later");
    return a + b;
  }));
  constexpr std::size_t kCount = 2'200'003;
  for (const std::size_t bad : {std::size_t{0}, kCount / 2, kCount - 40'000}) {
    Vector<double> in(kCount, 1), out(kCount);
    in(bad) = -1;
    for (std::size_t i = bad + 9000; i < kCount; i += 9000) in(i) = -2;
    EXPECT_ERROR(std::domain_error, run(sums, out, in), "first");
  }
}

/// No part's own fold grows so large, only the prefixes between the parts.
TEST_P(ScanOnTheHostTest, ExceptionFromJoiningLongPartsReachesTheCaller) {
  auto sums = skepu::Scan(skepu::hostOnly([](double a, double b) {
    return a + b > 1e6 ? throw std::overflow_error("too many") : a + b;
  }));
  for (const std::size_t count : {1'100'003, 2'200'003}) {
    Vector<double> v(count, 1);
    EXPECT_ERROR(std::overflow_error, run(sums, v, v), "too many");
  }
}

class DeviceScanTuningTest : public DeviceTest {};

TEST_F(DeviceScanTuningTest, WorksOnCopiesAndGivesAPlan) {
  Vector<std::uint8_t> v(200, 1);
  auto sums = byteSums();
  sums.tuneOn(v, v).tune(5000);
  EXPECT_TRUE(holds(v, std::vector<std::uint8_t>(200, 1)));
  EXPECT_EQ(sums(v, v)(199), 200);
  EXPECT_TRUE(mentions(sums.explain(), {"skepu::Scan", "its tuned models"}));
}

}  // namespace
}  // namespace support
