// A BinnedSum beside the processor's own addition, and beside exact sums of integers.
#include "skepu/core/binned_sum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

template <class Real>
class BinnedSumTest : public testing::Test {
 protected:
  using Sum = skepu::detail::BinnedSum<Real>;

  static Sum sumOf(const std::vector<Real>& terms) {
    Sum sum{};
    for (const Real term : terms) EXPECT_TRUE(sum.add(Sum::termOf(term)));
    return sum;
  }

  static Real anyBits(std::uint64_t key) {
    return std::bit_cast<Real>(
        static_cast<typename skepu::detail::FloatBits<Real>::Bits>(mix(key)));
  }

  static testing::AssertionResult isSame(Real actual, Real expected) {
    return std::isnan(actual) && std::isnan(expected) ? testing::AssertionSuccess()
                                                      : sameBits(actual, expected);
  }
};
using BinnedTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(BinnedSumTest, BinnedTypes, );

TYPED_TEST(BinnedSumTest, OneTermAndAnOldValueAddAsIeeeSays) {
  using Real = TypeParam;
  using Limits = std::numeric_limits<TypeParam>;
  std::vector<Real> special{0,
                            Limits::denorm_min(),
                            Limits::min(),
                            Limits::max(),
                            Limits::infinity(),
                            Limits::quiet_NaN(),
                            1,
                            1 + Limits::epsilon(),
                            Limits::epsilon() / 2,
                            std::ldexp(Real(1), Limits::max_exponent - Limits::digits - 1)};
  for (const Real x : std::vector(special)) special.push_back(-x);
  for (const Real a : special) {
    for (const Real b : special)
      EXPECT_TRUE(this->isSame(this->sumOf({b}).addedTo(a), a + b)) << a << " + " << b;
  }
  for (std::uint64_t i = 0; i < 50'000; ++i) {
    const Real a = this->anyBits(i);
    // Any number, one of about the size, and one that nearly cancels.
    for (const Real b :
         {this->anyBits(~i), a * randomValue<Real>(i), -a * (1 + Limits::epsilon() * Real(i % 5))})
      ASSERT_TRUE(this->isSame(this->sumOf({b}).addedTo(a), a + b)) << a << " + " << b;
  }
}

TYPED_TEST(BinnedSumTest, TermsOfSimilarSizeGiveTheExactSumRoundedOnce) {
  using Real = TypeParam;
  using Limits = std::numeric_limits<TypeParam>;
  for (int scale = Limits::min_exponent; scale < Limits::max_exponent - Limits::digits - 24;
       ++scale) {
    __extension__ __int128 exact = 0;
    const auto terms = tabulate(200, [&](std::size_t i) {
      const std::uint64_t bits = mix(i + 1000 * static_cast<std::uint64_t>(scale));
      const std::int64_t whole =
          (static_cast<std::int64_t>(bits) >> (64 - Limits::digits)) * (1 << bits % 8);
      exact += whole;
      return std::ldexp(static_cast<Real>(whole), scale);
    });
    ASSERT_TRUE(
        sameBits(this->sumOf(terms).addedTo(0), std::ldexp(static_cast<Real>(exact), scale)))
        << scale;
  }
}

TYPED_TEST(BinnedSumTest, NoOrderAndNoGroupingChangesABit) {
  using Real = TypeParam;
  std::mt19937 random(1);
  for (std::uint64_t trial = 0; trial < 300; ++trial) {
    auto terms = tabulate(60, [&](std::size_t i) {
      return std::ldexp(randomValue<Real>(100 * trial + i),
                        static_cast<int>(random() % (trial / 3 + 1)));
    });
    const auto inOrder = this->sumOf(terms);
    std::ranges::shuffle(terms, random);
    auto grouped = this->sumOf({terms.begin(), terms.begin() + 3});
    EXPECT_TRUE(grouped.add(this->sumOf({terms.begin() + 3, terms.end()})));
    ASSERT_TRUE(sameBits(grouped, inOrder)) << trial;

    for (const Real term : std::vector(terms)) terms.push_back(-term);
    ASSERT_TRUE(sameBits(this->sumOf(terms).addedTo(0), Real(0))) << trial;
  }
}

TYPED_TEST(BinnedSumTest, ManySmallTermsCountBesideALargeOne) {
  using Real = TypeParam;
  for (int scale = -40; scale < 40; ++scale) {
    const Real small = std::ldexp(Real(1), scale),
               large = std::ldexp(small, std::numeric_limits<TypeParam>::digits + 6);
    std::vector<Real> terms(1024, small);
    terms.push_back(large);
    EXPECT_EQ(this->sumOf(terms).addedTo(0), large + 1024 * small) << scale;
  }
}

TYPED_TEST(BinnedSumTest, InfinitiesAndNansDropTheFiniteTerms) {
  using Limits = std::numeric_limits<TypeParam>;
  const TypeParam infinity = Limits::infinity(), most = Limits::max();
  EXPECT_EQ(this->sumOf({-most, infinity, -most, infinity}).addedTo(1), infinity);
  EXPECT_TRUE(std::isnan(this->sumOf({infinity, 1, -infinity}).addedTo(0)));
  EXPECT_TRUE(std::isnan(this->sumOf({1, Limits::quiet_NaN(), infinity}).addedTo(0)));
  EXPECT_EQ(this->sumOf({-most, -most}).addedTo(0), -infinity);
  EXPECT_EQ(this->sumOf({most, most, -most}).addedTo(0), most);
}

TYPED_TEST(BinnedSumTest, ItHoldsFourBillionTermsAndThenSaysThatItHasOverflowed) {
  using Real = TypeParam;
  const Real term = std::nextafter(Real(65536), Real(0));  // Its top digit is as large as any.
  typename TestFixture::Sum all{}, doubled = this->sumOf({term});
  for (int power = 0; power < 31; ++power) {
    ASSERT_TRUE(all.add(doubled));
    ASSERT_TRUE(doubled.add(typename TestFixture::Sum(doubled)));
  }
  ASSERT_TRUE(all.add(doubled));
  EXPECT_EQ(all.addedTo(term), std::ldexp(term, 32));
  EXPECT_FALSE(all.add(doubled));
}

}  // namespace
}  // namespace support
