// What Reduce promises of small inputs, start values and empty folds.
#include <cstdint>

#include "skepu/runtime/cluster.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

class FoldTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), FoldTest);

TEST_P(FoldTest, ComposesFromLeftToRight) {
  EXPECT_TRUE(sameBits(fold(spec(), skepu::Vector<Affine>{{2, 1}, {3, 0}, {1, 5}}), Affine{6, 8}));
}

TEST_P(FoldTest, StartValueEntersOnce) {
  const skepu::Vector<int> ones(1000, 1);
  EXPECT_EQ(Fold<int>::range(spec(), ones.begin(), ones.end(), 100), 1100);
}

TEST_P(FoldTest, StartValueEntersLastAndOnTheLeft) {
  const Affine start{5, 7};
  for (const std::size_t n : {1, 2, 33, 1025, 70'001}) {
    const auto maps = randomValues<Affine>(n);
    const skepu::Vector<Affine> in(maps);
    EXPECT_TRUE(sameBits(Fold<Affine>::range(spec(), in.begin(), in.end(), start),
                         referenceOperator(start, referenceFold<Affine>(maps.data(), n))));
    const auto reals = randomValues<float>(n);
    const skepu::Vector<float> realsIn(reals);
    EXPECT_TRUE(sameBits(Fold<float>::range(spec(), realsIn.begin(), realsIn.end(), 1e6f),
                         1e6f + referenceFold<float>(reals.data(), n)));
  }
}

TEST_P(FoldTest, NoIdentityIsAdded) {
  EXPECT_TRUE(sameBits(fold(spec(), skepu::Vector<float>(1025, -0.f)), -0.f));
}

TEST_P(FoldTest, EmptyFoldGivesTheStartValueOrZero) {
  const skepu::Vector<int> none, some{1, 2};
  EXPECT_EQ(fold(spec(), none), 0);
  EXPECT_EQ(Fold<int>::range(spec(), none.begin(), none.end(), 7), 7);
  EXPECT_EQ(Fold<int>::range(spec(), some.end(), some.end(), 7), 7);
}

TEST_P(FoldTest, SumsRowsAndColumns) {
  const skepu::Matrix<float> m(2, 3, std::vector<float>{1, 2, 3, 4, 5, 6});
  skepu::Vector<float> rows(2), columns(3);
  Fold<float>::lines(spec(), Axis::Rows, rows, m);
  Fold<float>::lines(spec(), Axis::Columns, columns, m);
  EXPECT_TRUE(holds(rows, {6, 15}));
  EXPECT_TRUE(holds(columns, {5, 7, 9}));
}

TEST_P(FoldTest, StartValueEntersEachLineOnceOnTheLeft) {
  for (const std::uint32_t length : {1, 3, 32, 130, 1025, 20'001}) {
    for (const std::size_t count : {1, 5, 36}) {
      SCOPED_TRACE(testing::Message() << count << " lines of length " << length);
      const auto step = [](std::size_t k) {
        return Span{static_cast<std::uint32_t>(k + 1), static_cast<std::uint32_t>(k + 2), 0};
      };
      const skepu::Matrix<Span> wide(
          count, length, tabulate(count * length, [&](std::size_t i) { return step(i % length); }));
      const skepu::Matrix<Span> tall(
          length, count, tabulate(count * length, [&](std::size_t i) { return step(i / count); }));
      const std::vector<Span> expected(count, {0, length + 1, length});
      skepu::Vector<Span> rows(count), columns(count);
      Fold<Span>::lines(spec(), Axis::Rows, rows, wide, Span{0, 1, 0});
      Fold<Span>::lines(spec(), Axis::Columns, columns, tall, Span{0, 1, 0});
      EXPECT_TRUE(holds(rows, expected));
      EXPECT_TRUE(holds(columns, expected));
    }
  }
  EXPECT_EQ(takeInvalidJoins(), 0u);
}

TEST_P(FoldTest, InvalidOperandsWouldBeNoticed) {
  fold(spec(), skepu::Vector<Span>{{0, 1, 0}, {5, 6, 0}});
  const auto noticed = static_cast<double>(takeInvalidJoins());
  EXPECT_GT(skepu::detail::largestOnAnyRank("a count", noticed), 0);
}

TEST_P(FoldTest, EmptyLinesGiveTheStartValueOrZero) {
  const skepu::Matrix<float> noRows(0, 5);
  skepu::Vector<float> rows, columns(5, 1.f);
  Fold<float>::lines(spec(), Axis::Rows, rows, noRows);
  EXPECT_TRUE(rows.empty());
  Fold<float>::lines(spec(), Axis::Columns, columns, noRows);
  EXPECT_TRUE(holds(columns, {0, 0, 0, 0, 0}));
  Fold<float>::lines(spec(), Axis::Rows, columns, skepu::Matrix<float>(5, 0), 7.f);
  EXPECT_TRUE(holds(columns, {7, 7, 7, 7, 7}));
}

}  // namespace
}  // namespace support
