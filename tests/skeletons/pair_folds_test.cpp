// MapPairsReduce: each row or column of the pairs is folded in the one order.
#include <cstdint>
#include <functional>
#include <optional>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {

using skepu::Matrix;
using skepu::ReduceMode;
using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace pair_folds {

SKEPU_FUNCTION float lopsided(float v, float h) { return v * h + v; }

/// Pair k of a line is the interval [k, k + 1).
SKEPU_FUNCTION Span spanOf(skepu::Index2D at, bool byRows) {
  const auto k = static_cast<std::uint32_t>(byRows ? at.col : at.row);
  return {k, k + 1, 0};
}

/// Joining what are no neighbours spoils the count.
SKEPU_FUNCTION Span join(Span left, Span right) {
  return {left.begin, right.end, left.end == right.begin ? left.joins + right.joins + 1 : 1U << 30};
}

SKEPU_FUNCTION skepu::multiple<std::uint64_t, int> everything(skepu::Index2D at,
                                                              skepu::Random<1>& random, Bytes<3> h,
                                                              const skepu::MatRow<int>& row,
                                                              const skepu::MatCol<int>& column) {
  const auto weight = static_cast<int>(at.row + 2 * at.col);
  return skepu::ret(random.get(), weight * h.byte[2] + row(1) - column(0));
}

/// Large, and with no default value.
struct Wide {
  SKEPU_FUNCTION explicit Wide(int first) {
    for (int i = 0; i < 50; ++i) field[i] = first + i;
  }
  int field[50];
};

/// Its elements load as one word.
SKEPU_FUNCTION Wide widened(Affine v, Affine h) { return Wide(static_cast<int>(v.a * h.b)); }

SKEPU_FUNCTION Wide addFields(Wide left, const Wide& right) {
  for (int i = 0; i < 50; ++i) left.field[i] += right.field[i];
  return left;
}

}  // namespace pair_folds

namespace {

constexpr ReduceMode kModes[] = {ReduceMode::RowWise, ReduceMode::ColWise};

void expectFolds(const skepu::BackendSpec& spec, size_t lines, size_t length,
                 std::optional<float> start) {
  SCOPED_TRACE(testing::Message() << lines << " lines of " << length);
  const auto kept = randomValues<float>(lines), folded = randomValues<float>(length, 2);
  auto fold = skepu::MapPairsReduce(skepu::fn<pair_folds::lopsided>, std::plus<float>());
  if (start) fold.setStartValue(*start);
  for (const ReduceMode mode : kModes) {
    const bool byRows = mode == ReduceMode::RowWise;
    Vector<float> out(lines + 1, -1);
    runOn(spec, fold.setReduceMode(mode), out, Vector<float>(byRows ? kept : folded),
          Vector<float>(byRows ? folded : kept));
    EXPECT_EQ(out.read()[lines], -1);
    // Of many long lines, a sample.
    for (size_t r = 0; r<lines; r += lines * length> 3'000'000 && r + 70 < lines ? 37 : 1) {
      const auto pairs = tabulate(length, [&](size_t k) {
        return byRows ? kept[r] * folded[k] + kept[r] : folded[k] * kept[r] + folded[k];
      });
      float expected = length == 0 ? start.value_or(0) : referenceFold<float>(pairs.data(), length);
      if (length != 0 && start) expected += *start;
      ASSERT_TRUE(sameBits(std::as_const(out)(r), expected)) << mode << ", line " << r;
    }
  }
}

class PairFoldsTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), PairFoldsTest);

TEST_P(PairFoldsTest, FloatsHaveThePromisedBits) {
  for (const size_t lines : {0, 1, 3, 32, 67}) {
    for (const size_t length : {0, 1, 2, 15, 16, 17, 32, 33, 511, 1025, 8209}) {
      expectFolds(spec(), lines, length, lines == 3 ? std::optional(0.1F) : std::nullopt);
    }
  }
}

