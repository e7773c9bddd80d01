// Every fold groups its operands in one way. A GPU picks its kernel by shape, so these tests sweep
// many shapes over few types.
#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

class OrderTest : public BackendTest {
 protected:
  template <class E>
  static void sweepLengths(int largestExponent);
  template <class E>
  static void sweepShapes(Axis axis);
};
INSTANTIATE_FOR(everyBackend(), OrderTest);

template <class E>
std::vector<E> operands(std::size_t n) {
  if constexpr (std::is_same_v<E, Span>) {
    return tabulate(n, [](std::size_t i) {
      return Span{static_cast<std::uint32_t>(i + 1), static_cast<std::uint32_t>(i + 2), 0};
    });
  } else {
    return randomValues<E>(n);
  }
}

/// The folds of the first `count` lines of `operands`. They are kept for the next back end.
template <class E>
const std::vector<Folded<E>>& foldsOfLines(const std::vector<E>& values, std::size_t count,
                                           std::size_t length) {
  static std::map<std::pair<std::size_t, std::size_t>, std::vector<Folded<E>>> known;
  std::vector<Folded<E>>& folds = known[{count, length}];
  for (std::size_t i = folds.size(); i < count; ++i) {
    folds.push_back(referenceFold<Folded<E>>(values.data() + i * length, length));
  }
  return folds;
}

template <class E>
void OrderTest::sweepLengths(int largestExponent) {
  std::set<std::size_t> lengths{1'000'003};
  for (std::size_t n = 1; n <= 70; ++n) lengths.insert(n);
  for (int exponent = 7; exponent <= largestExponent; ++exponent) {
    const std::size_t power = std::size_t{1} << exponent;
    lengths.insert(
        {power - 1, power, power + 1, power / 4 * 3, power / 2 + mix(power) % (power / 2)});
  }
  const std::vector<E> values = operands<E>(*lengths.rbegin());
  const skepu::Vector<E> in(values);
  for (const std::size_t n : lengths) {
    EXPECT_TRUE(sameBits(Fold<E>::range(spec(), in.begin(), in.begin() + by(n)),
                         foldsOfLines(values, 1, n).front()))
        << "length " << n;
  }
}

template <class E>
void OrderTest::sweepShapes(Axis axis) {
  constexpr std::size_t kMostElements = 1'600'000;
  constexpr std::size_t kLengths[] = {1,    2,    3,    4,    5,    6,    7,     8,     9,
                                      10,   15,   16,   17,   31,   32,   33,    64,    127,
                                      128,  129,  130,  255,  256,  257,  511,   512,   513,
                                      1000, 1025, 2048, 4097, 8192, 8193, 16384, 70001, 300000};
  constexpr std::size_t kCounts[] = {1, 2, 3, 4, 5, 16, 17, 33, 128, 300, 9000};
  const std::vector<E> values = operands<E>(kMostElements);
  const bool byRows = axis == Axis::Rows;

  for (const std::size_t length : kLengths) {
    for (const std::size_t count : kCounts) {
      if (length * count > kMostElements) continue;
      // Line i has the operands from `i * length` on, whichever way it runs.
      skepu::Matrix<E> matrix(byRows ? count : length, byRows ? length : count);
      const std::span<E> cells = matrix.write();
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t k = 0; k < length; ++k) {
          cells[byRows ? i * length + k : k * count + i] = values[i * length + k];
        }
      }
      skepu::Vector<Folded<E>> out(count);
      Fold<E>::lines(spec(), axis, out, matrix);
      EXPECT_TRUE(holds(out, foldsOfLines(values, count, length)))
          << count << " lines of length " << length;
    }
  }
}

TEST_P(OrderTest, FloatSumsHaveTheReferenceBits) { sweepLengths<float>(23); }

TEST_P(OrderTest, DoubleSumsHaveTheReferenceBits) { sweepLengths<double>(22); }

TEST_P(OrderTest, BytesAreSummedInTheOperatorsType) { sweepLengths<std::uint8_t>(23); }

TEST_P(OrderTest, OperandsKeepTheirOrder) { sweepLengths<Affine>(21); }

TEST_P(OrderTest, OperatorSeesOnlyValidOperands) {
  sweepLengths<Span>(21);
  EXPECT_EQ(takeInvalidJoins(), 0u);
}

TEST_P(OrderTest, FloatRowSumsHaveTheReferenceBits) { sweepShapes<float>(Axis::Rows); }

TEST_P(OrderTest, FloatColumnSumsHaveTheReferenceBits) { sweepShapes<float>(Axis::Columns); }

TEST_P(OrderTest, DoubleRowSumsHaveTheReferenceBits) { sweepShapes<double>(Axis::Rows); }

TEST_P(OrderTest, DoubleColumnSumsHaveTheReferenceBits) { sweepShapes<double>(Axis::Columns); }

