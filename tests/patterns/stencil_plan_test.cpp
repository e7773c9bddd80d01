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
    for (const int run : {1, 4, 8}) {
      const StencilPlan plan(shape, shape.inputs(), lo, hi, run);
      EXPECT_TRUE(visitsOf<Rank>(plan, shape, steps) == expected)
          << testing::PrintToString(extents) << ", colour " << colour << ", runs of " << run;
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

/// An inner warp tests nothing, so all that it touches must exist, and be whole rows of the call.
void expectInside(const StepsPlan::Part& part, const StepsPlan& plan, LaneShape lane, int rows) {
  const int halo = lane.steps * lane.radius;
  EXPECT_GE(part.top - 2 * halo, std::max<std::ptrdiff_t>(plan.held.lo, 0));
  EXPECT_LE(part.bottom + halo + 2 * lane.rows(), std::min<std::ptrdiff_t>(plan.held.hi, rows));
  EXPECT_GE(part.left, lane.margin());
  EXPECT_LE(part.left - lane.margin() + 32 * lane.width, plan.columns);
  EXPECT_TRUE(part.top > plan.firstRow && part.bottom < plan.endRow);
}

TEST(StencilPlanTest, WarpsOfSeveralStepsReachEachOutputOnce) {
  constexpr int kRows = 611, kColumns = 1003;
  for (const LaneShape lane : {LaneShape(1, 1, 0), {2, 1, 0}, {1, 2, 1}, {1, 6, 0}}) {
    Geometry shape({std::ptrdiff_t{kRows}, std::ptrdiff_t{kColumns}}, 4, Edge::Cyclic);
    shape.steps = lane.steps;
    const StepsPlan plan(shape, lane, shape.inputs(), {}, 40 * kColumns + 7, 600 * kColumns - 1);
    std::vector<int> visits(std::size_t{kRows} * kColumns), expected(visits.size());
    std::fill(expected.begin() + 40L * kColumns, expected.begin() + 600L * kColumns, 1);
    unsigned inner = 0;
    for (unsigned warp = 0; warp < plan.bands * plan.strips; ++warp) {
      const StepsPlan::Part part = plan.partOf(warp);
      for (int i = part.top; i < part.bottom; ++i) {
        for (int j = part.left; j < part.right; ++j) ++visits.at(i * kColumns + j);
      }
      if (part.isInner) expectInside(part, plan, lane, kRows);
      inner += part.isInner ? 1 : 0;
    }
    EXPECT_TRUE(visits == expected);
    EXPECT_GT(2 * inner, plan.bands * plan.strips);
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
