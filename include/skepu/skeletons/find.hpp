// The Find skeleton: the first position that passes a test.
#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/find.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

template <class F, int Arity>
constexpr bool checkFindFunction() {
  if constexpr (!checkMapFunction<F, Arity>()) {
    return false;
  } else {
    constexpr bool kIsTest = std::is_convertible_v<typename Signature<F>::Result, bool>;
    static_assert(kIsTest, "skepu::Find: the function must return whether the element is a match.");
    return kIsTest;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Find.
template <class F, int Arity>
class FindSkeleton : public Skeleton<FindSkeleton<F, Arity>>,
                     public DefaultSize<FindSkeleton<F, Arity>> {
  using Params = Parameters<F, Arity>;

 public:
  FindSkeleton(F test, FileOptions options)
      : Skeleton<FindSkeleton>("Find", options), test_(std::move(test)) {}

  template <class... Args>
  std::optional<std::size_t> operator()(Args&&... args) const {
    using Matched = Arguments<Params, 0, Args...>;
    if constexpr (checkArguments<Matched::fault()>()) {
      static_assert(!Matched::writesAProxy(std::make_index_sequence<Matched::kOperands>{}),
                    "skepu::Find: a search skips iterations, so it only reads its proxies. Take "
                    "each by const reference, as in const skepu::Vec<T>&.");
      const std::size_t found =
          runFind<Params>(this->settings(), test_, this->defaultExtents(), args...);
      if (found != kNotFound) return found;
    }
    return std::nullopt;
  }

 private:
  friend Skeleton<FindSkeleton>;
  /// The time depends on where a match lies, so the next real call is measured.
  void callOnSamples(std::size_t) const {}

  F test_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that finds the first position at which a function returns true.
///
///     auto find = skepu::Find<1>(SKEPU_LAMBDA((float x, float limit) { return x > limit; }));
///     std::optional<std::size_t> at = find(v, 3.f);  // v = {3, 1, 4, 5}, at = 2
///
/// A call is `f(inputs..., proxied..., uniforms...)`, or has two iterators for the first input. The
/// function and `Arity` are as for Map. The position counts from the call's first element, row by
/// row. The search stops soon after a match, but may call the function on some later elements.
///
/// A call throws ShapeError if an input is shorter than the first.
template <int Arity = detail::kDeducedArity, class F>
[[nodiscard]] auto Find(F test, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F>) {
    return detail::GenericSkeleton(
        "Find", options, [=]<class... Args>(detail::Types<Args...> call) {
          return Find<Arity>(detail::settledFunction<0, Arity>(test, call), options);
        });
  } else if constexpr (detail::checkFindFunction<F, Arity>()) {
    return detail::FindSkeleton<F, Arity>(std::move(test), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
