// skepu::randomize: the distributions, the streams, and equal bits on every back end.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <set>
#include <skepu-lib/randomize.hpp>
#include <vector>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

namespace randomize = skepu::randomize;
using Doubles = skepu::Vector<double>;
using Integers = skepu::Vector<std::int64_t>;

constexpr std::size_t kSample = 100'000;

template <class T>
std::vector<T> copyOf(const skepu::Vector<T>& values) {
  return {values.read().begin(), values.read().end()};
}

/// Kolmogorov's test, which a true sample fails once in a thousand times.
template <class T>
void expectDistribution(const skepu::Vector<T>& sample,
                        const std::function<double(double)>& atMost) {
  std::vector<double> sorted(sample.read().begin(), sample.read().end());
  std::sort(sorted.begin(), sorted.end());
  const auto count = static_cast<double>(sorted.size());
  double worst = 0;
  for (std::size_t i = 1; i <= sorted.size(); ++i) {
    if (i < sorted.size() && sorted[i] == sorted[i - 1]) continue;
    worst = std::max(worst, std::abs(static_cast<double>(i) / count - atMost(sorted[i - 1])));
  }
  EXPECT_LT(worst, 1.95 / std::sqrt(count));
}

double normalAtMost(double z) { return std::erfc(-z / std::sqrt(2)) / 2; }

class RandomizeTest : public testing::Test {
 protected:
  skepu::PRNG stream_;
  randomize::Scope scope_{stream_};
  Doubles reals_ = Doubles(kSample);
  Integers integers_ = Integers(kSample);
};

TEST_F(RandomizeTest, UniformIntegersIncludeBothEnds) {
  randomize::uniform(integers_, -2, 2);
  EXPECT_EQ(std::set(integers_.begin(), integers_.end()),
            (std::set<std::int64_t>{-2, -1, 0, 1, 2}));
  expectDistribution(integers_, [](double k) { return (k + 3) / 5; });
  randomize::uniform(integers_, 7, 7);
  EXPECT_TRUE(holds(integers_, std::vector<std::int64_t>(kSample, 7)));
  randomize::uniform(integers_, INT64_MIN, static_cast<long double>(INT64_MAX));
  expectDistribution(integers_, [](double k) { return k / 0x1p64 + 0.5; });
  // A remainder of 64 bits would give the lowest third of this range twice its share.
  randomize::uniform(integers_, INT64_MIN, 0x1p62);
  expectDistribution(integers_, [](double k) { return (k + 0x1p63) / 0x3p62; });
}

TEST_F(RandomizeTest, UniformRealsNeverReachTheUpperEnd) {
  randomize::uniform(reals_);
  expectDistribution(reals_, [](double x) { return x; });
  constexpr double kLargest = std::numeric_limits<double>::max();
  randomize::uniform(reals_, -kLargest, kLargest);
  expectDistribution(reals_, [](double x) { return x / kLargest / 2 + 0.5; });
  skepu::Matrix<float> narrow(30, 40);
  randomize::uniform(narrow, 1, std::nextafter(1.F, 2.F));
  EXPECT_TRUE(holds(narrow, std::vector<float>(1200, 1)));
  randomize::uniform(narrow, 3, 3);
  EXPECT_TRUE(holds(narrow, std::vector<float>(1200, 3)));
}

TEST_F(RandomizeTest, NormalHasItsShapeAndNoOutlierAtSeedZero) {
  randomize::normal(reals_);
  expectDistribution(reals_, normalAtMost);
  double products = 0, furthest = 0, before = 0;
  for (const double x : reals_.read()) {
    products += x * std::exchange(before, x);
    furthest = std::max(furthest, std::abs(x));
  }
  EXPECT_NEAR(products / kSample, 0, 0.012) << "neighbours are correlated";
  EXPECT_NEAR(furthest, 4.6, 0.9);
  randomize::normal(reals_, -5, 3);
  expectDistribution(reals_, [](double x) { return normalAtMost((x + 5) / 3); });
}

TEST_F(RandomizeTest, BernoulliHasItsProbability) {
  for (const double p : {0.0, 0.3, 1.0}) {
    randomize::bernoulli(integers_, p);
    const auto ones = std::count(integers_.begin(), integers_.end(), 1);
    EXPECT_EQ(ones + std::count(integers_.begin(), integers_.end(), 0), kSample);
    EXPECT_NEAR(static_cast<double>(ones), p * kSample, 4 * std::sqrt(p * (1 - p) * kSample));
  }
}

