// The library's own functions stay right in a program that is built with -ffast-math. The checks
// here look at bits, since the compiler may take any comparison with a NaN for true or for false.
#include <gtest/gtest.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <skepu-lib/blas.hpp>
#include <skepu-lib/filter.hpp>
#include <skepu-lib/util.hpp>
#include <vector>

#include "skepu/algorithms.hpp"

namespace {

namespace util = skepu::util;
using skepu::Vector;

static_assert(__FINITE_MATH_ONLY__, "This file must be compiled with -ffast-math.");

constexpr std::uint32_t kNanBits = 0x7fc0'0000, kInfinityBits = 0x7f80'0000;

/// A value that the compiler does not know, as if it came from a file.
float withBits(std::uint32_t bits) {
  const volatile std::uint32_t hidden = bits;
  return std::bit_cast<float>(std::uint32_t{hidden});
}

std::uint32_t bitsOf(float value) {
  const volatile float hidden = value;
  return std::bit_cast<std::uint32_t>(float{hidden});
}

template <class Real>
void checkClassification() {
  const Real nan = withBits(kNanBits), infinity = withBits(kInfinityBits);
  const Real largest = std::numeric_limits<Real>::max();
  EXPECT_EQ((std::vector{util::is_nan(nan), util::is_nan(infinity), util::is_nan(largest)}),
            (std::vector{1, 0, 0}));
  EXPECT_EQ(
      (std::vector{util::is_finite(nan), util::is_finite(infinity), util::is_finite(largest)}),
      (std::vector{0, 0, 1}));
}

TEST(FastMathTest, NaNsAndInfinitiesAreRecognised) {
  checkClassification<float>();
  checkClassification<double>();
  checkClassification<long double>();
  const float nan = withBits(kNanBits);
  EXPECT_EQ(util::is_close(nan, nan, 1.F), 0);
  EXPECT_EQ(bitsOf(util::clamp(nan, 0.F, 1.F)), kNanBits);
  EXPECT_EQ(skepu::filter::to_byte(nan), 0);
}

TEST(FastMathTest, ANaNWinsEveryFoldOfExtremes) {
  constexpr std::size_t kCount = 1031;
  for (const std::size_t position : {0, 1, 2, 515, 1030}) {
    SCOPED_TRACE(position);
    Vector<float> values(kCount, 2);
    values(position) = withBits(kNanBits);
    EXPECT_EQ(bitsOf(skepu::Reduce(skepu::fn<util::max<float>>)(values)), kNanBits);
    EXPECT_EQ(bitsOf(skepu::Reduce(skepu::fn<util::min<float>>)(values)), kNanBits);
    EXPECT_EQ(skepu::blas::iamax(kCount, values, 1), position);
    EXPECT_EQ(skepu::blas::iamin(kCount, values, 1), position);
    EXPECT_GT(bitsOf(skepu::blas::nrm2(kCount, values, 1)) & 0x7fff'ffff, kInfinityBits);
  }
}

TEST(FastMathTest, TheNormNeitherOverflowsNorVanishes) {
  for (const float x : {0x1p100F, 0x1p-100F, 1.F}) {
    EXPECT_EQ(bitsOf(skepu::blas::nrm2(1024, Vector<float>(1024, x), 1)), bitsOf(32 * x)) << x;
  }
  // Only the first square is a normal number, but the flushed ones make up a tenth of the sum.
  Vector<float> mixed(145, 0x1p-64F);
  mixed(0) = 35 * 0x1p-64F;
  EXPECT_EQ(bitsOf(skepu::blas::nrm2(145, mixed, 1)), bitsOf(37 * 0x1p-64F));
}

TEST(FastMathTest, SortPutsNaNsLastAndEachIsARunOfItsOwn) {
  const float nan = withBits(kNanBits);
  Vector<long double> wide{nan, 2, nan, 1, 3};
  Vector<int> places{0, 1, 2, 3, 4};
  skepu::Sort(std::greater<long double>())(wide, places);
  EXPECT_EQ(places, (Vector<int>{4, 1, 3, 0, 2}));

  Vector<float> keys{nan, 1, nan, 1}, firstKeys;
  Vector<int> values{1, 2, 4, 8}, sums;
  skepu::Sort(std::less<float>())(keys, values);
  skepu::ReduceByKey(std::plus<int>())(firstKeys, sums, keys, values);
  EXPECT_EQ(sums, (Vector<int>{10, 1, 4}));
}

}  // namespace
