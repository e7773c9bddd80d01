// The stencil pattern: each iteration stores the result of a function on a region or a pool of the
// input.
#pragma once

#include <cstddef>

#include "skepu/core/stencil.hpp"
#include "skepu/host/stencil.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/stencil.cuh"
#endif

namespace skepu::detail {

/// The values given to the setters of a MapOverlap or a MapPool.
struct StencilSettings {
  bool isPool;
  int rank;  ///< Of the region or the pool.
  int reach[4] = {1, 1, 1, 1};
  int stride[4] = {1, 1, 1, 1};
  Edge edge = Edge::Duplicate;
  Overlap overlap = Overlap::RowWise;
  UpdateMode update = UpdateMode::Normal;

  /// An extent of the input that suits an output of `out` > 0 on this axis.
  std::size_t inputFor(int axis, std::size_t out) const;
};

/// Stores the `count` values of a setter at `to`, or its one value for all four axes. Throws
/// ShapeError, and stores none, for a value below `least` or beyond an `int`.
void setForAxes(const Settings& settings, const char* setter, int least, const long long* values,
                std::size_t count, int* to);

/// A stencil's call with the geometry that its footprints refer to.
class StencilCall {
 public:
  /// Checks and completes `call`, whose operands are `outputs` outputs, the input, and the proxies.
  StencilCall(Call& call, std::size_t outputs, const StencilSettings& settings);
  StencilCall(const StencilCall&) = delete;
  StencilCall& operator=(const StencilCall&) = delete;
  ~StencilCall() = default;

  using Compute = FunctionRef<void(const Task&, const Stencil&)>;
  /// Runs the call, in one pass for each colour.
  void drive(Compute compute) const;

 private:
  const Call& call_;
  std::size_t input_;  // Its position among the operands.
  UpdateMode update_;
  Stencil shape_{};
  Halo halo_{};
};

inline namespace SKEPU_DETAIL_COMPILER {

template <GpuSupport Support, class Bound, class F, class Input>
void storeStencil(const Task& task, const Bound& bound, const F& function, const Input& input) {
  launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::stencil, gpu::stencil), [&](auto side) {
    return argumentsOf(side.source(bound, function), input, bound.outputs(task), task.lo, task.hi);
  });
}

/// Stores the result of `function` on each region, or pool, of type View. `args` has the outputs
/// first, and then the input.
template <class Params, class View, class F, class... Args>
void runStencil(const Settings& settings, const F& function, const StencilSettings& stencil,
                const Pack<typename View::value_type, 1>& pad, Args&... args) {
  constexpr std::size_t kOutputs = kComponents<typename Params::Result>;
  using Bound = Binding<Params, kOutputs, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...));
  bound.call().needsOldOutputs = kMayHoldContainers<F>;
  noteAddresses(bound.call(), function);

  StencilCall(bound.call(), kOutputs, stencil).drive([&](const Task& task, const Stencil& shape) {
    constexpr int kRank = Bound::kDimensions;
    using FromFirstAxis = StencilInput<View, kRank, 0>;
    using ToLastAxis = StencilInput<View, kRank, kRank - View::kRank>;
    const auto* origin = static_cast<const typename View::value_type*>(task.origins[kOutputs]);
    shape.along == 0
        ? storeStencil<kSupport>(task, bound, function, FromFirstAxis{origin, shape, pad})
        : storeStencil<kSupport>(task, bound, function, ToLastAxis{origin, shape, pad});
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
