// The scan as a primitive that a skeleton can name; see run.hpp.
#pragma once

#include "skepu/exec/run.hpp"
#include "skepu/host/scan.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/scan.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Stores a prefix of the input, folded by `op`, for each step. `args` has the output first.
template <class Params, class T, class Op, class... Args>
void runScan(const Settings& settings, const Op& op, const ScanForm<T>& form, Args&... args) {
  using Bound = Binding<Params, 1, Args...>;
  // The kernel takes a block's two prefixes too.
  constexpr GpuSupport kSupport =
      Bound::kSupport | supportFor<Bound::kUniformBytes + 2 * sizeof(T), Op>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<2>(), nullptr);
  noteAddresses(bound.call(), op);
  const auto hostOp = hostOperator(settings, op);

  const auto foldShare = [&](const Share& share, const FoldSlots& slots) {
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        return gpu::fold<T>(*share.gpu, bound.template input<true>(share),
                            deviceOperator(share, op), {share.lo, share.hi, slots.total},
                            slots.mailbox);
      }
    }
#endif
    foldOnHost<kSupport, T>(share, bound.template input<false>(share), hostOp, slots.total,
                            slots.values);
  };
  const auto scanBlock = [&](const Share& share, const ScanBlock& block) {
    auto out = field<0>(bound.outputs(share));
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        return gpu::scan(*share.gpu, bound.template input<true>(share), out,
                         deviceOperator(share, op), form, block);
      }
    }
#endif
    auto source = bound.template input<false>(share);
    runOnHost<kSupport, decltype(source), std::remove_const_t<decltype(hostOp)>>(
        share, [source, out, hostOp, form, owned = OwnedScanBlock<T>(block)](const Team& team) {
          host::scan(team, source, out, hostOp, form, owned.view());
        });
  };
  executeScan(bound.call(), {sizeof(T), host::erasedCombine<T>(hostOp)}, foldShare, scanBlock);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
