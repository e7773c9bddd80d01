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

/// Folds the subtrees of a task, from the element-wise input with the number `Input`.
template <GpuSupport Support, class T, std::size_t Input, class Bound, class Op>
void foldInput(const Bound& bound, const Op& op, const Task& task, const FoldSlots& slots) {
  launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::foldSubtrees<T>, gpu::fold<T>),
                  [&](auto side) {
                    return argumentsOf(side.template input<Input>(bound),
                                       side.template foldOperator<T>(bound.call().settings, op),
                                       FoldRange{task.lo, task.hi, slots.total, slots.origin},
                                       side.results(slots));
                  });
}

/// Scans one block of that input into the call's output.
template <GpuSupport Support, std::size_t Input, class Bound, class Op, class T>
void scanInput(const Bound& bound, const Op& op, const ScanForm<T>& form, const Task& task,
               const ScanBlock& block) {
  launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::scan, gpu::scan), [&](auto side) {
    return argumentsOf(side.template input<Input>(bound), field<0>(bound.outputs(task)),
                       side.template foldOperator<T>(bound.call().settings, op), form,
                       OwnedScanBlock<T>(block));
  });
}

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
    foldInput<kSupport, T, 0>(bound, op, task, slots);
  };
  const auto scan = [&](const Task& task, const ScanBlock& block) {
    scanInput<kSupport, 0>(bound, op, form, task, block);
  };
  const auto hostOp = hostOperator(settings, op);
  driveScan(bound.call(), {sizeof(T), host::erasedCombine<T>(hostOp)}, fold, scan);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
