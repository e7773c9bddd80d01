// The device-side wrapper for each kind of user function. Only a CUDA compiler sees this file.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>

#include "skepu/bind/by_reference.hpp"
#include "skepu/bind/combined.hpp"
#include "skepu/bind/function.hpp"

namespace skepu::detail {

/// Clang names a lambda by its number in its function. So after a lambda that only the host's pass
/// sees, the host would launch another lambda's kernel. With this hash of the lambda's file, line
/// and column in the kernel's name too, such a launch fails instead.
template <class F>
constexpr std::uint64_t placeInSource() {
  std::uint64_t hash = 0;
#if SKEPU_DETAIL_CLANG_CUDA
  for (const char letter : __PRETTY_FUNCTION__)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
#endif
  return hash;
}

/// Calls a user function in device code. If that function, or any that it calls, is not marked
/// SKEPU_FUNCTION, the file does not compile.
template <class Result, class F, bool IsConst, std::uint64_t Place>
struct DeviceCall {
  F function;

  template <class... Args>
  __device__ SKEPU_DETAIL_INLINE Result operator()(const Args&... args) const {
    if constexpr (IsConst) {
      return function(asArgument(args)...);  // Mark it SKEPU_FUNCTION, or use hostOnly.
    } else {
      F copy = function;
      return copy(asArgument(args)...);  // Mark it SKEPU_FUNCTION, or use hostOnly.
    }
  }
};

/// Calls the function of a `skepu::fn<Function>` in device code.
template <class Result, auto Function>
struct NamedOnDevice {
  template <class... Args>
  __device__ SKEPU_DETAIL_INLINE Result operator()(Args&... args) const {
    return Function(args...);  // Mark it SKEPU_FUNCTION, or use hostOnly.
  }
};

// `deviceForm` is the object that a kernel calls.

template <class Result, class F>
F deviceForm(const F& function) {
  return function;
}

template <class Result, class OnHost, class OnDevice>
auto deviceForm(const Twins<OnHost, OnDevice>& function) {
  if constexpr (SKEPU_DETAIL_CLANG_CUDA) {
    return static_cast<const OnHost&>(function);
  } else {
    return function.onDevice;
  }
}

template <class Result, auto Function>
NamedOnDevice<Result, Function> deviceForm(const Named<Function>&) {
  return {};
}

// The standard's function objects are host code. nvcc's --expt-relaxed-constexpr would let a kernel
// call them, but it also hides an unmarked `operator+` inside one, and emits an empty kernel. So
// each has a `__device__` counterpart here.
#define SKEPU_DETAIL_TWIN(name, parameters, expression)                      \
  template <class Result, class T>                                           \
  struct name##_twin {                                                       \
    template <class A, class B = A>                                          \
    __device__ static Result of parameters {                                 \
      return expression;                                                     \
    }                                                                        \
    template <class... Args>                                                 \
    __device__ Result operator()(const Args&... args) const {                \
      return of<std::conditional_t<std::is_void_v<T>, Args, T>...>(args...); \
    }                                                                        \
  };                                                                         \
  template <class Result, class T>                                           \
  name##_twin<Result, T> deviceForm(const std::name<T>&) {                   \
    return {};                                                               \
  }

// clang-format off
SKEPU_DETAIL_TWIN(plus, (const A& a, const B& b), a + b)
SKEPU_DETAIL_TWIN(minus, (const A& a, const B& b), a - b)
SKEPU_DETAIL_TWIN(multiplies, (const A& a, const B& b), a * b)
SKEPU_DETAIL_TWIN(divides, (const A& a, const B& b), a / b)
SKEPU_DETAIL_TWIN(modulus, (const A& a, const B& b), a % b)
SKEPU_DETAIL_TWIN(bit_and, (const A& a, const B& b), a & b)
SKEPU_DETAIL_TWIN(bit_or, (const A& a, const B& b), a | b)
SKEPU_DETAIL_TWIN(bit_xor, (const A& a, const B& b), a ^ b)
SKEPU_DETAIL_TWIN(logical_and, (const A& a, const B& b), a && b)
SKEPU_DETAIL_TWIN(logical_or, (const A& a, const B& b), a || b)
SKEPU_DETAIL_TWIN(equal_to, (const A& a, const B& b), a == b)
SKEPU_DETAIL_TWIN(not_equal_to, (const A& a, const B& b), a != b)
SKEPU_DETAIL_TWIN(less, (const A& a, const B& b), a < b)
SKEPU_DETAIL_TWIN(less_equal, (const A& a, const B& b), a <= b)
SKEPU_DETAIL_TWIN(greater, (const A& a, const B& b), a > b)
SKEPU_DETAIL_TWIN(greater_equal, (const A& a, const B& b), a >= b)
SKEPU_DETAIL_TWIN(negate, (const A& a), -a)
SKEPU_DETAIL_TWIN(bit_not, (const A& a), ~a)
SKEPU_DETAIL_TWIN(logical_not, (const A& a), !a)
// clang-format on

#undef SKEPU_DETAIL_TWIN

template <class Result, class F, class R, class... Ps>
auto deviceForm(const Typed<F, R, Ps...>& typed) {
  return deviceForm<Result>(typed.function);
}

template <class F>
auto onDevice(const F& function) {
  using Sig = Signature<F>;
  using Result = typename Sig::Result;
  using Called = decltype(deviceForm<Result>(function));
  return acceptingConst<Sig>(
      DeviceCall<Result, Called, Sig::kIsConst, placeInSource<F>()>{deviceForm<Result>(function)});
}

template <class How, class First, class Second>
auto onDevice(const Combined<How, First, Second>& function) {
  return combined(function.how, onDevice(function.first), onDevice(function.second));
}

}  // namespace skepu::detail
