// Loads and stores of N neighbouring elements, in words of up to 16 bytes.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "skepu/core/source.hpp"
#include "skepu/core/tree.hpp"

#define SKEPU_DETAIL_DEVICE __device__ __forceinline__

namespace skepu::detail::gpu {

/// The bytes in one access to N elements of T: the largest power of two that divides their size.
template <class T, int N>
inline constexpr std::size_t kWordSize = smaller<std::size_t>(N * sizeof(T) & -(N * sizeof(T)), 16);

template <std::size_t Size>
using Word = std::conditional_t<
    Size == 16, uint4,
    std::conditional_t<
        Size == 8, uint2,
        std::conditional_t<Size == 4, std::uint32_t,
                           std::conditional_t<Size == 2, std::uint16_t, std::uint8_t>>>>;

/// Whether N elements of T are moved as words. Large structs are left to the compiler.
template <class T, int N>
inline constexpr bool kMovesInWords = kWordSize<T, N> > alignof(T) && sizeof(T) <= 64;

/// Whether packs of N steps from `step` on may take the fast path of `load` and `store`.
template <int N, class T>
SKEPU_FUNCTION bool isAligned(const Elements<T>& leaf, std::size_t step) {
  if (N > 1 && leaf.stride != 1) return false;
  return !kMovesInWords<T, N> ||
         reinterpret_cast<std::uintptr_t>(leaf.address(step)) % kWordSize<T, N> == 0;
}

template <int N, class T>
SKEPU_DETAIL_DEVICE void loadAligned(Pack<T, N>& pack, const T* from) {
  if constexpr (kMovesInWords<T, N>) {
    using W = Word<kWordSize<T, N>>;
    W words[sizeof(pack) / sizeof(W)];
#pragma unroll
    for (int w = 0; w < static_cast<int>(sizeof(pack) / sizeof(W)); ++w) {
#if K_LD == 1
      words[w] = __ldcs(reinterpret_cast<const W*>(from) + w);
#elif K_LD == 2
      if constexpr (sizeof(W) == 16)
        asm volatile("ld.global.L1::no_allocate.L2::256B.v4.u32 {%0,%1,%2,%3}, [%4];"
                     : "=r"(words[w].x), "=r"(words[w].y), "=r"(words[w].z), "=r"(words[w].w)
                     : "l"(reinterpret_cast<const W*>(from) + w));
      else
        words[w] = reinterpret_cast<const W*>(from)[w];
#else
      words[w] = reinterpret_cast<const W*>(from)[w];
#endif
    }
    memcpy(pack.item, words, sizeof(pack));
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) pack.item[k] = from[k];
  }
}

/// 16 bytes that straddle two aligned words: loads both and shifts. Device windows are padded, so
/// both words exist.
template <int N, class T>
SKEPU_DETAIL_DEVICE void loadStraddling(Pack<T, N>& pack, const T* from) {
  const auto offset = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 16);
  const auto* aligned =
      reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(from) - offset);
  const uint4 low = aligned[0];
  const uint4 high = aligned[1];
  unsigned w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) w[i] = (offset & 8) != 0 ? w[i + 2] : w[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) w[i] = (offset & 4) != 0 ? w[i + 1] : w[i];
#pragma unroll
  for (int i = 0; i < 4; ++i) w[i] = __funnelshift_r(w[i], w[i + 1], 8 * offset);
  memcpy(pack.item, w, 16);
}

template <int N, class T>
SKEPU_DETAIL_DEVICE void storeAligned(T* to, const Pack<T, N>& pack) {
  if constexpr (kMovesInWords<T, N>) {
    using W = Word<kWordSize<T, N>>;
    W words[sizeof(pack) / sizeof(W)];
    memcpy(words, pack.item, sizeof(pack));
#pragma unroll
    for (int w = 0; w < static_cast<int>(sizeof(pack) / sizeof(W)); ++w) {
#if K_ST == 1
      __stcs(reinterpret_cast<W*>(to) + w, words[w]);
#else
      reinterpret_cast<W*>(to)[w] = words[w];
#endif
    }
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) to[k] = pack.item[k];
  }
}

/// The first `count` of N steps. `Fast` promises that `count` is N and that the leaf is aligned.
template <int N, bool Fast, class T>
SKEPU_DETAIL_DEVICE void load(Pack<T, N>& pack, const Elements<const T>& leaf, std::size_t step,
                              [[maybe_unused]] int count) {
  if constexpr (Fast) {
    loadAligned<N>(pack, N > 1 ? leaf.data + step : leaf.address(step));
  } else {
    const T* from = leaf.address(step);
    if (count == N && isAligned<N>(leaf, step)) return loadAligned<N>(pack, from);
    // Elements of four bytes and more are quick enough one by one, through the L1 cache.
    if constexpr (sizeof(T) < 4 && sizeof(pack) == 16) {
      if (count == N && leaf.stride == 1) return loadStraddling<N>(pack, from);
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) pack.item[k] = from[k * leaf.stride];
    }
  }
}

template <int N, bool Fast, class T>
SKEPU_DETAIL_DEVICE void store(const Elements<T>& leaf, std::size_t step,
                               [[maybe_unused]] int count, const Pack<T, N>& pack) {
  if constexpr (Fast) {
    storeAligned<N>(N > 1 ? leaf.data + step : leaf.address(step), pack);
  } else {
    T* to = leaf.address(step);
    if (count == N && isAligned<N>(leaf, step)) return storeAligned<N>(to, pack);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) to[k * leaf.stride] = pack.item[k];
    }
  }
}

}  // namespace skepu::detail::gpu
