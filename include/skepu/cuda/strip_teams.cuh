// The threads that advance one part of a plane or a volume together: a *team*, in the words of
// steps_plan.hpp. The loop of steps_in_strip.cuh is the same for both kinds of grid, and all that
// differs is here: where a thread lies in the grid, and how it gets the cells of other threads.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/stepper.cuh"

namespace skepu::detail::gpu {

/// One thread's view of its team. `Steps` is a Stepper, and R its radius. Both specialisations have
/// the members that the first describes. They use shuffles or barriers, so every thread of a team
/// must make the same calls, even one that lies outside the grid.
template <int Rank, int R, class Steps, class FieldNumbers>
class StripTeam;

/// In a plane a team is one warp, whose lanes hold adjacent columns. Shuffles pass all that they
/// share, so it needs no shared memory and no barrier.
template <int R, class Steps, std::size_t... I>
class StripTeam<2, R, Steps, std::index_sequence<I...>> {
  using Windows = typename Steps::Windows;

 public:
  /// The teams in a block, the warps in a team, and the least blocks on a multiprocessor. The last
  /// goes into `__launch_bounds__`, and here limits a thread to 168 registers.
  static constexpr int kInBlock = 2, kWarps = 1, kResidentBlocks = 6;

  SKEPU_DETAIL_DEVICE StripTeam(const Steps& steps, const StepsPlan::Part&)
      : stepCount(steps.inputs.shape.steps) {}

  /// The team's number in the launch. All lanes have the same one, and the shuffle shows that to
  /// the compiler, which then knows that the whole warp takes the same branches.
  SKEPU_DETAIL_DEVICE static unsigned number() {
    return __shfl_sync(~0U, blockIdx.x * kInBlock + threadIdx.x / kWarp, 0);
  }
  /// Which group of `Steps::W` columns of the strip the thread holds.
  SKEPU_DETAIL_DEVICE static int member() { return laneIndex(); }

  /// The elements between columns.
  SKEPU_DETAIL_DEVICE int pitch() const { return 1; }
  /// Where the thread's element of a column lies in its slab, and in the grid.
  SKEPU_DETAIL_DEVICE int offsetOf(int column) const { return column; }
  SKEPU_DETAIL_DEVICE Position<2> positionOf(int row, int column) const { return {{row, column}}; }

  /// Applies Edge::Pad on the third axis to a row of field K that was just loaded. A plane has no
  /// such axis.
  template <std::size_t K, class Columns>
  SKEPU_DETAIL_DEVICE void pad(Columns&) const {}
  /// Completes the newest row of each window with the R cells on either side of the thread's own.
  SKEPU_DETAIL_DEVICE void shareSides(Windows& windows, int /*step*/) const {
    (field<I>(windows).shuffleSides(), ...);
  }
  /// What the user's function reads its regions from.
  SKEPU_DETAIL_DEVICE const Windows& regionsOf(Windows& windows) const { return windows; }

  int stepCount;  ///< The most steps that compute any of the thread's elements.
  static constexpr bool hasOutputs = true;  ///< False in the margins of the third axis.
};

/// The regions of a thread in a volume. A Window covers only the first two axes, so this adds the
/// windows of the R lanes on either side, which are the neighbours on the third.
template <class View, int R, int W>
class WideWindow {
  using T = typename View::value_type;
  static constexpr int kSide = 2 * R + 1, kPitch = (W + 2 * R) * kSide;

 public:
  /// `lanes[R + k]` is the lane that holds the cells at offset k on the third axis. The compiler
  /// drops the shuffles for cells that the function does not read.
  SKEPU_DETAIL_DEVICE void gather(Window<View, R, W>& window, const int (&lanes)[kSide]) {
#pragma unroll
    for (int c = 0; c < kSide * kPitch; ++c) {
      Slot<T> own;
      own.item[0] = window.at(c / kPitch - R, c % kPitch / kSide - R);
      cells_.item[c] = (c % kSide == R ? own : fromLane(own, lanes[c % kSide])).item[0];
    }
  }

  /// The region round the thread's column j.
  SKEPU_DETAIL_DEVICE View viewAt(int j, const Position<3>& anchor) const {
    return viewOfCells<View, R>(cells_.item + R * kPitch + (R + j) * kSide + R,
                                Position<3>{{kPitch, kSide, 1}}, anchor);
  }

 private:
  Pack<T, kSide * kPitch> cells_;
};

/// In a volume a team is a thread block. Each warp holds some columns of the second axis, and its
/// lanes lie along the third, so that their loads are coalesced. The warps pass the cells at their
/// sides through shared memory, with one barrier for each step.
///
/// On the third axis, an edge mode only changes which lane is a neighbour. Under Edge::Pad, the
/// lanes outside the grid hold the pad.
template <int R, class Steps, std::size_t... I>
class StripTeam<3, R, Steps, std::index_sequence<I...>> {
  using Windows = typename Steps::Windows;
  static constexpr int W = Steps::W;
  static_assert(W >= R, "a warp's sides come from the warps next to it");

