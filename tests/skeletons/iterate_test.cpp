// What `iterate` promises besides its bits, and the error for a read beyond the radius.
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "skepu/skepu.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace support {

using skepu::Edge;
using skepu::Matrix;
using skepu::Region1D;
using skepu::Region2D;
using skepu::ShapeError;
using skepu::Vector;

namespace steps {

SKEPU_FUNCTION int fromLeft(Region1D<int> r, int distance) { return r(-distance); }
SKEPU_FUNCTION int fromTwoAbove(Region2D<int> r) { return r(-2, 0); }
SKEPU_FUNCTION int plusCoarse(Region1D<int> coarse, int fine) { return fine + coarse(0); }
SKEPU_FUNCTION int third(skepu::Pool1D<int> p) { return p(2); }

}  // namespace steps

namespace {

class IterateTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), IterateTest);

TEST_P(IterateTest, WrappedArrayGetsTheResult) {
  auto shift =
      skepu::MapOverlap(skepu::fn<steps::fromLeft>).setEdgeMode(Edge::Cyclic).setBackend(spec());
  for (const int count : {1, 2, 3}) {
    std::vector<int> own(5000), expected(own.size());
    std::iota(own.begin(), own.end(), 0);
    for (int i = 0; i < 5000; ++i) expected[(i + count) % 5000] = i;
    Vector<int> wrapped(own.data(), own.size(), skepu::no_dealloc);
    shift.iterate(count, wrapped, 1);
    EXPECT_EQ(own, expected) << count;
  }
}

TEST_P(IterateTest, ColoursAndLinesOfAMatrixTakeSingleSteps) {
  auto shift =
      skepu::MapOverlap(skepu::fn<steps::fromLeft>).setEdgeMode(Edge::Pad).setBackend(spec());
  Matrix<int> m(2, 4, std::vector{1, 2, 3, 4, 5, 6, 7, 8});
  shift.iterate(2, m, 1);
  EXPECT_TRUE(holds(m, {0, 0, 1, 2, 0, 0, 5, 6}));
  EXPECT_TRUE(mentions(shift.explain(), {"Region1D lies in a matrix"}));

  Vector<int> v{1, 2, 3, 4, 5, 6};
  shift.setUpdateMode(skepu::UpdateMode::RedBlack).iterate(2, v, 1);
  EXPECT_TRUE(holds(v, {0, 0, 0, 1, 1, 3}));
  EXPECT_TRUE(mentions(shift.explain(), {"updates by colours"}));
  EXPECT_FALSE(mentions((shift(v, v, 1), shift.explain()), {"iterate"}));
}

TEST_P(IterateTest, OutputMayBeAnElementwiseInput) {
  Vector<int> fine{10, 20, 30, 40, 50};
  auto correct = skepu::MapOverlap<1>(skepu::fn<steps::plusCoarse>).setRefinement(2);
  EXPECT_TRUE(holds(run(correct, fine, Vector<int>{1, 2, 3}, fine), {11, 21, 32, 42, 53}));
}

TEST_P(IterateTest, ReadBeyondTheRadiusIsAShapeError) {
  auto drop = skepu::MapOverlap(skepu::fn<steps::fromTwoAbove>).setBackend(spec());
  for (const Edge edge : {Edge::Duplicate, Edge::None}) {
    Matrix<int> out(300, 200), in(300, 200, 7);
    drop.setEdgeMode(edge).setOverlap(1);
    EXPECT_ERROR(ShapeError, drop(out, in), "skepu::MapOverlap", "offset -2 in dimension i",
                 "radius oi is 1", "setOverlap");
    EXPECT_ERROR(ShapeError, drop.iterate(20, in), "offset -2 in dimension i");
    EXPECT_TRUE(holds(in, std::vector(in.size(), 7))) << "the field keeps its values";
    drop.setOverlap(2, 0).iterate(20, in);
  }
  Vector<int> out(3), in(9);
  auto shift = skepu::MapOverlap(skepu::fn<steps::fromLeft>).setBackend(spec());
  shift(out, in, 1);
  EXPECT_ERROR(ShapeError, shift(out, in, 2), "offset -2");
  EXPECT_ERROR(ShapeError, run(skepu::MapPool(skepu::fn<steps::third>).setPoolSize(2), out, in),
               "skepu::MapPool", "index 2", "setPoolSize");
}

class IterateKeptPointerTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), IterateKeptPointerTest);

TEST_P(IterateKeptPointerTest, ShowsTheResult) {
  auto shift =
      skepu::MapOverlap(skepu::fn<steps::fromLeft>).setEdgeMode(Edge::Cyclic).setBackend(spec());
  for (const std::size_t size : {10, 100'000}) {
    Vector<int> v(size);
    int* const kept = v.data();
    kept[0] = 9;
    shift.iterate(1, v, 1);
    shift.iterate(3, v, 1);
    EXPECT_EQ(std::pair(kept[0], kept[4]), std::pair(0, 9));
    EXPECT_EQ(kept, v.data());
  }
}

TEST(IterateHostTest, FieldHoldsTheLastWholeStepAfterAFailure) {
  const auto countToThree = skepu::hostOnly(
      [](Region1D<int> r) { return r(0) < 3 ? r(0) + 1 : throw std::range_error("3"); });
  Vector<int> v{0};
  EXPECT_ERROR(std::range_error, skepu::MapOverlap(countToThree).setBackend(kCpu).iterate(9, v),
               "3");
  EXPECT_TRUE(holds(v, {3}));
}

TEST(IterateHostTest, CapturedFieldShowsTheStepBefore) {
  Vector<int> v(100, 1);
  skepu::MapOverlap([&](Region1D<int> r) { return r(-1) + std::as_const(v)(0); }).iterate(5, v);
  EXPECT_TRUE(holds(v, std::vector(100, 32)));
  skepu::MapOverlap([p = v.data()](Region1D<int> r) { return r(1) + p[7]; }).iterate(3, v);
  EXPECT_TRUE(holds(v, std::vector(100, 256)));
}

TEST(IterateHostTest, RefusesWhatItCannotAdvance) {
  auto add = skepu::MapOverlap<1>(skepu::fn<steps::plusCoarse>);
  Vector<int> v{1, 2, 3}, other{1, 1, 1}, longer(5), empty;
  EXPECT_ERROR(ShapeError, add.iterate(-1, v, other), "-1 steps");
  EXPECT_ERROR(ShapeError, add.iterate(1, v, v), "also an element-wise input");
  EXPECT_ERROR(ShapeError, add.iterate(1, v, longer), "has 5 elements but needs 3",
               "outputs' shape");
  add.iterate(0, v, other);
  add.iterate(4, empty, Vector<int>());
  EXPECT_ERROR(ShapeError, add.setRefinement(2).iterate(1, v, other), "refinement 2");
  EXPECT_TRUE(holds(v, {1, 2, 3}));

  const auto swap = [](Region1D<int> a, Region1D<int> b) { return skepu::ret(b(0), a(0)); };
  EXPECT_ERROR(ShapeError, skepu::MapOverlap(swap).iterate(1, v, v), "share elements");
}

TEST(IterateHostTest, SettersReachAllRegionsOrOne) {
  auto s = skepu::MapOverlap([](Region2D<int> a, Region2D<double> b) { return a(0, 0) + b(0, 0); });
  s.setOverlap(3).setEdgeMode(Edge::Pad, Edge::Mirror).setPad(4).setRefinement(1, 2);
  s.setOverlapOf<1>(0, 2).setEdgeModeOf<0>(Edge::Reflect).setPadOf<1>(0.5);
  EXPECT_EQ(std::pair(s.getOverlap(), s.getOverlapOf<1>()),
            std::pair(std::tuple(3, 3), std::tuple(0, 2)));
  EXPECT_EQ((std::vector{s.getEdgeMode<1>(), s.getEdgeModeOf<1>(), s.getEdgeModeOf<1, 1>()}),
            (std::vector{Edge::Reflect, Edge::Pad, Edge::Mirror}));
  EXPECT_EQ(std::pair(s.getPad(), s.getPadOf<1>()), std::pair(4, 0.5));
  EXPECT_EQ(s.getRefinement(), std::tuple(1, 2));
}

}  // namespace
}  // namespace support
