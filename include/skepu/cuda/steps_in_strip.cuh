// Several time steps of a plane or a volume. A team walks down its strip. Each row that it loads
// completes one row of the first step, which completes one row of the second, and so on. All steps
// stay in registers.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/strip_teams.cuh"

namespace skepu::detail::gpu {

/// The walk of one thread.
///
/// An inner team has no test in its loop. It also calls the function where its windows are not yet
/// right, on values that come from the grid, and drops those results. Any other team is *guarded*.
template <class Steps, class Outputs>
class StripWalk;

template <int R, class Source, class Inputs, std::size_t... I, std::size_t... E, class Outputs>
class StripWalk<Stepper<R, Source, Inputs, std::index_sequence<I...>, std::index_sequence<E...>>,
                Outputs> {
  using Steps = Stepper<R, Source, Inputs, std::index_sequence<I...>, std::index_sequence<E...>>;

 public:
  using Team = StripTeam<Inputs::kRank, R, Steps, std::index_sequence<I...>>;

  SKEPU_DETAIL_DEVICE StripWalk(const Steps& steps, const Outputs& outputs, StepsPlan::Part part)
      : steps_(steps),
        outputs_(outputs),
        part_(part),
        team_(steps, part),
        x_(part.firstColumn + Team::member() * W) {}

  template <bool IsGuarded>
  SKEPU_DETAIL_DEVICE void run() {
    // Once the loop is unrolled by the rows of a window, no cell is ever moved.
    constexpr int kTurns = IsGuarded ? 1 : 2 * R + 1;
    constexpr int kAhead = W * Steps::kFieldWords <= 4 ? kTurns : 1;
    if constexpr (IsGuarded) locateColumns();
    const int first = part_.top - kHalo;
    // While these rows arrive, every step computes a row, and none is near an edge.
    const Stretch steady{max(part_.top, R) + kHalo,
                         min(part_.bottom + steps_.inputs.shape.steps * R, steps_.extent(0))};
    Row ahead[kAhead];
#pragma unroll
    for (int k = 0; k < kAhead; ++k) (load<IsGuarded, I>(field<I>(ahead[k]), first + k), ...);
    Windows windows[kSteps];
#pragma unroll
    for (Windows& step : windows) (field<I>(step).fill(field<I>(ahead[0]).item[0]), ...);

#pragma unroll 1
    for (int base = first; base < part_.bottom + kHalo; base += kTurns) {
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) {
        const int y = base + turn;
        Row row = ahead[turn % kAhead];
        (load<IsGuarded, I>(field<I>(ahead[turn % kAhead]), y + kAhead), ...);
        (team_.template pad<I>(field<I>(row)), ...);
#pragma unroll
        for (int s = 0; s < kSteps; ++s)
          advance<IsGuarded>(row, windows[s], s, y - (s + 1) * R, steady.holds<int>(y));
        if (y - kHalo >= part_.top && y - kHalo < part_.bottom)
          (store<IsGuarded>(field<I>(outputs_).data, field<I>(row), y - kHalo), ...);
      }
    }
  }

 private:
  static constexpr int W = Steps::W, kSteps = Steps::lane().steps, kHalo = kSteps * R;
  static_assert(kSteps * W <= 32, "`computed_` has a bit for each step of each column");
  using Row = typename Steps::Row;
  using Windows = typename Steps::Windows;

  SKEPU_DETAIL_DEVICE void locateColumns() {
#pragma unroll
    for (int j = 0; j < W; ++j) {
      const int count = min(steps_.stepsAt(1, x_ + j, part_.left, part_.right), team_.stepCount);
#pragma unroll
      for (int s = 0; s < kSteps; ++s) computed_ |= s < count ? 1U << (s * W + j) : 0;
      stored_ |= team_.hasOutputs && x_ + j >= part_.left && x_ + j < part_.right ? 1U << j : 0;
    }
    isInGrid_ = x_ >= 0 && x_ + W <= steps_.extent(1);
    isAtSide_ = !steps_.isCyclic(1) && (x_ < R || x_ + W + R > steps_.extent(1));
  }

  SKEPU_DETAIL_DEVICE std::ptrdiff_t startOfSlab(int y) const {
    return product<int>(y, steps_.inputs.shape.axes[0].pitch);
  }

