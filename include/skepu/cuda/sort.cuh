// The GPU's stable sorts, by CUB: by radix for numbers in their usual order, and else by merging.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <type_traits>

#include "skepu/core/sorting.hpp"
#include "skepu/cuda/cub.cuh"

namespace skepu::detail::gpu {

template <std::size_t Bytes>
using Unsigned = std::conditional_t<Bytes == 8, std::uint64_t, Word<Bytes>>;

/// The type with K's order that CUB knows.
template <class K>
using RadixKey = std::conditional_t<
    std::is_floating_point_v<K>, K,
    std::conditional_t<std::is_signed_v<K>, std::make_signed_t<Unsigned<sizeof(K)>>,
                       Unsigned<sizeof(K)>>>;

/// One of CUB's two buffers is the data, and the other a temporary.
template <class T>
class TwoBuffers {
 public:
  TwoBuffers(Workspace& workspace, T* data, std::size_t bytes)
      : spare_(workspace, bytes),
        data_(data),
        bytes_(bytes),
        both(data, static_cast<T*>(spare_.data())) {}

  /// Brings the result back, after an odd number of passes.
  void settle(Workspace& workspace) {
    if (bytes_ == 0 || both.Current() == data_) return;
    CudaSafeCall(cudaMemcpyAsync(data_, both.Current(), bytes_, cudaMemcpyDeviceToDevice,
                                 static_cast<cudaStream_t>(workspace.stream())));
  }

 private:
  DeviceTemporary spare_;
  T* data_;
  std::size_t bytes_;

 public:
  cub::DoubleBuffer<T> both;
};

template <bool Descends, class K, class V>
void radixSort(Workspace& workspace, Items<K, V> items, std::size_t count) {
  using Sort = cub::DeviceRadixSort;
  TwoBuffers keys(workspace, reinterpret_cast<RadixKey<K>*>(items.keys), count * sizeof(K));
  TwoBuffers values(workspace, carried(items.values), count * kValueBytes<V>);
  runCub(workspace, [&](void* memory, std::size_t& bytes, cudaStream_t stream) {
    constexpr int kBits = 8 * sizeof(K);
    if constexpr (kValueBytes<V> == 0 && Descends) {
      return Sort::SortKeysDescending(memory, bytes, keys.both, count, 0, kBits, stream);
    } else if constexpr (kValueBytes<V> == 0) {
      return Sort::SortKeys(memory, bytes, keys.both, count, 0, kBits, stream);
    } else if constexpr (Descends) {
      return Sort::SortPairsDescending(memory, bytes, keys.both, values.both, count, 0, kBits,
                                       stream);
    } else {
      return Sort::SortPairs(memory, bytes, keys.both, values.both, count, 0, kBits, stream);
    }
  });
  keys.settle(workspace);
  values.settle(workspace);
}

template <class Less>
struct LessOfCarried {
  Less less;

  template <class Key>
  SKEPU_DETAIL_DEVICE bool operator()(const Key& a, const Key& b) const {
    return less(uncarried(a), uncarried(b));
  }
};

template <class K, class V, class Less>
void mergeSort(Workspace& workspace, Items<K, V> items, std::size_t count, const Less& less) {
  using Sort = cub::DeviceMergeSort;
  runCub(workspace, [&](void* memory, std::size_t& bytes, cudaStream_t stream) {
    if constexpr (kValueBytes<V> == 0) {
      return Sort::StableSortKeys(memory, bytes, carried(items.keys), count,
                                  LessOfCarried<Less>{less}, stream);
    } else {
      return Sort::StableSortPairs(memory, bytes, carried(items.keys), carried(items.values), count,
                                   LessOfCarried<Less>{less}, stream);
    }
  });
}

}  // namespace skepu::detail::gpu
