// The histogram as a primitive that a skeleton can name; see run.hpp.
#pragma once

#include <limits>

#include "skepu/exec/run.hpp"
#include "skepu/exec/tally.hpp"
#include "skepu/host/histogram.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/histogram.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Overwrites each element of `counts` with the number of steps at which `binOf` gives its
/// position.
template <class Params, class F, class Out, class... Args>
void runHistogram(const Settings& settings, const F& binOf, Out& counts, Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<Params::kElementwise>(),
              nullptr, 1);
  bound.call().readsInCall = 2;
  noteAddresses(bound.call(), binOf);
  const Counts out{&Internals::buffer(counts), &counts.getLabel(),
                   static_cast<std::uint64_t>(std::numeric_limits<ElementOf<Out>>::max())};

  executeTally(bound.call(), out, [&](const Share& share, const Tally& tally) {
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        return gpu::histogram(*share.gpu,
                              bound.template source<true>(share, deviceFunction(share, binOf)),
                              tally, share.lo, share.hi);
      }
    }
#endif
    auto source = bound.template source<false>(share, hostFunction(binOf));
    runOnHost<kSupport, decltype(source)>(
        share, [source, tally, lo = share.lo, hi = share.hi](const Team& team) {
          host::histogram(team, source, tally, lo, hi);
        });
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
