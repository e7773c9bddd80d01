// Skeletons that `>>`, `||` and `^` have joined, beside plain loops.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support::joining {

// nvcc allows no SKEPU_LAMBDA in the body of a test, which is a private member.
std::tuple<int, int> sumAndProduct(const skepu::BackendSpec& spec, const skepu::Vector<int>& in,
                                   int amount) {
  const auto shift = skepu::Map(SKEPU_LAMBDA((int x) { return x + amount; }));
  const auto sum = skepu::Reduce(SKEPU_LAMBDA((int a, int b) { return a + b; }));
  return runOn(spec, (shift ^ 2) >> (sum || skepu::Reduce(std::multiplies<int>())), in);
}

namespace {

using skepu::fn;
using skepu::Map;
using skepu::Reduce;
using skepu::Vector;

constexpr std::size_t kCount = 4099;

SKEPU_FUNCTION int square(int x) { return x * x % 1001; }
SKEPU_FUNCTION int larger(int a, int b) { return a < b ? b : a; }
SKEPU_FUNCTION float third(int x) { return static_cast<float>(x) / 3; }
SKEPU_FUNCTION int weighted(skepu::Index1D at, int x, int y, const skepu::Vec<int>& table, int k) {
  return x - 2 * y + k * table(at.i % table.size);
}
SKEPU_FUNCTION int shifted(skepu::Index1D at, int x, const skepu::Vec<int>& table, int k) {
  return x + static_cast<int>(at.i) + k * table(0);
}
SKEPU_FUNCTION skepu::multiple<int, int> step(int a, int b, int modulus) {
  return skepu::ret(b, (a + b) % modulus);
}
SKEPU_FUNCTION int die(skepu::Random<1>& random) { return static_cast<int>(random.get() % 6); }

template <class F>
std::vector<int> expected(const F& at) {
  std::vector<int> values(kCount);
  for (std::size_t i = 0; i < kCount; ++i) values[i] = at(static_cast<int>(i));
  return values;
}

class JoiningTest : public BackendTest {
 protected:
  const Vector<int> x{countingFrom(0, kCount)}, y{countingFrom(5, kCount)};
  Vector<int> out = Vector<int>(kCount), other = Vector<int>(kCount);
};
INSTANTIATE_FOR(wholeBackends(), JoiningTest);

TEST_P(JoiningTest, EachGroupOfArgumentsHasTheFirstSkeletonsBeforeTheSeconds) {
  const Vector<int> one{7}, three{1, 2, 3};
  run(Map(fn<shifted>) >> Map(fn<weighted>), out, x, y, one, three, 2, 10);
  EXPECT_TRUE(
      holds(out, expected([](int i) { return 2 * i + 14 - 2 * (i + 5) + 10 * (i % 3 + 1); })));
}

TEST_P(JoiningTest, ChainNestsEitherWayAndHasTheBitsOfSeparateCalls) {
  auto first = Map(fn<square>);
  auto second = Map(fn<third>);
  auto sum = Reduce(std::plus<float>()).setStartValue(0.1F);
  Vector<float> thirds(kCount);
  run(second, thirds, run(first, out, x));
  const auto bits = std::bit_cast<std::uint32_t>(run(sum, thirds));
  EXPECT_EQ(std::bit_cast<std::uint32_t>(run((first >> second) >> sum, x)), bits);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(run(first >> (second >> sum), x)), bits);
}

TEST_P(JoiningTest, PairsFeedAMapAndAFold) {
  const Vector<int> v{1, 2}, h{3, 4, 5};
  auto squares = skepu::MapPairs(std::multiplies<int>()) >> Map(fn<square>);
  skepu::Matrix<int> all(2, 3);
  EXPECT_TRUE(holds(run(squares, all, v, h), {9, 16, 25, 36, 64, 100}));
  const auto byColumn = Reduce(std::plus<>()).setReduceMode(skepu::ReduceMode::ColWise);
  EXPECT_TRUE(holds(run(squares >> byColumn, Vector<int>(3), v, h), {45, 80, 125}));
}

TEST_P(JoiningTest, MapsSideBySideTakeAllOutputsFirstAndFeedAnother) {
  auto both = Map(fn<square>) || Map(std::minus<int>());
  run(both, out, other, y, x, y);
  EXPECT_TRUE(holds(out, expected([](int i) { return square(i + 5); })));
  EXPECT_TRUE(holds(other, std::vector<int>(kCount, -5)));
  run(both >> Map(std::minus<int>()), out, y, x, y);
  EXPECT_TRUE(holds(out, expected([](int i) { return square(i + 5) + 5; })));
}

TEST_P(JoiningTest, FoldsSideBySideKeepTheirOwnStartValuesOrNone) {
  auto sum = Reduce(std::plus<int>()).setStartValue(100);
  const auto most = skepu::MapReduce(std::negate<int>(), fn<larger>);
  const auto product = Reduce(std::multiplies<double>());
  auto all = sum || most || product;
  const Vector<int> three{2, 3, 4}, none;
  EXPECT_EQ(run(all, three, three, three), std::make_tuple(109, -2, 24.));
  EXPECT_EQ(run(all, none, none, none), std::make_tuple(100, 0, 0.));
  EXPECT_EQ(run(Map(fn<square>) >> all, three), std::make_tuple(129, -4, 576.));
  EXPECT_EQ(run(all, x, y, Vector<double>(kCount, 1.)),
            std::make_tuple(100 + int{kCount * (kCount - 1) / 2}, -5, 1.));
}

TEST_P(JoiningTest, PowerAppliesAMapToItsOwnResults) {
  for (const int count : {0, 1, 9}) {
    run(Map<2>(fn<step>) ^ count, out, other, x, y, 97);
    EXPECT_TRUE(holds(other, expected([&](int a) {
                        int b = a + 5;
                        for (int n = 0; n < count; ++n) a = std::exchange(b, (a + b) % 97);
                        return b;
                      })));
  }
}

TEST_P(JoiningTest, LambdasKeepTheirCaptures) {
  EXPECT_EQ(sumAndProduct(spec(), {1, 2}, 3), std::make_tuple(15, 56));
}

TEST_P(JoiningTest, JoinedSkeletonKeepsTheBackEndAndTheRandomStream) {
  skepu::PRNG stream(7), copy(7);
  const auto dice = Map(fn<die>).setPRNG(stream) >> Map(fn<square>).setBackend(spec());
  EXPECT_EQ(dice.selectBackend(), spec());
  dice(out);
  EXPECT_TRUE(holds(out, expected([&](int) { return square(static_cast<int>(copy.get() % 6)); })));
}

TEST(JoiningErrorTest, WhatWouldBeLostIsRefused) {
  using skepu::ShapeError;
  auto sum = Reduce(skepu::hostOnly(std::plus<int>()));
  auto map = Map(skepu::hostOnly(fn<square>));
  EXPECT_ERROR(ShapeError, (sum || sum)(Vector<int>(2), Vector<int>(3)), "3 elements", "one size");
  EXPECT_ERROR(ShapeError, map ^ -1, "-1", "0 or more");
  EXPECT_ERROR(ShapeError, map.setStride(1, 2) >> sum, "strides");
}

}  // namespace
}  // namespace support::joining
