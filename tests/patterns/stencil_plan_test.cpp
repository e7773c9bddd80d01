// How a GPU's threads share the outputs of a stencil. The plan is plain C++, so this needs no GPU.
#include "skepu/cuda/stencil_plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "skepu/cuda/steps_plan.hpp"

namespace {

using skepu::Edge;
using skepu::detail::Axis;
using skepu::detail::Position;
using skepu::detail::Stencil;
using skepu::detail::gpu::Divisor;
using skepu::detail::gpu::kStencilThreads;
using skepu::detail::gpu::LaneShape;
using skepu::detail::gpu::StencilPlan;
using skepu::detail::gpu::StepsPlan;

/// Of radius 1, with one input of the output's extents.
struct Geometry : Stencil {
  template <std::size_t Rank>
  explicit Geometry(const std::ptrdiff_t (&extents)[Rank], std::size_t elementSize = 4,
                    Edge edge = Edge::Duplicate)
      : Stencil{}, input{nullptr, nullptr, nullptr, in, elementSize} {
    rank = Rank;
    colour = kNoColour;
    steps = 1;
    std::ptrdiff_t pitch = 1;
    for (std::size_t d = Rank; d-- > 0; pitch *= extents[d]) {
      const std::ptrdiff_t n = extents[d];
      axes[d] = Axis{n, pitch, 1, 1, {0, n}, {1, n - 1}, true};
      in[d] = {n, pitch, 0, 0, 0, 0, 1, edge};
      in[d].setEdge(edge);
    }
  }

  std::span<const skepu::detail::InputRef> inputs() const { return {&input, 1}; }
  bool isNarrow() const { return skepu::detail::gpu::isNarrow(*this, inputs()); }

