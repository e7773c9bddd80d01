// Small value types that host code and device code share.
#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include "skepu/core/annotations.hpp"

namespace skepu {

/// Whether a T may be copied as bytes, and so be used on a GPU. You may specialise this for a type
/// whose own copy constructor does no more than that, such as `Eigen::Vector3f`.
template <class T>
struct is_bitwise_copyable : std::is_trivially_copy_constructible<T> {};

}  // namespace skepu

namespace skepu::detail {

/// No storage of the library is aligned more strictly than this.
inline constexpr std::size_t kMaxAlignment = 256;

/// The limit for a fold's value and for a stencil's pad. The threads that compute get a stack to
/// suit their values, but the frames of the call itself hold up to twelve copies of these two, and
/// must fit the 8 MiB that a thread usually has.
inline constexpr std::size_t kMostHeldValueBytes = 512 << 10;

/// A type that containers and folds can hold. They move it as bytes, and never destroy it.
template <class T>
concept Storable = std::is_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
                   alignof(T) <= kMaxAlignment;

/// A type whose bytes are its value, so that it can move between memories.
template <class T>
concept Plain = is_bitwise_copyable<std::remove_cv_t<T>>::value &&
                std::is_trivially_destructible_v<T> && alignof(T) <= kMaxAlignment;

/// Whether a T's copy constructor is the user's own.
template <class T>
inline constexpr bool kHasOwnCopy = !std::is_trivially_copy_constructible_v<T>;

/// Member I of a Record.
template <std::size_t I, class T>
struct Field {
  T value;
};

template <class Indices, class... Ts>
struct Fields;

template <std::size_t... I, class... Ts>
struct Fields<std::index_sequence<I...>, Ts...> : Field<I, Ts>... {};

/// A tuple that is an aggregate, works in device code and is quick to compile.
template <class... Ts>
using Record = Fields<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t I, class T>
SKEPU_FUNCTION constexpr T& field(Field<I, T>& record) {
  return record.value;
}

template <std::size_t I, class T>
SKEPU_FUNCTION constexpr const T& field(const Field<I, T>& record) {
  return record.value;
}

/// Storage for N values, left uninitialised, so T needs no default constructor.
template <class T, std::size_t N>
union Pack {
  SKEPU_FUNCTION Pack() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
  T item[N];
};

template <class T, std::size_t N>
requires kHasOwnCopy<T>
union Pack<T, N> {
  SKEPU_FUNCTION Pack() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
  SKEPU_FUNCTION Pack(const Pack& other) { *this = other; }
  SKEPU_FUNCTION Pack& operator=(const Pack& other) {
    if (this != &other) __builtin_memcpy(static_cast<void*>(this), &other, sizeof(Pack));
    return *this;
  }
  T item[N];
};

/// Zero bytes as a T, for an argument that is required but never read. T needs no default
/// constructor.
template <class T>
Pack<T, 1> placeholder() {
  Pack<T, 1> zeros;
  __builtin_memset(static_cast<void*>(zeros.item), 0, sizeof(T));
  return zeros;
}

/// Puts `value`, as a T, into raw memory on the host. nvcc 13.0 fails on the bare placement `new`
/// of a struct inside a generic lambda.
template <class T, class Value>
SKEPU_DETAIL_INLINE void construct(void* where, const Value& value) {
  new (where) T(static_cast<T>(value));
}

/// `T()`. A constructor such as Eigen's sets nothing, so what it leaves out is zero here.
template <class T>
T valueInitialised() {
  if constexpr (kHasOwnCopy<T>) {
    Pack<T, 1> zeros = placeholder<T>();
    asm volatile("" : : "r"(&zeros) : "memory");
    new (zeros.item) T();
    asm volatile("" : : "r"(&zeros) : "memory");
    return zeros.item[0];
  } else {
    return T();
  }
}

/// An optional value that device code can read.
template <class T>
struct Maybe {
  bool isSet = false;
  Pack<T, 1> storage;

  void set(const T& value) {
    storage.item[0] = value;
    isSet = true;
  }
  SKEPU_FUNCTION const T& get() const { return storage.item[0]; }
};

template <class T>
SKEPU_FUNCTION constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SKEPU_FUNCTION constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class... Sizes>
constexpr std::size_t largest(Sizes... sizes) {
  std::size_t most = 0;
  ((most = sizes > most ? sizes : most), ...);
  return most;
}

SKEPU_FUNCTION constexpr std::size_t divideUp(std::size_t a, std::size_t b) {
  return (a + b - 1) / b;
}

/// The result of a search with no match.
inline constexpr std::size_t kNotFound = ~std::size_t{0};

/// The end of a range from which a search begins.
enum class Direction { Forwards, Backwards };

/// A histogram's bin counts: an array of unsigned counters that one task adds to, in the memory of
/// the host or of its device.
struct Counters {
  void* counts;
  std::size_t bins;
  bool isWide;  ///< Whether each has 64 bits, and not 32.
};

}  // namespace skepu::detail
