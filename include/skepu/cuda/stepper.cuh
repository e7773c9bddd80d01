// Stepper: what the kernels that take several time steps in one pass have in common. Those are in
// steps_in_line.cuh and steps_in_strip.cuh, and steps_plan.hpp says how they divide the grid.
//
// Each thread keeps a few adjacent columns of every field in registers. To take a step, it gets the
// cells beside those from other threads, and calls the user's function for each column. The
// outermost threads have no neighbour, so with each step a further radius at both sides goes wrong.
// That is why the threads load more columns than they store.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/grid_point.cuh"
#include "skepu/cuda/steps_plan.hpp"
#include "skepu/cuda/window.cuh"
#include "skepu/runtime/stencil_inputs.hpp"

namespace skepu::detail::gpu {

static_assert(kLanesInTeam == kWarp);

/// A thread's view of one launch: the types that it keeps in registers, the rules for the grid's
/// edges, and the call of the user's function. It only refers to the kernel's parameters.
///
/// R is the regions' radius. The *fields* are the inputs that the steps advance, and I numbers
/// them. E numbers the element-wise inputs, which follow the fields and stay the same.
template <int R, class Source, class Inputs, class FieldNumbers, class OtherNumbers>
struct Stepper;

template <int R, class Source, class Inputs, std::size_t... I, std::size_t... E>
struct Stepper<R, Source, Inputs, std::index_sequence<I...>, std::index_sequence<E...>> {
  static constexpr std::size_t kFields = sizeof...(I);
  static constexpr int kRank = Inputs::kRank;
  using X = Coordinate<kRank>;  ///< A position on one axis.
  template <std::size_t K>
  using Element = typename Inputs::template Input<K>::T;

  static constexpr int kFieldWords = (wordsOf(sizeof(Element<I>)) + ...);
  static constexpr int kOtherWords = (0 + ... + wordsOf(sizeof(Element<kFields + E>)));
  SKEPU_FUNCTION static constexpr LaneShape lane() { return {kRank, R, kFieldWords, kOtherWords}; }
  /// The columns of one thread.
  static constexpr int W = LaneShape(kRank, R, kFieldWords, kOtherWords).width;

  /// The lane's columns of one row of the fields, and of the element-wise inputs.
  using Row = Record<Pack<Element<I>, W>...>;
  using Others = Record<Pack<Element<kFields + E>, W>...>;
  /// For each field, the cells that the regions of those columns read in one step.
  using Windows = Record<Window<typename Inputs::template Input<I>::View, R, W>...>;

  const Source& source;
  const Inputs& inputs;
  const StepsPlan& plan;

  SKEPU_DETAIL_DEVICE X extent(int d) const { return static_cast<X>(inputs.shape.axes[d].extent); }
  /// Either all fields are cyclic on an axis, or none is.
  SKEPU_DETAIL_DEVICE bool isCyclic(int d) const { return axisOf<0>(d).edge == Edge::Cyclic; }
  template <std::size_t K>
  SKEPU_DETAIL_DEVICE const InputAxis& axisOf(int d) const {
    return field<K>(inputs.all).axes[d];
  }
  template <std::size_t K>
  SKEPU_DETAIL_DEVICE const Element<K>& padOf() const {
    return field<K>(inputs.all).pad.item[0];
  }

  /// Maps position p on axis d into the grid, so that it is safe to load from. A cyclic axis wraps
  /// round once. What is still outside is clamped, since no output depends on the value there.
  SKEPU_DETAIL_DEVICE X inGrid(int d, X p) const {
    const X n = extent(d), turn = isCyclic(d) ? n : 0;
    return smaller<X>(larger<X>(p < 0 ? p + turn : p >= n ? p - turn : p, 0), n - 1);
  }

  /// How many steps, from the first on, must compute position p on axis d, so that the outputs
  /// [lo, hi) on that axis come out right. An output needs them all, and each radius further away
  /// needs one fewer. The count is 0 or negative for a position that is never computed.
  SKEPU_DETAIL_DEVICE int stepsAt(int d, X p, X lo, X hi) const {
    if (!isCyclic(d) && !inputs.shape.axes[d].computed.template holds<X>(p)) return 0;
    const int distance = static_cast<int>(larger<X>(larger<X>(lo - p, p + 1 - hi), 0));
    return inputs.shape.steps - (distance + R - 1) / R;
  }

  /// The address of input K's slab at position p on the first axis: a row of a plane, or a plane
  /// of a volume. A position that the device does not hold gives the nearest that it does.
  template <std::size_t K>
  SKEPU_DETAIL_DEVICE const Element<K>* slabAt(X p) const {
    const auto& input = field<K>(inputs.all);
    const Element<K>* from = input.origin;
    p = smaller(larger(p, static_cast<X>(plan.held.lo)), static_cast<X>(plan.held.hi) - 1);
    if (p < 0 || p >= extent(0)) {
      p = input.axes[0].foldedOnce(p);
      if (input.wrapHalo != nullptr) from = input.wrapHalo;
    }
    return from + product<X>(p, inputs.shape.axes[0].pitch);
  }

  /// These replace the cells that lie outside the grid by what each field's edge mode gives there.
  /// The thread's first column is x, and the windows' middle row is y.
  SKEPU_DETAIL_DEVICE void foldColumns(Windows& windows, X x) const {
    (field<I>(windows).foldColumns(axisOf<I>(kRank == 1 ? 0 : 1), padOf<I>(), x), ...);
  }
  SKEPU_DETAIL_DEVICE void foldRows(Windows& windows, int y) const {
    (field<I>(windows).foldRows(axisOf<I>(0), padOf<I>(), y), ...);
  }

  /// Calls the function for the lane's column j, and puts the results into `row`.
  template <class Regions>
  SKEPU_DETAIL_DEVICE void compute(Row& row, const Regions& regions, const Others& others, int j,
                                   const Position<kRank>& position) const {
    const auto& result = gpu::atPoint(
        source, WindowPoint<Inputs, Regions, Others>{inputs, regions, others, j, position});
    ((field<I>(row).item[j] = static_cast<Element<I>>(component<I>(result))), ...);
  }
};

template <int R, class Source, class Inputs>
using StepperFor = Stepper<R, Source, Inputs, std::make_index_sequence<Inputs::kRegions>,
                           std::make_index_sequence<Inputs::kCount - Inputs::kRegions>>;

}  // namespace skepu::detail::gpu