  skepu::detail::InputAxis in[4]{};
  skepu::detail::InputRef input;
};

template <int Rank>
std::ptrdiff_t iterationAt(const Stencil& shape, const Position<Rank>& at) {
  std::ptrdiff_t step = 0;
  for (int d = 0; d < Rank; ++d) step += at.x[d] * shape.axes[d].pitch;
  return step;
}

/// How often the threads reach each step. An inner run counts as it stands, with no guard.
template <int Rank>
std::vector<int> visitsOf(const StencilPlan& plan, const Stencil& shape, std::size_t steps) {
  std::vector<int> visits(steps);
  for (std::size_t thread = 0; thread < plan.blocks * kStencilThreads; ++thread) {
    Position<Rank> at = plan.runOf<Rank>(shape, thread / kStencilThreads, thread % kStencilThreads);
    const bool isInner = plan.isInner(shape, at);
    if (!isInner && !plan.exists(shape, at)) continue;
    for (int k = 0; k < plan.run; ++k, at.x[0] += plan.spacing) {
      const std::ptrdiff_t step = iterationAt(shape, at);
      if (isInner || plan.iterations.holds(step)) ++visits.at(step);
      if (isInner && !shape.axes[0].inner.holds(at.x[0])) visits.at(step) = -1;
    }
  }
  return visits;
}

template <std::size_t Rank>
void expectEachOutputOnce(const std::ptrdiff_t (&extents)[Rank]) {
  Geometry shape(extents);
  const std::size_t steps = extents[0] * shape.axes[0].pitch;
  const std::size_t lo = steps / 11, hi = steps - steps / 13;
  for (const int colour : {Stencil::kNoColour, Stencil::kRed}) {
    std::vector<int> expected(steps);
    for (std::size_t step = lo; step < hi; ++step) {
      std::size_t sum = 0;
      for (std::size_t d = 0; d < Rank; ++d) sum += step / shape.axes[d].pitch % extents[d];
      expected[step] = colour == Stencil::kNoColour || sum % 2 == 1 ? 1 : 0;
    }
    shape.colour = colour;
    for (const auto& [run, refinement] :
         {std::pair{1, 1}, {4, 1}, {8, 1}, {1, 2}, {8, 2}, {4, 3}}) {
      shape.axes[0].refinement = refinement;
      const StencilPlan plan(shape, shape.inputs(), lo, hi, run);
      EXPECT_TRUE(visitsOf<Rank>(plan, shape, steps) == expected)
          << testing::PrintToString(extents) << ", colour " << colour << ", runs of " << run
          << ", refinement " << refinement;
    }
  }
}

TEST(StencilPlanTest, ThreadsReachEachOutputOnce) {
  expectEachOutputOnce<1>({1});
  expectEachOutputOnce<1>({400'001});
  expectEachOutputOnce<2>({7, 3});
  expectEachOutputOnce<2>({701, 517});
  expectEachOutputOnce<2>({200'003, 2});
  expectEachOutputOnce<3>({41'001, 3, 3});
  expectEachOutputOnce<3>({21, 523, 141});
  expectEachOutputOnce<4>({21, 37, 29, 67});
}

TEST(StencilPlanTest, CallsBeyond32BitsOrOneWrapAreNotNarrow) {
  constexpr std::ptrdiff_t kBillion = 1'000'000'000;
  EXPECT_TRUE(Geometry({5 * kBillion}).isNarrow());
  EXPECT_TRUE(Geometry({100'000L, 100'000L}).isNarrow());
  EXPECT_FALSE(Geometry({3 * kBillion, 1L}, 1).isNarrow());
  EXPECT_FALSE(Geometry({50'000L, 50'000L, 1L}, 1).isNarrow());
  EXPECT_TRUE(Geometry({2L, 20'000L, 20'000L}).isNarrow());
  EXPECT_FALSE(Geometry({2L, 20'000L, 20'000L}, 8).isNarrow());

  for (const auto& [edge, most] :
       {std::pair{Edge::Cyclic, 5}, {Edge::Reflect, 5}, {Edge::Mirror, 4}}) {
    Geometry shape({9L, 5L}, 4, edge);
    shape.in[1].reach = most;
    EXPECT_TRUE(shape.isNarrow()) << edge;
    shape.in[1].reach = most + 1;
    EXPECT_FALSE(shape.isNarrow()) << edge;
  }
}

/// An inner team tests nothing, so all that it touches must exist, and be whole rows of the call.
void expectInside(const StepsPlan::Part& part, const StepsPlan& plan, LaneShape lane, int rows) {
  EXPECT_GE(part.top - 2 * lane.halo(), std::max<std::ptrdiff_t>(plan.held.lo, 0));
  EXPECT_LE(part.bottom + lane.halo() + 2 * lane.rows(),
            std::min<std::ptrdiff_t>(plan.held.hi, rows));
  EXPECT_GE(part.firstColumn, 0);
  EXPECT_LE(part.firstColumn + lane.members() * lane.width, plan.columns);
  EXPECT_EQ(part.right - part.left, lane.usefulColumns());
  EXPECT_TRUE(part.top > plan.firstRow && part.bottom < plan.endRow);
}

/// A strip holds the halo of its outputs, unless an edge at its very side takes the place of that.
void expectHalo(const StepsPlan::Part& part, LaneShape lane, int columns, bool isCyclic) {
  const int end = part.firstColumn + lane.members() * lane.width;
  const int lo = isCyclic ? part.firstColumn : std::max(part.firstColumn, 0);
  const int hi = isCyclic ? end : std::min(end, columns);
  EXPECT_TRUE(part.left - lane.halo() >= lo || (!isCyclic && part.firstColumn == 0)) << columns;
  EXPECT_TRUE(part.right + lane.halo() <= hi || (!isCyclic && end == columns)) << columns;
}

/// Checks the plan for the rows 40 to 199 of a grid, and returns the share of inner teams.
double expectEachOutputOnce(LaneShape lane, int columns, Edge edge) {
  constexpr int kRows = 211;
  const int depth = lane.rank == 3 ? 53 : 1, slab = columns * depth;
  Geometry shape = lane.rank == 3 ? Geometry({kRows, columns, depth}, 4, edge)
                                  : Geometry({kRows, columns}, 4, edge);
  shape.steps = lane.steps;
  const StepsPlan plan(shape, lane, shape.inputs(), {}, 40 * slab + 1, 200 * slab - 1);
  std::vector<int> visits(std::size_t{kRows} * columns), expected(visits.size());
  std::fill(expected.begin() + 40L * columns, expected.begin() + 200L * columns, depth);
  double inner = 0;
  for (unsigned team = 0; team < plan.teams; ++team) {
    const StepsPlan::Part part = plan.partOf(team, lane);
    for (int i = part.top; i < part.bottom; ++i) {
      for (int j = part.left; j < part.right; ++j)
        visits.at(i * columns + j) += std::min(depth - part.front, lane.usefulLanes());
    }
    expectHalo(part, lane, columns, edge == Edge::Cyclic);
    if (part.isInner) expectInside(part, plan, lane, kRows);
    inner += part.isInner ? 1 : 0;
  }
  EXPECT_TRUE(visits == expected) << columns << " columns, " << edge;
  return inner / static_cast<double>(plan.teams);
}

TEST(StencilPlanTest, TeamsOfSeveralStepsReachEachOutputOnce) {
  for (const LaneShape lane : {LaneShape(2, 1, 1, 0),
                               {2, 2, 1, 0},
                               {2, 1, 2, 1},
                               {2, 1, 6, 0},
                               {3, 1, 1, 0},
                               {3, 2, 1, 0},
                               {3, 1, 4, 1}}) {
    for (const Edge edge : {Edge::Cyclic, Edge::Mirror}) {
      for (int columns = 2 * lane.halo(); columns < 260; ++columns)
        expectEachOutputOnce(lane, columns, edge);
      EXPECT_GT(expectEachOutputOnce(lane, 2003, edge), 0.5);
    }
  }
}

TEST(StencilPlanTest, DivisorIsExactBelowTwoToThe31) {
  constexpr unsigned kMost = INT32_MAX;
  for (const unsigned value : {1U, 2U, 3U, 7U, 641U, 65'536U, 65'537U, (1U << 29) + 1, kMost}) {
    const unsigned top = kMost / value * value;
    for (const unsigned whole : {0U, 1U, value - 1, value, top - 1, top, kMost}) {
      unsigned n = whole;
      EXPECT_EQ(Divisor(value).takeFrom(n), whole % value) << whole << " by " << value;
      EXPECT_EQ(n, whole / value) << whole << " by " << value;
    }
  }
}

}  // namespace
