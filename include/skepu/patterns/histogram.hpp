// The histogram pattern: each iteration adds 1 to the counter that a function names.
#pragma once

#include <cstdint>
#include <limits>

#include "skepu/host/histogram.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/histogram.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Overwrites each element of `counts` with the number of iterations at which `binOf` gives its
/// position.
template <class Params, class F, class Out, class... Args>
void runHistogram(const Settings& settings, const F& binOf, Out& counts, Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<Params::kElementwise>(),
              nullptr, 1);
  bound.call().readsInCall = 2;
  bound.call().remedy = Remedy::None;
  noteAddresses(bound.call(), binOf);
  const CountedOutput output{
      &Internals::buffer(counts), &counts.getLabel(),
      static_cast<std::uint64_t>(std::numeric_limits<ElementOf<Out>>::max())};

  driveCounted(bound.call(), output, [&](const Task& task, const Counters& counters) {
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::histogram, gpu::histogram), [&](auto side) {
      return argumentsOf(side.source(bound, binOf), counters, task.lo, task.hi);
    });
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
