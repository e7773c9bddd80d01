// The reduce pattern: an operator folds the results of all iterations into one value.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/host/fold.hpp"
#include "skepu/patterns/launch.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold.cuh"
#endif

namespace skepu::detail {

/// The fold of no values.
template <class T>
T emptyFold(const Settings& settings, const Maybe<T>& start) {
  if (start.isSet) return start.get();
  if constexpr (std::is_default_constructible_v<T>) {
    return valueInitialised<T>();
  } else {
    throwEmptyFold(settings);
  }
}

/// Stands for the function of a fold that takes its elements as they are.
struct NoFunction {};

/// Whether a fold's caller gets the value, or a Future of it.
enum class Timing { Now, Async };

template <Timing When, class T>
using FoldResult = std::conditional_t<When == Timing::Async, Future<T>, T>;

template <class Maker, class Bound, class F>
auto valuesToFold(Maker side, const Bound& bound, [[maybe_unused]] const F& function) {
  if constexpr (std::is_same_v<F, NoFunction>) {
    return side.input(bound);
  } else {
    return side.source(bound, function);
  }
}

/// Where a primitive is to leave its folds.
template <Timing When, class Maker, class T>
auto resultsFor([[maybe_unused]] Maker side, const FoldSlots& slots,
                [[maybe_unused]] const Maybe<T>& start) {
  if constexpr (When == Timing::Async) {
    return AsyncResults<T>{static_cast<T*>(slots.values), slots.mailbox, slots.isPending, start};
  } else {
    return side.results(slots);
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// Folds the results of `function` by `op`, after `start` if that is set.
template <class Params, Timing When = Timing::Now, class T, class F, class Op, class... Args>
FoldResult<When, T> runFold(const Settings& settings, const F& function, const Op& op,
                            const Maybe<T>& start, const int* strides, const std::size_t* extents,
                            Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr GpuSupport kSupport =
      Bound::kSupport | kValueSupport<T> | supportFor<Bound::kUniformBytes, F, Op>();
  Bound bound(settings, kSupport, addressesOf(args...), strides, extents);
  noteAddresses(bound.call(), function);
  noteAddresses(bound.call(), op);
  bound.call().remedy = startOverIfSafe();

  const auto fold = [&](const Task& task, const FoldSlots& slots) {
    launch<kSupport>(
        task, SKEPU_DETAIL_PRIMITIVE(host::foldSubtrees<T>, gpu::fold<T>), [&](auto side) {
          return argumentsOf(
              valuesToFold(side, bound, function), side.template foldOperator<T>(settings, op),
              FoldRange{task.lo, task.hi, slots.total}, resultsFor<When>(side, slots, start));
        });
  };
  const auto hostOp = operatorFor<T, Op>(hostOperator(settings, op));
  const auto combine = host::erasedCombine<T>(hostOp);
  Pack<T, 1> result;
  bool hasResult = false;
  if constexpr (When == Timing::Async) {
    PendingValue pending;
    hasResult = driveFold(bound.call(), {sizeof(T), combine}, fold, result.item, &pending);
    if (pending.isSet()) return Future<T>(pending);
  } else {
    hasResult = driveFold(bound.call(), {sizeof(T), combine}, fold, result.item);
  }
  if (bound.call().iterations == 0) return FoldResult<When, T>(emptyFold(settings, start));
  // The tuner has only timed the call, and will drop what it returns.
  if (!hasResult) __builtin_memset(static_cast<void*>(result.item), 0, sizeof(T));
  if (!hasResult || !start.isSet) return FoldResult<When, T>(result.item[0]);
  const T started = host::combine(hostOp, start.get(), result.item[0]);
  if constexpr (kIsSideBySide<Op>) {
    return op.how.whereStarted(started, result.item[0]);
  } else {
    return FoldResult<When, T>(started);
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