  template <bool IsGuarded, std::size_t K, class T>
  SKEPU_DETAIL_DEVICE void load(Pack<T, W>& to, int y) const {
    const T* slab = IsGuarded ? steps_.template slabAt<K>(y)
                              : field<K>(steps_.inputs.all).origin + startOfSlab(y);
    if (!IsGuarded && steps_.plan.isAligned) return loadAligned<W>(to, slab + x_);
    if (!IsGuarded || isInGrid_) {
      const T* from = slab + team_.offsetOf(x_);
#pragma unroll
      for (int j = 0; j < W; ++j, from += team_.pitch()) to.item[j] = *from;
      return;
    }
    int x = x_;
    asm volatile("" : "+r"(x));  // Or every thread would keep these rare offsets in registers.
#pragma unroll
    for (int j = 0; j < W; ++j) to.item[j] = slab[team_.offsetOf(steps_.inGrid(1, x + j))];
  }

  template <bool IsGuarded, class T>
  SKEPU_DETAIL_DEVICE void store(T* output, const Pack<T, W>& row, int y) const {
    const std::ptrdiff_t first = startOfSlab(y) + team_.offsetOf(x_);
    unsigned stored = IsGuarded ? stored_ : ~0U;
    if constexpr (!IsGuarded) {
      if (x_ < part_.left || x_ >= part_.right) return;
      if (steps_.plan.isAligned) return storeAligned<W>(output + first, row);
    } else if (!steps_.plan.wholeRows.template holds<int>(y)) {
#pragma unroll 1
      for (int j = 0; j < W; ++j)
        stored &= steps_.plan.iterations.holds(first + j * team_.pitch()) ? ~0U : ~(1U << j);
    }
    T* to = output + first;
#pragma unroll
    for (int j = 0; j < W; ++j, to += team_.pitch()) {
      if ((stored >> j & 1) != 0) *to = row.item[j];
    }
  }

  /// Takes the newest `row` of the values before step s, and replaces it by row y of those after.
  template <bool IsGuarded>
  SKEPU_DETAIL_DEVICE void advance(Row& row, Windows& windows, int s, int y, bool isSteady) const {
    (field<I>(windows).push(field<I>(row)), ...);
    typename Steps::Others others;
    (load<IsGuarded, Steps::kFields + E>(field<E>(others), y), ...);
    team_.shareSides(windows, s);
    unsigned computed = ~0U;
    if constexpr (IsGuarded) {
      if (isAtSide_) steps_.foldColumns(windows, x_);
      computed = computed_ >> s * W;
      if (!isSteady) {
        const int rows = steps_.extent(0);
        if (s >= steps_.stepsAt(0, y, part_.top, part_.bottom)) computed = 0;
        if (steps_.isCyclic(0)) {
          y += y < 0 ? rows : y >= rows ? -rows : 0;
        } else if (y >= 0 && y < rows) {
          steps_.foldRows(windows, y);
        }
      }
    }
    const auto& regions = team_.regionsOf(windows);
#pragma unroll
    for (int j = 0; j < W; ++j) {
      ((field<I>(row).item[j] = field<I>(windows).at(0, j)), ...);
      if ((computed >> j & 1) != 0) {
        steps_.compute(row, regions, others, j,
                       team_.positionOf(y, IsGuarded ? steps_.inGrid(1, x_ + j) : x_ + j));
      }
    }
  }

  const Steps& steps_;
  const Outputs& outputs_;
  const StepsPlan::Part part_;
  const Team team_;
  const int x_;  // The thread's first column, which may lie outside the grid.
  // The rest is for a guarded team. Each column has a bit for each step that computes it, and one
  // that says whether it is an output.
  unsigned computed_ = 0, stored_ = 0;
  bool isInGrid_ = true, isAtSide_ = false;
};

template <int R, class Source, class Inputs, class Outputs>
using TeamFor = typename StripWalk<StepperFor<R, Source, Inputs>, Outputs>::Team;

template <int R, class Source, class Inputs, class Outputs, int Threads, int Resident>
__global__ void __launch_bounds__(Threads, Resident)
    stripStepsKernel(const __grid_constant__ Source source, const __grid_constant__ Inputs inputs,
                     const __grid_constant__ Outputs outputs,
                     const __grid_constant__ StepsPlan plan) {
  using Steps = StepperFor<R, Source, Inputs>;
  const unsigned team = TeamFor<R, Source, Inputs, Outputs>::number();
  beginKernel(source);
  if (team >= plan.teams) return;
  const StepsPlan::Part part = plan.partOf(team, Steps::lane());
  const Steps steps{source, inputs, plan};
  StripWalk<Steps, Outputs> walk(steps, outputs, part);
  // Most teams of a volume touch an edge. And a function might index a proxy by a value that no
  // grid point has.
  if constexpr (Inputs::kRank == 2 && !kTraffic<Source>.readsByIndex) {
    if (part.isInner) return walk.template run<false>();
  }
  walk.template run<true>();
}

}  // namespace skepu::detail::gpu
