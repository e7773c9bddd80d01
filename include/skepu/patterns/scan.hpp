// The scan pattern: each iteration stores the fold of the input up to its position.
#pragma once

#include "skepu/core/scan_order.hpp"
#include "skepu/host/scan.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold.cuh"
#include "skepu/cuda/scan.cuh"
#endif

namespace skepu::detail {

/// Has `scan` store the prefixes of blocks that make up the call's iterations. If there are several
/// tasks, `fold` first reads each, and the call waits for that.
void driveScan(const Call& call, const Combiner& combiner, FoldTask fold, ScanTask scan);

inline namespace SKEPU_DETAIL_COMPILER {

/// Stores a prefix of the input, folded by `op`, for each iteration. `args` has the output first.
template <class Params, class T, class Op, class... Args>
void runScan(const Settings& settings, const Op& op, const ScanForm<T>& form, Args&... args) {
  using Bound = Binding<Params, 1, Args...>;
  // The kernel takes a block's two prefixes too.
  constexpr GpuSupport kSupport =
      Bound::kSupport | supportFor<Bound::kUniformBytes + 2 * sizeof(T), Op>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<2>(), nullptr);
  noteAddresses(bound.call(), op);
  bound.call().remedy = Remedy::None;

  const auto fold = [&](const Task& task, const FoldSlots& slots) {
    launch<kSupport>(
        task, SKEPU_DETAIL_PRIMITIVE(host::foldSubtrees<T>, gpu::fold<T>), [&](auto side) {
          return argumentsOf(side.input(bound), side.template foldOperator<T>(settings, op),
                             FoldRange{task.lo, task.hi, slots.total}, side.results(slots));
        });
  };
  const auto scan = [&](const Task& task, const ScanBlock& block) {
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::scan, gpu::scan), [&](auto side) {
      return argumentsOf(side.input(bound), field<0>(bound.outputs(task)),
                         side.template foldOperator<T>(settings, op), form,
                         OwnedScanBlock<T>(block));
    });
  };
  const auto hostOp = hostOperator(settings, op);
  driveScan(bound.call(), {sizeof(T), host::erasedCombine<T>(hostOp)}, fold, scan);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
