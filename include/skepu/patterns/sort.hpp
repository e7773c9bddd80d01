// The sort pattern: a stable sort of keys, and of any values with them, on the host or one device.
#pragma once

#include <span>

#include "skepu/host/sort.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/sort.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// `operands` are the keys, and any values. `settings` must keep the call undivided.
template <class K, class V, class Less>
void runSort(const Settings& settings, const Less& less, std::span<Operand> operands) {
  constexpr GpuSupport kSupport = kValueSupport<K, V> | supportFor<0, Less>();
  Call call{settings, kSupport, operands};
  noteAddresses(call, less);
  noteAddressesInElements<K>(call, operands.front());
  layOutSort(call);

  driveUndivided(call, [&](const Task& task, FunctionRef<void()> begin) {
    const Items<K, V> items{static_cast<K*>(task.origins[0]),
                            kValueBytes<V> != 0 ? static_cast<V*>(task.origins[1]) : nullptr};
    if constexpr (kSortsByRadix<K, V, Less>) {
      using Descends = std::bool_constant<kDescends<K, Less>>;
      launch<kSupport>(
          task,
          SKEPU_DETAIL_PRIMITIVE(host::radixSort<Descends::value>, gpu::radixSort<Descends::value>),
          [&](auto) { return argumentsOf(items, task.hi, begin); });
    } else {
      const auto& order = orderOf<K>(less);
      launch<kSupport>(
          task, SKEPU_DETAIL_PRIMITIVE(host::mergeSort, gpu::mergeSort),
          [&](auto side) { return argumentsOf(items, task.hi, side.helper(order), begin); });
    }
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
