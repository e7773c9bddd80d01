// An output that is also read in another way gives what it would if all reads came first.
#include <algorithm>
#include <functional>
#include <numeric>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Index1D;
using skepu::Index2D;
using skepu::Matrix;
using skepu::Vector;

class AliasingTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), AliasingTest);

constexpr std::size_t kSides[] = {1, 2, 33, 130};

/// Row i has its 1 in column n - 1 - i, so a product reverses a vector.
Matrix<float> reversal(std::size_t n) {
  return {n, n, tabulate(n * n, [&](std::size_t k) { return k / n + k % n == n - 1 ? 1.F : 0.F; })};
}

TEST_P(AliasingTest, ProductMayOverwriteItsVector) {
  const auto dot = skepu::MapReduce(std::multiplies<float>(), std::plus<float>());
  for (const std::size_t n : kSides) {
    const auto rising = tabulate(n, [](std::size_t i) { return static_cast<float>(i + 1); });
    const std::vector<float> falling(rising.rbegin(), rising.rend());
    const Matrix<float> a = reversal(n);
    Vector<float> x(rising);
    multiply(spec(), x, a, x);
    EXPECT_TRUE(holds(x, falling));
    auto product = dot;
    run(product, x, a, x);
    EXPECT_TRUE(holds(x, rising));
    run(product.setReduceMode(skepu::ReduceMode::ColWise), x, a, x);
    EXPECT_TRUE(holds(x, falling));
    run(product, x, skepu::SparseMatrix<float>::from_dense(a), x);
    EXPECT_TRUE(holds(x, rising));
  }
}

SKEPU_FUNCTION int transposed(Index2D at, const skepu::Mat<int>& m) { return m(at.col, at.row); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): as SkePU's programs take it.
SKEPU_FUNCTION int lessFirstInRow(int x, const skepu::MatRow<int> row) { return x - row(0); }

TEST_P(AliasingTest, MatrixMayBeReadThroughAProxyWhileItIsWritten) {
  for (const std::size_t n : kSides) {
    Matrix<int> m(n, n, countingFrom(1, n * n));
    run(skepu::Map(skepu::fn<transposed>), m, m);
    EXPECT_TRUE(
        holds(m, tabulate(n * n, [&](std::size_t k) { return int(k % n * n + k / n + 1); })));
    run(skepu::Map(skepu::fn<lessFirstInRow>), m, m, m);
    EXPECT_TRUE(holds(m, tabulate(n * n, [&](std::size_t k) { return int(k % n * n); })));
  }
}

SKEPU_FUNCTION float overFirst(skepu::Region1D<float> r, const skepu::Vec<float>& a) {
  return r(0) / a(0) / 2;
}

TEST_P(AliasingTest, StencilMayOverwriteItsInputAndItsProxy) {
  Vector<float> v{1, 2, 3, 4};
  run(skepu::MapOverlap(skepu::fn<overFirst>), v, v, v);
  EXPECT_TRUE(holds(v, {0.5F, 1, 1.5F, 2}));
}

SKEPU_FUNCTION int twoBefore(skepu::Region1D<int> r) { return r(-2); }

TEST_P(AliasingTest, PassOfOneColourMayReadThatColour) {
  Vector<int> v(countingFrom(0, 1001));
  auto shift = skepu::MapOverlap(skepu::fn<twoBefore>).setOverlap(2);
  run(shift.setUpdateMode(skepu::UpdateMode::Red), v, v);
  EXPECT_TRUE(holds(v, tabulate(1001, [](std::size_t i) {
                      return i % 2 == 0 ? int(i) : std::max(int(i) - 2, 0);
                    })));
}

SKEPU_FUNCTION int difference(int a, int b) { return a - b; }

TEST_P(AliasingTest, FoldOfPairsMayOverwriteTheFoldedSide) {
  Vector<int> v(countingFrom(0, 100));
  run(skepu::MapPairsReduce(skepu::fn<difference>, std::plus<int>()), v, v, v);
  EXPECT_TRUE(holds(v, tabulate(100, [](std::size_t i) { return 100 * int(i) - 4950; })));
}

