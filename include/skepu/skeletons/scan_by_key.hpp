// The ScanByKey skeleton: scans each run of equal keys.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/skeletons/reduce_by_key.hpp"
#include "skepu/skeletons/scan.hpp"

namespace skepu {
namespace detail {

template <class T, class Out, class Keys, class Values>
constexpr bool checkScanByKeyArguments() {
  if constexpr (!checkKeys<Keys>()) {
    return false;
  } else {
    constexpr bool kHasGaps = kAxesOfBlock<Out> >= 2;
    static_assert(
        !kHasGaps,
        "skepu::ScanByKey: the output cannot be a block of a Matrix or a tensor. Scan into "
        "a Vector, and copy that with a Map.");
    using Matched = Arguments<KeyedParameters<ElementOf<Keys>, T>, 1, Out, Keys, Values>;
    return checkArguments < kHasGaps ? ArgumentFault::Reported : Matched::fault() > ();
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of ScanByKey.
template <class Op>
class ScanByKeySkeleton : public ScanBase<ScanByKeySkeleton<Op>, typename Signature<Op>::Result> {
  using T = typename Signature<Op>::Result;

 public:
  ScanByKeySkeleton(Op op, FileOptions options)
      : ScanBase<ScanByKeySkeleton, T>("ScanByKey", options), op_(std::move(op)) {}

  /// Returns the output: by reference, unless it is an iterator or a temporary.
  template <class Out, class Keys, class Values>
  std::conditional_t<kIsIterator<Out>, std::remove_cvref_t<Out>, Out> operator()(
      Out&& out, Keys&& keys, Values&& values) const {
    if constexpr (checkScanByKeyArguments<T, Out, Keys, Values>()) {
      runScanByKey<ElementOf<Keys>>(this->settings(), op_, this->form(), out, keys, values);
    }
    return std::forward<Out>(out);
  }

 private:
  friend Skeleton<ScanByKeySkeleton>;
  void callOnSamples(std::size_t size) const {
    (*this)(Vector<T>(size, sampleValue<T>()), sampleKeys(size), Vector<T>(size, sampleValue<T>()));
  }

  Op op_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that computes running totals, which start afresh with each run of equal
/// neighbouring keys.
///
///     auto runningSums = skepu::ScanByKey(std::plus<float>());
///     runningSums(out, keys, values);
///     // keys = {7, 7, 2, 7}, values = {1, 2, 3, 4}: out = {1, 3, 3, 4}
///
/// `op` and the setters are as for Scan, and each run's results have the bits of a Scan over it.
/// Keys are compared by `==`. `out` may be either input.
///
/// A call throws ShapeError, and changes nothing, if an input is shorter than `out`, or `out` has
/// no size.
template <class Op>
[[nodiscard]] auto ScanByKey(Op op, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<Op>) {
    return detail::GenericSkeleton(
        "ScanByKey", options, [=]<class... Args>(detail::Types<Args...>) {
          return ScanByKey(detail::settledOperator<detail::LastElement<Args...>>(op), options);
        });
  } else if constexpr (detail::checkOperator<Op>()) {
    return detail::ScanByKeySkeleton<Op>(std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
