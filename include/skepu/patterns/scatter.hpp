// The scatter pattern: each iteration puts any number of terms, which are folded into the elements
// of targets.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/host/scatter.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/scatter.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// Stores one target from its accumulators, as the `store` of an AccumulatedOutput.
template <GpuSupport Support, class Rule>
struct StoreByRule {
  Rule rule;

  void operator()(const Task& task, const Accumulators& accumulators) const {
    launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::storeAccumulated, gpu::storeAccumulated),
                    [&](auto) {
                      return argumentsOf(ScatterTarget<Rule>{rule, accumulators},
                                         static_cast<typename Rule::Element*>(task.origins[0]),
                                         task.lo, task.hi);
                    });
  }
};

/// Folds the terms that `function` puts into `targets`, each by its rule. `extents` is as for a
/// Binding.
template <class Params, class F, std::size_t... I, class... Rules, class... Args>
void runScatter(const Settings& settings, const F& function,
                const Fields<std::index_sequence<I...>, Rules...>& rules, const Operand* targets,
                const std::size_t* extents, Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr std::size_t kBytesForATarget = 320;  // Of a kernel's parameters.
  constexpr GpuSupport kSupport =
      Bound::kSupport | supportFor<Bound::kUniformBytes + sizeof...(I) * kBytesForATarget, F>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<Params::kElementwise + 1>(),
              extents, sizeof...(I));
  bound.call().readsInCall = 8;
  bound.call().remedy = Remedy::None;
  noteAddresses(bound.call(), function);
  const Record<StoreByRule<kSupport, Rules>...> stores{{{field<I>(rules)}}...};
  const AccumulatedOutput outputs[] = {{targets[I], kMerger<Rules>, field<I>(stores)}...};

  const auto accumulate = [&](const Task& task, const Accumulators* to, ScatterProgress& progress) {
    const Record<ScatterTarget<Rules>...> here{{{field<I>(rules), to[I]}}...};
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::scatter, gpu::scatter), [&](auto side) {
      return argumentsOf(side.source(bound, function), here, task.lo, task.hi, &progress);
    });
  };
  driveAccumulated(bound.call(), outputs, accumulate);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
