// The stencil as a primitive that a skeleton can name; see run.hpp.
#pragma once

#include "skepu/exec/run.hpp"
#include "skepu/exec/stencil.hpp"
#include "skepu/host/stencil.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/stencil.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

template <GpuSupport Support, class Bound, class F, class Input>
void storeStencilShare(const Share& share, const Bound& bound, const F& function,
                       const Input& input) {
#if SKEPU_DETAIL_KERNELS
  if constexpr (Support == GpuSupport::Ready) {
    if (share.gpu != nullptr) {
      return gpu::stencil(*share.gpu,
                          bound.template source<true>(share, deviceFunction(share, function)),
                          input, bound.outputs(share), share.lo, share.hi);
    }
  }
#endif
  auto source = bound.template source<false>(share, hostFunction(function));
  runOnHost<Support, decltype(source)>(
      share, [source, input, outputs = bound.outputs(share), lo = share.lo, hi = share.hi](
                 const Team& team) { host::stencil(team, source, input, outputs, lo, hi); });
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

  StencilCall(bound.call(), kOutputs, stencil)
      .execute([&](const Share& share, const Stencil& shape) {
        constexpr int kRank = Bound::kDimensions;
        using FromFirstAxis = StencilInput<View, kRank, 0>;
        using ToLastAxis = StencilInput<View, kRank, kRank - View::kRank>;
        const auto* origin = static_cast<const typename View::value_type*>(share.origins[kOutputs]);
        shape.along == 0
            ? storeStencilShare<kSupport>(share, bound, function, FromFirstAxis{origin, shape, pad})
            : storeStencilShare<kSupport>(share, bound, function, ToLastAxis{origin, shape, pad});
      });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
