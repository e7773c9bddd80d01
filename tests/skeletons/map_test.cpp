// The forms of a Map call: arities, indices, uniforms, several results and mixed types.
#include <cstdint>
#include <type_traits>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Matrix;
using skepu::Vector;

class MapTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), MapTest);

SKEPU_FUNCTION float triad(float a, const float& b, float c) { return a + b * c; }

TEST_P(MapTest, EveryParameterIsElementWiseByDefault) {
  for (const std::size_t n : kSizes) {
    const auto a = randomValues<float>(n, 1), b = randomValues<float>(n, 2),
               c = randomValues<float>(n, 3);
    Vector<float> out(n);
    run(skepu::Map(skepu::fn<triad>), out, Vector<float>(a), Vector<float>(b), Vector<float>(c));
    // Bit for bit, so a fused multiply-add would show.
    EXPECT_TRUE(holds(out, tabulate(n, [&](std::size_t i) { return a[i] + b[i] * c[i]; })));
  }
}

TEST_P(MapTest, OutputMayBeEveryInput) {
  Vector<float> v{1, 2, 3};
  EXPECT_EQ(&run(skepu::Map(skepu::fn<triad>), v, v, v, v), &v);
  EXPECT_TRUE(holds(v, {2, 6, 12}));
}

TEST_P(MapTest, InputsMayBeLongerOrOfAnotherRank) {
  const Matrix<float> a(3, 2, std::vector<float>{1, 2, 3, 4, 5, 6});
  const Vector<float> b{10, 20, 30, 40, 50}, c(9, 2.f);
  Matrix<float> out(2, 2);
  run(skepu::Map(skepu::fn<triad>), out, a, b.begin() + 1, c);
  EXPECT_TRUE(holds(out, {41, 62, 83, 104}));
}

TEST_P(MapTest, EachOperandHasItsOwnAlignment) {
  constexpr std::size_t kSteps = 2051;
  const auto a = randomValues<float>(kSteps + 3, 1), b = randomValues<float>(kSteps + 3, 2);
  const Vector<float> x(a), y(b);
  for (std::size_t i = 0; i < 4; ++i) {
    for (std::size_t j = 0; j < 4; ++j) {
      Vector<float> out(kSteps);
      run(skepu::Map(skepu::fn<triad>), out, x.begin() + by(i), y.begin() + by(j), x);
      EXPECT_TRUE(
          holds(out, tabulate(kSteps, [&](std::size_t e) { return a[e + i] + b[e + j] * a[e]; })));
    }
  }
}

struct Line {
  double slope;
  int intercept;
};

SKEPU_FUNCTION double evaluate(float x, int y, const Line& line, float scale) {
  return (line.slope * x + line.intercept + y) * scale;
}

TEST_P(MapTest, ElementsUniformsAndResultsConvert) {
  for (const std::size_t n : kSizes) {
    const auto x = randomValues<std::uint8_t>(n, 1);
    const auto y = randomValues<std::int16_t>(n, 2);
    Vector<std::int64_t> out(n);
    run(skepu::Map<2>(skepu::fn<evaluate>), out, Vector<std::uint8_t>(x), Vector<std::int16_t>(y),
        Line{0.5, 7}, 3);
    EXPECT_TRUE(holds(out, tabulate(n, [&](std::size_t i) {
                        return static_cast<std::int64_t>((0.5 * x[i] + 7 + y[i]) * 3);
                      })));
  }
}

SKEPU_FUNCTION int fortyTwo() { return 42; }

TEST_P(MapTest, FunctionMayTakeNothing) {
  Vector<int> out(33);
  run(skepu::Map(skepu::fn<fortyTwo>), out);
  EXPECT_TRUE(holds(out, std::vector<int>(33, 42)));
}

SKEPU_FUNCTION int position(skepu::Index1D index, int base) {
  return base + static_cast<int>(index.i);
}

TEST_P(MapTest, IndexCountsFromZero) {
  for (const std::size_t n : kSizes) {
    Vector<int> out(n);
    run(skepu::Map<0>(skepu::fn<position>), out, 5);
    EXPECT_TRUE(holds(out, countingFrom(5, n)));
  }
}

TEST_P(MapTest, IndexOfARangeIsItsPositionInTheContainer) {
  auto number = skepu::Map<0>(skepu::fn<position>);
  Vector<int> out(6, -1);
  EXPECT_TRUE(run(number, out.begin() + 2, out.end() - 1, 0) == out.begin() + 2);
  EXPECT_TRUE(holds(out, {-1, -1, 2, 3, 4, -1}));
  run(number, out.begin() + 4, 10);
  EXPECT_TRUE(holds(out, {-1, -1, 2, 3, 14, 15}));
}