TEST_P(OrderTest, ByteRowsAreSummedInTheOperatorsType) { sweepShapes<std::uint8_t>(Axis::Rows); }

TEST_P(OrderTest, ByteColumnsAreSummedInTheOperatorsType) {
  sweepShapes<std::uint8_t>(Axis::Columns);
}

TEST_P(OrderTest, RowOperatorSeesOnlyValidOperands) {
  sweepShapes<Span>(Axis::Rows);
  EXPECT_EQ(takeInvalidJoins(), 0u);
}

TEST_P(OrderTest, ColumnOperatorSeesOnlyValidOperands) {
  sweepShapes<Span>(Axis::Columns);
  EXPECT_EQ(takeInvalidJoins(), 0u);
}

TEST_P(OrderTest, ThousandsOfLongRowsKeepTheirBits) {
  constexpr std::size_t kRows = 8201;  // Enough for a GPU to give each row one warp.
  for (const std::size_t cols : {1025, 1540}) {
    const std::vector<float> values = randomValues<float>(kRows * cols);
    const auto expected = tabulate(
        kRows, [&](std::size_t i) { return referenceFold<float>(&values[i * cols], cols); });
    skepu::Vector<float> sums(kRows);
    Fold<float>::lines(spec(), Axis::Rows, sums, skepu::Matrix<float>(kRows, cols, values));
    EXPECT_TRUE(holds(sums, expected)) << "rows of " << cols;
  }
}

TEST_P(OrderTest, SchedulingModesAndHintsChangeNoBit) {
  using Scheduling = skepu::Backend::Scheduling;
  constexpr std::size_t kRows = 301;
  constexpr std::size_t kCols = 333;
  const std::vector<float> values = randomValues<float>(kRows * kCols);
  const skepu::Vector<float> vector(values);
  const skepu::Matrix<float> matrix(kRows, kCols, values);
  const auto rowSums = tabulate(
      kRows, [&](std::size_t i) { return referenceFold<float>(&values[i * kCols], kCols); });
  const auto columnSums = tabulate(
      kCols, [&](std::size_t j) { return referenceFold<float>(&values[j], kRows, kCols); });

  for (const Scheduling mode :
       {Scheduling::Static, Scheduling::Dynamic, Scheduling::Guided, Scheduling::Auto}) {
    for (const std::size_t chunk : {0, 1, 7, 1'000'000}) {
      SCOPED_TRACE(testing::Message() << mode << " in chunks of " << chunk);
      skepu::BackendSpec tuned = spec().setSchedulingMode(mode).setCPUChunkSize(chunk);
      tuned.setGPUThreads(chunk + 1).setGPUBlocks(chunk + 1);
      EXPECT_TRUE(
          sameBits(fold(tuned, vector), referenceFold<float>(values.data(), values.size())));
      skepu::Vector<float> rows(kRows), columns(kCols);
      Fold<float>::lines(tuned, Axis::Rows, rows, matrix);
      Fold<float>::lines(tuned, Axis::Columns, columns, matrix);
      EXPECT_TRUE(holds(rows, rowSums));
      EXPECT_TRUE(holds(columns, columnSums));

      skepu::Vector<int> counts(10'007, 1);
      add(tuned, counts, counts, 1);  // A step that ran twice, or never, would show.
      EXPECT_TRUE(holds(counts, std::vector<int>(10'007, 2)));
    }
  }
}

TEST_P(OrderTest, CancellingFloatsGiveTheSameBitsOnEveryRun) {
  constexpr float kCycle[] = {1e8f, 0.1f, -1e8f, 0.3f};
  const auto values = tabulate(1'000'003, [&](std::size_t i) { return kCycle[i % 4]; });
  const skepu::Vector<float> in(values);
  const auto expected = referenceFold<float>(values.data(), values.size());
  for (int run = 0; run < 50; ++run) ASSERT_TRUE(sameBits(fold(spec(), in), expected));
}

TEST_P(OrderTest, FloatSumDoesNotStall) {
  EXPECT_EQ(fold(spec(), skepu::Vector<float>(1 << 25, 1.f)), 33'554'432.f);
}

TEST_P(OrderTest, VeryTallAndVeryWideMatricesFoldBothWays) {
  constexpr std::size_t kLong = 3'000'000;
  skepu::Matrix<float> ones(kLong, 2, 1.f);
  for (const bool isTall : {true, false}) {
    skepu::Vector<float> many(kLong), two(2);
    Fold<float>::lines(spec(), isTall ? Axis::Rows : Axis::Columns, many, ones);
    Fold<float>::lines(spec(), isTall ? Axis::Columns : Axis::Rows, two, ones);
    EXPECT_TRUE(holds(many, std::vector<float>(kLong, 2.f)));
    EXPECT_TRUE(holds(two, {3e6f, 3e6f}));
    ones.change_layout();
  }
}

}  // namespace
}  // namespace support
