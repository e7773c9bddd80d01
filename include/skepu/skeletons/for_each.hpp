// The ForEach skeleton: runs a function that acts through its proxies, once for each element.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/for_each.hpp"
#include "skepu/runtime/atomic.hpp"
#include "skepu/skeletons/skeleton.hpp"

namespace skepu {
namespace detail {

template <class F, int Arity>
constexpr bool checkForEachFunction() {
  if constexpr (!checkMapFunction<F, Arity, true>()) {
    return false;
  } else {
    constexpr bool kIsVoid = std::is_void_v<typename Signature<F>::Result>;
    static_assert(kIsVoid,
                  "skepu::ForEach: the function returns nothing. To store its results, use Map.");
    return kIsVoid;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of ForEach.
template <class F, int Arity>
class ForEachSkeleton : public Skeleton<ForEachSkeleton<F, Arity>>,
                        public DefaultSize<ForEachSkeleton<F, Arity>> {
  using Params = Parameters<F, Arity>;

 public:
  ForEachSkeleton(F function, FileOptions options)
      : Skeleton<ForEachSkeleton>("ForEach", options), function_(std::move(function)) {}

  template <class... Args>
  void operator()(Args&&... args) const {
    if constexpr (checkArguments<Arguments<Params, 0, Args...>::fault()>()) {
      runForEach<Params>(this->settings(), function_, unitStrides<Params::kElementwise + 1>(),
                         this->defaultExtents(), args...);
    }
  }

 private:
  friend Skeleton<ForEachSkeleton>;
  /// The function acts through proxies, which cannot be made up, so the next real call is measured.
  void callOnSamples(std::size_t) const {}

  F function_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that runs a function once for each element, for what it writes through proxies.
///
///     auto relax = skepu::ForEach(SKEPU_LAMBDA((Edge e, skepu::Vec<int> label) {
///       skepu::atomic::min(label(e.to), skepu::atomic::load(label(e.from)));
///     }));
///     relax(edges, labels);
///
/// A call is `e(inputs..., proxied..., uniforms...)`, or has two iterators for the first input. The
/// function returns nothing, and is otherwise as for Map. With arity 0, `setDefaultSize` gives the
/// iterations. They run in any order and at once, so those that share an element need the functions
/// of `skepu::atomic`. A call that writes a whole container runs on one device and one rank.
///
/// A call throws ShapeError, and changes nothing, if an input is shorter than the first.
/// @see Scatter, whose results do not depend on the order, and which uses all devices and ranks.
template <int Arity = detail::kDeducedArity, class F>
[[nodiscard]] auto ForEach(F function, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::checkForEachFunction<F, Arity>()) {
    return detail::ForEachSkeleton<F, Arity>(std::move(function), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
