// The patterns over all pairs of two sets of vectors: a result for each pair, or a fold of each row
// or column of those. The operands are the outputs, the vertical inputs, the horizontal ones, and
// the proxies.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/pairs.hpp"
#include "skepu/host/fold_pairs.hpp"
#include "skepu/patterns/for_each.hpp"
#include "skepu/patterns/reduce.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_pairs.cuh"
#endif

namespace skepu::detail {

/// How many operands of each kind a call has.
struct PairOperands {
  std::size_t outputs, vertical, horizontal;
};

/// Lays out a call with an iteration for each element of its first output, a matrix, and runs it as
/// `drive` does. `adds` says that the iterations read the outputs too.
void drivePairs(Call& call, const PairOperands& counts, bool adds, ComputeTask compute);

/// Lays out a call with an iteration for each row of the pairs, or each column.
/// `call.callsPerIteration` is then their length. `extents` has the rows and the columns of a side
/// without an input.
void layOutPairFolds(Call& call, const PairOperands& counts, bool byRows,
                     const std::size_t* extents);

[[noreturn]] void throwCannotAdd(const Settings& settings);

template <class T, class Value>
concept Adds = requires(T& sum, const Value& value) {
  sum += value;
};

template <class Result, std::size_t... I, class... Ts>
constexpr bool canAdd(const Fields<std::index_sequence<I...>, Elements<Ts>...>*) {
  return (Adds<Ts, decltype(component<I>(std::declval<Result>()))> && ...);
}

/// Adds a function's result to the old elements. The GPU has its own specialisation, so that the
/// host may use a `+=` which a GPU lacks.
template <bool IsOnGpu, std::size_t... I>
struct AddToOld {
  template <class Result, class... Ts>
  SKEPU_DETAIL_INLINE multiple<Ts...> operator()(const Result& result, Ts... sums) const {
    ((sums += component<I>(result)), ...);
    return {sums...};
  }
};

#if SKEPU_DETAIL_KERNELS
template <std::size_t... I>
struct AddToOld<true, I...> {
  template <class Result, class... Ts>
  SKEPU_DETAIL_DEVICE multiple<Ts...> operator()(const Result& result, Ts... sums) const {
    ((sums += component<I>(result)), ...);  // An error here? Mark the += SKEPU_FUNCTION.
    return {sums...};
  }
};
#endif

template <bool IsOnGpu, class Source, std::size_t... I, class... Ts>
auto addedTo(const Fields<std::index_sequence<I...>, Elements<Ts>...>& outputs,
             const Source& source) {
  return Apply<multiple<Ts...>, AddToOld<IsOnGpu, I...>, Record<Source, Elements<const Ts>...>>{
      {}, {{source}, {{field<I>(outputs).data, 1}}...}};
}

inline namespace SKEPU_DETAIL_COMPILER {

/// The position, among a source's leaves, of the first horizontal input. A checked function takes
/// the iteration first.
template <class Params, std::size_t Vertical>
inline constexpr std::size_t kFirstHorizontal =
    (SKEPU_DETAIL_IS_CHECKED ? 1 : 0) + Params::kImplicit + Vertical;

/// Stores the result of `function` for each pair, or adds it. `args` has the outputs first.
template <class Params, std::size_t Vertical, class F, class... Args>
void runPairs(const Settings& settings, const F& function, bool adds, Args&... args) {
  using Result = typename Params::Result;
  using Bound = Binding<Params, kComponents<Result>, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...));
  bound.call().needsOldOutputs = kMayHoldContainers<F>;
  bound.call().remedy = startOverIfSafe();
  noteAddresses(bound.call(), function);
  using Outputs = decltype(bound.outputs(std::declval<Task>()));
  constexpr bool kCanAdd = canAdd<Result>(static_cast<const Outputs*>(nullptr));
  if (adds && !kCanAdd) throwCannotAdd(settings);

  const auto pairsOf = [&](auto side) {
    return overPairs<kFirstHorizontal<Params, Vertical>>(side.source(bound, function),
                                                         bound.call().grid.columns());
  };
  const auto forEach = SKEPU_DETAIL_PRIMITIVE(host::forEach, gpu::forEach);
  const PairOperands counts{kComponents<Result>, Vertical, Params::kElementwise - Vertical};
  drivePairs(bound.call(), counts, adds, [&](const Task& task) {
    const Outputs outputs = bound.outputs(task);
    if (!adds) {
      launch<kSupport>(task, forEach, [&](auto side) {
        return argumentsOf(pairsOf(side), outputs, task.lo, task.hi);
      });
    } else if constexpr (kCanAdd) {
      launch<kSupport>(task, forEach, [&](auto side) {
        return argumentsOf(addedTo<decltype(side)::kIsGpu>(outputs, pairsOf(side)), outputs,
                           task.lo, task.hi);
      });
    }
  });
}

template <GpuSupport Support, std::size_t FirstHorizontal, bool ByRows, class T, class Bound,
          class F, class Op>
void foldPairsOf(const Task& task, const Bound& bound, const F& function, const Op& op,
                 const Maybe<T>& start) {
  const Call& call = bound.call();
  const PairFolds<T, decltype(bound.outputs(task))> folds{task.lo, task.hi, call.callsPerIteration,
                                                          bound.outputs(task), start};
  launch<Support>(task, SKEPU_DETAIL_PRIMITIVE(host::foldPairs<ByRows>, gpu::foldPairs<ByRows>),
                  [&](auto side) {
                    return argumentsOf(overPairs<FirstHorizontal>(side.source(bound, function), 0),
                                       side.template foldOperator<T>(call.settings, op), folds);
                  });
}

template <class T, std::size_t... I, class... Args>
void fillFirst(std::size_t count, const T& value, std::index_sequence<I...>, Args&... args) {
  const auto addresses = addressesOf(args...);
  const auto fill = [&]<class E>(Vector<E>& out, const auto& given) {
    for (E& element : Internals::write(out).first(count)) construct<E>(&element, given);
  };
  (fill(*field<I>(addresses), component<I>(value)), ...);
}

/// Folds each row of the pairs, or each column, by `op`. `Params::Result` is the operator's type.
template <class Params, std::size_t Vertical, class T, class F, class Op, class... Args>
void runFoldPairs(const Settings& settings, const F& function, const Op& op, const Maybe<T>& start,
                  bool byRows, const std::size_t* extents, Args&... args) {
  using Bound = Binding<Params, kComponents<T>, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F, Op>();
  Bound bound(settings, kSupport, addressesOf(args...));
  Call& call = bound.call();
  call.needsOldOutputs = kMayHoldContainers<F>;
  noteAddresses(call, function);
  noteAddresses(call, op);
  layOutPairFolds(call, {kComponents<T>, Vertical, Params::kElementwise - Vertical}, byRows,
                  extents);

  // If the rows or columns have no pairs, no primitive runs, and the outputs are filled below.
  const std::size_t emptyLines =
      call.callsPerIteration == 0 ? std::exchange(call.iterations, 0) : 0;
  drive(call, [&](const Task& task) {
    constexpr std::size_t kFirst = kFirstHorizontal<Params, Vertical>;
    byRows ? foldPairsOf<kSupport, kFirst, true>(task, bound, function, op, start)
           : foldPairsOf<kSupport, kFirst, false>(task, bound, function, op, start);
  });
  if (emptyLines == 0) return;
  fillFirst(emptyLines, emptyFold(settings, start), std::make_index_sequence<kComponents<T>>{},
            args...);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
