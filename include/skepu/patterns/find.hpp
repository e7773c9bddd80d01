// The find pattern: the first iteration that passes a test. To the driver it is a fold by minimum.
#pragma once

#include <cstddef>

#include "skepu/host/find.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/find.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// The first iteration for which `test` holds, or kNotFound. `extents` is as for a Binding.
template <class Params, class F, class... Args>
std::size_t runFind(const Settings& settings, const F& test, const std::size_t* extents,
                    Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<Params::kElementwise + 1>(),
              extents);
  bound.call().remedy = Remedy::None;
  noteAddresses(bound.call(), test);

  const auto search = [&](const Task& task, const FoldSlots& slots) {
    launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::find, gpu::find), [&](auto side) {
      return argumentsOf(side.source(bound, test), FoldRange{task.lo, task.hi, slots.total},
                         side.results(slots));
    });
  };
  const auto keepFirst = [](void* left, const void* right) {
    auto& first = *static_cast<std::size_t*>(left);
    first = smaller(first, *static_cast<const std::size_t*>(right));
  };
  const auto isMatch = [](const void* value) {
    return *static_cast<const std::size_t*>(value) != kNotFound;
  };
  std::size_t found = kNotFound;
  return driveFold(bound.call(), {sizeof(found), keepFirst, isMatch}, search, &found) ? found
                                                                                      : kNotFound;
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
