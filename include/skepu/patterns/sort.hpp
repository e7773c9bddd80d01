// The sort pattern: a stable sort of keys, and of any values with them.
#pragma once

#include <span>

#include "skepu/host/sort.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/sort.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// `operands` are the keys, and any values. `settings` must keep a task from being divided.
template <class K, class V, class Less>
void runSort(const Settings& settings, const Less& less, std::span<Operand> operands) {
  constexpr GpuSupport kSupport = kValueSupport<K, V> | supportFor<0, Less>();
  Call call{settings, kSupport, operands};
  noteAddresses(call, less);
  noteAddressesInElements<K>(call, operands.front());
  layOutSort(call);
  const auto& order = orderOf<K>(less);

  const auto sort = [&](const Task& task, ErasedItems erased, FunctionRef<void()> begin) {
    const Items<K, V> items = itemsAs<K, V>(erased);
    if constexpr (kSortsByRadix<K, V, Less>) {
      using Descends = std::bool_constant<kDescends<K, Less>>;
      launch<kSupport>(
          task,
          SKEPU_DETAIL_PRIMITIVE(host::radixSort<Descends::value>, gpu::radixSort<Descends::value>),
          [&](auto) { return argumentsOf(items, task.hi - task.lo, begin); });
    } else {
      launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::mergeSort, gpu::mergeSort),
                       [&](auto side) {
                         return argumentsOf(items, task.hi - task.lo, side.helper(order), begin);
                       });
    }
  };
  const host::Merger<K, V, decltype(hostUnnumbered(order))> merger(hostUnnumbered(order));
  driveMerged(call, sort, merger.operations());
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
