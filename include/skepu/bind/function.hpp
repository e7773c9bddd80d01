// The kinds of user function, their signatures, and whether each is fit for a GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/bind/holds_addresses.hpp"
#include "skepu/core/values.hpp"
#include "skepu/exec/call/gpu_support.hpp"

/// A lambda that runs at full speed on the host and on a GPU, and captures by value:
///
///     auto scale = skepu::Map(SKEPU_LAMBDA((float x) { return factor * x; }));
///
/// nvcc allows it only inside an ordinary function: not at namespace scope, in a constructor, in a
/// private member or in a function whose return type is deduced. `skepu::fn` works everywhere.
///
/// SKEPU_CLASS_LAMBDA is the same in a member function, and also captures a copy of `*this`.
// clang-format off
#if SKEPU_DETAIL_KERNELS && !SKEPU_DETAIL_CLANG_CUDA
// Two copies, because nvcc calls a `__host__ __device__` lambda through a pointer on the host.
#define SKEPU_LAMBDA(...) ::skepu::detail::twins([=] __VA_ARGS__, [=] __device__ __VA_ARGS__)
#define SKEPU_CLASS_LAMBDA(...) \
  ::skepu::detail::twins([=, *this] __VA_ARGS__, [=, *this] __device__ __VA_ARGS__)
#else
#define SKEPU_LAMBDA(...) ::skepu::detail::twins([=] __VA_ARGS__, nullptr)
#define SKEPU_CLASS_LAMBDA(...) ::skepu::detail::twins([=, *this] __VA_ARGS__, nullptr)
#endif
// clang-format on

