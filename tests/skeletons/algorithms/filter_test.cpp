// Filter gives what std::copy_if does.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {

using skepu::Vector;
using std::size_t;

namespace filters {

/// With no default constructor.
struct Particle {
  SKEPU_FUNCTION Particle(int number, int weight) : id(number), mass(weight), spin(-number) {}
  int id, mass, spin;
};

SKEPU_FUNCTION bool isBelow(int x, int limit) { return x < limit; }
SKEPU_FUNCTION bool isHeavy(const Particle& particle) { return particle.mass > 100; }
SKEPU_FUNCTION bool isNotZero(std::uint8_t x) { return x != 0; }
SKEPU_FUNCTION bool isListed(int x, const skepu::Vec<int>& listed) { return listed(x + 500) > 0; }
SKEPU_FUNCTION bool isAboveDiagonal(skepu::Index2D at, int) { return at.col > at.row; }

}  // namespace filters

namespace {

template <class T, class Test>
std::vector<T> keptBy(const std::vector<T>& values, const Test& test) {
  std::vector<T> kept;
  std::ranges::copy_if(values, std::back_inserter(kept), test);
  return kept;
}

std::vector<int> below(const std::vector<int>& values, int limit) {
  return keptBy(values, [=](int x) { return x < limit; });
}

auto keepBelow() { return skepu::Filter(skepu::fn<filters::isBelow>); }

class FilterTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), FilterTest);

TEST_P(FilterTest, KeepsNothingAFewHalfOrEverythingInOrder) {
  Vector<int> out(7, "out");
  for (const size_t n : kSizes) {
    const auto values = randomValues<int>(n);
    const Vector<int> in(values);
    for (const int limit : {-500, -495, 0, 500}) {
      EXPECT_EQ(&run(keepBelow(), out, in, limit), &out);
      EXPECT_TRUE(holds(out, below(values, limit))) << n << " below " << limit;
    }
  }
  EXPECT_EQ(out.getLabel(), "out");
}

