// What a stencil's function can take and give.
#include <cstdint>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference.hpp"

namespace support {

using skepu::Edge;
using skepu::Matrix;
using skepu::Vector;
using std::size_t;

namespace stencils {

/// Reads through `data`, as SkePU's older programs do.
SKEPU_FUNCTION std::int16_t sumOfData(skepu::Region1D<std::int16_t> r) {
  int sum = 0;
  for (int i = -r.oi; i <= r.oi; ++i) sum += r.data[i * static_cast<std::ptrdiff_t>(r.stride)];
  return static_cast<std::int16_t>(sum);
}

SKEPU_FUNCTION skepu::multiple<float, std::uint64_t> everything(
    skepu::Index2D at, skepu::Random<2>& random, skepu::Region2D<float> r,
    const skepu::Vec<float>& weights, const skepu::MatRow<float>& row, float scale) {
  const float sum = weights(0) * r(-1, 0) + weights(1) * r(0, 2);
  return skepu::ret(sum * scale + row(at.col % 2), random.get());
}

SKEPU_FUNCTION std::uint8_t lopsidedSum(skepu::Region2D<std::uint8_t> r) {
  return static_cast<std::uint8_t>(r(0, 0) + 2 * r(-1, 0) + 4 * r(0, 1));
}

}  // namespace stencils

namespace {

class StencilFunctionTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), StencilFunctionTest);

TEST_P(StencilFunctionTest, ThreePointSumsMeetEachBorder) {
  auto sum = skepu::MapOverlap(skepu::fn<stencils::sumOfData>);
  Vector<std::int16_t> in{1, 2, 3, 4}, out(4, -1);
  EXPECT_TRUE(holds(run(sum.setEdgeMode(Edge::None), out, in), {-1, 6, 9, -1}));
  EXPECT_TRUE(holds(run(sum.setEdgeMode(Edge::Duplicate), out, in), {4, 6, 9, 11}));
  EXPECT_TRUE(holds(run(sum.setEdgeMode(Edge::Cyclic), out, in), {7, 6, 9, 8}));
  EXPECT_TRUE(holds(run(sum.setEdgeMode(Edge::Pad), out, in), {3, 6, 9, 7}));
  EXPECT_TRUE(holds(run(sum, in, in), {3, 6, 9, 7}));

  Vector<std::int16_t> few{1, 2, 3};
  EXPECT_TRUE(holds(run(sum.setEdgeMode(Edge::Cyclic).setOverlap(5), few, few), {23, 22, 21}));
  Matrix<std::int16_t> m(3, 2, std::vector<std::int16_t>{1, 10, 2, 20, 3, 30});
  sum.setEdgeMode(Edge::Pad).setOverlap(1).setOverlapMode(skepu::Overlap::ColWise);
  EXPECT_TRUE(holds(run(sum, m, m), {3, 30, 6, 60, 5, 50}));
}

TEST_P(StencilFunctionTest, TakesAnIndexDrawsProxiesAndUniformsAndGivesSeveralResults) {
  for (const auto& [rows, cols] : {std::pair<size_t, size_t>{5, 9}, {701, 389}}) {
    const auto in = randomValues<float>(rows * cols), lines = randomValues<float>(2 * rows, 2);
    std::vector<float> sums(in.size(), -1);
    std::vector<std::uint64_t> draws(in.size(), 1);
    ReferenceStream reference{7};
    for (size_t i = 1; i + 1 < rows; ++i) {
      for (size_t j = 2; j + 2 < cols; ++j) {
        const size_t e = i * cols + j;
        sums[e] = (0.3F * in[e - cols] + 0.7F * in[e + 2]) * 1.1F + lines[2 * i + j % 2];
        draws[e] = reference.take(2)[0];
      }
    }
    skepu::PRNG stream(7);
    auto stencil = skepu::MapOverlap(skepu::fn<stencils::everything>);
    stencil.setOverlap(1, 2).setEdgeMode(Edge::None).setPRNG(stream);
    Matrix<float> out(rows, cols, -1);
    Matrix<std::uint64_t> drawn(rows, cols, 1);
    run(stencil, out, drawn, Matrix<float>(rows, cols, in), Vector<float>{0.3F, 0.7F},
        Matrix<float>(rows, 2, lines), 1.1);
    EXPECT_TRUE(holds(out, sums));
    EXPECT_TRUE(holds(drawn, draws));
    EXPECT_EQ(stream.get(), ReferenceStream{7}.take(2 * in.size() + 1).back());
  }
}

class StencilFunctionLargeTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), StencilFunctionLargeTest);

/// The first shape has offsets beyond 32 bits. The second has too many rows for 32-bit positions.
TEST_P(StencilFunctionLargeTest, ReadsRoundMoreThanFourBillionElements) {
  REQUIRE(needLargeRun());
  auto sum = skepu::MapOverlap(skepu::fn<stencils::lopsidedSum>).setEdgeMode(Edge::Pad);
  for (const auto& [rows, cols] : {std::pair<size_t, size_t>{65'601, 65'537}, {(1 << 29) + 3, 9}}) {
    Matrix<std::uint8_t> in(rows, cols, 1), out(rows, cols);
    const size_t row = rows - 20, col = cols - 3;
    in(row, col) = 11;
    run(sum, out, in);
    const auto at = [&](size_t i, size_t j) { return int{std::as_const(out)(i, j)}; };
    EXPECT_EQ((std::vector{at(row, col), at(row + 1, col), at(row, col - 1), at(row - 1, col),
                           at(0, 0), at(rows - 1, cols - 1)}),
              (std::vector{17, 27, 47, 7, 5, 3}))
        << rows << " rows";
  }
}

TEST(StencilSettingsTest, GettersGiveWhatWasSet) {
  auto stencil = skepu::MapOverlap(skepu::fn<stencils::everything>);
  EXPECT_EQ(stencil.getOverlap(), std::tuple(1, 1));
  EXPECT_EQ(stencil.getEdgeMode(), Edge::Duplicate);
  EXPECT_EQ(stencil.getPad(), 0);
  EXPECT_EQ(stencil.getOverlapMode(), skepu::Overlap::RowWise);
  EXPECT_EQ(stencil.getUpdateMode(), skepu::UpdateMode::Normal);
  stencil.setOverlap(2, 3).setStride(4).setPad(5);
  EXPECT_ERROR(skepu::ShapeError, stencil.setOverlap(7, -1), "-1");
  EXPECT_EQ(stencil.getOverlap(), std::tuple(2, 3));
  EXPECT_EQ(stencil.getStride(), std::tuple(4, 4));
  EXPECT_EQ(stencil.getPad(), 5);

  auto pool = skepu::MapPool([](skepu::Pool1D<int> p) { return p(0); });
  EXPECT_EQ(pool.setPoolSize(3).getStride(), 1);
  EXPECT_EQ(pool.setPoolSizeAndStride(2).getStride(), 2);
  EXPECT_EQ(pool.getPoolSize(), 2);
}

TEST(StencilSettingsTest, OutputsMustShareOneShape) {
  Matrix<float> out(3, 4), in(3, 4);
  Matrix<std::uint64_t> drawn(3, 5);
  EXPECT_ERROR(
      skepu::ShapeError,
      skepu::MapOverlap(skepu::fn<stencils::everything>)(out, drawn, in, Vector<float>(2), in, 1.0),
      "argument 2 has 5 columns but needs 4");
}

TEST(StencilSettingsTest, RegionPrintsItsElements) {
  std::ostringstream text;
  const auto print = [&](skepu::Region2D<int> r) { return (text << r).good(); };
  Matrix<int> out(1, 1);
  skepu::MapOverlap(print).setOverlap(0, 1).setEdgeMode(Edge::Pad)(out, Matrix<int>(1, 1, 7));
  EXPECT_EQ(text.str(), "0 7 0 \n\n");
}

class DeviceStencilTuningTest : public DeviceTest {};

TEST_F(DeviceStencilTuningTest, TuningChangesNoDataAndNoResult) {
  auto sum = skepu::MapOverlap(skepu::fn<stencils::sumOfData>).setEdgeMode(Edge::Cyclic);
  Vector<std::int16_t> v(5003, 1);
  v(0) = 11;
  std::vector<std::int16_t> expected(5003, 3);
  expected[0] = expected[1] = expected[5002] = 13;
  sum.tune(4096).tuneOn(v, v);
  EXPECT_TRUE(holds(sum(v, v), expected));
  EXPECT_TRUE(mentions(sum.explain(), {"tuned models"}));
}

}  // namespace
}  // namespace support
