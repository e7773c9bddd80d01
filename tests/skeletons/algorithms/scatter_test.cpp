// Scatter beside plain loops. Its floating-point sums are also compared with exact ones, and with
// its own on one core for another order of the inputs.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "skepu/algorithms.hpp"
#include "skepu/lib/util.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/device_array.hpp"
#include "support/reference.hpp"

namespace support {

using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace terms {

template <class T>
SKEPU_FUNCTION void put(skepu::Target<T> to, int position, T value) {
  to.put(position, value);
}

/// `count` terms into a matrix, and their number.
SKEPU_FUNCTION void spread(skepu::Index1D at, const skepu::Target<double>& grid,
                           skepu::Target<int> totals, int count, const skepu::Vec<double>& weights,
                           size_t step) {
  for (int k = 0; k < count; ++k)
    grid.put(at.i % grid.size_i(), (at.i + step * k) % grid.size_j(), weights(k % 4));
  totals.put(at.i % totals.size(), count);
}

SKEPU_FUNCTION void draw(skepu::Random<1>& random, skepu::Target<unsigned> cube) {
  const std::uint64_t bits = random.get() >> 42;
  cube.put(bits / 16, bits / 4 % 4, bits % 4, 1);
}

SKEPU_FUNCTION void ignore(int, float) {}

}  // namespace terms

namespace {

// Targets on both sides of a page, of what a GPU's block holds, and of a thread's own copy.
constexpr size_t kTargetSizes[] = {1, 7, 257, 4096, 6001, 70'001};

template <class T>
auto scatterSum() {
  return skepu::Scatter(skepu::fn<terms::put<T>>, std::plus<T>());
}

std::vector<int> anyPositions(size_t n, size_t size) {
  return tabulate(n, [&](size_t i) { return static_cast<int>(mix(i + size) % size); });
}

template <class T, class Op>
std::vector<T> foldedAt(std::vector<T> target, const std::vector<int>& positions,
                        const std::vector<T>& values, Op op) {
  for (size_t i = 0; i < values.size(); ++i) {
    T& element = target[static_cast<size_t>(positions[i])];
    element = static_cast<T>(op(element, values[i]));
  }
  return target;
}

class ScatterTest : public BackendTest {
 protected:
  template <class T, class Op>
  static testing::AssertionResult foldsBy(Op op, size_t size, const std::vector<T>& values) {
    const auto positions = anyPositions(values.size(), size);
    const auto old = randomValues<T>(size, 9);
    Vector<T> target(old);
    run(skepu::Scatter(skepu::fn<terms::put<T>>, op), target, Vector<int>(positions),
        Vector<T>(values));
    return holds(target, foldedAt(old, positions, values, op));
  }

  /// Whether each sum is within a rounding, and a small part of its terms' magnitudes, of one in
  /// long double; and has the bits that one core gives for the terms in another order.
  template <class T>
  static testing::AssertionResult sums(size_t size, std::vector<int> positions,
                                       std::vector<T> values) {
    Vector<T> target(size), onOneCore(size);
    run(scatterSum<T>(), target, Vector<int>(positions), Vector<T>(values));
    std::vector<long double> exact(size), error(size), magnitudes(size);
    for (size_t i = 0; i < values.size(); ++i) {
      const auto at = static_cast<size_t>(positions[i]);
      const long double sum = exact[at] + values[i], taken = sum - exact[at];
      error[at] += (exact[at] - (sum - taken)) + (values[i] - taken);
      exact[at] = sum;
      magnitudes[at] += std::abs(values[i]);
    }
    const auto results = target.read();
    for (size_t at = 0; at < size; ++at) {
      const long double bound =
          std::numeric_limits<T>::epsilon() * (std::abs(exact[at]) / 2 + magnitudes[at] / 64);
      if (!(std::abs(results[at] - exact[at] - error[at]) <= bound))
        return testing::AssertionFailure() << results[at] << " at " << at << ", not " << exact[at];
    }
    std::ranges::shuffle(positions, std::mt19937(1));
    std::ranges::shuffle(values, std::mt19937(1));
    runOn(kCpu, scatterSum<T>(), onOneCore, Vector<int>(positions), Vector<T>(values));
    return sameElements<T>(target.read(), onOneCore.read());
  }

  /// Terms whose sizes differ by many orders of magnitude from one element to the next.
  template <class T>
  static testing::AssertionResult sums(size_t size, const std::vector<int>& positions) {
    return sums<T>(size, positions, tabulate(positions.size(), [&](size_t i) {
                     return std::ldexp(randomValue<T>(i), positions[i] % 180 - 90);
                   }));
  }
};
INSTANTIATE_FOR(everyBackend(), ScatterTest);

TEST_P(ScatterTest, IntegersAddToTheOldValuesAtAnySize) {
  for (const size_t n : kSizes)
    EXPECT_TRUE(foldsBy(std::plus<int>(), 33, randomValues<int>(n))) << n;
  for (const size_t size : kTargetSizes)
    EXPECT_TRUE(foldsBy(std::plus<int>(), size, randomValues<int>(30'011))) << size;
}

TEST_P(ScatterTest, TheOtherOperatorsAndWidths) {
  for (const size_t size : {1003, 40'009}) {
    SCOPED_TRACE(size);
    const size_t n = 2 * size;
    EXPECT_TRUE(foldsBy(skepu::util::min<std::int8_t>, size, randomValues<std::int8_t>(n)));
    EXPECT_TRUE(foldsBy(skepu::util::max<std::int8_t>, size, randomValues<std::int8_t>(n)));
    EXPECT_TRUE(foldsBy(skepu::fn<skepu::util::min<double>>, size, randomValues<double>(n)));
    EXPECT_TRUE(foldsBy(skepu::fn<skepu::util::max<double>>, size, randomValues<double>(n)));
    EXPECT_TRUE(foldsBy(std::bit_and<>(), size, randomValues<std::uint16_t>(n)));
    EXPECT_TRUE(foldsBy(std::bit_or<std::uint16_t>(), size, randomValues<std::uint16_t>(n)));
    EXPECT_TRUE(foldsBy(std::bit_xor<>(), size, randomValues<std::uint64_t>(n)));
  }
}

TEST_P(ScatterTest, ExtremesTakeANanAndTellTheZerosApart) {
  const Vector<int> positions{0, 0, 1, 1, 2};
  const Vector<double> values{0.0, -0.0, std::nan(""), -HUGE_VAL, 5};
  for (const auto op : {skepu::util::min<double>, skepu::util::max<double>}) {
    Vector<double> target{0.0, 1, NAN, -0.0};
    const auto result =
        run(skepu::Scatter(skepu::fn<terms::put<double>>, op), target, positions, values).read();
    EXPECT_TRUE(sameBits(result[0], op == skepu::util::min<double> ? -0.0 : 0.0));
    EXPECT_TRUE(std::isnan(result[1]) && std::isnan(result[2]));
    EXPECT_TRUE(sameBits(result[3], -0.0));
  }
}

TEST_P(ScatterTest, SumsAreAccurateAndDoNotDependOnTheOrder) {
  for (const size_t size : kTargetSizes) {
    const auto positions = anyPositions(60'013, size);
    EXPECT_TRUE(sums<float>(size, positions)) << size;
    EXPECT_TRUE(sums<double>(size, positions)) << size;
  }
}

TEST_P(ScatterTest, SortedAndCrowdedPositions) {
  constexpr size_t kSize = 20'011, kCount = 200'003;
  EXPECT_TRUE(sums<float>(kSize, std::vector<int>(kCount, kSize - 1)));
  EXPECT_TRUE(sums<double>(
      kSize, tabulate(kCount, [](size_t i) { return static_cast<int>(i * kSize / kCount); })));
  EXPECT_TRUE(sums<float>(kSize, tabulate(kCount, [](size_t i) {
                            return static_cast<int>(mix(i) % kSize >> i % 15);
                          })));
}

TEST_P(ScatterTest, CancellingTermsZerosInfinitiesAndNans) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (const size_t size : {8, 30'000}) {
    Vector<float> target(size, -0.F);
    target(6) = 1;
    const Vector<int> positions{0, 0, 0, 1, 2, 3, 3, 4, 4, 5, 6, 6};
    const Vector<float> values{1e8F, 1,         -1e8F,      -0.F, 0.F,   kInfinity,
                               1,    kInfinity, -kInfinity, NAN,  1e30F, -1e30F};
    const auto result = run(scatterSum<float>(), target, positions, values).read();
    EXPECT_TRUE(sameElements<float>(result.first(8),
                                    std::vector{1.F, -0.F, 0.F, kInfinity, NAN, NAN, 1.F, -0.F}));
  }
}

// One term for each element, so the processor's own addition gives the result. The bits are random,
// and the exponents of each pair are close: from subnormal numbers to overflow, with many ties.
TEST_P(ScatterTest, ASumIsAddedToTheOldValueWithOneRounding) {
  constexpr size_t kSize = 100'003;
  const auto anyFloat = [](size_t i, size_t salt) {
    const std::uint64_t bits = mix(2 * i + salt);
    const auto significand = static_cast<std::int32_t>(bits) >> (7 + bits % 24);
    return std::ldexp(static_cast<float>(significand), static_cast<int>(i % 260 + bits % 27) - 182);
  };
  const auto old = tabulate(kSize, [&](size_t i) { return anyFloat(i, 0); });
  const auto values = tabulate(kSize, [&](size_t i) { return anyFloat(i, 1); });
  const auto positions = countingFrom(0, kSize);
  Vector<float> target(old);
  run(scatterSum<float>(), target, Vector<int>(positions), Vector<float>(values));
  EXPECT_TRUE(sameElements<float>(target.read(), foldedAt(old, positions, values, std::plus<>())));
}

TEST_P(ScatterTest, PlainAtomicsGiveTheSumsThatNeedNoRounding) {
  for (const size_t size : {5, 40'009}) {
    const auto positions = anyPositions(50'021, size);
    const auto values =
        tabulate(positions.size(), [](size_t i) { return static_cast<float>(i % 16) / 4; });
    Vector<float> target(size, 2.F);
    run(scatterSum<float>().setReproducible(false), target, Vector<int>(positions),
        Vector<float>(values));
    EXPECT_TRUE(holds(target, foldedAt(std::vector(size, 2.F), positions, values, std::plus<>())));
  }
}

TEST_P(ScatterTest, SeveralTargetsAnyNumberOfTermsAndAllKindsOfArgument) {
  const std::vector<double> weights{0.5, -2, 0.125, 3};
  auto scatter = skepu::Scatter<1>(skepu::fn<terms::spread>, std::plus<>());
  const auto counts =
      tabulate(5003, [](size_t i) { return i == 77 ? 9000 : static_cast<int>(i % 6); });
  for (const size_t cols : {5, 3001}) {
    std::vector<double> expected(7 * cols, 1);
    std::vector<int> expectedTotals(3);
    for (size_t i = 2; i < counts.size(); ++i) {
      for (size_t k = 0; k < static_cast<size_t>(counts[i]); ++k)
        expected[i % 7 * cols + (i + 11 * k) % cols] += weights[k % 4];
      expectedTotals[i % 3] += counts[i];
    }
    skepu::Matrix<double> grid(7, cols, 1.0);
    Vector<int> totals(3);
    const Vector<int> in(counts);
    EXPECT_EQ(&run(scatter, grid, totals, in.begin() + 2, in.end(), Vector<double>(weights), 11),
              &grid);
    EXPECT_TRUE(holds(grid, expected));
    EXPECT_TRUE(holds(totals, expectedTotals));
  }
}

TEST_P(ScatterTest, WithNoInputItDrawsRandomNumbers) {
  auto scatter = skepu::Scatter(skepu::fn<terms::draw>, std::plus<>());
  for (const size_t n : {1, 20'011}) {
    skepu::PRNG stream(7);
    ReferenceStream reference{7};
    std::vector<unsigned> expected(64);
    for (const std::uint64_t drawn : reference.take(n)) ++expected[drawn >> 42];
    skepu::Tensor3<unsigned> cube(4, 4, 4);
    EXPECT_TRUE(holds(run(scatter.setPRNG(stream).setDefaultSize(n), cube), expected));
  }
  EXPECT_ERROR(ShapeError, run(scatter, skepu::Tensor3<unsigned>(4, 3, 4)),
               "position 3 in dimension j", "size_j 3");
  EXPECT_ERROR(ShapeError, run(scatter, skepu::Matrix<unsigned>(8, 8)), "3 positions",
               "2 dimensions");
}

TEST_P(ScatterTest, TheTargetMayBeAnInput) {
  Vector<int> v{2, 0, 2, 1};
  EXPECT_TRUE(holds(run(scatterSum<int>(), v, v, v), {2, 1, 6, 1}));
}

TEST_P(ScatterTest, APositionOutsideChangesNothing) {
  for (const size_t size : {9, 50'000}) {
    for (const int outside : {-1, static_cast<int>(size), std::numeric_limits<int>::max()}) {
      auto positions = anyPositions(20'000, size);
      positions[12'345] = outside;
      const std::string position = "position " + std::to_string(outside) + ',';
      Vector<float> reals(size, "rho", 1.F);
      EXPECT_ERROR(
          ShapeError,
          run(scatterSum<float>(), reals, Vector<int>(positions), Vector<float>(20'000, 1.F)),
          position, "argument 1 (\"rho\")", std::to_string(size) + " elements");
      EXPECT_TRUE(holds(reals, std::vector(size, 1.F)));
      Vector<int> integers(size, 1);
      EXPECT_ERROR(ShapeError,
                   run(scatterSum<int>(), integers, Vector<int>(positions), Vector<int>(20'000, 1)),
                   position);
      EXPECT_TRUE(holds(integers, std::vector(size, 1)));
    }
  }
  EXPECT_ERROR(ShapeError,
               run(scatterSum<float>(), Vector<float>(), Vector<int>(1), Vector<float>(1)),
               "give it a size");
}

TEST_P(ScatterTest, LargeCallsPassFourBillionTerms) {
  REQUIRE(needLargeRun());
  const size_t n = (size_t{1} << 32) + 4096;
  const Vector<std::uint8_t> positions(n, 1);
  Vector<float> target(2);
  auto addOneValue = skepu::Scatter<1>(skepu::fn<terms::put<float>>, std::plus<float>());
  EXPECT_TRUE(holds(run(addOneValue, target, positions, 1.F), {0, static_cast<float>(n)}));
  EXPECT_ERROR(ShapeError, run(addOneValue, target, positions, 65535.99F), "2^32 - 1 terms");
}

TEST(ScatterFaultTest, ACallThatFailsLeavesTheTarget) {
  Vector<int> target{1, 2};
  auto fussy = skepu::Scatter(skepu::hostOnly([](skepu::Target<int> to, int x) {
                                to.put(0, x);
                                if (x < 0) throw std::range_error("no");
                              }),
                              std::plus<int>());
  EXPECT_ERROR(std::range_error, fussy(target, Vector<int>{5, -1}), "no");
  EXPECT_ERROR(ShapeError, scatterSum<int>()(target, Vector<int>(3), target), "argument 3 has 2",
               "argument 2 gives");
  EXPECT_TRUE(holds(target, {1, 2}));
  EXPECT_ERROR(skepu::Error,
               skepu::Scatter(skepu::fn<terms::put<std::int8_t>>, skepu::util::mul<std::int8_t>),
               "util::min");
}

TEST(ScatterTuningTest, TuningChangesNoTarget) {
  Vector<int> target{1, 2};
  const Vector<int> ones(5000, 1);
  auto scatter = scatterSum<int>().tuneOn(target, ones, ones);
  EXPECT_TRUE(holds(target, {1, 2}));
  EXPECT_TRUE(holds(scatter.tune()(target, ones, ones), {1, 5002}));
}

using DeviceScatterTest = DeviceTest;

TEST_F(DeviceScatterTest, OneDeviceKeepsItsTarget) {
  Vector<float> target(100'000);
  runOn(skepu::BackendSpec(kCuda).setDevices(1), scatterSum<float>(), target, Vector<int>(5000, 7),
        Vector<float>(5000, 1.F));
  const Moved moved = takeMoved();
  EXPECT_LE(moved.up + moved.down, 64U);  // The faults.
  EXPECT_EQ(target(7), 5000);
}

using SeveralScatterTest = SeveralTest;

TEST_F(SeveralScatterTest, OnlyWhatEachDeviceHasTouchedLeavesIt) {
  constexpr size_t kSize = 300'000;
  Vector<int> target(kSize);
  runOn(onAllDevices(), scatterSum<int>(), target, Vector<int>(countingFrom(0, kSize)),
        Vector<int>(kSize, 1));
  EXPECT_LT(takeMoved().down, kSize * sizeof(int) * 105 / 100);
  EXPECT_TRUE(holds(target, std::vector(kSize, 1)));
}

using CappedScatterTest = CappedTest;

// The terms wait on the GPU for a store that goes in chunks, or that `Auto` gives to the host.
TEST_F(CappedScatterTest, ATargetMayExceedTheCap) {
  const size_t size = percent(350);
  const auto positions = anyPositions(percent(45), size);
  const auto values =
      tabulate(positions.size(), [](size_t i) { return static_cast<float>(i % 9); });
  const Vector<int> at(positions);
  const Vector<float> in(values);
  for (const auto type : {kCuda, kAuto}) {
    // With the inputs on the device, `Auto` collects the terms there.
    skepu::ForEach(skepu::fn<terms::ignore>).setBackend(skepu::BackendSpec(kCuda))(at, in);
    Vector<float> target(size, 2.F);
    takeMoved();
    scatterSum<float>().setBackend(skepu::BackendSpec(type))(target, at, in);
    EXPECT_GE(takeMoved().down, size * sizeof(float) / 2) << type;
    EXPECT_TRUE(holds(target, foldedAt(std::vector(size, 2.F), positions, values, std::plus<>())));
  }
}

using GpuScatterTest = GpuTest;

/// Whether one GPU, and the same with the host's help, give the host's sums.
template <class T>
testing::AssertionResult sumsAsOnHost(size_t size, const std::vector<int>& at) {
  const Vector<int> positions(at);
  const Vector<T> values(randomValues<T>(at.size())), old(randomValues<T>(size, 5));
  Vector<T> onGpu = old, onBoth = old, onHost = old;
  runOn(skepu::BackendSpec(kCuda).setDevices(1), scatterSum<T>(), onGpu, positions, values);
  runOn(skepu::BackendSpec(kHybrid).setCPUPartitionRatio(0.1F), scatterSum<T>(), onBoth, positions,
        values);
  runOn(kOpenMP, scatterSum<T>(), onHost, positions, values);
  const auto alone = sameElements<T>(onGpu.read(), onHost.read());
  return alone ? sameElements<T>(onBoth.read(), onHost.read()) : alone;
}

/// These give some buckets several slices, and leave others empty.
std::vector<int> crowdedPositions(size_t n, size_t size) {
  return tabulate(n, [&](size_t i) {
    return static_cast<int>(i % 5 == 0 ? size - 1 : mix(i) % (size / 2) >> i % 23);
  });
}

TEST_F(GpuScatterTest, BucketsOfAFewPartsGiveTheHostsBits) {
  constexpr size_t kSize = (size_t{1} << 22) + 1;
  EXPECT_TRUE(sumsAsOnHost<float>(kSize, crowdedPositions(200'003, kSize)));
  EXPECT_TRUE(sumsAsOnHost<double>(kSize, anyPositions(20'011, kSize)));
}

// The largest buckets that have no parts, and the most parts.
TEST_F(GpuScatterTest, HugeTargetsGiveTheHostsBits) {
  constexpr size_t kTerms = 3'000'017;
  for (const size_t size : {size_t{1} << 21, (size_t{1} << 26) + 8193}) {
    EXPECT_TRUE(sumsAsOnHost<float>(size, anyPositions(kTerms, size))) << size;
    EXPECT_TRUE(sumsAsOnHost<float>(size, crowdedPositions(kTerms, size))) << size;
    EXPECT_TRUE(sumsAsOnHost<double>(size, crowdedPositions(kTerms, size))) << size;
  }
}

// Several rounds, the first of which is counted twice.
TEST_F(GpuScatterTest, ManyTermsGiveTheHostsBits) {
  const skepu::BackendSpec gpu = skepu::BackendSpec(kCuda).setDevices(1);
  auto scatter = skepu::Scatter<1>(skepu::fn<terms::spread>, std::plus<>());
  const Vector<int> counts(
      tabulate(2'000'003, [](size_t i) { return static_cast<int>(i / 20'000); }));
  const Vector<double> weights(randomValues<double>(4));
  skepu::Matrix<double> onGpu(301, 299), onHost(301, 299);
  Vector<int> totalsOnGpu(3), totalsOnHost(3);
  runOn(gpu, scatter, onGpu, totalsOnGpu, counts, weights, 11);
  runOn(kOpenMP, scatter, onHost, totalsOnHost, counts, weights, 11);
  EXPECT_TRUE(sameElements<double>(onGpu.read(), onHost.read()));
  EXPECT_EQ(totalsOnGpu, totalsOnHost);
}

TEST_F(GpuScatterTest, WithNoRoomForItsAccumulatorsAutoTakesTheHost) {
#ifdef __CUDACC__
  const auto values = countingFrom(0, size_t{1} << 22);
  Vector<int> in(values.size()), target(size_t{1} << 26);
  runOn(skepu::BackendSpec(kCuda), skepu::Map(std::multiplies<int>()), in, Vector<int>(values),
        Vector<int>(values.size(), 1));
  skepu::wait();
  const Hoard hoard;
  auto scatter = scatterSum<int>();
  EXPECT_ERROR(skepu::OutOfDeviceMemory,
               scatter.setBackend(skepu::BackendSpec(kCuda))(target, in, in), "accumulators");
  scatter.setBackend(skepu::BackendSpec(kAuto))(target, in, in);
  EXPECT_TRUE(sameElements<int>(target.read().first(values.size()), values));
#endif
}

}  // namespace
}  // namespace support
