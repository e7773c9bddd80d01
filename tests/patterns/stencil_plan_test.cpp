// How a GPU's threads share the outputs of a stencil. The plan is plain C++, so this needs no GPU.
#include "skepu/cuda/stencil_plan.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <vector>

namespace {

using skepu::Edge;
using skepu::detail::Axis;
using skepu::detail::Position;
using skepu::detail::Stencil;
using skepu::detail::gpu::Divisor;
using skepu::detail::gpu::isNarrow;
using skepu::detail::gpu::kStencilThreads;
using skepu::detail::gpu::StencilPlan;

/// Of radius 1, with an input of the output's extents.
template <std::size_t Rank>
Stencil stencilOver(const std::array<std::ptrdiff_t, Rank>& extents, Edge edge = Edge::Duplicate) {
  Stencil shape{};
  shape.rank = Rank;
  shape.colour = Stencil::kNoColour;
  std::ptrdiff_t pitch = 1;
  for (std::size_t d = Rank; d-- > 0; pitch *= extents[d]) {
    const std::ptrdiff_t n = extents[d];
    shape.axes[d] = Axis{n, n, pitch, pitch, 0, 1, {0, n}, {1, n - 1}, 1, edge, true};
  }
  return shape;
}

template <int Rank>
std::ptrdiff_t iterationAt(const Stencil& shape, const Position<Rank>& at) {
  std::ptrdiff_t step = 0;
  for (int d = 0; d < Rank; ++d) step += at.x[d] * shape.axes[d].outPitch;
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
void expectEachOutputOnce(const std::array<std::ptrdiff_t, Rank>& extents) {
  Stencil shape = stencilOver(extents);
  const std::size_t steps = extents[0] * shape.axes[0].outPitch;
  const std::size_t lo = steps / 11, hi = steps - steps / 13;
  for (const int colour : {Stencil::kNoColour, Stencil::kRed}) {
    std::vector<int> expected(steps);
    for (std::size_t step = lo; step < hi; ++step) {
      std::size_t sum = 0;
      for (std::size_t d = 0; d < Rank; ++d) sum += step / shape.axes[d].outPitch % extents[d];
      expected[step] = colour == Stencil::kNoColour || sum % 2 == 1 ? 1 : 0;
    }
    shape.colour = colour;
    for (const int run : {1, 4, 8}) {
      const StencilPlan plan(shape, sizeof(float), lo, hi, run);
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
  EXPECT_TRUE(isNarrow(stencilOver<1>({5 * kBillion}), 4));
  EXPECT_TRUE(isNarrow(stencilOver<2>({100'000, 100'000}), 4));
  EXPECT_FALSE(isNarrow(stencilOver<2>({3 * kBillion, 1}), 1));
  EXPECT_FALSE(isNarrow(stencilOver<3>({50'000, 50'000, 1}), 1));
  EXPECT_TRUE(isNarrow(stencilOver<3>({2, 20'000, 20'000}), 4));
  EXPECT_FALSE(isNarrow(stencilOver<3>({2, 20'000, 20'000}), 8));

  Stencil cyclic = stencilOver<2>({9, 5}, Edge::Cyclic);
  cyclic.axes[1].reach = 5;
  EXPECT_TRUE(isNarrow(cyclic, 4));
  cyclic.axes[1].reach = 6;
  EXPECT_FALSE(isNarrow(cyclic, 4));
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
