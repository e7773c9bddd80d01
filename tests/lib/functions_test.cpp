// The library's user functions, called directly on values whose results are known.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <skepu-lib/complex.hpp>
#include <skepu-lib/filter.hpp>
#include <skepu-lib/util.hpp>
#include <type_traits>

#include "skepu/lib/distributions.hpp"
#include "support/checks.hpp"

namespace support {
namespace {

namespace util = skepu::util;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

static_assert(std::is_same_v<decltype(&util::add<float>), float (*)(float, float)>);
static_assert(std::is_same_v<decltype(&util::add<float, int>), float (*)(float, int)>);
static_assert(std::is_same_v<decltype(&util::less<double>), int (*)(double, double)>);

TEST(UtilTest, Arithmetic) {
  EXPECT_EQ(util::identity(7), 7);
  EXPECT_EQ(util::square(-3), 9);
  EXPECT_EQ(util::negate(2.5), -2.5);
  EXPECT_EQ(util::reciprocal(4.0), 0.25);
  EXPECT_EQ(util::increment<std::uint8_t>(255), 0);
  EXPECT_EQ(util::decrement(0.5), -0.5);
  EXPECT_EQ(util::abs(-3), 3);
  EXPECT_EQ(util::abs(4'000'000'000U), 4'000'000'000U);
  EXPECT_TRUE(sameBits(util::abs(-0.0), 0.0));
  EXPECT_EQ(util::add(1.5F, 2), 3.5F);
  EXPECT_EQ(util::sub(1, 3), -2);
  EXPECT_EQ(util::mul(10, 0.25), 2);  // The second operand is not truncated first.
  EXPECT_EQ(util::div(7, 2), 3);
  EXPECT_EQ(util::div(7.0, 2), 3.5);
  EXPECT_EQ(util::muladd(2, 3, 4), 10);
  using skepu::complex::DComplex;
  EXPECT_EQ(util::square(DComplex(1, 2)), DComplex(-3, 4));
  EXPECT_EQ(util::reciprocal(DComplex(0, 2)), DComplex(0, -0.5));
}

TEST(UtilTest, DifferencesOfUnsignedNumbersDoNotWrap) {
  EXPECT_EQ(util::absdiff(3U, 10U), 7U);
  EXPECT_EQ(util::absdiff(10U, 3U), 7U);
  EXPECT_EQ(util::absdiff(3U, -2), 5U);
  EXPECT_EQ(util::absdiff(-2, 3U), 5);
  EXPECT_EQ(util::absdiff<std::uint8_t>(3, 250), 247);
  EXPECT_EQ(util::absdiff(1.0, 3.5), 2.5);
  EXPECT_EQ(util::squared_difference(3U, 10U), 49U);
  EXPECT_EQ(util::squared_difference(1.0, 3.5), 6.25);
  EXPECT_EQ(util::lerp(10U, 2U, 0.25), 8U);
}

TEST(UtilTest, MinAndMaxGiveTheFirstNaNOrElseTheSecondOperandOnATie) {
  EXPECT_EQ(util::min(1, 2), 1);
  EXPECT_EQ(util::max(2, 1), 2);
  for (const auto select : {util::min<double>, util::max<double>}) {
    EXPECT_TRUE(sameBits(select(0.0, -0.0), -0.0));
    EXPECT_TRUE(sameBits(select(-0.0, 0.0), 0.0));
    EXPECT_TRUE(std::isnan(select(select(9, kNaN), select(1, 2))));
    EXPECT_TRUE(sameBits(select(-kNaN, kNaN), -kNaN));
    EXPECT_TRUE(std::isnan(select(kNaN, 1)));
    EXPECT_TRUE(std::isnan(select(1, kNaN)));
  }
}

TEST(UtilTest, ClampAndLerpReachTheirEnds) {
  EXPECT_EQ(util::clamp(-1, 0, 5), 0);
  EXPECT_EQ(util::clamp(3, 0, 5), 3);
  EXPECT_EQ(util::clamp(9, 0, 5), 5);
  EXPECT_TRUE(std::isnan(util::clamp(kNaN, 0.0, 1.0)));
  EXPECT_TRUE(std::isnan(util::clamp(2.0, kNaN, 1.0)));
  EXPECT_TRUE(std::isnan(util::clamp(-1.0, 0.0, kNaN)));
  EXPECT_EQ(util::lerp(1e20, 0.1, 0.0), 1e20);
  EXPECT_EQ(util::lerp(1e20, 0.1, 1.0), 0.1);
  EXPECT_EQ(util::lerp(2.0, 4.0, 1.5), 5);
}

TEST(UtilTest, TestsGiveZeroOrOne) {
  for (const double a : {-2.0, -0.0, 0.5, 2.0, kInfinity, kNaN}) {
    for (const double b : {0.0, 2.0, kNaN}) {
      SCOPED_TRACE(testing::Message() << a << ", " << b);
      EXPECT_EQ(util::equal(a, b), a == b);
      EXPECT_EQ(util::not_equal(a, b), a != b);
      EXPECT_EQ(util::less(a, b), a < b);
      EXPECT_EQ(util::less_equal(a, b), a <= b);
      EXPECT_EQ(util::greater(a, b), a > b);
      EXPECT_EQ(util::greater_equal(a, b), a >= b);
      EXPECT_EQ(util::logical_and(a, b), a != 0 && b != 0);
      EXPECT_EQ(util::logical_or(a, b), a != 0 || b != 0);
    }
    EXPECT_EQ(util::logical_not(a), a == 0);
    EXPECT_EQ(util::is_zero(a), a == 0);
    EXPECT_EQ(util::is_nonzero(a), a != 0);
    EXPECT_EQ(util::is_positive(a), a > 0);
    EXPECT_EQ(util::is_negative(a), a < 0);
    EXPECT_EQ(util::is_nan(a), std::isnan(a));
    EXPECT_EQ(util::is_finite(a), std::isfinite(a));
    EXPECT_EQ(util::in_range(a, 0.5, 2.0), a == 0.5 || a == 2);
  }
  EXPECT_EQ(util::is_negative(1U), 0);
  EXPECT_EQ(util::is_nan(1), 0);
  EXPECT_EQ(util::is_finite(1), 1);
  EXPECT_EQ(util::is_close(0.0, 0.125, 0.125), 1);
  EXPECT_EQ(util::is_close(0.0, 0.25, 0.125), 0);
  EXPECT_EQ(util::is_close(-700.0, -800.0, 0.125), 1);
  EXPECT_EQ(util::is_close(-800.0, -700.0, 0.125), 0);
  EXPECT_EQ(util::is_close(kNaN, kNaN, 1.0), 0);
  EXPECT_EQ(util::is_close(1.0, kInfinity, 0.125), 0);
  EXPECT_EQ(util::is_close(-kInfinity, kInfinity, 0.125), 0);
  EXPECT_EQ(util::is_close(kInfinity, kInfinity, 0.125), 1);
}

TEST(PortableMathTest, ThePoissonMassAgreesWithLgamma) {
  for (int k = 0; k < 200; ++k) {
    EXPECT_NEAR(skepu::randomize::draw::log_poisson_mass(k, 20),
                k * std::log(20) - 20 - std::lgamma(k + 1), 1e-11);
  }
}

TEST(PixelTest, ValuesAreTruncatedAndClamped) {
  namespace filter = skepu::filter;
  EXPECT_EQ(filter::to_byte(17.99F), 17);
  EXPECT_EQ(filter::to_byte(-3), 0);
  EXPECT_EQ(filter::to_byte(1e30F), 255);
  EXPECT_EQ(filter::to_byte(std::numeric_limits<float>::quiet_NaN()), 0);
  EXPECT_EQ(filter::intensity_kernel({255, 255, 254}).intensity, 254);
  EXPECT_EQ(filter::distance_kernel({127}, {128}).intensity, 253);
  EXPECT_EQ(filter::distance_kernel({0}, {255}).intensity, 0);
}

}  // namespace
}  // namespace support
