// The fold of each run of keys as a primitive that a skeleton can name; see run.hpp.
#pragma once

#include "skepu/exec/packing.hpp"
#include "skepu/exec/run.hpp"
#include "skepu/host/fold_runs.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_runs.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// The parameters of a call with keys and values.
template <class K, class T>
struct KeyedParameters : Parameters<T (*)(int, T), 2> {
  using Sig = Signature<T (*)(K, T)>;
  template <std::size_t A>
  using ForArgument = typename Sig::template Parameter<A>;
};

/// `settings` must keep the call undivided.
template <class K, class T, class Op, class... Args>
void runFoldByKey(const Settings& settings, const Op& op, Vector<K>& outKeys, Vector<T>& outValues,
                  Args&... args) {
  using Bound = Binding<KeyedParameters<K, T>, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, Op>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<2>(), nullptr, 2);
  bound.call().readsInCall = 4;
  noteAddresses(bound.call(), op);
  const PackedOutput outputs[] = {packedOutputOf(outKeys), packedOutputOf(outValues)};

  executePacking(
      bound.call(), outputs, [&](const Share& share, void* const* origins, const FoldSlots& count) {
        K* const firstKey = static_cast<K*>(origins[0]);
        T* const firstFold = static_cast<T*>(origins[1]);
#if SKEPU_DETAIL_KERNELS
        if constexpr (kSupport == GpuSupport::Ready) {
          if (share.gpu != nullptr) {
            return gpu::foldRuns(*share.gpu, bound.template input<true, 0>(share),
                                 bound.template input<true, 1>(share), deviceOperator(share, op),
                                 firstKey, firstFold, share.hi, count.mailbox);
          }
        }
#endif
        auto keys = bound.template input<false, 0>(share);
        auto values = bound.template input<false, 1>(share);
        auto hostOp = hostOperator(settings, op);
        runOnHost<kSupport, decltype(keys), decltype(values), decltype(hostOp)>(
            share, [=, steps = share.hi,
                    runs = static_cast<std::size_t*>(count.values)](const Team& team) {
              *runs = host::foldRuns(team, keys, values, hostOp, firstKey, firstFold, steps);
            });
      });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
