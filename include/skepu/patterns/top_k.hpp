// The top-k pattern: the first items of a stable sort, with no sort of the others.
#pragma once

#include <cstddef>
#include <span>

#include "skepu/host/top_k.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/top_k.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// `outputs` are for the keys and any values, and `args` are those inputs.
template <class K, class V, class Less, class... Args>
void runTopK(const Settings& settings, const Less& less, std::span<const Operand> outputs,
             Args&... args) {
  using Item = Candidate<K, V>;
  constexpr bool kHasValues = kValueBytes<V> != 0;
  using Bound = Binding<std::conditional_t<kHasValues, ValueParameters<K, V>, ValueParameters<K>>,
                        0, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, Less>();
  Bound bound(settings, kSupport, addressesOf(args...), unitStrides<2>(), nullptr,
              kHasValues ? 2 : 1);
  bound.call().remedy = Remedy::None;
  noteAddresses(bound.call(), less);
  const auto& order = orderOf<K>(less);

  const auto select = [&](const Task& task, std::size_t wanted, TakeCandidates take) {
    launch<kSupport>(
        task, SKEPU_DETAIL_PRIMITIVE((host::topK<K, V>), (gpu::topK<K, V>)), [&](auto side) {
          return argumentsOf(side.input(bound), side.template input < kHasValues ? 1 : 0 > (bound),
                             side.helper(order), wanted, task.lo, task.hi, take);
        });
  };
  const auto sort = [&](const Team& team, void* items, std::size_t count) {
    const auto onHost = hostUnnumbered(order);
    host::sortCandidates(team, static_cast<Item*>(items), count,
                         CandidateOrder<std::remove_const_t<decltype(onHost)>>{onHost});
  };
  const auto fieldOf = [](const void* item, std::size_t output) -> const void* {
    if (output == 0) return static_cast<const Item*>(item)->key.item;
    return static_cast<const Item*>(item)->value.item;
  };
  driveBest(bound.call(), outputs, {sizeof(Item), select, sort, fieldOf});
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
