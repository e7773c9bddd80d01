// The select pattern: the elements that pass a test are stored side by side, in their order.
#pragma once

#include "skepu/host/select.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/select.cuh"
#endif

namespace skepu::detail {

/// Whether a function can tell its iterations apart by more than their elements.
template <class Params>
inline constexpr bool kKnowsIteration =
    Params::kImplicit != 0 ||
    takesALine(static_cast<const typename Params::Sig::Parameters*>(nullptr));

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

  const auto primitive = SKEPU_DETAIL_PRIMITIVE(
      host::select, gpu::select<gpu::testKindOf(SKEPU_DETAIL_IS_CHECKED, kKnowsIteration<Params>)>);
  const auto pack = [&](const Task& task, void* const* origins, const FoldSlots& count) {
    launch<kSupport>(task, primitive, [&](auto side) {
      return argumentsOf(side.input(bound), side.source(bound, test),
                         static_cast<T*>(origins[0]) + task.lo, task.lo, task.hi,
                         side.results(count));
    });
  };
  driveConcatenated(bound.call(), outputs, pack);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