 public:
  static constexpr int kInBlock = 1, kWarps = Steps::lane().members(), kResidentBlocks = 2;

  SKEPU_DETAIL_DEVICE StripTeam(const Steps& steps, const StepsPlan::Part& part)
      : steps_(steps), z_(part.front - Steps::lane().halo() + laneIndex()) {
    const int back = smaller(part.front + Steps::lane().usefulLanes(), steps.extent(2));
    stepCount = steps.stepsAt(2, z_, part.front, back);
    hasOutputs = z_ >= part.front && z_ < back;
    (findNeighbours(lanes_[I], steps.template axisOf<I>(2)), ...);
  }

  SKEPU_DETAIL_DEVICE static unsigned number() { return blockIdx.x; }
  SKEPU_DETAIL_DEVICE static int member() {
    return __shfl_sync(~0U, static_cast<int>(threadIdx.x / kWarp), 0);
  }

  SKEPU_DETAIL_DEVICE int pitch() const { return steps_.extent(2); }
  SKEPU_DETAIL_DEVICE std::ptrdiff_t offsetOf(int column) const {
    return product<int>(column, pitch()) + inGrid_;
  }
  SKEPU_DETAIL_DEVICE Position<3> positionOf(int row, int column) const {
    return {{row, column, inGrid_}};
  }

  template <std::size_t K, class Columns>
  SKEPU_DETAIL_DEVICE void pad(Columns& columns) const {
    if (z_ == inGrid_ || steps_.template axisOf<K>(2).edge != Edge::Pad) return;
#pragma unroll
    for (auto& cell : columns.item) cell = steps_.template padOf<K>();
  }

  /// Each step has its own part of the shared memory. A warp passes the next step's barrier before
  /// it writes this part again, and by then all have read it, so one barrier is enough.
  SKEPU_DETAIL_DEVICE void shareSides(Windows& windows, int step) const {
    __shared__ alignas(Sides) unsigned char shared[Steps::lane().steps * sizeof(Sides)];
    Sides& sides = reinterpret_cast<Sides*>(shared)[step];
    const int before = larger(warp_ - 1, 0), after = smaller(warp_ + 1, kWarps - 1);
#pragma unroll
    for (int j = 0; j < R; ++j) {
      ((field<I>(sides).item[cellOf(warp_, j)] = field<I>(windows).newest(j)), ...);
      ((field<I>(sides).item[cellOf(warp_, R + j)] = field<I>(windows).newest(W - R + j)), ...);
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < R; ++j) {
      ((field<I>(windows).newest(j - R) = field<I>(sides).item[cellOf(before, R + j)]), ...);
      ((field<I>(windows).newest(W + j) = field<I>(sides).item[cellOf(after, j)]), ...);
    }
  }

  SKEPU_DETAIL_DEVICE auto regionsOf(Windows& windows) const {
    Record<decltype(widened(field<I>(windows)))...> regions;
    (field<I>(regions).gather(field<I>(windows), lanes_[I]), ...);
    return regions;
  }

  int stepCount;
  bool hasOutputs;

 private:
  /// The first R and the last R columns of each warp.
  using Sides = Record<Pack<typename Steps::template Element<I>, kWarps * 2 * R * kWarp>...>;
  SKEPU_DETAIL_DEVICE static int cellOf(int warp, int column) {
    return (warp * 2 * R + column) * kWarp + laneIndex();
  }

  /// Only for its return type.
  template <class View>
  SKEPU_DETAIL_DEVICE static WideWindow<View, R, W> widened(const Window<View, R, W>&);

  /// Finds the `lanes` for `WideWindow::gather`. Under Edge::Cyclic and Edge::Pad, the lanes
  /// outside the grid hold the right values themselves. The other modes read a lane inside.
  SKEPU_DETAIL_DEVICE void findNeighbours(int (&lanes)[2 * R + 1], const InputAxis& axis) const {
    const bool folds = axis.edge != Edge::Cyclic && axis.edge != Edge::Pad;
#pragma unroll
    for (int k = -R; k <= R; ++k) {
      const bool isFolded = folds && (z_ + k < 0 || z_ + k >= steps_.extent(2));
      lanes[R + k] = laneIndex() + (isFolded ? axis.foldedOnce(z_ + k) - z_ : k);
    }
  }

  const Steps& steps_;
  const int z_;  // The thread's position on the third axis, which may lie outside the grid.
  const int inGrid_ = steps_.inGrid(2, z_), warp_ = member();
  int lanes_[sizeof...(I)][2 * R + 1];
};

}  // namespace skepu::detail::gpu
