// The unique pattern: the first key of each run is stored, side by side with the others.
#pragma once

#include "skepu/patterns/runs.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/unique.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Makes `out` the first of each run of keys that `equal` joins. `args` are the keys, or a range.
template <class K, class Equal, class... Args>
void runUnique(const Settings& settings, const Equal& equal, Vector<K>& out, Args&... args) {
  using Bound = Binding<ValueParameters<K>, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<2 * Bound::kUniformBytes, Equal>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<1>(), nullptr, 1);
  bound.call().readsInCall = 2;
  noteAddresses(bound.call(), equal);
  const PackedOutput outputs[] = {packedOutputOf(out)};

  const auto primitive = SKEPU_DETAIL_PRIMITIVE(
      host::unique, (gpu::unique<SKEPU_DETAIL_IS_CHECKED, std::is_same_v<Equal, EqualKeys<K>>>));
  const auto pack = [&](const Task& task, void* const* origins, const FoldSlots& count) {
    launch<kSupport>(task, primitive, [&](auto side) {
      return argumentsOf(side.input(bound), side.helper(equal),
                         static_cast<K*>(origins[0]) + task.lo, task.lo, task.hi,
                         side.results(count));
    });
  };
  withKeyRuns<kSupport, K>(bound, equal, [&](const KeyRuns& runs) {
    driveConcatenated(bound.call(), outputs, pack, &runs);
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
