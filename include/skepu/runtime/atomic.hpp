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

/// The operand and the result of an operation on an element of type T. Only the element deduces T.
template <class T>
using AtomicValue = std::remove_const_t<T>;

/// The element, for an operation that changes it. A const one gets the error here, and the cast
/// holds back those that would follow.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE AtomicValue<T>& changedAtomically(T& element) {
  checkAtomic<AtomicValue<T>>();
  static_assert(!std::is_const_v<T>,
                "skepu::atomic: the element is const. Take its proxy by value, as in "
                "skepu::Vec<T>, and pass a container that is not const.");
  return const_cast<AtomicValue<T>&>(element);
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
SKEPU_FUNCTION SKEPU_DETAIL_INLINE detail::AtomicValue<T> compareExchange(
    T& element, detail::AtomicValue<T> expected, detail::AtomicValue<T> desired) {
  auto* address = &detail::changedAtomically(element);
#ifdef __CUDA_ARCH__
  auto* bits = reinterpret_cast<detail::AtomicBits<T>*>(address);
  const auto from = detail::atomicBitsOf(expected), to = detail::atomicBitsOf(desired);
  if constexpr (sizeof(T) == 1) {
    return __builtin_bit_cast(T, detail::swapByte(bits, from, to));
  } else {
    return __builtin_bit_cast(T, atomicCAS(bits, from, to));
  }
#else
  __atomic_compare_exchange(address, &expected, &desired, false, __ATOMIC_RELAXED,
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

template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T addAtomically(T& element, T value) {
  [[maybe_unused]] const auto plusValue = [value](T old) { return static_cast<T>(old + value); };
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    // The instruction flushes subnormal numbers to zero. With a larger value, none can matter.
    if (__builtin_expect(fabsf(value) < 0x1p-100F, 0)) return updateAtomically(element, plusValue);
  }
  if constexpr (sizeof(T) >= 4) {
    using Word = std::conditional_t<std::is_integral_v<T>, AtomicBits<T>, T>;
    return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(&element), static_cast<Word>(value)));
  } else {
    return updateAtomically(element, plusValue);
  }
#else
  if constexpr (std::is_integral_v<T> && sizeof(T) >= 2) {
    return __atomic_fetch_add(&element, value, __ATOMIC_RELAXED);
  } else {
    return updateAtomically(element, plusValue);
  }
#endif
}

template <bool IsMin, class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE T atomicExtreme(T& element, T value) {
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
SKEPU_FUNCTION SKEPU_DETAIL_INLINE detail::AtomicValue<T> add(T& element,
                                                              detail::AtomicValue<T> value) {
  return detail::addAtomically(detail::changedAtomically(element), value);
}

/// A NaN wins, as in `util::min`.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE detail::AtomicValue<T> min(T& element,
                                                              detail::AtomicValue<T> value) {
  return detail::atomicExtreme<true>(detail::changedAtomically(element), value);
}

/// A NaN wins, as in `util::max`.
template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE detail::AtomicValue<T> max(T& element,
                                                              detail::AtomicValue<T> value) {
  return detail::atomicExtreme<false>(detail::changedAtomically(element), value);
}

template <class T>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE detail::AtomicValue<T> exchange(T& element,
                                                                   detail::AtomicValue<T> value) {
  auto* address = &detail::changedAtomically(element);
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) >= 4) {
    return __builtin_bit_cast(T, atomicExch(reinterpret_cast<detail::AtomicBits<T>*>(address),
                                            detail::atomicBitsOf(value)));
  } else {
    return detail::updateAtomically(*address, [value](T) { return value; });
  }
#else
  detail::AtomicValue<T> old;
  __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED);
  return old;
#endif
}

}  // namespace atomic
}  // namespace skepu
