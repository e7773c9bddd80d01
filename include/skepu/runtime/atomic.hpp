// Atomic operations for user functions, on an element of a proxy that the function may write:
//
//     skepu::atomic::min(labels(to), label);
//
// They take integers, floats and doubles, have relaxed order, and return the element's old value.
// The order in which iterations reach an element differs from run to run, and so may the results.
// Scatter's do not.
#pragma once

#include <cstdint>
#include <type_traits>

#include "skepu/core/floats.hpp"

namespace skepu {
namespace detail {

template <class T>
SKEPU_FUNCTION constexpr void checkAtomic() {
  static_assert((std::is_integral_v<T> && sizeof(T) <= 8) || kIsFloatOrDouble<T>,
                "skepu::atomic: the element must be an integer, a float or a double.");
}

template <class T>
SKEPU_FUNCTION T refuseConstElement(const T& element) {
  static_assert(sizeof(T) == 0,
                "skepu::atomic: the element is const. Take its proxy by value, as in "
                "skepu::Vec<T>, and pass a container that is not const.");
  return element;
}

template <class T>
using AtomicBits = std::conditional_t<
    sizeof(T) == 8, unsigned long long,
    std::conditional_t<sizeof(T) == 4, unsigned,
                       std::conditional_t<sizeof(T) == 2, unsigned short, unsigned char>>>;

template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE AtomicBits<T> atomicBitsOf(T value) {
  return __builtin_bit_cast(AtomicBits<T>, value);
}

#ifdef __CUDACC__
/// The type of T's size and sign that CUDA's atomic functions take.
template <class T>
using CudaAtomic =
    std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) == 8, long long, int>,
                       AtomicBits<T>>;

/// A GPU swaps no single byte, so this swaps the word round it.
__device__ inline unsigned char swapByte(unsigned char* byte, unsigned expected, unsigned desired) {
  const auto place = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(byte) % 4);
  auto* word = reinterpret_cast<unsigned*>(byte - place);
  for (unsigned seen = *static_cast<volatile unsigned*>(word);;) {
    const unsigned old = seen >> 8 * place & 0xff, before = seen;
    if (old == expected) seen = atomicCAS(word, before, before ^ (old ^ desired) << 8 * place);
    if (seen == before) return static_cast<unsigned char>(old);
  }
}
#endif

}  // namespace detail

namespace atomic {

/// Reads an element that other iterations may be changing.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T load(const T& element) {
  detail::checkAtomic<T>();
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(&element);
#else
  T value;
  __atomic_load(&element, &value, __ATOMIC_RELAXED);
  return value;
#endif
}

/// Stores `desired` if the element has the bits of `expected`.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T compareExchange(T& element, std::type_identity_t<T> expected,
                                                     std::type_identity_t<T> desired) {
  detail::checkAtomic<T>();
#ifdef __CUDA_ARCH__
  auto* bits = reinterpret_cast<detail::AtomicBits<T>*>(&element);
  const auto from = detail::atomicBitsOf(expected), to = detail::atomicBitsOf(desired);
  if constexpr (sizeof(T) == 1) {
    return __builtin_bit_cast(T, detail::swapByte(bits, from, to));
  } else {
    return __builtin_bit_cast(T, atomicCAS(bits, from, to));
  }
#else
  __atomic_compare_exchange(&element, &expected, &desired, false, __ATOMIC_RELAXED,
                            __ATOMIC_RELAXED);
  return expected;
#endif
}

}  // namespace atomic

namespace detail {

/// Replaces the element with `next(old)`, where there is no instruction for that.
template <class T, class Next>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T updateAtomically(T& element, const Next& next) {
  for (T seen = atomic::load(element);;) {
    const T old = seen, desired = next(old);
    if (atomicBitsOf(desired) != atomicBitsOf(old))
      seen = atomic::compareExchange(element, old, desired);
    if (atomicBitsOf(seen) == atomicBitsOf(old)) return old;
  }
}

template <bool IsMin, class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T atomicExtreme(T& element, T value) {
  checkAtomic<T>();
#ifdef __CUDA_ARCH__
  if constexpr (std::is_integral_v<T> && sizeof(T) >= 4) {
    auto* word = reinterpret_cast<CudaAtomic<T>*>(&element);
    const auto other = static_cast<CudaAtomic<T>>(value);
    return static_cast<T>(IsMin ? atomicMin(word, other) : atomicMax(word, other));
  } else
#endif
  {
    return updateAtomically(element, [value](T old) {
      return !isNan(old) && (isNan(value) || (IsMin ? value < old : old < value)) ? value : old;
    });
  }
}

}  // namespace detail

namespace atomic {

/// Integers wrap round.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T add(T& element, std::type_identity_t<T> value) {
  detail::checkAtomic<T>();
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) >= 4) {
    if constexpr (std::is_same_v<T, float>) {
      // The instruction flushes subnormal numbers to zero. With a larger value, none can matter.
      if (__builtin_expect(fabsf(value) < 0x1p-100F, 0))
        return detail::updateAtomically(element, [value](T old) { return old + value; });
    }
    using Word = std::conditional_t<std::is_integral_v<T>, detail::AtomicBits<T>, T>;
    return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(&element), static_cast<Word>(value)));
#else
  if constexpr (std::is_integral_v<T> && sizeof(T) >= 2) {
    return __atomic_fetch_add(&element, value, __ATOMIC_RELAXED);
#endif
  } else {
    return detail::updateAtomically(element,
                                    [value](T old) { return static_cast<T>(old + value); });
  }
}

/// A NaN wins, as in `util::min`.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T min(T& element, std::type_identity_t<T> value) {
  return detail::atomicExtreme<true>(element, value);
}

/// A NaN wins, as in `util::max`.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T max(T& element, std::type_identity_t<T> value) {
  return detail::atomicExtreme<false>(element, value);
}

template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T exchange(T& element, std::type_identity_t<T> value) {
  detail::checkAtomic<T>();
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) >= 4) {
    return __builtin_bit_cast(T, atomicExch(reinterpret_cast<detail::AtomicBits<T>*>(&element),
                                            detail::atomicBitsOf(value)));
  } else {
    return detail::updateAtomically(element, [value](T) { return value; });
  }
#else
  T old;
  __atomic_exchange(&element, &value, &old, __ATOMIC_RELAXED);
  return old;
#endif
}

// A const element gets one clear error.
template <class T>
SKEPU_FUNCTION T add(const T& element, std::type_identity_t<T>) {
  return detail::refuseConstElement(element);
}
template <class T>
SKEPU_FUNCTION T min(const T& element, std::type_identity_t<T>) {
  return detail::refuseConstElement(element);
}
template <class T>
SKEPU_FUNCTION T max(const T& element, std::type_identity_t<T>) {
  return detail::refuseConstElement(element);
}
template <class T>
SKEPU_FUNCTION T exchange(const T& element, std::type_identity_t<T>) {
  return detail::refuseConstElement(element);
}
template <class T>
SKEPU_FUNCTION T compareExchange(const T& element, std::type_identity_t<T>,
                                 std::type_identity_t<T>) {
  return detail::refuseConstElement(element);
}

}  // namespace atomic
}  // namespace skepu
