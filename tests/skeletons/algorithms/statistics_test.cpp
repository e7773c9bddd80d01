// `each`, and the folds of <skepu/algorithms.hpp>, beside the standard algorithms and plain loops.
#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <vector>

#include "skepu/algorithms.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {

using skepu::Vector;
using std::size_t;

namespace summaries {

SKEPU_FUNCTION skepu::multiple<float, float, int> parts(float x) {
  return skepu::ret(x, x, x > 0 ? 1 : 0);
}

}  // namespace summaries

namespace {

/// The functions take the global back end.
class StatisticsTest : public BackendTest {
 protected:
  void SetUp() override {
    REQUIRE(BackendTest::SetUp());
    skepu::setGlobalBackendSpec(spec());
  }
  void TearDown() override {
    skepu::setGlobalBackendSpec(kAuto);
    BackendTest::TearDown();
  }
};
INSTANTIATE_FOR(everyBackend(), StatisticsTest);

TEST_P(StatisticsTest, EachGivesEveryComponentItsOwnOperator) {
  const auto x = randomValues<float>(100'003);
  auto summarise = skepu::MapReduce(
      skepu::fn<summaries::parts>,
      skepu::each(std::plus<>(), skepu::fn<skepu::util::max<float>>, std::plus<int>()));
  const std::tuple expected{
      referenceFold<float>(x.data(), x.size()), std::ranges::max(x),
      static_cast<int>(std::ranges::count_if(x, [](float any) { return any > 0; }))};
  EXPECT_EQ(run(summarise, Vector<float>(x)), expected);
}

TEST(EachTest, TypedOperatorsTakeAStartValue) {
  auto summarise = skepu::MapReduce(skepu::hostOnly([](int x) { return skepu::ret(x, x); }),
                                    skepu::each(std::plus<int>(), std::multiplies<double>()));
  EXPECT_EQ(summarise.setStartValue({10, 0.5})(Vector<int>{2, 3}), std::tuple(15, 3.0));
}

TEST_P(StatisticsTest, ExtremesAreTheFirstOnATie) {
  for (const size_t n : kSizes) {
    if (n == 0) continue;
    const auto x = tabulate(n, [](size_t i) { return static_cast<float>(randomValue<int>(i)); });
    const Vector<float> v(x);
    EXPECT_EQ(skepu::argMin(v), std::ranges::min_element(x) - x.begin()) << n;
    EXPECT_EQ(skepu::argMax(v), std::ranges::max_element(x) - x.begin()) << n;
    const auto [least, most] = skepu::minMax(v);
    EXPECT_EQ(least, std::ranges::min(x));
    EXPECT_EQ(most, std::ranges::max(x));
  }
}

TEST_P(StatisticsTest, TheFirstNanWins) {
  Vector<float> v(5000, 1.F);
  v(1234) = v(4000) = NAN;
  v(7) = -INFINITY;
  EXPECT_EQ(skepu::argMin(v), 1234U);
  EXPECT_EQ(skepu::argMax(v), 1234U);
  EXPECT_TRUE(std::isnan(skepu::minMax(v).min) && std::isnan(skepu::minMax(v).max));
  EXPECT_TRUE(std::isnan(skepu::meanVariance(v).mean));
  const auto [mean, variance] = skepu::meanVariance(v.block({0, 100}));
  EXPECT_EQ(mean, -INFINITY);
  EXPECT_TRUE(std::isnan(variance));
}

TEST_P(StatisticsTest, AVarianceSurvivesAHugeMean) {
  const auto small = randomValues<int>(100'003);
  long double sum = 0, squares = 0;
  for (const int x : small) sum += x;
  const long double mean = sum / small.size();
  for (const int x : small) squares += (x - mean) * (x - mean);
  const Vector<double> offsets(small.begin(), small.end()), huge(small.size(), 1e12);
  const auto shifted = skepu::Map(std::plus<double>()).lazy(offsets, huge);
  EXPECT_NEAR(skepu::meanVariance(shifted).mean, static_cast<double>(1e12 + mean), 1e-3);
  EXPECT_NEAR(skepu::meanVariance(shifted).variance, static_cast<double>(squares / small.size()),
              1e-9);
  EXPECT_NEAR(skepu::meanVariance(shifted, 1).variance,
              static_cast<double>(squares / (small.size() - 1)), 1e-9);
  EXPECT_EQ(skepu::meanVariance(Vector<double>{1e16, 1e16 + 2, 1e16 + 2, 1e16 + 4}).variance, 2);
}

TEST_P(StatisticsTest, APositionInABlockCountsFromItsCorner) {
  skepu::Matrix<float> m(40, 50, 0.F);
  m(0, 0) = 9;
  m(12, 23) = 1;
  EXPECT_EQ(skepu::argMax(m.block({10, 20}, {20, 30})), 23U);
}

TEST(StatisticsFaultTest, TooFewElementsAreRefused) {
  const Vector<float> none, one(1);
  EXPECT_ERROR(skepu::ShapeError, skepu::argMin(none), "argMin", "0 elements", "at least 1");
  EXPECT_ERROR(skepu::ShapeError, skepu::minMax(none), "minMax", "0 elements");
  EXPECT_ERROR(skepu::ShapeError, skepu::meanVariance(one, 1), "1 element", "at least 2");
}

}  // namespace
}  // namespace support
