// The for-each pattern: each iteration stores the result of a function.
#pragma once

#include "skepu/host/for_each.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/for_each.cuh"
#endif

namespace skepu::detail {

inline namespace SKEPU_DETAIL_COMPILER {

/// Stores the result of `function` for each iteration. `args` has the outputs first. `strides` and
/// `extents` are as for a Binding.
template <class Params, class F, class... Args>
void runForEach(const Settings& settings, const F& function, const int* strides,
                const std::size_t* extents, Args&... args) {
  using Bound = Binding<Params, kComponents<typename Params::Result>, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...), strides, extents);
  noteAddresses(bound.call(), function);
  bound.call().needsOldOutputs |= kMayHoldContainers<F>;
  bound.call().remedy = startOverIfSafe();

  drive(bound.call(), [&](const Task& task) {
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::forEach, gpu::forEach), [&](auto side) {
      return argumentsOf(side.source(bound, function), bound.outputs(task), task.lo, task.hi);
    });
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
