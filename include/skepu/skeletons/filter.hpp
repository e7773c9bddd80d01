// The Filter skeleton. Under nvcc this includes CUB, so <skepu/skepu.hpp> leaves it out.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/select.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

template <class F>
constexpr bool checkPredicate() {
  if constexpr (!checkMapFunction<F, 1>()) {
    return false;
  } else {
    constexpr bool kIsTest = std::is_convertible_v<typename Signature<F>::Result, bool>;
    static_assert(kIsTest, "skepu::Filter: the function must return whether to keep the element.");
    return kIsTest;
  }
}

template <class Params, class Out, class In, class... Rest>
constexpr bool checkFilterArguments() {
  if constexpr (!checkArguments<Arguments<Params, 0, In, Rest...>::fault()>()) {
    return false;
  } else {
    constexpr bool kFits = std::is_same_v<std::remove_reference_t<Out>, Vector<ElementOf<In>>>;
    static_assert(kFits,
                  "skepu::Filter: the output comes first, and is a Vector of the input's element "
                  "type that is not const.");
    return kFits;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Filter.
template <class F>
class FilterSkeleton : public Skeleton<FilterSkeleton<F>> {
  using Params = Parameters<F, 1>;

 public:
  FilterSkeleton(F predicate, FileOptions options)
      : Skeleton<FilterSkeleton>("Filter", options), predicate_(std::move(predicate)) {}

  /// Returns the output: by reference, unless it is a temporary.
  template <class Out, class... Args>
  Out operator()(Out&& out, Args&&... args) const {
    static_assert(sizeof...(Args) != 0,
                  "skepu::Filter: a call takes an output, and then the input.");
    if constexpr (sizeof...(Args) != 0) {
      if constexpr (checkFilterArguments<Params, Out, Args...>()) {
        runSelect<Params>(this->settings(), predicate_, out, args...);
      }
    }
    return std::forward<Out>(out);
  }

 private:
  friend Skeleton<FilterSkeleton>;
  void callOnSamples(std::size_t size) const {
    using Made = Samples<Params, 0>;
    Made(size, unitStrides<1>()).passTo([&](const std::size_t*, auto&... args) {
      (*this)(Vector<typename Made::template Element<0>>(), args...);
    });
  }

  F predicate_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that keeps the elements for which a function returns true, in their order.
///
///     auto above = skepu::Filter(SKEPU_LAMBDA((float x, float limit) { return x > limit; }));
///     above(out, in, 2.f);  // in = {3, 1, 4, 1}, out = {3, 4}
///
/// A call is `f(out, in, proxied..., uniforms...)`, or has two iterators for `in`. The function is
/// as for `Map<1>`. The Vector `out` is resized, and may be `in`. A call waits until it knows the
/// size, and one that throws leaves `out` as it was.
template <class F>
[[nodiscard]] auto Filter(F predicate, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<F>) {
    return detail::GenericSkeleton(
        "Filter", options, [=]<class... Args>(detail::Types<Args...> call) {
          return Filter(detail::settledFunction<0, 1>(predicate, detail::withoutFirst(call)),
                        options);
        });
  } else if constexpr (detail::checkPredicate<F>()) {
    return detail::FilterSkeleton<F>(std::move(predicate), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
