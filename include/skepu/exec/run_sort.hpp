// The sort as a primitive that a skeleton can name; see run.hpp.
#pragma once

#include "skepu/exec/run.hpp"
#include "skepu/host/sort.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/sort.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// `operands` are the keys, and any values. `settings` must keep the call undivided.
template <class K, class V, class Less>
void runSort(const Settings& settings, const Less& less, std::span<Operand> operands) {
  constexpr GpuSupport kSupport = kValueSupport<K, V> | supportFor<0, Less>();
  constexpr bool kByRadix = kSortsByRadix<K, V, Less>;
  [[maybe_unused]] const auto& order = orderOf<K>(less);
  Call call{settings, kSupport, operands};
  noteAddresses(call, less);
  noteAddressesInElements<K>(call, operands.front());
  layOutSort(call);

  executeUndivided(call, [&](const Share& share, FunctionRef<void()> begin) {
    const Items<K, V> items{static_cast<K*>(share.origins[0]),
                            kValueBytes<V> != 0 ? static_cast<V*>(share.origins[1]) : nullptr};
    const std::size_t count = share.hi;
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        if constexpr (kByRadix) {
          return gpu::radixSort<kDescends<K, Less>>(*share.gpu, items, count, begin);
        } else {
          return gpu::mergeSort(*share.gpu, items, count, onDevice(order), begin);
        }
      }
    }
#endif
    const HostTemporary keys(count * sizeof(K)), values(count * kValueBytes<V>);
    const Items<K, V> spare{static_cast<K*>(keys.data()), static_cast<V*>(values.data())};
    begin();
    // The spare ends with the call, so an emulated device must not queue this.
    runOnHost<GpuSupport::HostOnly>(share, [&](const Team& team) {
      if constexpr (kByRadix) {
        host::radixSort(team, items, spare, count, kDescends<K, Less>);
      } else {
        host::mergeSort(team, items, spare, count, hostStepless(order));
      }
    });
  });
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