TEST_P(MapTest, IndexWithStridesIsTheStepNumber) {
  auto number = skepu::Map<0>(skepu::fn<position>);
  Vector<int> out(7, -1);
  run(number.setStride(2), out, 0);
  EXPECT_TRUE(holds(out, {0, -1, 1, -1, 2, -1, 3}));
  run(number.setStride(-3), out, 10);
  EXPECT_TRUE(holds(out, {12, -1, 1, 11, 2, -1, 10}));
}

SKEPU_FUNCTION std::size_t cell(skepu::Index2D index, int value) {
  return index.row << 36 | index.col << 12 | static_cast<std::size_t>(value + 500);
}

TEST_P(MapTest, MatrixIndexIsRowAndColumn) {
  constexpr std::size_t kShapes[][2] = {{0, 5},   {5, 0},     {1, 1},       {1, 33},     {33, 1},
                                        {31, 33}, {257, 129}, {300'000, 2}, {2, 300'000}};
  for (const auto& shape : kShapes) {
    const std::size_t cols = shape[1];
    const auto values = randomValues<int>(shape[0] * cols);
    Matrix<std::size_t> out(shape[0], cols);
    run(skepu::Map(skepu::fn<cell>), out, Vector<int>(values));
    EXPECT_TRUE(holds(out, tabulate(values.size(), [&](std::size_t i) {
                        return cell({i / cols, i % cols}, values[i]);
                      })));
  }
}

TEST_P(MapTest, MatrixRangeKeepsItsRowsAndColumns) {
  constexpr std::size_t kCols = 7;
  const auto values = randomValues<int>(300 * kCols);
  Matrix<std::size_t> out(300, kCols, 1);
  run(skepu::Map(skepu::fn<cell>), out.begin(2) + 3, out.end(298), Vector<int>(values));
  EXPECT_TRUE(holds(out, tabulate(out.size(), [&](std::size_t i) -> std::size_t {
                      const bool isInside = i >= 17 && i < 299 * kCols;
                      return isInside ? cell({i / kCols, i % kCols}, values[i - 17]) : 1;
                    })));
}

SKEPU_FUNCTION skepu::multiple<int, double, std::uint8_t> takeApart(int x) {
  return skepu::ret(x / 7, x, x & 15);
}

TEST_P(MapTest, SeveralResultsGoToSeveralOutputs) {
  for (const std::size_t n : kSizes) {
    const auto x = randomValues<int>(n);
    Vector<int> quotients(x);
    Vector<double> reals(n + 1, -1.);
    Matrix<std::uint8_t> nibbles(n, 1);
    run(skepu::Map(skepu::fn<takeApart>), quotients, reals.begin() + 1, nibbles, quotients);
    EXPECT_TRUE(holds(quotients, tabulate(n, [&](std::size_t i) { return x[i] / 7; })));
    EXPECT_TRUE(holds(reals, tabulate(n + 1, [&](std::size_t i) { return i ? x[i - 1] : -1.; })));
    EXPECT_TRUE(holds(
        nibbles, tabulate(n, [&](std::size_t i) { return static_cast<std::uint8_t>(x[i] & 15); })));
  }
}

TEST_P(MapTest, EachOutputHasItsOwnStride) {
  Vector<int> quotients(3);
  Vector<double> reals(5, -1.);
  Vector<std::uint8_t> nibbles(3);
  run(skepu::Map(skepu::fn<takeApart>).setStride(1, 2, -1, 1), quotients, reals, nibbles,
      Vector<int>{7, 14, 21});
  EXPECT_TRUE(holds(quotients, {1, 2, 3}));
  EXPECT_TRUE(holds(reals, {7, -1, 14, -1, 21}));
  EXPECT_TRUE(holds(nibbles, {5, 14, 7}));
}

SKEPU_FUNCTION bool isOdd(skepu::Index1D index) { return index.i % 2 == 1; }

TEST_P(MapTest, BoolsDoNotOverwriteTheirNeighbours) {
  for (const std::size_t n : kSizes) {
    Vector<bool> out(n, true);
    run(skepu::Map(skepu::fn<isOdd>), out);
    const auto flags = out.read();
    for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(flags[i], i % 2 == 1) << i << " of " << n;
  }
}

struct Table {
  int entry[1000];
};

SKEPU_FUNCTION int lookUp(int i, const Table& table) { return table.entry[i + 500]; }

TEST_P(MapTest, UniformMayBeLarge) {
  Table table{};
  for (int i = 0; i < 1000; ++i) table.entry[i] = 3 * (i - 500);
  const auto keys = randomValues<int>(1025);
  Vector<int> out(keys.size());
  run(skepu::Map<1>(skepu::fn<lookUp>), out, Vector<int>(keys), table);
  table = {};  // Queued work has its own copy.
  EXPECT_TRUE(holds(out, tabulate(keys.size(), [&](std::size_t i) { return 3 * keys[i]; })));
}

}  // namespace
}  // namespace support