TEST_P(AliasingTest, RangesOfOneVectorMayBeShiftedOrReversed) {
  for (const std::size_t n : {2, 33, 1025, 100'003}) {
    Vector<int> v(countingFrom(0, n));
    Add<int>::range(spec(), v.begin() + 1, v.end(), v.begin(), 0);
    auto expected = tabulate(n, [](std::size_t i) { return std::max(int(i) - 1, 0); });
    EXPECT_TRUE(holds(v, expected));
    Add<int>::range(spec(), v.begin(), v.end(), v.begin(), 0, -1, 1);
    std::ranges::reverse(expected);
    EXPECT_TRUE(holds(v, expected));

    Vector<float> ones(n, 1);
    Scanned<float>::range(spec(), ones.begin() + 1, ones.end(), ones.begin());
    EXPECT_TRUE(holds(ones, tabulate(n, [](std::size_t i) { return std::max(float(i), 1.F); })));
  }
}

TEST_P(AliasingTest, VectorsMayWrapOverlappingArrays) {
  for (const std::size_t n : {4, 100'003}) {
    std::vector<int> array = countingFrom(0, n + 1);
    Vector<int> first(array.data(), n, skepu::no_dealloc), second(&array[1], n, skepu::no_dealloc);
    add(spec(), second, first, 10);
    std::vector<int> expected = countingFrom(9, n + 1);
    expected[0] = 0;
    EXPECT_EQ(array, expected);
    EXPECT_ERROR(skepu::ShapeError, storeBothSigns(spec(), first.begin(), second.begin(), first, 1),
                 "share elements");

    Vector<int> owner(countingFrom(0, n + 1));
    const Vector<int> head(owner.data(), n, skepu::no_dealloc);
    Add<int>::range(spec(), owner.begin() + 1, owner.end(), head.begin(), 10);
    EXPECT_TRUE(holds(owner, expected));
  }
}

/// Takes its result from the far end of the first `n`, and leaves a mark in the second `n`.
SKEPU_FUNCTION int reverseAndMark(Index1D at, skepu::Vec<int> v, std::size_t n, std::size_t gap) {
  v(n * gap + at.i) = -1;
  return v((n - 1 - at.i) * gap);
}

TEST_P(AliasingTest, WritesThroughAProxyStayBesideThoseOfTheOutput) {
  constexpr std::size_t kCount = 1001;
  for (const std::size_t gap : {1, 3}) {
    std::vector<int> expected = countingFrom(0, kCount * (gap + 1));
    Vector<int> v(expected);
    run(skepu::Map<0>(skepu::fn<reverseAndMark>).setStride(gap), v.begin(),
        v.begin() + by(kCount * gap), v, kCount, gap);
    for (std::size_t i = 0; i < kCount; ++i) {
      expected[i * gap] = static_cast<int>((kCount - 1 - i) * gap);
      expected[kCount * gap + i] = -1;
    }
    EXPECT_TRUE(holds(v, expected));
  }
}

TEST_P(AliasingTest, InputIsReadBeforeAProxyWritesIt) {
  Vector<int> v(countingFrom(0, 5001));
  storeReversed(spec(), v, v);
  EXPECT_TRUE(holds(v, tabulate(5001, [](std::size_t i) { return 5000 - int(i); })));
}

class HostAliasingTest : public BackendTest {};
INSTANTIATE_FOR(hostBackends(), HostAliasingTest);

TEST_P(HostAliasingTest, FunctionMayCaptureItsOutput) {
  constexpr std::size_t kCount = 50'001;
  const auto falling = tabulate(kCount, [](std::size_t i) { return int(kCount - 1 - i); });
  Vector<int> v(countingFrom(0, kCount));
  run(skepu::Map<0>([&v](Index1D at) { return std::as_const(v)(kCount - 1 - at.i); }), v);
  EXPECT_TRUE(holds(v, falling));
  run(skepu::Map<0>([first = v.data()](Index1D at) { return first[kCount - 1 - at.i]; }), v);
  EXPECT_TRUE(holds(v, countingFrom(0, kCount)));
}

/// Where the function finds the first element of its proxy.
SKEPU_FUNCTION std::size_t addressSeen(const skepu::Vec<std::size_t>& v) {
  return reinterpret_cast<std::size_t>(v.data);
}

TEST(LoneAliasingTest, OnlyOperandsThatOverlapAreCopied) {
  Vector<std::size_t> v(10);
  const auto look = skepu::Map(skepu::fn<addressSeen>).setBackend(kCpu);
  const auto addressOf = [&](std::size_t i) { return reinterpret_cast<std::size_t>(v.data() + i); };
  look(v.begin(), v.begin() + 5, v.begin() + 5);
  EXPECT_EQ(v.read()[0], addressOf(5));
  look(v.begin(), v.begin() + 5, v.begin() + 4);
  EXPECT_NE(v.read()[0], addressOf(4));
}

class DeviceAliasingTest : public DeviceTest {};

TEST_F(DeviceAliasingTest, CopyIsMadeWhereTheDataLies) {
  const Matrix<float> a = reversal(100);
  Vector<float> x(100, 2);
  multiply(kCuda, x, a, x);
  takeMoved();
  for (int call = 0; call < 3; ++call) multiply(kCuda, x, a, x);
  EXPECT_EQ(takeMoved(), (Moved{0, 0}));
  EXPECT_TRUE(holds(x, std::vector<float>(100, 2)));
}

}  // namespace
}  // namespace support