TEST_F(RandomizeTest, PoissonIsRightOnBothSidesOfItsTwoMethods) {
  for (const double mean : {0.01, 3.0, 9.99, 10.0, 47.5, 2000.0}) {
    SCOPED_TRACE(mean);
    randomize::poisson(integers_, mean);
    expectDistribution(integers_, [mean](double most) {
      double sum = 0;
      for (int k = 0; k <= most; ++k)
        sum += std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
      return sum;
    });
  }
  randomize::poisson(integers_, 1e9);
  expectDistribution(integers_, [](double k) { return normalAtMost((k - 1e9) / std::sqrt(1e9)); });
  randomize::poisson(integers_, 0);
  EXPECT_TRUE(holds(integers_, std::vector<std::int64_t>(kSample, 0)));
}

TEST_F(RandomizeTest, FillsDrawFromTheChosenStream) {
  const auto next = [](std::size_t count) {
    Doubles values(count);
    randomize::uniform(values);
    return copyOf(values);
  };
  const std::vector<double> whole = next(6);
  skepu::PRNG inner, chosen;
  {
    const randomize::Scope scope(inner);
    EXPECT_EQ(next(2), std::vector(whole.begin(), whole.begin() + 2));
    EXPECT_EQ(next(4), std::vector(whole.begin() + 2, whole.end()));
  }
  next(1);
  inner.forward(1);
  EXPECT_EQ(stream_.get(), inner.get());

  randomize::set_prng(chosen);
  EXPECT_EQ(next(6), whole);
  randomize::reset_prng();
  skepu::getGlobalPRNG() = skepu::PRNG();
  EXPECT_EQ(next(6), whole);
}

TEST_F(RandomizeTest, ABadParameterChangesNothing) {
  using skepu::ShapeError;
  skepu::Vector<std::uint8_t> bytes(3, 9);
  EXPECT_ERROR(ShapeError, randomize::uniform(bytes, 0, 256), "0 to 256", "from 0 to 255");
  EXPECT_ERROR(ShapeError, randomize::uniform(bytes, -1, 5), "-1 to 5");
  EXPECT_ERROR(ShapeError, randomize::uniform(bytes, 0, 2.5), "whole numbers");
  EXPECT_ERROR(ShapeError, randomize::uniform(reals_, 2, 1), "the smaller first");
  EXPECT_ERROR(ShapeError, randomize::uniform(reals_, 0, HUGE_VAL), "0 to inf");
  EXPECT_ERROR(ShapeError, randomize::normal(reals_, 0, -1), "deviation -1");
  EXPECT_ERROR(ShapeError, randomize::normal(reals_, std::nan("")), "mean is nan");
  EXPECT_ERROR(ShapeError, randomize::bernoulli(integers_, 1.5), "probability is 1.5");
  EXPECT_ERROR(ShapeError, randomize::poisson(integers_, -1), "mean is -1");
  EXPECT_ERROR(ShapeError, randomize::poisson(bytes, 200), "exceed 255", "wider");
  EXPECT_TRUE(holds(bytes, {9, 9, 9}));
  EXPECT_EQ(stream_.get(), skepu::PRNG().get());
}

class RandomizeBitsTest : public BackendTest {
 protected:
  void TearDown() override { skepu::restoreDefaultGlobalBackendSpec(); }

  template <class T>
  static void expectSame(void (*fill)(skepu::Vector<T>&)) {
    const auto on = [&](const skepu::BackendSpec& backend, std::size_t size) {
      skepu::setGlobalBackendSpec(backend);
      skepu::PRNG stream(2024);
      const randomize::Scope scope(stream);
      skepu::Vector<T> values(size);
      fill(values);
      return values;
    };
    skepu::resetTransferStats();
    for (const std::size_t size : {0, 1, 33, 1025, 50'003}) {
      EXPECT_TRUE(holds(on(spec(), size), copyOf(on(kCpu, size))));
    }
    if (GetParam().type == kCuda) {
      EXPECT_GT(skepu::transferStats().launches, 0U);
    }
  }
};
INSTANTIATE_FOR(everyBackend(), RandomizeBitsTest);

TEST_P(RandomizeBitsTest, EveryDistributionHasTheBitsOfOneCore) {
  expectSame<double>([](Doubles& v) { randomize::uniform(v, -0.3, 7); });
  expectSame<double>([](Doubles& v) { randomize::normal(v, 1, 0.1); });
  expectSame<std::int64_t>([](Integers& v) { randomize::uniform(v, -5, 1e12); });
  expectSame<std::int64_t>([](Integers& v) { randomize::bernoulli(v, 0.4); });
  expectSame<std::int64_t>([](Integers& v) { randomize::poisson(v, 4.5); });
  expectSame<std::int64_t>([](Integers& v) { randomize::poisson(v, 12.5); });
}

}  // namespace
}  // namespace support