namespace skepu {
namespace detail {

/// For a type that has no single signature: a generic lambda, or no function at all.
struct NoSignature {
  static constexpr bool kKnown = false;
};

/// A function's result and parameter types, and whether it can be called on a const object.
template <bool IsConst, class R, class... Ps>
struct KnownSignature {
  static constexpr bool kKnown = true;
  static constexpr bool kIsConst = IsConst;
  static constexpr std::size_t kCount = sizeof...(Ps);
  using Result = std::remove_cvref_t<R>;
  using Parameters = std::tuple<Ps...>;  ///< Only a list; never instantiated.
  template <std::size_t I>
  using Parameter = std::tuple_element_t<I, Parameters>;
};

/// The signature of a pointer to a function or to a member function.
template <class Pointer>
struct PointerSignature : NoSignature {};
template <class R, class... Ps, bool Noexcept>
struct PointerSignature<R (*)(Ps...) noexcept(Noexcept)> : KnownSignature<true, R, Ps...> {};
template <class C, class R, class... Ps, bool Noexcept>
struct PointerSignature<R (C::*)(Ps...) const noexcept(Noexcept)> : KnownSignature<true, R, Ps...> {
};
template <class C, class R, class... Ps, bool Noexcept>
struct PointerSignature<R (C::*)(Ps...) noexcept(Noexcept)> : KnownSignature<false, R, Ps...> {};

/// The signature of a user function F. `kKnown` is false unless it has exactly one.
template <class F, class = void>
struct Signature : std::conditional_t<std::is_pointer_v<F>, PointerSignature<F>, NoSignature> {};
template <class F>
struct Signature<F, std::void_t<decltype(&F::operator())>>
    : PointerSignature<decltype(&F::operator())> {};

/// What SKEPU_LAMBDA makes: the same lambda, once for the host and once for a GPU. Without nvcc,
/// `onDevice` is null.
template <class OnHost, class OnDevice>
struct Twins : OnHost {
  OnDevice onDevice;
};

template <class OnHost, class OnDevice>
Twins<OnHost, OnDevice> twins(OnHost onHost, OnDevice onDevice) {
  return {onHost, onDevice};
}

/// The type of `skepu::fn<Function>`. The function is part of the type, so it can be inlined.
template <auto Function>
struct Named {
  template <class... Args>
  SKEPU_DETAIL_INLINE auto operator()(Args&&... args) const {
    return Function(std::forward<Args>(args)...);
  }
};

/// What `skepu::hostOnly` returns: a function for which no kernel is compiled.
template <class F>
struct HostOnly {
  F function;
};

/// A generic function, with the signature that the operands of a call have settled.
template <class F, class R, class... Ps>
struct Typed {
  F function;
};

/// The function of a copy, of a fill, and of a Reduce that is joined to another fold.
template <class T>
struct Identity {
  SKEPU_DETAIL_ON_EITHER_SIDE
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE T operator()(const T& value) const { return value; }
};

/// Stands for a generic function that does not accept a call's arguments. A factory refuses it.
enum class Unsettled {};

template <class F, class R, class... Ps>
struct Signature<Typed<F, R, Ps...>> : KnownSignature<true, R, Ps...> {};
template <auto Function>
struct Signature<Named<Function>> : Signature<std::decay_t<decltype(Function)>> {};
template <class F>
struct Signature<HostOnly<F>> : Signature<F> {};

/// nvcc refuses a plain lambda as a kernel's template argument, and only its name gives it away.
template <class F>
constexpr bool isLambda() {
  const char* name = __PRETTY_FUNCTION__;
  const auto follows = [](const char* text, const char* start) {
    while (*start != '\0' && *text == *start) ++text, ++start;
    return *start == '\0';
  };
  for (; *name != '\0'; ++name) {
    if (follows(name, "<lambda(") || follows(name, "(lambda at") || follows(name, "lambda [")) {
      return true;
    }
  }
  return false;
}

template <class F>
constexpr GpuSupport supportOfKind() {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  if (__nv_is_extended_host_device_lambda_closure_type(F)) return GpuSupport::Ready;
#endif
  if constexpr (!isLambda<F>()) {
    return std::is_pointer_v<F> ? GpuSupport::FunctionPointer : GpuSupport::Ready;
  } else if constexpr (SKEPU_DETAIL_CLANG_CUDA) {  // It compiles any lambda for a GPU.
    return Plain<F> && !mayHoldAddresses<F>() ? GpuSupport::Ready
                                              : GpuSupport::LambdaWithReferences;
  } else {
    return GpuSupport::PlainLambda;
  }
}

/// Whether a function of this kind is fit for a GPU, even if a host compiler builds this file.
template <class F>
inline constexpr GpuSupport kFunctionSupport = supportOfKind<F>();
template <class OnHost, class OnDevice>
inline constexpr GpuSupport kFunctionSupport<Twins<OnHost, OnDevice>> = GpuSupport::Ready;
template <class F>
inline constexpr GpuSupport kFunctionSupport<HostOnly<F>> = GpuSupport::HostOnly;
template <class F, class R, class... Ps>
inline constexpr GpuSupport kFunctionSupport<Typed<F, R, Ps...>> = kFunctionSupport<F>;
template <class S>
inline constexpr GpuSupport kFunctionSupport<std::function<S>> = GpuSupport::HostOnly;

/// Whether a function may hold a reference to a container, and read it although it is not an
/// operand.
template <class F>
inline constexpr bool kMayHoldContainers =
    kFunctionSupport<F> != GpuSupport::Ready && !std::is_empty_v<F> && !std::is_pointer_v<F>;
template <class F>
inline constexpr bool kMayHoldContainers<HostOnly<F>> =
    !std::is_empty_v<F> && !std::is_pointer_v<F>;
template <class F, class R, class... Ps>
inline constexpr bool kMayHoldContainers<Typed<F, R, Ps...>> = kMayHoldContainers<F>;

/// A lambda that is marked `__device__` alone. Its result type cannot be trusted on the host.
template <class F>
constexpr bool isDeviceOnlyLambda() {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  return __nv_is_extended_device_lambda_closure_type(F);
#else
  return false;
#endif
}

}  // namespace detail

/// Passes a function so that it is inlined, and can run on a GPU if it is marked SKEPU_FUNCTION:
///
///     SKEPU_FUNCTION float mult(float a, float b) { return a * b; }
///     auto product = skepu::Map(skepu::fn<mult>);
template <auto Function>
inline constexpr detail::Named<Function> fn{};

/// Keeps a function on the host, so that no CUDA compiler tries to build a kernel from it.
template <class F>
detail::HostOnly<F> hostOnly(F function) {
  return {std::move(function)};
}

}  // namespace skepu
