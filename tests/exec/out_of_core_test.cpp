// Calls whose operands do not fit a device with 1 MiB of memory.
#include "skepu/runtime/devices.hpp"
#include "support/backends.hpp"
#include "support/calls.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::Vector;

class CappedStreamTest : public CappedTest {};

// Large enough for the host's storage to be pinned, which it is from the second pass on.
constexpr std::size_t kStreamed = 1'200'007;
constexpr std::size_t kStreamedBytes = kStreamed * sizeof(int);

TEST_F(CappedStreamTest, EachByteCrossesOnceInEveryPass) {
  Vector<int> in(countingFrom(0, kStreamed)), out(kStreamed);
  for (int pass = 0; pass < 3; ++pass) {
    add(kCuda, out, in, 1);
    EXPECT_GT(skepu::transferStats().launches, 8u);
    EXPECT_EQ(takeMoved(), (Moved{.up = kStreamedBytes, .down = kStreamedBytes}));
    add(kCuda, in, in, 2);
    EXPECT_EQ(takeMoved(), (Moved{.up = kStreamedBytes, .down = kStreamedBytes}));
    EXPECT_TRUE(holds(out, countingFrom(2 * pass + 1, kStreamed)));
    EXPECT_EQ(fold(kCuda, out) + by(kStreamed), fold(kCpu, in));
    EXPECT_EQ(takeMoved(), (Moved{.up = kStreamedBytes}));
    EXPECT_EQ(bytesOnDevices(), 0u);
  }
}

TEST_F(CappedStreamTest, NewerDataOnTheDeviceIsNotLost) {
  Vector<int> v(kStreamed, 1);
  Add<int>::range(kCuda, v.begin() + 1000, v.begin() + 2000, v.begin() + 1000, 1);
  add(kCuda, v, v, 1);
  EXPECT_EQ(fold(kCpu, v), by(2 * kStreamed + 1000));
}

TEST_F(CappedStreamTest, OperandThatIsThereAlreadyStays) {
  Vector<int> in(countingFrom(0, percent(60))), out(percent(60));
  add(kCuda, in, in, 1);
  takeMoved();
  for (int call = 0; call < 2; ++call) add(kCuda, out, in, 1);
  EXPECT_EQ(takeMoved(), (Moved{.down = 2 * percent(60) * sizeof(int)}));
  EXPECT_TRUE(holds(out, countingFrom(2, percent(60))));
}

TEST_F(CappedStreamTest, ProxyIsUploadedOnceWhileTheRestStreams) {
  Vector<int> table(countingFrom(0, percent(95))), out(kStreamed);
  for (int call = 0; call < 2; ++call) repeatTable(kCuda, out, table);
  EXPECT_EQ(takeMoved(), (Moved{.up = percent(95) * sizeof(int), .down = 2 * kStreamedBytes}));
  EXPECT_TRUE(holds(
      out, tabulate(kStreamed, [](std::size_t i) { return static_cast<int>(i % percent(95)); })));
}

TEST_F(CappedStreamTest, WrittenProxyStaysWhileTheRestStreams) {
  const std::size_t n = percent(70);
  Vector<int> reversed(n);
  storeReversed(kCuda, Vector<int>(countingFrom(0, n)), reversed);
  EXPECT_TRUE(
      holds(reversed, tabulate(n, [&](std::size_t i) { return static_cast<int>(n - 1 - i); })));
}

TEST_F(CappedStreamTest, FarApartRangesOfOneContainerNeedNoWindow) {
  Vector<int> v(countingFrom(0, kStreamed));
  Add<int>::range(kCuda, v.begin(), v.begin() + 2, v.end() - 2, 1);
  EXPECT_EQ(takeMoved(), (Moved{.up = 8, .down = 8}));
  EXPECT_EQ(v(1), static_cast<int>(kStreamed));
}