TEST_P(FilterTest, TheResultIsAVectorLikeAnyOther) {
  const auto values = randomValues<int>(50'000);
  Vector<int> v(values);
  run(keepBelow(), v, v, 300);
  run(keepBelow(), v, v, 100);
  auto expected = below(values, 100);
  EXPECT_EQ(run(skepu::Reduce(std::plus<int>()), v), std::reduce(expected.begin(), expected.end()));
  const Vector<int> copy = v;
  v.resize(v.size() + 3, 9);
  EXPECT_TRUE(holds(copy, expected));
  expected.resize(expected.size() + 3, 9);
  EXPECT_TRUE(holds(v, expected));
}

TEST_P(FilterTest, TakesARangeAProxyAnIndexAndAnExpression) {
  const auto values = randomValues<int>(9000), others = randomValues<int>(9000, 2);
  const Vector<int> in(values), other(others);
  Vector<int> out;
  run(keepBelow(), out, in.begin() + 3, in.end() - 10, 0);
  EXPECT_TRUE(holds(out, below({values.begin() + 3, values.end() - 10}, 0)));

  run(skepu::Filter(skepu::fn<filters::isListed>), out, in, other);
  EXPECT_TRUE(holds(out, keptBy(values, [&](int x) { return others[size_t(x + 500)] > 0; })));

  const skepu::Matrix<int> matrix(90, 100, values);
  run(skepu::Filter(skepu::fn<filters::isAboveDiagonal>), out, matrix);
  size_t i = 0;
  EXPECT_TRUE(holds(out, keptBy(values, [&](int) { return ++i, (i - 1) % 100 > (i - 1) / 100; })));

  run(keepBelow(), out, skepu::Map(std::minus<int>()).lazy(in, other), 17);
  EXPECT_TRUE(
      holds(out, below(tabulate(9000, [&](size_t k) { return values[k] - others[k]; }), 17)));
}

TEST_P(FilterTest, TakesAFutureAsItsUniform) {
  const auto values = randomValues<int>(9000);
  const auto limit = skepu::Reduce(std::plus<int>()).setBackend(spec()).async(Vector<int>(40, 2));
  Vector<int> out;
  EXPECT_TRUE(holds(run(keepBelow(), out, Vector<int>(values), limit), below(values, 80)));
}

TEST_P(FilterTest, MovesStructsWhole) {
  const auto particles = tabulate(
      20'001, [](size_t i) { return filters::Particle(static_cast<int>(i), randomValue<int>(i)); });
  Vector<filters::Particle> out;
  run(skepu::Filter(skepu::fn<filters::isHeavy>), out, Vector<filters::Particle>(particles));
  EXPECT_TRUE(holds(out, keptBy(particles, filters::isHeavy)));
}

TEST_P(FilterTest, StorageOfTheProgramStaysIfTheSizeDoes) {
  int storage[2] = {};
  Vector<int> wrapping(+storage, 2, skepu::no_dealloc), out(2);
  run(keepBelow(), wrapping, Vector<int>{5, -1, 7, -2}, 0);
  EXPECT_EQ(std::vector(storage, storage + 2), (std::vector{-1, -2}));

  const int* kept = out.data();
  run(keepBelow(), out, Vector<int>{-3, 4, -5}, 0);
  if (skepu::cluster::mpi_size() > 1) out.flush();
  EXPECT_EQ(std::vector(kept, kept + 2), (std::vector{-3, -5}));
}

TEST_P(FilterTest, LargeInputsHaveMoreThanFourBillionSteps) {
  REQUIRE(needLargeRun());
  const size_t n = (size_t{1} << 32) + 1000;
  Vector<std::uint8_t> in(n, 1), out;
  in(5) = 0;
  in(n - 1) = 9;
  run(skepu::Filter(skepu::fn<filters::isNotZero>), out, in);
  ASSERT_EQ(out.size(), n - 1);
  EXPECT_EQ(out.read().back(), 9);
}

TEST(FilterFaultTest, ACallThatFailsLeavesTheOutput) {
  Vector<int> out{1, 2};
  const Vector<int> in(100), other(100, "other");
  auto fussy = skepu::Filter(skepu::hostOnly([](int) -> bool { throw std::range_error("no"); }));
  EXPECT_ERROR(std::range_error, fussy(out, in), "no");
  EXPECT_ERROR(skepu::ShapeError, keepBelow()(out, in.begin(), other.end(), 0),
               "different containers");
  EXPECT_ERROR(skepu::ShapeError, keepBelow()(out, other.begin() + 101, 0), "argument 2", "other",
               "101");
  EXPECT_TRUE(holds(out, {1, 2}));
}

TEST(FilterTuningTest, TuningChangesNoContainer) {
  const auto values = randomValues<int>(5000);
  Vector<int> v(values);
  auto keep = keepBelow().tuneOn(v, v, 0);
  EXPECT_TRUE(holds(v, values));
  EXPECT_TRUE(holds(keep(v, v, 0), below(values, 0)));
  EXPECT_TRUE(holds(keep.tune(1000)(v, v, -9), below(values, -9)));
  EXPECT_TRUE(mentions(keep.explain(), {"its tuned"}));
}

using SeveralFilterTest = SeveralTest;

TEST_F(SeveralFilterTest, EachDeviceKeepsWhatItHasSelected) {
  const auto values = randomValues<int>(300'000);
  const Vector<int> in(values);
  Vector<int> out;
  runOn(onAllDevices(), keepBelow(), out, in, 0);
  EXPECT_EQ(lastRun().devices(), count());
  EXPECT_EQ(takeMoved(), Moved{.up = values.size() * sizeof(int)});
  EXPECT_TRUE(holds(out, below(values, 0)));
}

using DeviceFilterTest = DeviceTest;

TEST_F(DeviceFilterTest, WrappedMemoryGetsAResultOfItsSize) {
  Vector<int> owner(2);
  {
    auto out = Vector<int>::wrapDevice(owner.deviceWrite(), 2);
    runOn(onAllDevices(), keepBelow(), out, Vector<int>{5, -1, 7, -2}, 0);
  }
  EXPECT_TRUE(holds(owner, {-1, -2}));
}

TEST_F(DeviceFilterTest, AFewResultsGiveTheRestOfTheRoomBack) {
  const Vector<int> in(countingFrom(0, 100'000));
  Vector<int> out;
  const size_t before = bytesOnDevices();
  runOn(skepu::BackendSpec(kCuda).setDevices(1), keepBelow(), out, in, 100);
  EXPECT_EQ(bytesOnDevices() - before, (in.size() + 100) * sizeof(int));
  EXPECT_TRUE(holds(out, countingFrom(0, 100)));
}

}  // namespace
}  // namespace support
