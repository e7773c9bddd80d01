// The MapOverlap skeleton: stencils in one to four dimensions.
#pragma once

#include <utility>

#include "skepu/skeletons/stencil_skeleton.hpp"

namespace skepu {
namespace detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of MapOverlap.
template <class F>
class MapOverlapSkeleton : public StencilSkeleton<MapOverlapSkeleton<F>, F> {
  using T = typename ViewOf<F>::value_type;

 public:
  MapOverlapSkeleton(F function, FileOptions options)
      : StencilSkeleton<MapOverlapSkeleton, F>("MapOverlap", std::move(function), options) {}

  /// The radius, at first 1: one for all dimensions, or one for each, outermost first.
  template <class... Values>
  MapOverlapSkeleton& setOverlap(Values... radii) {
    return this->set("setOverlap", 0, this->stencil_.reach, radii...);
  }
  /// A number in one dimension, and otherwise a `std::tuple`.
  auto getOverlap() const { return this->get(this->stencil_.reach); }

  /// At first `Duplicate`.
  MapOverlapSkeleton& setEdgeMode(Edge edge) {
    this->stencil_.edge = edge;
    return *this;
  }
  Edge getEdgeMode() const { return this->stencil_.edge; }

  /// What `Edge::Pad` reads outside the input; at first `T()`.
  MapOverlapSkeleton& setPad(const T& pad) {
    construct<T>(this->pad_.item, pad);
    return *this;
  }
  T getPad() const { return this->pad_.item[0]; }

  /// For a Region1D on a matrix; at first `RowWise`.
  MapOverlapSkeleton& setOverlapMode(Overlap overlap) {
    this->stencil_.overlap = overlap;
    return *this;
  }
  Overlap getOverlapMode() const { return this->stencil_.overlap; }

  /// `RedBlack` computes the red outputs, and then the black ones.
  MapOverlapSkeleton& setUpdateMode(UpdateMode mode) {
    this->stencil_.update = mode;
    return *this;
  }
  UpdateMode getUpdateMode() const { return this->stencil_.update; }
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a stencil: a skeleton that computes each output from the inputs round the same position.
///
///     auto smooth = skepu::MapOverlap(SKEPU_LAMBDA((skepu::Region1D<int> r) {
///       return r(-1) + r(0) + r(1);
///     }));
///     smooth(out, in);  // in = {1, 2, 3, 4}, out = {4, 6, 9, 11}
///
/// A call is `s(outputs..., input, proxied..., uniforms...)`. The function must stay within the
/// radius of `setOverlap`. An output may be the input: all reads then come first, but for a black
/// pass, which sees the red one's results.
///
/// A call throws ShapeError, and changes nothing, if the extents do not suit the edge mode.
/// @see MapPool, for windows with no centre and no edge.
template <class F>
[[nodiscard]] auto MapOverlap(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::checkStencilFunction<F, false>()) {
    return detail::MapOverlapSkeleton<F>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
