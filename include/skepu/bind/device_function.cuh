// The device-side wrapper for each kind of user function. Only nvcc sees this file.
#pragma once

#include <functional>

#include "skepu/bind/function.hpp"

namespace skepu::detail {

/// Calls a user function in device code. If that function, or any that it calls, is not marked
/// SKEPU_FUNCTION, the file does not compile.
template <class Result, class F, bool IsConst>
struct DeviceCall {
  F function;

  template <class... Args>
  __device__ __forceinline__ Result operator()(const Args&... args) const {
    if constexpr (IsConst) {
      return function(
          args...);  // An error here? Mark it SKEPU_FUNCTION, or pass skepu::hostOnly(f).
    } else {
      F copy = function;
      return copy(args...);  // An error here? Mark it SKEPU_FUNCTION, or pass skepu::hostOnly(f).
    }
  }
};

/// Calls the function of a `skepu::fn<Function>` in device code.
template <class Result, auto Function>
struct NamedOnDevice {
  template <class... Args>
  __device__ __forceinline__ Result operator()(const Args&... args) const {
    return Function(args...);  // An error here? Mark it SKEPU_FUNCTION, or pass skepu::hostOnly(f).
  }
};

template <class F>
DeviceCall<typename Signature<F>::Result, F, Signature<F>::kIsConst> onDevice(const F& function) {
  return {function};
}

template <class OnHost, class OnDevice>
DeviceCall<typename Signature<OnHost>::Result, OnDevice, Signature<OnHost>::kIsConst> onDevice(
    const Twins<OnHost, OnDevice>& function) {
  return {function.onDevice};
}

template <auto Function>
NamedOnDevice<typename Signature<Named<Function>>::Result, Function> onDevice(
    const Named<Function>&) {
  return {};
}

// The standard's function objects are host code. nvcc's --expt-relaxed-constexpr would let a kernel
// call them, but it also hides an unmarked `operator+` inside one, and emits an empty kernel. So
// each has a `__device__` counterpart here.
#define SKEPU_DETAIL_TWIN(name, parameters, expression)                               \
  template <class T>                                                                  \
  struct name##_twin {                                                                \
    __device__ typename Signature<std::name<T>>::Result operator() parameters const { \
      return expression;                                                              \
    }                                                                                 \
  };                                                                                  \
  template <class T>                                                                  \
  name##_twin<T> onDevice(const std::name<T>&) {                                      \
    return {};                                                                        \
  }

// clang-format off
SKEPU_DETAIL_TWIN(plus, (const T& a, const T& b), a + b)
SKEPU_DETAIL_TWIN(minus, (const T& a, const T& b), a - b)
SKEPU_DETAIL_TWIN(multiplies, (const T& a, const T& b), a * b)
SKEPU_DETAIL_TWIN(divides, (const T& a, const T& b), a / b)
SKEPU_DETAIL_TWIN(modulus, (const T& a, const T& b), a % b)
SKEPU_DETAIL_TWIN(bit_and, (const T& a, const T& b), a & b)
SKEPU_DETAIL_TWIN(bit_or, (const T& a, const T& b), a | b)
SKEPU_DETAIL_TWIN(bit_xor, (const T& a, const T& b), a ^ b)
SKEPU_DETAIL_TWIN(logical_and, (const T& a, const T& b), a && b)
SKEPU_DETAIL_TWIN(logical_or, (const T& a, const T& b), a || b)
SKEPU_DETAIL_TWIN(equal_to, (const T& a, const T& b), a == b)
SKEPU_DETAIL_TWIN(not_equal_to, (const T& a, const T& b), a != b)
SKEPU_DETAIL_TWIN(less, (const T& a, const T& b), a < b)
SKEPU_DETAIL_TWIN(less_equal, (const T& a, const T& b), a <= b)
SKEPU_DETAIL_TWIN(greater, (const T& a, const T& b), a > b)
SKEPU_DETAIL_TWIN(greater_equal, (const T& a, const T& b), a >= b)
SKEPU_DETAIL_TWIN(negate, (const T& a), -a)
SKEPU_DETAIL_TWIN(bit_not, (const T& a), ~a)
SKEPU_DETAIL_TWIN(logical_not, (const T& a), !a)
// clang-format on

#undef SKEPU_DETAIL_TWIN

}  // namespace skepu::detail