TEST_P(PairFoldsTest, OneSideMayBeTiny) {
  expectFolds(spec(), 200'003, 3, 0.1F);
  expectFolds(spec(), 2, sizesForProxyOf(sizeof(float)).back() == 1025 ? 100'003 : 1'000'003, 0.1F);
}

TEST_P(PairFoldsTest, OperatorSeesOnlyNeighboursInOrder) {
  auto fold =
      skepu::MapPairsReduce<0, 0>(skepu::fn<pair_folds::spanOf>, skepu::fn<pair_folds::join>);
  for (const auto& [lines, length] :
       {std::pair<size_t, std::uint32_t>{1, 700'001}, {5, 4099}, {300, 7}, {300, 1025}}) {
    for (const bool byRows : {true, false}) {
      Vector<Span> out(lines);
      fold.setReduceMode(kModes[byRows ? 0 : 1]);
      byRows ? fold.setDefaultSize(lines, length) : fold.setDefaultSize(length, lines);
      EXPECT_TRUE(holds(run(fold, out, byRows), std::vector(lines, Span{0, length, length - 1})));
    }
  }
}

TEST_P(PairFoldsTest, TakesAnIndexDrawsAndLinesAndFoldsEachComponent) {
  constexpr size_t kRows = 37, kCols = 131;
  const auto h = randomValues<Bytes<3>>(kCols);
  const auto rows = randomValues<int>(2 * kRows), columns = randomValues<int>(kCols, 2);
  for (const bool byRows : {true, false}) {
    const size_t lines = byRows ? kRows : kCols, length = byRows ? kCols : kRows;
    std::vector<std::int64_t> draws(lines, 5), sums(lines, 6);
    ReferenceStream reference{3};
    for (size_t e = 0; e < lines * length; ++e) {
      const size_t r = e / length, i = byRows ? r : e % length, j = byRows ? e % length : r;
      draws[r] += static_cast<std::int64_t>(reference.next());
      sums[r] += by(i + 2 * j) * h[j].byte[2] + rows[2 * i + 1] - columns[j];
    }
    skepu::PRNG stream(3);
    auto fold =
        skepu::MapPairsReduce<0, 1>(skepu::fn<pair_folds::everything>, std::plus<std::int64_t>());
    fold.setReduceMode(kModes[byRows ? 0 : 1]).setDefaultSize(kRows, 0).setPRNG(stream);
    Vector<std::int64_t> drawn(lines), out(lines);
    run(fold.setStartValue({5, 6}), drawn, out, Vector<Bytes<3>>(h), Matrix<int>(kRows, 2, rows),
        Matrix<int>(1, kCols, columns));
    EXPECT_TRUE(holds(drawn, draws));
    EXPECT_TRUE(holds(out, sums));
    EXPECT_EQ(stream.get(), reference.next());
  }
}

TEST_P(PairFoldsTest, FoldsLargeValuesThatHaveNoDefault) {
  auto fold =
      skepu::MapPairsReduce(skepu::fn<pair_folds::widened>, skepu::fn<pair_folds::addFields>);
  const Vector<Affine> v{{1, 9}, {2, 9}, {3, 9}};
  Vector<pair_folds::Wide> out(3, pair_folds::Wide(0));
  run(fold, out, v, Vector<Affine>(1001, Affine{9, 5}));
  for (int n = 0; n < 150; ++n) {
    EXPECT_EQ(out.read()[n / 50].field[n % 50], 1001 * (5 * (n / 50 + 1) + n % 50)) << n;
  }
  EXPECT_ERROR(ShapeError, run(fold, out, v, Vector<Affine>()), "setStartValue");
}

TEST_P(PairFoldsTest, OutputMayBeTheSideThatIsKept) {
  Vector<float> v{1, 2, 3};
  auto fold = skepu::MapPairsReduce(skepu::fn<pair_folds::lopsided>, std::plus<float>());
  EXPECT_TRUE(holds(run(fold, v, v, Vector<float>(1000, 1)), {2000, 4000, 6000}));
}

class PairFoldsLargeTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), PairFoldsLargeTest);

/// From 2^26 pairs on, a GPU's thread takes several lines.
TEST_P(PairFoldsLargeTest, ManyLongLinesHaveThePromisedBits) {
  expectFolds(spec(), 4099, 16'411, 0.1F);
}

TEST_P(PairFoldsLargeTest, CountsMoreThanTwoBillionPairs) {
  REQUIRE(needLargeRun());
  auto fold = skepu::MapPairsReduce(skepu::fn<pair_folds::lopsided>, std::plus<float>());
  Vector<float> out(50'000);
  run(fold, out, Vector<float>(50'000, 1), Vector<float>(50'000, 0));
  std::int64_t pairs = 0;
  for (const float count : out.read()) pairs += static_cast<std::int64_t>(count);
  EXPECT_EQ(pairs, 2'500'000'000);
}

TEST(PairFoldsShapeTest, WhatDoesNotFitIsRefusedAndChangesNothing) {
  auto fold = skepu::MapPairsReduce(skepu::fn<pair_folds::lopsided>, std::plus<float>());
  Vector<float> two{1, 2}, three(3);
  EXPECT_ERROR(ShapeError, fold(two, three, two), "skepu::MapPairsReduce",
               "argument 1 has 2 elements but the pairs have 3 rows", "setReduceMode");
  EXPECT_ERROR(ShapeError, fold.setReduceMode(ReduceMode::ColWise)(two, two, three), "3 columns");
  EXPECT_TRUE(holds(two, {1, 2}));

  auto lines =
      skepu::MapPairsReduce<0, 1>(skepu::fn<pair_folds::everything>, std::plus<std::int64_t>());
  Vector<std::int64_t> drawn(3), out(3);
  const auto call = [&](const Matrix<int>& m) { lines(drawn, out, Vector<Bytes<3>>(4), m, m); };
  lines.setDefaultSize(3);
  EXPECT_ERROR(ShapeError, call(Matrix<int>(2, 4)), "argument 4 has 2 rows but the call needs 3");
  EXPECT_ERROR(ShapeError, call(Matrix<int>(3, 3)),
               "argument 5 has 3 columns but the call needs 4");
  lines.setDefaultSize(static_cast<size_t>(-1));
  EXPECT_ERROR(ShapeError, call(Matrix<int>(3, 4)), "setDefaultSize was given -1 rows");
}

class DevicePairFoldsTest : public DeviceTest {};

TEST_F(DevicePairFoldsTest, TuningChangesNoDataAndNoResult) {
  auto fold = skepu::MapPairsReduce(skepu::fn<pair_folds::lopsided>, std::plus<float>());
  Vector<float> v(300, 1);
  const Vector<float> h(100, 2);
  fold.tune(4096).tuneOn(v, v, h);
  EXPECT_TRUE(holds(fold(v, v, h), std::vector<float>(300, 300)));
  EXPECT_TRUE(mentions(fold.explain(), {"tuned models"}));
}

}  // namespace
}  // namespace support