TEST_F(CappedStreamTest, InterleavedOutputsKeepEachOthersElements) {
  constexpr std::size_t kSteps = 400'001;
  const Vector<int> in(countingFrom(0, kSteps));
  for (const std::size_t start : {0, 99'999}) {
    Vector<int> out(start + 3 * kSteps, -7);
    storeBothSigns(kCuda, out.begin() + by(start), out.begin() + 1, in, 3);
    std::vector<int> expected(out.size(), -7);
    for (std::size_t e = 0; e < kSteps; ++e) {
      expected[start + 3 * e] = static_cast<int>(e);
      expected[1 + 3 * e] = -static_cast<int>(e);
    }
    EXPECT_TRUE(holds(out, expected));
  }
}

TEST_F(CappedStreamTest, RowsStreamWholeAlsoWhenOnlyOneFits) {
  for (const auto& [rows, cols] :
       {std::pair<std::size_t, std::size_t>{3001, 301}, {5, percent(40)}}) {
    Matrix<int> out(rows, cols), written(rows, cols, 5);
    numberRows(kCuda, out, written);
    EXPECT_TRUE(holds(written, countingFrom(5, written.size())));
    Vector<float> products(rows);
    multiply(kCuda, products, Matrix<float>(rows, cols, 2.f), Vector<float>(cols, 1.f));
    EXPECT_TRUE(holds(products, std::vector<float>(rows, 2.f * static_cast<float>(cols))));
  }
}

TEST_F(CappedStreamTest, RowThatManyStepsReadCrossesOnceOrWithEachLongChunk) {
  struct Case {
    std::size_t rows, inCols, outCols, crossings;
  };
  for (const auto [rows, inCols, outCols, crossings] :
       {Case{2001, 301, 301, 1}, Case{7, percent(20), percent(20), 1},
        Case{3, percent(70), percent(120), 5}}) {
    const Matrix<int> in(rows, inCols, countingFrom(0, rows * inCols));
    Matrix<int> out(rows, outCols);
    repeatRows(kCuda, out, in);
    EXPECT_EQ(takeMoved().up, crossings * in.size() * sizeof(int));
    const std::size_t width = out.total_cols(), pitch = in.total_cols();
    EXPECT_TRUE(holds(out, tabulate(out.size(), [&](std::size_t i) {
                        return static_cast<int>(i / width * pitch + i % width % pitch);
                      })));
  }
}

TEST_F(CappedStreamTest, MatRowThatDoesNotFitIsRefusedAndHarmsNothing) {
  const std::size_t cols = percent(60);
  Vector<float> products{1, 2};
  Matrix<float> matrix(2, cols, 1.f);
  matrix.setLabel("A");
  EXPECT_ERROR(skepu::OutOfDeviceMemory,
               multiply(kCuda, products, matrix, Vector<float>(cols - 1000, 1.f)),
               "argument 2 (\"A\")", "614.8 KiB", "1.2 MiB with", "host back end");
  EXPECT_TRUE(holds(products, {1, 2}));
  EXPECT_EQ(bytesOnDevices(), 0u);
}

TEST_F(CappedStreamTest, LinesOfAnyShapeKeepTheirBitsAndCrossAboutOnce) {
  const auto values = randomValues<float>(2'000'000);
  for (const std::size_t side : {1, 2, 3, 17, 100, 1414}) {
    for (const std::size_t rows : {side, values.size() / side}) {
      const std::size_t cols = rows == side ? values.size() / side : side;
      SCOPED_TRACE(testing::Message() << rows << " x " << cols);
      const Matrix<float> matrix(rows, cols, std::span(values).first(rows * cols));
      Vector<float> rowSums(rows), columnSums(cols);
      Fold<float>::lines(kCuda, Axis::Rows, rowSums, matrix, 0.5f);
      Fold<float>::lines(kCuda, Axis::Columns, columnSums, matrix, 0.5f);
      EXPECT_LE(takeMoved().up, matrix.size() * sizeof(float) * 17 / 8);
      EXPECT_TRUE(holds(rowSums, tabulate(rows, [&](std::size_t i) {
                          return 0.5f + referenceFold<float>(&values[i * cols], cols);
                        })));
      EXPECT_TRUE(holds(columnSums, tabulate(cols, [&](std::size_t j) {
                          return 0.5f + referenceFold<float>(&values[j], rows, cols);
                        })));
    }
  }
}

}  // namespace
}  // namespace support
