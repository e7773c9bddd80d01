// Finds pointers that a user function captures, or gets in a uniform. A pointer to host memory
// would fault on a GPU, and a pointer to an output would see it half written. The types tell at
// compile time which values may hold pointers, and each call then inspects those values.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>

#include "skepu/bind/combined.hpp"
#include "skepu/bind/function.hpp"
#include "skepu/containers/future.hpp"
#include "skepu/exec/call/call.hpp"

namespace skepu::detail {

/// The linker defines this only in a program or library that has `__managed__` variables.
extern const char firstManagedVariable __asm__("__start___nv_managed_data__")
    __attribute__((weak, visibility("hidden")));

/// The remedy for a primitive that may stop at any iteration. A function might change a managed
/// variable, which the host and a GPU share, so in its presence no iteration may run twice.
static inline Remedy startOverIfSafe() {
  return &firstManagedVariable == nullptr ? Remedy::StartOver : Remedy::MoreThreads;
}

/// The origin of some machine words that may be addresses.
struct AddressSource {
  bool isCertain;  ///< Whether their type is known to hold a pointer or a union.
  bool isElement;  ///< Whether they are an input's first element.
};

/// Keeps the call off the devices if one of the words points to host memory. If one points to an
/// output, the call writes that to a copy first.
void noteAddressesIn(Call& call, const void* words, std::size_t bytes, AddressSource source);

template <class T>
void noteAddresses([[maybe_unused]] Call& call, [[maybe_unused]] const T& held,
                   [[maybe_unused]] bool isElement = false) {
  if constexpr (mayHoldAddresses<T>()) {
    const AddressSource source{__is_literal_type(T), isElement};
#ifdef __CUDACC_EXTENDED_LAMBDA__
    // nvcc ends the captures of such a lambda with a pointer of its own.
    constexpr std::size_t kOwnBytes =
        __nv_is_extended_host_device_lambda_closure_type(T) ? sizeof(void*) : 0;
#else
    constexpr std::size_t kOwnBytes = 0;
#endif
    // Padding may hold half of some old pointer, so the words are read from a clean copy.
    if constexpr (kOwnBytes != 0 || (Plain<T> && sizeof(T) <= kMostGpuArgumentBytes)) {
      alignas(T) unsigned char clean[sizeof(T)] = {};
      asm volatile("" : : "r"(clean) : "memory");
      T* copy = new (clean) T(held);
#if __has_builtin(__builtin_clear_padding)
      if constexpr (std::is_trivially_copyable_v<T>) __builtin_clear_padding(copy);
#endif
      noteAddressesIn(call, copy, sizeof(T) - kOwnBytes, source);
      copy->~T();
    } else {
      noteAddressesIn(call, __builtin_addressof(held), sizeof(T), source);
    }
  }
}

template <class OnHost, class OnDevice>
void noteAddresses(Call& call, const Twins<OnHost, OnDevice>& function) {
  noteAddresses(call, static_cast<const OnHost&>(function));
}

template <class F, class R, class... Ps>
void noteAddresses(Call& call, const Typed<F, R, Ps...>& typed) {
  noteAddresses(call, typed.function);
}

template <class How, class First, class Second>
void noteAddresses(Call& call, const Combined<How, First, Second>& combined) {
  noteAddresses(call, combined.first);
  noteAddresses(call, combined.second);
}

template <class T, class Value>
void noteAddresses(Call&, const FutureUniform<T, Value>&) {}

/// Like `noteAddresses`, for an input. Only its first element is inspected, as a sample of all.
template <class T>
void noteAddressesInElements([[maybe_unused]] Call& call, [[maybe_unused]] const Operand& input) {
  if constexpr (mayHoldAddresses<T>()) {
    const BufferHeader* header = input.buffer != nullptr ? input.buffer->header() : nullptr;
    const auto first = static_cast<std::size_t>(input.offset);
    if (header == nullptr || first >= header->size || !header->allows(HostAccess::Read)) return;
    noteAddresses(call, static_cast<const T*>(header->host)[first], true);
  }
}

}  // namespace skepu::detail
