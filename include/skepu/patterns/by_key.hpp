// The by-key patterns: the values of each run of equal neighbouring keys are folded, or scanned.
#pragma once

#include "skepu/patterns/runs.hpp"
#include "skepu/patterns/scan.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_runs.cuh"
#include "skepu/cuda/scan_runs.cuh"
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

/// Calls `use` with the KeyRuns of a call with keys and values, which `op` folds.
template <GpuSupport Support, class K, class T, class Bound, class Op, class Use>
void withFoldedRuns(const Bound& bound, const Op& op, const Use& use) {
  const auto fold = [&](const Task& task, const FoldSlots& slots) {
    foldInput<Support, T, 1>(bound, op, task, slots);
  };
  const auto hostOp = hostOperator(bound.call().settings, op);
  const auto combine = host::erasedCombine<T>(hostOp);
  const RunFolds folds{{sizeof(T), combine}, fold};
  withKeyRuns<Support, K>(bound, EqualKeys<K>(), [&](KeyRuns runs) {
    runs.folds = &folds;
    use(runs);
  });
}

/// Makes the outputs the first key and the fold of each run. `args` are the keys and the values.
template <class K, class T, class Op, class... Args>
void runFoldByKey(const Settings& settings, const Op& op, Vector<K>& outKeys, Vector<T>& outValues,
                  Args&... args) {
  using Bound = Binding<KeyedParameters<K, T>, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, Op>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<2>(), nullptr, 2);
  bound.call().readsInCall = 4;
  noteAddresses(bound.call(), op);
  const PackedOutput outputs[] = {packedOutputOf(outKeys), packedOutputOf(outValues)};

  const auto pack = [&](const Task& task, void* const* origins, const FoldSlots& count) {
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::foldRuns, gpu::foldRuns), [&](auto side) {
      return argumentsOf(
          side.template input<0>(bound), side.template input<1>(bound),
          side.template foldOperator<T>(settings, op), static_cast<K*>(origins[0]) + task.lo,
          static_cast<T*>(origins[1]) + task.lo, task.lo, task.hi, side.results(count));
    });
  };
  withFoldedRuns<kSupport, K, T>(bound, op, [&](const KeyRuns& runs) {
    driveConcatenated(bound.call(), outputs, pack, &runs);
  });
}

/// Stores a prefix of its run for each iteration. `args` are the output, the keys and the values.
template <class K, class T, class Op, class... Args>
void runScanByKey(const Settings& settings, const Op& op, const ScanForm<T>& form, Args&... args) {
  using Bound = Binding<KeyedParameters<K, T>, 1, Args...>;
  // A kernel takes a block's two prefixes too.
  constexpr GpuSupport kSupport =
      Bound::kSupport | supportFor<Bound::kUniformBytes + 2 * sizeof(T), Op>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<3>(), nullptr);
  bound.call().readsInCall = 4;
  bound.call().remedy = Remedy::None;
  noteAddresses(bound.call(), op);

  const auto scanWhole = [&](const Task& task) {
    launch<kSupport>(
        task, SKEPU_DETAIL_PRIMITIVE(host::scanRuns<K>, gpu::scanRuns<K>), [&](auto side) {
          return argumentsOf(side.template input<0>(bound), side.template input<1>(bound),
                             field<0>(bound.outputs(task)),
                             side.template foldOperator<T>(settings, op), form, task.lo, task.hi);
        });
  };
  const auto scanBlock = [&](const Task& task, const ScanBlock& block) {
    scanInput<kSupport, 1>(bound, op, form, task, block);
  };
  withFoldedRuns<kSupport, K, T>(bound, op, [&](const KeyRuns& runs) {
    driveRunScans(bound.call(), runs, scanWhole, scanBlock);
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
