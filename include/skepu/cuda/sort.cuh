// The GPU's stable sorts, by CUB: by radix for numbers in their usual order, and else by merging.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <type_traits>

#include "skepu/core/sorting.hpp"
#include "skepu/cuda/cub.cuh"
#include "skepu/cuda/float_keys.cuh"

namespace skepu::detail::gpu {

template <std::size_t Bytes>
using Unsigned = std::conditional_t<Bytes == 8, std::uint64_t, Word<Bytes>>;

/// The type with K's order that CUB knows.
template <class K, bool Descends>
using RadixKey = std::conditional_t<
    std::is_floating_point_v<K>, FloatKey<K, Descends>,
    std::conditional_t<std::is_signed_v<K>, std::make_signed_t<Unsigned<sizeof(K)>>,
                       Unsigned<sizeof(K)>>>;

/// Brings the result back to `data`, after an odd number of passes.
template <class T>
void settle(T* data, cub::DoubleBuffer<T>& both, std::size_t count, cudaStream_t stream) {
  if (both.Current() == data) return;
  CudaSafeCall(
      cudaMemcpyAsync(data, both.Current(), count * sizeof(T), cudaMemcpyDeviceToDevice, stream));
}

template <bool Descends, class K, class V, class Count>
void radixSortAs(Workspace& workspace, K* keys, V* values, Count count, FunctionRef<void()> begin) {
  using Sort = cub::DeviceRadixSort;
  constexpr int kBits = 8 * sizeof(K);
  constexpr bool kHasValues = !std::is_same_v<V, Carried<NoValue>>;
  const std::size_t keyBytes = divideUp(count * sizeof(K), kMaxAlignment) * kMaxAlignment;
  runCub(workspace, keyBytes + (kHasValues ? count * sizeof(V) : 0), begin,
         [&](CubScratch& scratch) {
           auto& [memory, bytes, spare, stream] = scratch;
           cub::DoubleBuffer<K> k(keys, reinterpret_cast<K*>(spare));
           cudaError_t status = cudaSuccess;
           if constexpr (!kHasValues) {
             if constexpr (Descends) {
               status = Sort::SortKeysDescending(memory, bytes, k, count, 0, kBits, stream);
             } else {
               status = Sort::SortKeys(memory, bytes, k, count, 0, kBits, stream);
             }
           } else {
             cub::DoubleBuffer<V> v(
                 values, spare != nullptr ? reinterpret_cast<V*>(spare + keyBytes) : nullptr);
             if constexpr (Descends) {
               status = Sort::SortPairsDescending(memory, bytes, k, v, count, 0, kBits, stream);
             } else {
               status = Sort::SortPairs(memory, bytes, k, v, count, 0, kBits, stream);
             }
             if (status == cudaSuccess) settle(values, v, count, stream);
           }
           if (status == cudaSuccess) settle(keys, k, count, stream);
           return status;
         });
}

template <bool Descends, class K, class V>
void radixSort(Workspace& workspace, Items<K, V> items, std::size_t count,
               FunctionRef<void()> begin) {
  const auto sort = [&](auto typedCount) {
    constexpr bool kCubDescends = Descends && std::is_integral_v<K>;  // A FloatKey has a direction.
    radixSortAs<kCubDescends>(workspace, reinterpret_cast<RadixKey<K, Descends>*>(items.keys),
                              carried(items.values), typedCount, begin);
  };
  // CUB is tuned for each type of count. On an H100, 64 bits are 13 % quicker for many keys of
  // 4 bytes, and up to 8 % slower for few keys, and for pairs. With 32 bits, only two blocks for
  // floats fit a multiprocessor, so those change as soon as there are more.
  constexpr std::size_t kMostFor32Bits = kValueBytes<V> != 0        ? UINT32_MAX
                                         : std::is_same_v<K, float> ? 1'900'000
                                                                    : 1 << 23;
  count <= kMostFor32Bits ? sort(static_cast<std::uint32_t>(count)) : sort(count);
}

/// The user's comparison, applied to keys of their Carried type.
template <class Less>
struct LessOfCarried {
  Less less;

  template <class Key>
  SKEPU_DETAIL_DEVICE bool operator()(const Key& a, const Key& b) const {
    return less(uncarried(a), uncarried(b));
  }
};

template <class K, class V, class Less>
void mergeSort(Workspace& workspace, Items<K, V> items, std::size_t count, const Less& less,
               FunctionRef<void()> begin) {
  using Sort = cub::DeviceMergeSort;
  runCub(workspace, 0, begin, [&](CubScratch& scratch) {
    if constexpr (kValueBytes<V> == 0) {
      return Sort::StableSortKeys(scratch.memory, scratch.bytes, carried(items.keys), count,
                                  LessOfCarried<Less>{less}, scratch.stream);
    } else {
      return Sort::StableSortPairs(scratch.memory, scratch.bytes, carried(items.keys),
                                   carried(items.values), count, LessOfCarried<Less>{less},
                                   scratch.stream);
    }
  });
}

}  // namespace skepu::detail::gpu
