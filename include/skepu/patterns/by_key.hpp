// The by-key pattern: each run of equal neighbouring keys gives one key, and the fold of its
// values.
#pragma once

#include "skepu/host/fold_runs.hpp"
#include "skepu/patterns/launch.hpp"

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

  const auto pack = [&](const Task& task, void* const* origins, const FoldSlots& count) {
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::foldRuns, gpu::foldRuns), [&](auto side) {
      return argumentsOf(side.template input<0>(bound), side.template input<1>(bound),
                         side.template foldOperator<T>(settings, op), static_cast<K*>(origins[0]),
                         static_cast<T*>(origins[1]), task.hi, side.results(count));
    });
  };
  driveConcatenated(bound.call(), outputs, pack);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
