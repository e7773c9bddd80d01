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

/// What a kernel knows of a pack before it looks at the operands.
enum class Shape {
  Aligned,     ///< It has all N iterations, and can be moved in whole words in every operand.
  Contiguous,  ///< It has all N iterations, and every stride is 1.
  Any,
};

/// Whether packs of N iterations from `iteration` on have this shape in `leaf`, provided that they
/// are whole.
template <int N, Shape S, class T>
SKEPU_FUNCTION bool hasShape(const Elements<T>& leaf, std::size_t iteration) {
  if (N > 1 && leaf.stride != 1) return false;
  return S != Shape::Aligned || !kMovesInWords<T, N> ||
         reinterpret_cast<std::uintptr_t>(leaf.address(iteration)) % kWordSize<T, N> == 0;
}

template <int N, class T>
SKEPU_DETAIL_DEVICE void loadAligned(Pack<T, N>& pack, const T* from) {
  if constexpr (kMovesInWords<T, N>) {
    using W = Word<kWordSize<T, N>>;
    W words[sizeof(pack) / sizeof(W)];
#pragma unroll
    for (int w = 0; w < static_cast<int>(sizeof(pack) / sizeof(W)); ++w) {
      words[w] = reinterpret_cast<const W*>(from)[w];
    }
    memcpy(pack.item, words, sizeof(pack));
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) pack.item[k] = from[k];
  }
}

template <int N, class T>
SKEPU_DETAIL_DEVICE void storeAligned(T* to, const Pack<T, N>& pack) {
  if constexpr (kMovesInWords<T, N>) {
    using W = Word<kWordSize<T, N>>;
    W words[sizeof(pack) / sizeof(W)];
    memcpy(words, pack.item, sizeof(pack));
#pragma unroll
    for (int w = 0; w < static_cast<int>(sizeof(pack) / sizeof(W)); ++w) {
      reinterpret_cast<W*>(to)[w] = words[w];
    }
  } else {
#pragma unroll
    for (int k = 0; k < N; ++k) to[k] = pack.item[k];
  }
}

SKEPU_DETAIL_DEVICE void prefetchToL2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Loads 16 bytes at any alignment. If they straddle two aligned words it loads both and shifts;
/// device slices are padded, so both exist.
SKEPU_DETAIL_DEVICE uint4 loadUnaligned(const void* from) {
  const auto offset = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 16);
  const auto* aligned = reinterpret_cast<const uint4*>(static_cast<const char*>(from) - offset);
  const uint4 low = aligned[0];
  if (offset == 0) return low;
  const uint4 high = aligned[1];
  unsigned w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) w[i] = (offset & 8) != 0 ? w[i + 2] : w[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) w[i] = (offset & 4) != 0 ? w[i + 1] : w[i];
#pragma unroll
  for (int i = 0; i < 4; ++i) w[i] = __funnelshift_r(w[i], w[i + 1], 8 * offset);
  return {w[0], w[1], w[2], w[3]};
}

/// `count` elements of one or two bytes, `stride` apart, packed into 16 bytes. A rolled loop, which
/// keeps this rare case from costing the common ones registers.
template <class T>
SKEPU_DETAIL_DEVICE uint4 gatherSmall(const T* from, std::ptrdiff_t stride, int count) {
  unsigned __int128 bits = 0;
#pragma unroll 4
  for (int k = count - 1; k >= 0; --k) {
    Word<sizeof(T)> element;
    memcpy(&element, from + k * stride, sizeof(T));
    bits = bits << 8 * sizeof(T) | element;
  }
  uint4 word;
  memcpy(&word, &bits, sizeof(word));
  return word;
}

/// Loads the first `count` of N iterations; `count` is N unless the shape is Any.
template <int N, Shape S, class T>
SKEPU_DETAIL_DEVICE void load(Pack<T, N>& pack, const Elements<const T>& leaf,
                              std::size_t iteration, [[maybe_unused]] int count) {
  const Elements<const T> known{leaf.data, S == Shape::Any || N == 1 ? leaf.stride : 1};
  const T* from = known.address(iteration);
  if constexpr (S == Shape::Aligned) {
    loadAligned<N>(pack, from);
  } else if constexpr (sizeof(T) < 4 && sizeof(pack) == 16) {
    const uint4 word = count == N && known.stride == 1 ? loadUnaligned(from)
                                                       : gatherSmall(from, known.stride, count);
    memcpy(pack.item, &word, sizeof(word));
  } else {
    if (count == N && hasShape<N, Shape::Aligned>(known, iteration))
      return loadAligned<N>(pack, from);
      // So few elements are quick enough one by one, through the L1 cache.
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) pack.item[k] = from[k * known.stride];
    }
  }
}

template <int N, Shape S, class T>
SKEPU_DETAIL_DEVICE void store(const Elements<T>& leaf, std::size_t iteration,
                               [[maybe_unused]] int count, const Pack<T, N>& pack) {
  const Elements<T> known{leaf.data, S == Shape::Any || N == 1 ? leaf.stride : 1};
  T* to = known.address(iteration);
  if constexpr (S == Shape::Aligned) {
    storeAligned<N>(to, pack);
  } else {
    if (count == N && hasShape<N, Shape::Aligned>(known, iteration))
      return storeAligned<N>(to, pack);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) to[k * known.stride] = pack.item[k];
    }
  }
}

/// A pack of a block has no shape that is known in advance, and may go on in the next row.
template <int N, Shape, class T, int Rank>
SKEPU_DETAIL_DEVICE void load(Pack<T, N>& pack, const BlockElements<const T, Rank>& leaf,
                              std::size_t iteration, int count) {
  std::size_t inRow = N;
  const Elements<const T> row{leaf.address(iteration, inRow), 1};
  if (static_cast<int>(inRow) >= count) return load<N, Shape::Any>(pack, row, 0, count);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) pack.item[k] = *leaf.address(iteration + k);
  }
}

template <int N, Shape, class T, int Rank>
SKEPU_DETAIL_DEVICE void store(const BlockElements<T, Rank>& leaf, std::size_t iteration, int count,
                               const Pack<T, N>& pack) {
  std::size_t inRow = N;
  const Elements<T> row{leaf.address(iteration, inRow), 1};
  if (static_cast<int>(inRow) >= count) return store<N, Shape::Any>(row, 0, count, pack);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (k < count) *leaf.address(iteration + k) = pack.item[k];
  }
}

}  // namespace skepu::detail::gpu
