// Stepper: what the kernels that take several time steps in one pass have in common.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/cuda/grid_point.cuh"
#include "skepu/cuda/steps_plan.hpp"
#include "skepu/cuda/window.cuh"
#include "skepu/runtime/stencil_inputs.hpp"

namespace skepu::detail::gpu {

static_assert(kLanesInTeam == kWarp);

/// One launch as a lane sees it, for regions of radius R, the fields I and the element-wise inputs
/// E. An `X` holds a position.
template <int R, class Source, class Inputs, class FieldNumbers, class OtherNumbers>
struct Stepper;

template <int R, class Source, class Inputs, std::size_t... I, std::size_t... E>
struct Stepper<R, Source, Inputs, std::index_sequence<I...>, std::index_sequence<E...>> {
  static constexpr std::size_t kFields = sizeof...(I);
  static constexpr int kRank = Inputs::kRank;
  using X = Coordinate<kRank>;
  template <std::size_t K>
  using Element = typename Inputs::template Input<K>::T;

  static constexpr int kFieldWords = (wordsOf(sizeof(Element<I>)) + ...);
  static constexpr int kOtherWords = (0 + ... + wordsOf(sizeof(Element<kFields + E>)));
  SKEPU_FUNCTION static constexpr LaneShape lane() { return {kRank, R, kFieldWords, kOtherWords}; }
  static constexpr int W = LaneShape(kRank, R, kFieldWords, kOtherWords).width;

  /// The lane's columns of one row of the fields, and of the element-wise inputs.
  using Row = Record<Pack<Element<I>, W>...>;
  using Others = Record<Pack<Element<kFields + E>, W>...>;
  using Windows = Record<Window<typename Inputs::template Input<I>::View, R, W>...>;

  const Source& source;
  const Inputs& inputs;
  const StepsPlan& plan;

  SKEPU_DETAIL_DEVICE X extent(int d) const { return static_cast<X>(inputs.shape.axes[d].extent); }
  SKEPU_DETAIL_DEVICE bool isCyclic(int d) const { return axisOf<0>(d).edge == Edge::Cyclic; }
  template <std::size_t K>
  SKEPU_DETAIL_DEVICE const InputAxis& axisOf(int d) const {
    return field<K>(inputs.all).axes[d];
  }
  template <std::size_t K>
  SKEPU_DETAIL_DEVICE const Element<K>& padOf() const {
    return field<K>(inputs.all).pad.item[0];
  }

  /// A position in the grid for position p on axis d: p itself, or on a cyclic axis what p stands
  /// for. No halo wraps round twice, so beyond that any position will do.
  SKEPU_DETAIL_DEVICE X inGrid(int d, X p) const {
    const X n = extent(d), turn = isCyclic(d) ? n : 0;
    return smaller<X>(larger<X>(p < 0 ? p + turn : p >= n ? p - turn : p, 0), n - 1);
  }

  /// The steps that compute position p on axis d, for the sake of the outputs [lo, hi) there. They
  /// are the first ones, and the count may be negative.
  SKEPU_DETAIL_DEVICE int stepsAt(int d, X p, X lo, X hi) const {
    if (!isCyclic(d) && !inputs.shape.axes[d].computed.template holds<X>(p)) return 0;
    const int distance = static_cast<int>(larger<X>(larger<X>(lo - p, p + 1 - hi), 0));
    return inputs.shape.steps - (distance + R - 1) / R;
  }

  /// The elements of input K at position p on the first axis, or at the nearest that the device
  /// holds.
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

  /// These apply each field's edge mode to its window; see Window.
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
