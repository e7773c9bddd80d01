// The selection as a primitive that a skeleton can name; see run.hpp.
#pragma once

#include "skepu/exec/packing.hpp"
#include "skepu/exec/run.hpp"
#include "skepu/host/select.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/select.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Makes `out` the elements of the first of `args` for which `test` holds.
template <class Params, class T, class F, class... Args>
void runSelect(const Settings& settings, const F& test, Vector<T>& out, Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<1>(), nullptr, 1);
  bound.call().readsInCall = 2;
  noteAddresses(bound.call(), test);
  const PackedOutput outputs[] = {packedOutputOf(out)};

  executePacking(
      bound.call(), outputs, [&](const Share& share, void* const* origins, const FoldSlots& count) {
        T* const first = static_cast<T*>(origins[0]) + share.lo;
#if SKEPU_DETAIL_KERNELS
        if constexpr (kSupport == GpuSupport::Ready) {
          if (share.gpu != nullptr) {
            constexpr bool kKnowsStep =
                Params::kImplicit != 0 ||
                takesALine(static_cast<const typename Params::Sig::Parameters*>(nullptr));
            constexpr auto kKind = SKEPU_DETAIL_IS_CHECKED ? gpu::TestKind::Checked
                                   : kKnowsStep            ? gpu::TestKind::OfStep
                                                           : gpu::TestKind::OfValue;
            return gpu::select<kKind>(
                *share.gpu, bound.template input<true>(share),
                bound.template source<true>(share, deviceFunction(share, test)), first, share.lo,
                share.hi, count.mailbox);
          }
        }
#endif
        auto passes = bound.template source<false>(share, hostFunction(test));
        runOnHost<kSupport, decltype(passes)>(
            share,
            [passes, values = bound.template input<false>(share), first, lo = share.lo,
             hi = share.hi, kept = static_cast<std::size_t*>(count.values)](const Team& team) {
              *kept = host::select(team, values, passes, first, lo, hi);
            });
      });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
