// The two kinds of team that walk down a strip; see steps_plan.hpp. A team tells each thread where
// it is, and brings it the cells that other threads hold. All its threads make the same calls.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/stepper.cuh"

namespace skepu::detail::gpu {

template <int Rank, int R, class Steps, class FieldNumbers>
class StripTeam;

/// A warp in a plane, which needs no shared memory and no barrier.
template <int R, class Steps, std::size_t... I>
class StripTeam<2, R, Steps, std::index_sequence<I...>> {
  using Windows = typename Steps::Windows;

 public:
  /// The teams in a block, and the least resident blocks, which limit a thread to 168 registers.
  static constexpr int kInBlock = 2, kWarps = 1, kResidentBlocks = 6;

  SKEPU_DETAIL_DEVICE StripTeam(const Steps& steps, const StepsPlan::Part&)
      : stepCount(steps.inputs.shape.steps) {}

  /// The shuffle tells the compiler that the whole warp takes the same branches.
  SKEPU_DETAIL_DEVICE static unsigned number() {
    return __shfl_sync(~0U, blockIdx.x * kInBlock + threadIdx.x / kWarp, 0);
  }
  SKEPU_DETAIL_DEVICE static int member() { return laneIndex(); }

  /// The elements between columns.
  SKEPU_DETAIL_DEVICE int pitch() const { return 1; }
  /// Where the thread's element of a column lies in its slab, and in the grid.
  SKEPU_DETAIL_DEVICE int offsetOf(int column) const { return column; }
  SKEPU_DETAIL_DEVICE Position<2> positionOf(int row, int column) const { return {{row, column}}; }

  template <std::size_t K, class Columns>
  SKEPU_DETAIL_DEVICE void pad(Columns&) const {}
  SKEPU_DETAIL_DEVICE void shareSides(Windows& windows, int /*step*/) const {
    (field<I>(windows).shuffleSides(), ...);
  }
  SKEPU_DETAIL_DEVICE const Windows& regionsOf(Windows& windows) const { return windows; }

  int stepCount;  ///< The most steps that compute any of the thread's elements.
  static constexpr bool hasOutputs = true;
};

/// A window, with the cells of the lanes on either side.
template <class View, int R, int W>
class WideWindow {
  using T = typename View::value_type;
  static constexpr int kSide = 2 * R + 1, kPitch = (W + 2 * R) * kSide;

 public:
  /// `lanes[R + k]` holds the cells at offset k. The compiler drops the shuffles for cells that the
  /// function does not read.
  SKEPU_DETAIL_DEVICE void gather(Window<View, R, W>& window, const int (&lanes)[kSide]) {
#pragma unroll
    for (int c = 0; c < kSide * kPitch; ++c) {
      Slot<T> own;
      own.item[0] = window.at(c / kPitch - R, c % kPitch / kSide - R);
      cells_.item[c] = (c % kSide == R ? own : fromLane(own, lanes[c % kSide])).item[0];
    }
  }

  SKEPU_DETAIL_DEVICE View viewAt(int j, const Position<3>& anchor) const {
    return viewOfCells<View, R>(cells_.item + R * kPitch + (R + j) * kSide + R,
                                Position<3>{{kPitch, kSide, 1}}, anchor);
  }

 private:
  Pack<T, kSide * kPitch> cells_;
};

/// A block in a volume. Its warps pass the cells at their sides through shared memory, with one
/// barrier for each step. On the third axis, an edge mode only changes which lane is a neighbour;
/// for Edge::Pad, the lanes outside the grid hold the pad.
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

  /// Each step has its own cells, so the barrier of the next one also guards their reuse.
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

  template <class View>
  SKEPU_DETAIL_DEVICE static WideWindow<View, R, W> widened(const Window<View, R, W>&);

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
