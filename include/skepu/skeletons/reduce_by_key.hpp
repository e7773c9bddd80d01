// The ReduceByKey skeleton: folds each run of equal keys.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/patterns/by_key.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

template <class Keys>
constexpr bool checkKeys() {
  using K = ElementOf<Keys>;
  using Key = std::add_lvalue_reference_t<const K>;
  constexpr bool kCompares = requires(Key a, Key b) { !(a == b); };
  static_assert(!std::is_void_v<K>, "skepu: the keys are a skepu container or iterator, or lazy.");
  static_assert(std::is_void_v<K> || kCompares,
                "skepu: the keys need an operator==, marked SKEPU_FUNCTION.");
  return kCompares;
}

template <class T, class OutKeys, class OutValues, class Keys, class Values>
constexpr bool checkKeyedArguments() {
  using K = ElementOf<Keys>;
  if constexpr (!checkKeys<Keys>()) {
    return false;
  } else if constexpr (!checkArguments<
                           Arguments<KeyedParameters<K, T>, 0, Keys, Values>::fault()>()) {
    return false;
  } else {
    constexpr bool kFit = std::is_same_v<std::remove_reference_t<OutKeys>, Vector<K>> &&
                          std::is_same_v<std::remove_reference_t<OutValues>, Vector<T>>;
    static_assert(kFit,
                  "skepu::ReduceByKey: the outputs come first, and are a Vector of the keys' type "
                  "and a Vector of the operator's, neither const.");
    return kFit;
  }
}

/// Keys in short runs, for `tune`.
inline Vector<unsigned> sampleKeys(std::size_t size) {
  constexpr std::size_t kRun = 20;
  Vector<unsigned> keys(size);
  std::size_t position = 0;
  for (unsigned& key : keys.write()) key = static_cast<unsigned>(position++ / kRun);
  return keys;
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of ReduceByKey.
template <class Op>
class ReduceByKeySkeleton : public Skeleton<ReduceByKeySkeleton<Op>> {
  using T = typename Signature<Op>::Result;

 public:
  ReduceByKeySkeleton(Op op, FileOptions options)
      : Skeleton<ReduceByKeySkeleton>("ReduceByKey", options), op_(std::move(op)) {}

  /// Returns the folds: by reference, unless they are a temporary.
  template <class OutKeys, class OutValues, class Keys, class Values>
  OutValues operator()(OutKeys&& outKeys, OutValues&& outValues, Keys&& keys,
                       Values&& values) const {
    if constexpr (checkKeyedArguments<T, OutKeys, OutValues, Keys, Values>()) {
      runFoldByKey(this->settings(), op_, outKeys, outValues, keys, values);
    }
    return std::forward<OutValues>(outValues);
  }

 private:
  friend Skeleton<ReduceByKeySkeleton>;
  void callOnSamples(std::size_t size) const {
    (*this)(Vector<unsigned>(), Vector<T>(), sampleKeys(size), Vector<T>(size, sampleValue<T>()));
  }

  Op op_;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that folds the values of each run of equal neighbouring keys.
///
///     auto sums = skepu::ReduceByKey(std::plus<float>());
///     sums(outKeys, outValues, keys, values);
///     // keys = {7, 7, 2, 7}, values = {1, 2, 3, 4}: outKeys = {7, 2, 7}, outValues = {3, 3, 4}
///
/// `op` is as for Reduce, and each result has the bits of a Reduce over that run. Keys are compared
/// by `==`. The two outputs are resized, and may be the inputs. A call waits until it knows their
/// size.
///
/// A call that throws leaves the outputs as they were. It throws ShapeError if there are fewer
/// values than keys.
/// @see Sort, to make equal keys neighbours.
template <class Op>
[[nodiscard]] auto ReduceByKey(Op op, detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::Generic<Op>) {
    return detail::GenericSkeleton(
        "ReduceByKey", options, [=]<class... Args>(detail::Types<Args...>) {
          return ReduceByKey(detail::settledOperator<detail::LastElement<Args...>>(op), options);
        });
  } else if constexpr (detail::checkOperator<Op>()) {
    return detail::ReduceByKeySkeleton<Op>(std::move(op), options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
