// Several time steps of a stencil in one pass over a GPU's memory, by the plan of steps_plan.hpp.
//
// A warp walks down its strip. Each row that it loads completes one row of the first step, which
// completes one row of the second, and so on. All steps stay in registers, with no shared memory
// and no barrier.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/multiple.hpp"
#include "skepu/cuda/grid_point.cuh"
#include "skepu/cuda/steps_plan.hpp"
#include "skepu/cuda/window.cuh"
#include "skepu/runtime/stencil_inputs.hpp"

namespace skepu::detail::gpu {

static_assert(kLanesInStrip == kWarp);
inline constexpr int kStripsInBlock = 2;
/// The least resident blocks for each multiprocessor, which limits a thread to 168 registers.
inline constexpr int kStepsBlocks = 6;

/// The walk of one lane, for the fields I and the element-wise inputs E.
///
/// An inner warp has no test in its loop. It also calls the function where its windows are not yet
/// right, on values that come from the grid, and drops those results. Any other warp is *guarded*.
template <int R, class Source, class Inputs, class Outputs,
          class FieldNumbers = std::make_index_sequence<Inputs::kRegions>,
          class OtherNumbers = std::make_index_sequence<Inputs::kCount - Inputs::kRegions>>
class StripWalk;

template <int R, class Source, class Inputs, class Outputs, std::size_t... I, std::size_t... E>
class StripWalk<R, Source, Inputs, Outputs, std::index_sequence<I...>, std::index_sequence<E...>> {
  static constexpr std::size_t kFields = sizeof...(I);
  template <std::size_t K>
  using Element = typename Inputs::template Input<K>::T;
  static constexpr int kFieldWords = (wordsOf(sizeof(Element<I>)) + ...);

 public:
  static constexpr LaneShape kLane{R, kFieldWords,
                                   (0 + ... + wordsOf(sizeof(Element<kFields + E>)))};

  SKEPU_DETAIL_DEVICE StripWalk(const Source& source, const Inputs& inputs, const Outputs& outputs,
                                const StepsPlan& plan, StepsPlan::Part part)
      : source_(source),
        inputs_(inputs),
        outputs_(outputs),
        plan_(plan),
        part_(part),
        x_(part.left - kMargin + laneIndex() * W) {}

  template <bool IsGuarded>
  SKEPU_DETAIL_DEVICE void run() {
    // Once the loop is unrolled by the rows of a window, no cell is ever moved.
    constexpr int kTurns = IsGuarded ? 1 : 2 * R + 1;
    constexpr int kAhead = W * kFieldWords <= 4 ? kTurns : 1;
    if constexpr (IsGuarded) locateColumns();
    const int first = part_.top - kHalo;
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
#pragma unroll
        for (int s = 0; s < kSteps; ++s) advance<IsGuarded>(row, windows[s], s, y - (s + 1) * R);
        if (y - kHalo >= part_.top && y - kHalo < part_.bottom)
          (store<IsGuarded>(field<I>(outputs_).data, field<I>(row), y - kHalo), ...);
      }
    }
  }

 private:
  static constexpr int W = kLane.width, kSteps = kLane.steps, kHalo = kSteps * R,
                       kMargin = kLane.margin();
  static constexpr int kNever = 1 << 30;
  using Row = Record<Pack<Element<I>, W>...>;
  using Others = Record<Pack<Element<kFields + E>, W>...>;
  using Windows = Record<Window<typename Inputs::template Input<I>::View, R, W>...>;

  SKEPU_DETAIL_DEVICE int extent(int d) const {
    return static_cast<int>(inputs_.shape.axes[d].extent);
  }
  SKEPU_DETAIL_DEVICE bool isCyclic(int d) const {
    return field<0>(inputs_.all).axes[d].edge == Edge::Cyclic;
  }

  /// How far position p on axis d lies outside [lo, hi), if any step computes it.
  SKEPU_DETAIL_DEVICE int distanceOf(int d, int p, int lo, int hi) const {
    const bool isComputed = isCyclic(d) || inputs_.shape.axes[d].computed.template holds<int>(p);
    return isComputed ? larger(larger(lo - p, p + 1 - hi), 0) : kNever;
  }

  SKEPU_DETAIL_DEVICE void locateColumns() {
    const int n = extent(1);
#pragma unroll
    for (int j = 0; j < W; ++j) {
      column_[j] = isCyclic(1) ? ((x_ + j) % n + n) % n : smaller(larger(x_ + j, 0), n - 1);
      distance_[j] = distanceOf(1, x_ + j, part_.left, part_.right);
    }
    isAtSide_ = !isCyclic(1) && (part_.left < kMargin + R || part_.right + kMargin + R > n);
  }

  template <bool IsGuarded, std::size_t K>
  SKEPU_DETAIL_DEVICE void load(Pack<Element<K>, W>& to, int y) const {
    const auto& input = field<K>(inputs_.all);
    const Element<K>* from = input.origin;
    if constexpr (IsGuarded) {
      y = smaller(larger(y, static_cast<int>(plan_.held.lo)), static_cast<int>(plan_.held.hi) - 1);
      if (y < 0 || y >= extent(0)) {
        y = input.axes[0].foldedOnce(y);
        if (input.wrapHalo != nullptr) from = input.wrapHalo;
      }
    }
    from += product<int>(y, plan_.columns);
    if (!IsGuarded && plan_.isAligned) return loadAligned<W>(to, from + x_);
#pragma unroll
    for (int j = 0; j < W; ++j) to.item[j] = IsGuarded ? from[column_[j]] : (from + x_)[j];
  }

  template <bool IsGuarded, class T>
  SKEPU_DETAIL_DEVICE void store(T* output, const Pack<T, W>& row, int y) const {
    if (x_ < part_.left || x_ >= part_.right) return;
    const std::ptrdiff_t first = product<int>(y, plan_.columns) + x_;
    if (!IsGuarded && plan_.isAligned) return storeAligned<W>(output + first, row);
#pragma unroll
    for (int j = 0; j < W; ++j) {
      if (!IsGuarded || (x_ + j < part_.right && plan_.iterations.holds(first + j)))
        output[first + j] = row.item[j];
    }
  }

  template <std::size_t K>
  SKEPU_DETAIL_DEVICE void foldEdges(Windows& windows, int y) const {
    const auto& input = field<K>(inputs_.all);
    if (isAtSide_) field<K>(windows).foldColumns(input.axes[1], input.pad.item[0], x_);
    if (!isCyclic(0) && y >= 0 && y < extent(0) && (y < R || y >= extent(0) - R))
      field<K>(windows).foldRows(input.axes[0], input.pad.item[0], y);
  }

  /// Takes the newest `row` of the values before step s, and replaces it by row y of those after.
  template <bool IsGuarded>
  SKEPU_DETAIL_DEVICE void advance(Row& row, Windows& windows, int s, int y) const {
    (field<I>(windows).push(field<I>(row)), ...);
    Others others;
    (load<IsGuarded, kFields + E>(field<E>(others), y), ...);
    // What is further from the outputs than this is not needed by the steps that are left.
    const int needed = (inputs_.shape.steps - 1 - s) * R;
    const int distance = IsGuarded ? distanceOf(0, y, part_.top, part_.bottom) : 0;
    if constexpr (IsGuarded) {
      (foldEdges<I>(windows, y), ...);
      y += y < 0 ? extent(0) : y >= extent(0) ? -extent(0) : 0;
    }
#pragma unroll
    for (int j = 0; j < W; ++j) {
      ((field<I>(row).item[j] = field<I>(windows).at(0, j)), ...);
      if (IsGuarded && larger(distance, distance_[j]) > needed) continue;
      const WindowPoint<Inputs, Windows, Others> point{
          inputs_, windows, others, j, y, IsGuarded ? column_[j] : x_ + j};
      const auto& result = gpu::atPoint(source_, point);
      ((field<I>(row).item[j] = static_cast<Element<I>>(component<I>(result))), ...);
    }
  }

  const Source& source_;
  const Inputs& inputs_;
  const Outputs& outputs_;
  const StepsPlan& plan_;
  const StepsPlan::Part part_;
  const int x_;  // The lane's first column, which may lie outside the grid.
  // For a guarded warp: each column's position in the grid, and its `distanceOf`.
  int column_[W], distance_[W];
  bool isAtSide_;
};

