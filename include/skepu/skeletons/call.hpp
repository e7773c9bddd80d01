// The Call skeleton: runs a function once on a back end.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/patterns/for_each.hpp"
#include "skepu/skeletons/skeleton.hpp"

namespace skepu {
namespace detail {

template <class F>
constexpr bool checkCallFunction() {
  if constexpr (!checkMapFunction<F, 0, true>()) {
    return false;
  } else {
    using Params = Parameters<F, 0>;
    constexpr bool kHasIterations =
        Params::kImplicit != 0 ||
        takesALine(static_cast<const typename Signature<F>::Parameters*>(nullptr));
    constexpr bool kIsPlain = Storable<typename Params::Result>;
    static_assert(!kHasIterations,
                  "skepu::Call: the function takes whole-container proxies, then uniforms. For an "
                  "index, a Random, a MatRow or a MatCol, use Map.");
    static_assert(kHasIterations || kIsPlain,
                  "skepu::Call: the result is copied as bytes, so it must be void, a number or a "
                  "plain struct. Write anything larger through a proxy.");
    return !kHasIterations && kIsPlain;
  }
}

/// The operator of a fold of one value, which is never applied.
template <class T>
struct KeepLeft {
  SKEPU_FUNCTION T operator()(const T& left, const T&) const { return left; }
};

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Call. It runs as a fold of one iteration if the function has a result, and
/// otherwise as a for-each of one, which need not wait.
template <class F>
class CallSkeleton : public Skeleton<CallSkeleton<F>> {
  using Params = Parameters<F, 0>;
  using Result = typename Signature<F>::Result;

 public:
  CallSkeleton(F function, FileOptions options)
      : Skeleton<CallSkeleton>("Call", options), function_(std::move(function)) {}

  template <class... Args>
  Result operator()(Args&&... args) const {
    if constexpr (!checkArguments<Arguments<Params, 0, Args...>::fault()>()) {
      __builtin_unreachable();
    } else if constexpr (std::is_void_v<Result>) {
      runForEach<Params>(this->settings(), function_, nullptr, kOneIteration, args...);
    } else {
      return runFold<Params>(this->settings(), function_, KeepLeft<Result>(), Maybe<Result>(),
                             nullptr, kOneIteration, args...);
    }
  }

 private:
  friend Skeleton<CallSkeleton>;
  void callOnSamples(std::size_t size) const {
    Samples<Params, 0>(size, nullptr).passTo([&](const std::size_t*, auto&... args) {
      (*this)(args...);
    });
  }

  F function_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that runs a function once, on one thread of the back end. It suits small serial
/// work on data that should stay on a GPU.
///
///     auto pin = skepu::Call(SKEPU_LAMBDA((skepu::Vec<float> v, float edge) { v(0) = edge; }));
///     pin(temperatures, 100.f);
///
/// A call is `c(proxied..., uniforms...)`, and returns the function's result. If that is `void`, a
/// call on a GPU returns once it is queued.
template <class F>
[[nodiscard]] auto Call(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::checkCallFunction<F>()) {
    return detail::CallSkeleton<F>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu
