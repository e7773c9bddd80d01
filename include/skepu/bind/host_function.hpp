// The host's wrapper for each kind of user function.
#pragma once

#include <type_traits>

#include "skepu/bind/by_reference.hpp"
#include "skepu/bind/combined.hpp"
#include "skepu/bind/function.hpp"
#include "skepu/core/source.hpp"

namespace skepu::detail {

/// A small plain value is copied into the host's loops, where the compiler can keep it in
/// registers.
template <class T>
inline constexpr bool kIsCheapToCopy = Plain<T> && sizeof(T) <= 256;

/// Calls a user function on the host. An `operator()` that is not `const` gets a fresh copy of its
/// object at each iteration, so that iterations cannot race.
template <class Result, class F, bool IsConst>
class HostCall {
 public:
  explicit HostCall(const F& function) : held_(hold(function)) {}

  template <class... Args>
  SKEPU_DETAIL_INLINE Result operator()(const Args&... args) const {
    if constexpr (IsConst) {
      return function()(asArgument(args)...);
    } else {
      F copy = function();
      return copy(asArgument(args)...);
    }
  }

 private:
  using Held = std::conditional_t<kIsCheapToCopy<F>, F, const F*>;

  static Held hold(const F& function) {
    if constexpr (kIsCheapToCopy<F>) {
      return function;
    } else {
      return &function;
    }
  }

  const F& function() const {
    if constexpr (kIsCheapToCopy<F>) {
      return held_;
    } else {
      return *held_;
    }
  }

  Held held_;
};

template <class Result, class F, bool IsConst>
inline constexpr bool kBorrows<HostCall<Result, F, IsConst>> = !kIsCheapToCopy<F>;

template <class Result, class F, bool IsConst>
inline constexpr bool kIsIndirect<HostCall<Result, F, IsConst>> = std::is_pointer_v<F>;

// `hostForm` is the object that the host calls.

template <class F>
const F& hostForm(const F& function) {
  return function;
}

template <class OnHost, class OnDevice>
const OnHost& hostForm(const Twins<OnHost, OnDevice>& function) {
  return function;
}

template <class F, class R, class... Ps>
const auto& hostForm(const Typed<F, R, Ps...>& typed) {
  return hostForm(typed.function);
}

template <class F>
const auto& hostForm(const HostOnly<F>& wrapped) {
  return hostForm(wrapped.function);
}

template <class F>
auto onHost(const F& function) {
  using Sig = Signature<F>;
  using Called = std::remove_cvref_t<decltype(hostForm(function))>;
  return acceptingConst<Sig>(
      HostCall<typename Sig::Result, Called, Sig::kIsConst>(hostForm(function)));
}

template <class How, class First, class Second>
auto onHost(const Combined<How, First, Second>& function) {
  return combined(function.how, onHost(function.first), onHost(function.second));
}

}  // namespace skepu::detail