template <int R, class Source, class Inputs, class Outputs>
__global__ void __launch_bounds__(kStripsInBlock* kWarp, kStepsBlocks)
    stepsKernel(const __grid_constant__ Source source, const __grid_constant__ Inputs inputs,
                const __grid_constant__ Outputs outputs, const __grid_constant__ StepsPlan plan) {
  // The shuffle tells the compiler that the whole warp takes the same branches.
  const unsigned warp = __shfl_sync(~0U, blockIdx.x * kStripsInBlock + threadIdx.x / kWarp, 0);
  beginKernel(source);
  if (warp >= plan.bands * plan.strips) return;
  const StepsPlan::Part part = plan.partOf(warp);
  StripWalk<R, Source, Inputs, Outputs> walk(source, inputs, outputs, plan, part);
  // A function might index a proxy by a value that no grid point has.
  if constexpr (!kTraffic<Source>.readsByIndex) {
    if (part.isInner) return walk.template run<false>();
  }
  walk.template run<true>();
}

template <int R, class Source, class Inputs, std::size_t... I, class... Ts>
void launchSteps(Workspace& workspace, const Source& source, const Inputs& inputs,
                 const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs, std::size_t lo,
                 std::size_t hi) {
  using Outputs = Record<Elements<Ts>...>;
  constexpr LaneShape kLane = StripWalk<R, Source, Inputs, Outputs>::kLane;
  if constexpr (kLane.steps > 1) {
    InputRef erased[Inputs::kCount];
    inputs.erase(erased);
    void* const origins[] = {field<I>(outputs).data...};
    const StepsPlan plan(inputs.shape, kLane, erased, origins, lo, hi);
    launch(stepsKernel<R, Source, Inputs, Outputs>, workspace,
           {divideUp(std::size_t{plan.bands} * plan.strips, kStripsInBlock), kStripsInBlock},
           source, inputs, outputs, plan);
  } else {
    throwTooManySteps();
  }
}

template <class Source, class Inputs, class Outputs>
void stencilSteps(Workspace& workspace, const Source& source, const Inputs& inputs,
                  const Outputs& outputs, std::size_t lo, std::size_t hi) {
  if constexpr (Inputs::kRank == 2) {
    const Path path = inputs.shape.innerPath;
    if (path == Path::Usual) return launchSteps<1>(workspace, source, inputs, outputs, lo, hi);
    if (path == Path::RadiusTwo) return launchSteps<2>(workspace, source, inputs, outputs, lo, hi);
  }
  throwTooManySteps();
}

}  // namespace skepu::detail::gpu
