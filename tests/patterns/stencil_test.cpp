// The geometry of stencils and pools: every mode, at awkward shapes, on every back end.
#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>

#include "skepu/runtime/devices.hpp"
#include "skepu/runtime/error.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/stencil_calls.hpp"
#include "support/values.hpp"

namespace support {
namespace {

using skepu::Edge;
using skepu::Matrix;
using skepu::Overlap;
using skepu::ShapeError;
using skepu::UpdateMode;
using Ints = std::vector<int>;

constexpr Edge kEdges[] = {Edge::None, Edge::Cyclic,  Edge::Duplicate,
                           Edge::Pad,  Edge::Reflect, Edge::Mirror};

void expectAsReference(const skepu::BackendSpec& spec, const StencilCase& c) {
  const auto in = randomValues<Cell>(productOf(c.in));
  const auto out = c.isInPlace ? in : randomValues<Cell>(productOf(c.out), 2);
  // The reference is by far the slower, so its results are kept for the next back end.
  static std::map<std::string, std::vector<Cell>> known;
  const auto [expected, isNew] = known.try_emplace(testing::PrintToString(c));
  if (isNew) expected->second = referenceStencil(c, out, in);
  EXPECT_TRUE(sameElements<Cell>(callStencil(spec, c, out, in), expected->second)) << c;
}

/// A small call of any kind that the manual allows, from a seed.
StencilCase anyCase(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const int rank = 1 + below(4);
  StencilCase c{{}, {}, {}};
  c.isPool = below(5) == 0;
  c.edge = kEdges[below(6)];
  const bool hasMixedEdges = below(3) == 0;
  c.overlap = below(2) == 0 ? Overlap::RowWise : Overlap::ColWise;
  if (!c.isPool && below(3) == 0) c.update = static_cast<UpdateMode>(1 + below(3));
  c.isInPlace = !c.isPool && c.update == UpdateMode::Normal && below(4) == 0;
  const bool isAlongMatrix = !c.isPool && rank == 2 && below(2) == 0;
  for (int d = 0; d < rank; ++d) {
    const int out = below(20) == 0 ? 0 : 1 + below(1 + below(rank <= 2 ? 70 : 12));
    c.out.push_back(out);
    c.in.push_back(out);
    if (isAlongMatrix && d != (c.overlap == Overlap::RowWise ? 1 : 0)) continue;
    const int reach = (c.isPool ? 1 : 0) + below(rank <= 2 ? 6 : 3);
    const int stride = c.isInPlace || below(3) != 0 ? 1 : 2 + below(2);
    c.reach.push_back(reach);
    c.stride.push_back(stride);
    c.refinement.push_back(c.isPool || c.isInPlace || stride > 1 || below(4) != 0 ? 1
                                                                                  : 2 + below(3));
    const Edge edge = c.edges.emplace_back(hasMixedEdges ? kEdges[below(6)] : c.edge);
    const int border = edge == Edge::None ? 2 * reach : 0;
    if (c.refinement.back() > 1) {
      c.in.back() = std::max(out - 1, 0) / c.refinement.back() + 1 + below(3);
    } else if (c.isPool || stride > 1) {
      c.in.back() = std::max(out - 1, 0) * stride + (c.isPool ? reach : border + 1) + below(3);
    } else if (!c.isInPlace && below(3) == 0) {
      const int surplus = edge == Edge::None ? border : 2 * below(7) - 6;
      if (out + surplus > 0) c.in.back() += surplus;
    }
  }
  if (std::ranges::count(c.out, 0) == rank) c.in = c.out;  // An output with no size at all.
  return c;
}

class StencilTest : public BackendTest {};
INSTANTIATE_FOR(everyBackend(), StencilTest);

TEST_P(StencilTest, AnySmallCallGivesWhatPlainLoopsGive) {
  for (unsigned seed = 0; seed < 900; ++seed) expectAsReference(spec(), anyCase(seed));
}

TEST_P(StencilTest, RadiusMayExceedTheDataAndAShare) {
  for (const Edge edge : kEdges) {
    expectAsReference(spec(), {.in = {1}, .out = {1}, .reach = {300}, .edge = edge});
    expectAsReference(spec(), {.in = {1025}, .out = {1025}, .reach = {400}, .edge = edge});
    expectAsReference(spec(), {.in = {60, 7}, .out = {60, 7}, .reach = {25, 9}, .edge = edge});
  }
  for (const UpdateMode update : {UpdateMode::Red, UpdateMode::Black}) {
    const Ints in{5, 2, 3}, out{9, 12, 3};
    expectAsReference(
        spec(), {.in = in, .out = out, .reach = {1, 1, 4}, .edge = Edge::Cyclic, .update = update});
  }
  expectAsReference(spec(), {.in = {0, 2}, .out = {4, 2}, .reach = {1, 1}, .edge = Edge::Pad});
}

/// The host reads those through a copy of a few thousand elements at a time.
TEST_P(StencilTest, LongRowsMayLieNearAnEdge) {
  for (const Edge edge : kEdges) {
    for (const auto& [extents, reach] :
         std::vector<std::pair<Ints, Ints>>{{{3, 5001}, {1, 1}},
                                            {{5, 2003}, {7}},
                                            {{3, 4, 701}, {1, 2, 3}},
                                            {{2, 3, 2, 301}, {1, 1, 1, 1}}}) {
      expectAsReference(spec(), {.in = extents,
                                 .out = extents,
                                 .reach = reach,
                                 .edge = edge,
                                 .overlap = Overlap::ColWise});
    }
    if (edge == Edge::None) continue;
    const Ints fine{5, 4, 2101}, coarse{3, 4, 701}, reach{1, 2, 3}, factors{2, 1, 3};
    expectAsReference(spec(),
                      {.in = fine, .out = coarse, .reach = reach, .stride = factors, .edge = edge});
    expectAsReference(
        spec(), {.in = coarse, .out = fine, .reach = reach, .edge = edge, .refinement = factors});
  }
}

/// From 2^18 outputs on, a GPU's threads take runs of them; radii 1 and 2 have loops of their own.
TEST_P(StencilTest, LargeCallsTakeTheQuickPaths) {
  const std::vector<std::pair<Ints, Ints>> shapes{
      {{900'001}, {1}},          {{900'001}, {3}},           {{1031, 777}, {1, 1}},
      {{1031, 777}, {2, 0}},     {{1031, 777}, {1}},         {{400'003, 2}, {1, 1}},
      {{67, 61, 67}, {1, 1, 1}}, {{211, 59, 67}, {1, 0, 2}}, {{41, 19, 18, 19}, {1, 0, 0, 1}},
      {{300'001}, {2}},          {{531, 517}, {2, 2}},       {{531, 517}, {2}}};
  std::size_t turn = 0;
  for (const auto& [extents, reach] : shapes) {
    expectAsReference(spec(),
                      {.in = extents, .out = extents, .reach = reach, .edge = kEdges[++turn % 6]});
  }
  const Ints extents{700, 513};
  expectAsReference(spec(), {.in = extents,
                             .out = extents,
                             .reach = {2},
                             .edge = Edge::Cyclic,
                             .overlap = Overlap::ColWise});
  expectAsReference(spec(), {.in = {1400, 513}, .out = extents, .reach = {1, 1}, .stride = {2, 1}});
  expectAsReference(spec(),
                    {.in = {702, 515}, .out = extents, .reach = {1, 1}, .edge = Edge::None});
  for (const Ints& factors : {Ints{2, 2}, Ints{1, 3}}) {
    expectAsReference(spec(), {.in = {700 / factors[0], 513 / factors[1] + 1},
                               .out = extents,
                               .reach = {1, 1},
                               .refinement = factors,
                               .edges = {Edge::Cyclic, Edge::Mirror}});
  }
  for (const Ints& size : {Ints{2, 2}, Ints{3, 1}}) {
    expectAsReference(
        spec(),
        {.in = {1401, 1026}, .out = extents, .reach = size, .stride = {2, 2}, .isPool = true});
  }
  expectAsReference(
      spec(), {.in = {600'003}, .out = {300'001}, .reach = {2}, .stride = {2}, .isPool = true});
}

TEST_P(StencilTest, WorksInPlaceInEveryUpdateMode) {
  std::size_t turn = 0;
  for (const Ints& extents :
       {Ints{6}, Ints{300'002}, Ints{34, 6}, Ints{600, 514}, Ints{4, 6, 34}, Ints{4, 2, 6, 4}}) {
    for (const UpdateMode update :
         {UpdateMode::Normal, UpdateMode::RedBlack, UpdateMode::Red, UpdateMode::Black}) {
      // A duplicated corner would be a neighbour of the centre's own colour.
      const Edge edge = std::array{Edge::Cyclic, Edge::Pad, Edge::None}[++turn % 3];
      expectAsReference(spec(), {.in = extents,
                                 .out = extents,
                                 .reach = Ints(extents.size(), 1),
                                 .edge = edge,
                                 .update = update,
                                 .isInPlace = true});
    }
  }
}

class StencilLargeTest : public BackendTest {};
INSTANTIATE_FOR(wholeBackends(), StencilLargeTest);

TEST_P(StencilLargeTest, TakesVeryTallAndVeryWideMatrices) {
  const Ints tall{3'000'000, 2};
  expectAsReference(spec(), {.in = tall, .out = tall, .reach = {0, 1}});
  // A device must hold whole rows, and the capped ones have 1 MiB.
  const bool isCapped = sizesForProxyOf(8).size() < std::size(kSizes);
  const Ints wide{2, isCapped ? 30'000 : 3'000'000};
  expectAsReference(spec(), {.in = wide, .out = wide, .reach = {1, 0}, .edge = Edge::Cyclic});
}

TEST(StencilHostTest, OutputBeyondTheCachesIsWrittenExactly) {
  const Ints extents{2201, 4099};
  expectAsReference(kCpu, {.in = extents, .out = extents, .reach = {1, 0}, .edge = Edge::None});
  // Planes of this size go in bands.
  const Ints volume{23, 611, 613};
  expectAsReference(kCpu, {.in = volume, .out = volume, .reach = {1, 0, 0}});
}

void expectRefused(const StencilCase& c, Parts parts) {
  const auto call = [&] {
    callStencil(kCpu, c, std::vector<Cell>(productOf(c.out)), std::vector<Cell>(productOf(c.in)));
  };
  EXPECT_TRUE(throws<ShapeError>(call, parts)) << c;
}

TEST(StencilShapeTest, ErrorNamesTheDimensionWhatWasFoundAndWhatWasNeeded) {
  expectRefused({.in = {4, 6}, .out = {4, 5}, .reach = {1, 1}},
                {"skepu::MapOverlap", "argument 2 has 6 columns", "5 columns needs 5", "even"});
  expectRefused({.in = {8, 5}, .out = {4, 5}, .reach = {1, 1}, .edge = Edge::None},
                {"has 8 rows", "needs 4 or 6 (Edge::None, radius 1)"});
  expectRefused({.in = {2, 3, 8}, .out = {2, 3, 5}, .reach = {1, 1, 1}, .stride = {1, 1, 2}},
                {"has size_k 8", "size_k 5 needs at least 9", "enough for 4"});
  expectRefused({.in = {6, 5}, .out = {4, 5}, .reach = {1}},
                {"has 6 rows but needs 4", "setOverlapMode"});
  expectRefused({.in = {4}, .out = {9}, .reach = {1}, .refinement = {2}},
                {"has 4 elements", "at least 5 (refinement 2)", "enough for 8"});
  expectRefused({.in = {9}, .out = {4}, .reach = {1}, .stride = {2}, .refinement = {3}},
                {"both stride 2 and refinement 3"});
  expectRefused({.in = {0}, .out = {2}, .reach = {1}}, {"has 0 elements", "Edge::Pad"});
  expectRefused({.in = {7}, .out = {3}, .reach = {4}, .stride = {2}, .isPool = true},
                {"skepu::MapPool", "has 7 elements", "at least 8 (pools of 4, stride 2)"});
}

TEST(StencilShapeTest, SettersRefuseWhatNoCallCouldUse) {
  expectRefused({.in = {4, 4}, .out = {4, 4}, .reach = {1, -1}},
                {"setOverlap was given -1 for dimension j", "from 0"});
  expectRefused({.in = {4}, .out = {4}, .reach = {1}, .stride = {0}}, {"setStride was given 0"});
  expectRefused({.in = {4}, .out = {4}, .reach = {0}, .isPool = true}, {"setPoolSize", "from 1"});
}

/// Takes steps back and forth between two matrices, and says what the last two moved.
Moved movedBySteps(const skepu::BackendSpec& spec, const StencilCase& c) {
  auto expected = randomValues<Cell>(productOf(c.in));
  Matrix<Cell> a(c.in[0], c.in[1], expected), b(c.in[0], c.in[1]);
  for (int round = 0; round < 2; ++round) {
    takeMoved();
    callStencil(spec, c, b, a);
    callStencil(spec, c, a, b);
  }
  const Moved moved = takeMoved();
  for (int step = 0; step < 4; ++step) expected = referenceStencil(c, expected, expected);
  EXPECT_TRUE(holds(a, expected));
  return moved;
}

class DeviceStencilTest : public DeviceTest {};

TEST_F(DeviceStencilTest, StepsOnOneDeviceMoveNothing) {
  for (const Edge edge : {Edge::Duplicate, Edge::Cyclic}) {
    const StencilCase c{.in = {96, 100}, .out = {96, 100}, .reach = {2, 1}, .edge = edge};
    EXPECT_EQ(movedBySteps(skepu::BackendSpec(kCuda).setDevices(1), c), Moved{});
  }
}

class SeveralStencilTest : public SeveralTest {};

TEST_F(SeveralStencilTest, OnlyHalosMoveBetweenSteps) {
  constexpr std::size_t kHalo = sizeof(Cell) * 2 * 100;
  const std::size_t inTwoSteps = 2 * (count() - 1) * 2 * kHalo;
  StencilCase c{.in = {960, 100}, .out = {960, 100}, .reach = {2, 1}};
  EXPECT_EQ(movedBySteps(onAllDevices(), c), Moved{.between = inTwoSteps});
  // The two far ends come down, and go to each device.
  c.edge = Edge::Cyclic;
  EXPECT_EQ(movedBySteps(onAllDevices(), c),
            (Moved{.up = 4 * count() * kHalo, .down = 4 * kHalo, .between = inTwoSteps}));
}

TEST_F(SeveralStencilTest, LargeStepsComputeTheirInteriorsWhileTheHalosMove) {
  const Ints extents{static_cast<int>(count()) * 700, 613};
  const StencilCase c{.in = extents, .out = extents, .reach = {2, 1}};
  const std::size_t borders = 2 * (count() - 1);
  const auto values = randomValues<Cell>(productOf(extents));
  Matrix<Cell> a(extents[0], extents[1], values), b(extents[0], extents[1]);
  callStencil(onAllDevices(), c, b, a);
  takeMoved();
  callStencil(onAllDevices(), c, a, b);
  EXPECT_EQ(skepu::transferStats().launches, count() + borders);
  EXPECT_EQ(takeMoved(), Moved{.between = borders * sizeof(Cell) * 2 * 613});
  callStencil(onAllDevices(), c, a, b);
  EXPECT_EQ(takeMoved(), Moved{}) << "the halos are current by now";

  StencilCase redBlack = c;
  redBlack.update = UpdateMode::RedBlack;
  redBlack.edge = Edge::Pad;
  redBlack.isInPlace = true;
  callStencil(onAllDevices(), redBlack, a, a);
  auto expected = values;
  for (const StencilCase& step : {c, c, redBlack}) {
    expected = referenceStencil(step, expected, expected);
  }
  EXPECT_TRUE(holds(a, expected));
}

class CappedStencilTest : public CappedTest {};

TEST_F(CappedStencilTest, RowsThatCannotFitAreRefusedWithAFix) {
  const StencilCase c{.in = {3, 100'000}, .out = {3, 100'000}, .reach = {1, 1}};
  const std::vector<Cell> cells(300'000);
  EXPECT_ERROR(skepu::OutOfDeviceMemory, callStencil(kCuda, c, cells, cells), "argument 2",
               "longest dimension the first");
}

}  // namespace
}  // namespace support
