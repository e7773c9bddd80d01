// MapPairs: a result for each pair.
#include <cstdint>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {

using skepu::Matrix;
using skepu::ShapeError;
using skepu::Vector;
using std::size_t;

namespace pairs {

SKEPU_FUNCTION int lopsided(int a, std::int8_t b, int c, int scale) {
  return a * scale + b - 3 * c;
}

/// Its second result has no `+=`.
SKEPU_FUNCTION skepu::multiple<std::uint64_t, Affine> everything(skepu::Index2D at,
                                                                 skepu::Random<1>& random,
                                                                 const skepu::MatRow<int>& row,
                                                                 const skepu::MatCol<int>& column) {
  return skepu::ret(random.get(), Affine{static_cast<std::uint32_t>(at.row * 1000 + at.col),
                                         static_cast<std::uint32_t>(row(1) - column(0))});
}

}  // namespace pairs

namespace {

class PairsTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), PairsTest);

TEST_P(PairsTest, EachOutputTakesItsRowsAndItsColumnsElements) {
  auto map = skepu::MapPairs<2, 1>(skepu::fn<pairs::lopsided>);
  for (const auto& [rows, cols] : {std::pair<size_t, size_t>{0, 5},
                                   {5, 0},
                                   {1, 1},
                                   {3, 33},
                                   {1025, 1},
                                   {517, 1023},
                                   {300'001, 2},
                                   {2, 100'003}}) {
    SCOPED_TRACE(testing::Message() << rows << " x " << cols);
    const auto a = randomValues<int>(rows), c = randomValues<int>(cols + 1, 2);
    const auto b = randomValues<std::int8_t>(rows + 2, 3);
    const auto timesExpected = [&, width = cols, size = rows * cols](int times) {
      return tabulate(size, [&](size_t e) {
        return times * (a[e / width] * 7 + b[e / width] - 3 * c[e % width]);
      });
    };
    Matrix<int> out(rows, cols, -1);
    for (const bool adds : {false, true}) {
      run(map.setInPlace(adds), out, Vector<int>(a), Vector<std::int8_t>(b), Vector<int>(c), 7);
      EXPECT_TRUE(holds(out, timesExpected(adds ? 2 : 1)));
    }
  }
}

TEST_P(PairsTest, TakesAnIndexDrawsAndLinesAndLeavesTheRestOfALargerOutput) {
  constexpr size_t kRows = 37, kCols = 129;
  const auto rows = randomValues<int>(2 * kRows), columns = randomValues<int>(kCols, 2);
  for (const size_t width : {kCols, kCols + 3}) {
    skepu::PRNG stream(3);
    auto map = skepu::MapPairs<0, 0>(skepu::fn<pairs::everything>);
    Matrix<std::uint64_t> drawn(kRows, kCols);
    Matrix<Affine> codes(kRows + 1, width, Affine{1, 2});
    run(map.setPRNG(stream).setDefaultSize(1, 1), drawn, codes, Matrix<int>(kRows, 2, rows),
        Matrix<int>(1, kCols, columns));
    EXPECT_TRUE(holds(drawn, ReferenceStream{3}.take(kRows * kCols)));
    EXPECT_TRUE(holds(codes, tabulate(codes.size(), [&](size_t e) {
                        const size_t i = e / width, j = e % width;
                        if (i >= kRows || j >= kCols) return Affine{1, 2};
                        return Affine{static_cast<std::uint32_t>(i * 1000 + j),
                                      static_cast<std::uint32_t>(rows[2 * i + 1] - columns[j])};
                      })));
  }
}

TEST(PairsShapeTest, WhatDoesNotFitIsRefusedAndChangesNothing) {
  auto map = skepu::MapPairs<2, 1>(skepu::fn<pairs::lopsided>);
  Matrix<int> out(2, 3, 9);
  const Vector<int> two(2), three(3);
  EXPECT_ERROR(ShapeError, map(out, two, Vector<std::int8_t>(1), three, 1), "skepu::MapPairs",
               "argument 3, a vertical input, has 1 element but needs 2", "2 rows");
  EXPECT_ERROR(ShapeError, map(out, two, Vector<std::int8_t>(2), two, 1),
               "argument 4, a horizontal input, has 2 elements but needs 3");
  EXPECT_TRUE(holds(out, std::vector(6, 9)));

  auto both = skepu::MapPairs<0, 0>(skepu::fn<pairs::everything>);
  Matrix<std::uint64_t> drawn(2, 3);
  Matrix<Affine> tall(3, 2), codes(2, 3);
  EXPECT_ERROR(ShapeError, both(drawn, tall, out, out), "argument 2 has 2 columns but needs 3");
  EXPECT_ERROR(ShapeError, both.setInPlace(true)(drawn, codes, out, out), "+=");
}

class DevicePairsTest : public DeviceTest {};

TEST_F(DevicePairsTest, TuningAddsNothingToTheOutput) {
  auto map = skepu::MapPairs<2, 1>(skepu::fn<pairs::lopsided>).setInPlace(true);
  Matrix<int> out(70, 71, 100);
  const Vector<int> ones(71, 1);
  const Vector<std::int8_t> twos(70, 2);
  map.tune(4096).tuneOn(out, ones, twos, ones, 7);
  EXPECT_TRUE(holds(map(out, ones, twos, ones, 7), std::vector(out.size(), 106)));
}

}  // namespace
}  // namespace support
