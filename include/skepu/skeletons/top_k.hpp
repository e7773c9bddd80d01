// The TopK skeleton. Under nvcc this includes CUB, so <skepu/skepu.hpp> leaves it out.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/top_k.hpp"
#include "skepu/skeletons/sort.hpp"

namespace skepu {
namespace detail {

template <class Out, class In>
inline constexpr bool kIsOutputFor =
    kRank<Out> != 0 && !Referent<Out>::kIsConst && std::is_same_v<ElementOf<Out>, ElementOf<In>> &&
    Referent<In>::kDimensions != 0;

template <class Key, class Keys, bool HasOutputs>
constexpr bool checkTopKArguments() {
  constexpr bool kAreKeys = std::is_same_v<ElementOf<Keys>, Key>;
  static_assert(HasOutputs,
                "skepu::TopK: a call is t(out, keys) or t(outKeys, outValues, keys, values). Each "
                "output is a container that is not const, with its input's element type.");
  static_assert(!HasOutputs || kAreKeys,
                "skepu::TopK: the function's parameters must have exactly the keys' type.");
  return HasOutputs && kAreKeys;
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of TopK.
template <class Less>
class TopKSkeleton : public Skeleton<TopKSkeleton<Less>> {
  using Key = KeyOf<Less>;

 public:
  TopKSkeleton(Less less, FileOptions options)
      : Skeleton<TopKSkeleton>("TopK", options), less_(std::move(less)) {}

  /// Both calls return the first output: by reference, unless it is a temporary.
  template <class Out, class Keys>
  Out operator()(Out&& out, Keys&& keys) const {
    if constexpr (checkTopKArguments<Key, Keys, kIsOutputFor<Out, Keys>>()) {
      const Operand outputs[] = {operandOf(out, Role::Whole, true, 1)};
      runTopK<Key, NoValue>(this->settings(), less_, outputs, keys);
    }
    return std::forward<Out>(out);
  }

  template <class OutKeys, class OutValues, class Keys, class Values>
  OutKeys operator()(OutKeys&& outKeys, OutValues&& outValues, Keys&& keys, Values&& values) const {
    constexpr bool kHasOutputs = kIsOutputFor<OutKeys, Keys> && kIsOutputFor<OutValues, Values>;
    if constexpr (checkTopKArguments<Key, Keys, kHasOutputs>()) {
      const Operand outputs[] = {operandOf(outKeys, Role::Whole, true, 1),
                                 operandOf(outValues, Role::Whole, true, 2)};
      runTopK<Key, ElementOf<Values>>(this->settings(), less_, outputs, keys, values);
    }
    return std::forward<OutKeys>(outKeys);
  }

 private:
  friend Skeleton<TopKSkeleton>;
  /// The time depends on how many are wanted, so the next real call is measured.
  void callOnSamples(std::size_t) const {}

  Less less_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that gives the first elements that Sort would, and leaves its input as it is.
///
///     auto largest = skepu::TopK(std::greater<float>());
///     skepu::Vector<float> best(2);
///     largest(best, scores);  // scores = {3, 1, 4, 1}, best = {4, 3}
///
/// A call is `t(out, keys)` or `t(outKeys, outValues, keys, values)`, and fills the outputs. `less`
/// is as for Sort. For few results a call reads the keys about once. It waits for them, and leaves
/// them on the host; so for most of the keys, Sort is quicker.
///
/// A call throws ShapeError, and changes nothing, if the outputs differ in size, have none, or are
/// longer than the keys.
template <class Less>
[[nodiscard]] auto TopK(Less less, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<Less>) {
    return detail::GenericSkeleton("TopK", options, [=]<class... Args>(detail::Types<Args...>) {
      return TopK(detail::settledOrder<detail::ElementOf<detail::ArgumentAt<0, Args...>>>(less),
                  options);
    });
  } else if constexpr (detail::checkOrder<Less>()) {
    return detail::TopKSkeleton<Less>(std::move(less), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
