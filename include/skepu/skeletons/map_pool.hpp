// The MapPool skeleton: pooling in one to four dimensions.
#pragma once

#include <utility>

#include "skepu/skeletons/stencil_skeleton.hpp"

namespace skepu {
namespace detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of MapPool.
template <class F>
class MapPoolSkeleton : public StencilSkeleton<MapPoolSkeleton<F>, F> {
 public:
  MapPoolSkeleton(F function, FileOptions options)
      : StencilSkeleton<MapPoolSkeleton, F>("MapPool", std::move(function), options) {}

  /// One size for all dimensions, or one for each, outermost first. The stride stays as it is.
  template <class... Values>
  MapPoolSkeleton& setPoolSize(Values... sizes) {
    return this->set("setPoolSize", 1, this->regions_[0].reach, sizes...);
  }
  /// A number in one dimension, and otherwise a `std::tuple`.
  auto getPoolSize() const { return this->get(this->regions_[0].reach); }

  /// For pools that tile the input.
  template <class... Values>
  MapPoolSkeleton& setPoolSizeAndStride(Values... sizes) {
    this->set("setPoolSizeAndStride", 1, this->regions_[0].reach, sizes...);
    return this->setStride(sizes...);
  }
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that computes output x from the window that starts at input `x * stride`.
///
///     auto halve = skepu::MapPool(SKEPU_LAMBDA((skepu::Pool1D<int> p) { return p(0) + p(1); }));
///     halve.setPoolSizeAndStride(2)(out, in);  // in = {1, 2, 3, 4}, out = {3, 7}
///
/// A call is `p(outputs..., input, proxied..., uniforms...)`. The size and the stride are at first
/// 1. Input beyond the last window is ignored.
///
/// A call throws ShapeError, and changes nothing, if the last window does not fit the input.
template <class F>
[[nodiscard]] auto MapPool(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::checkStencilFunction<F, true>()) {
    return detail::MapPoolSkeleton<F>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
