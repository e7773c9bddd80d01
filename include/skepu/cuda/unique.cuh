// The GPU's selection of the first key of each run, by CUB.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/cuda/run_ends.cuh"
#include "skepu/cuda/select.cuh"

namespace skepu::detail::gpu {

/// Stores the first key of each run of the iterations [lo, hi), and posts their number. CUB's own
/// algorithm for that knows only `==`, which `equal` is if it `IsUsual`.
template <bool IsChecked, bool IsUsual, class K, class Keys, class Equal>
void unique(Workspace& workspace, const Keys& keys, [[maybe_unused]] const Equal& equal, K* out,
            std::size_t lo, std::size_t hi, const Mailbox& total) {
  if constexpr (IsUsual && std::is_arithmetic_v<K> && (!IsChecked || kIsElements<Keys>)) {
    const auto iterations = countForCub(hi - lo);
    selectBy(workspace, total, [&](CubScratch& scratch, std::size_t* count) {
      return cub::DeviceSelect::Unique(scratch.memory, scratch.bytes, iteratorAt<K>(keys, lo), out,
                                       count, iterations, scratch.stream);
    });
  } else {
    select<testKindOf(IsChecked, true)>(workspace, keys, headsFrom<K>(lo, keys, equal), out, lo, hi,
                                        total);
  }
}

}  // namespace skepu::detail::gpu
