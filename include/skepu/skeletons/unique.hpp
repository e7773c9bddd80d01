// The Unique skeleton. Under nvcc this includes CUB, so <skepu/skepu.hpp> leaves it out.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/unique.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

/// Stands for `==` until a call gives the keys' type.
struct ByEqualsSign {};

template <class Equal, class Out, class In, class... Rest>
constexpr bool checkUniqueArguments() {
  using K = ElementOf<In>;
  constexpr bool kFits =
      !std::is_void_v<K> && std::is_same_v<std::remove_reference_t<Out>, Vector<K>>;
  static_assert(kFits,
                "skepu::Unique: a call takes a Vector of the input's element type that is not "
                "const, and then the input.");
  if constexpr (!kFits) {
    return false;
  } else if constexpr (!checkArguments<Arguments<ValueParameters<K>, 0, In, Rest...>::fault()>()) {
    return false;
  } else {
    constexpr bool kHasEqualsSign = requires(const K& a, const K& b) { !(a == b); };
    constexpr bool kCompares =
        std::is_same_v<Equal, ByEqualsSign>
            ? kHasEqualsSign
            : std::is_invocable_r_v<bool, HostFormOf<Equal>, const K&, const K&>;
    static_assert(kCompares,
                  "skepu::Unique: the function must take two elements, and return whether they are "
                  "equal. With no function, they need an operator==, marked SKEPU_FUNCTION.");
    return kCompares;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Unique.
template <class Equal>
class UniqueSkeleton : public Skeleton<UniqueSkeleton<Equal>> {
 public:
  UniqueSkeleton(Equal equal, FileOptions options)
      : Skeleton<UniqueSkeleton>("Unique", options), equal_(std::move(equal)) {}

  /// Returns the output: by reference, unless it is a temporary.
  template <class Out, class In, class... Last>
  Out operator()(Out&& out, In&& in, Last&&... last) const {
    if constexpr (checkUniqueArguments<Equal, Out, In, Last...>()) {
      runUnique(this->settings(), settled<ElementOf<In>>(), out, in, last...);
    }
    return std::forward<Out>(out);
  }

 private:
  template <class K>
  auto settled() const {
    if constexpr (std::is_same_v<Equal, ByEqualsSign>) {
      return EqualKeys<K>();
    } else if constexpr (Generic<Equal>) {
      return Typed<Equal, bool, const K&, const K&>{equal_};
    } else {
      return equal_;
    }
  }

  friend Skeleton<UniqueSkeleton>;
  /// Only a call tells the elements' type, so the next real one is measured.
  void callOnSamples(std::size_t) const {}

  Equal equal_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that keeps the first of each run of equal neighbouring elements.
///
///     auto unique = skepu::Unique();
///     unique(out, in);  // in = {7, 7, 2, 7}, out = {7, 2, 7}
///
/// A call is `u(out, in)`, or has two iterators for `in`. Each element is compared with the one
/// before it in `in`, by `equal(before, element)` or else by `==`. The Vector `out` is resized, and
/// may be `in`. A call waits until it knows the size, and one that throws leaves `out` as it was.
/// @see Sort, to make equal elements neighbours.
template <class Equal = detail::ByEqualsSign>
[[nodiscard]] auto Unique(Equal equal = {},
                          detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  return detail::UniqueSkeleton<Equal>(std::move(equal), options);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
