// The primitives over all pairs, as a skeleton names them; see run.hpp.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/pairs.hpp"
#include "skepu/exec/pairs.hpp"
#include "skepu/exec/run.hpp"
#include "skepu/host/fold_pairs.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold_pairs.cuh"
#endif

namespace skepu::detail {

template <class T, class Value>
concept Adds = requires(T& sum, const Value& value) {
  sum += value;
};

template <class Result, std::size_t... I, class... Ts>
constexpr bool canAdd(const Fields<std::index_sequence<I...>, Elements<Ts>...>*) {
  return (Adds<Ts, decltype(component<I>(std::declval<Result>()))> && ...);
}

/// Adds a function's result to the old elements. The halves are apart, so that the host's may use a
/// `+=` which a GPU lacks.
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
/// the step first.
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
  noteAddresses(bound.call(), function);
  using Outputs = decltype(bound.outputs(std::declval<Share>()));
  constexpr bool kCanAdd = canAdd<Result>(static_cast<const Outputs*>(nullptr));
  if (adds && !kCanAdd) throwCannotAdd(settings);

  const auto pairsOf = [&](const auto& source, auto) {
    return overPairs<kFirstHorizontal<Params, Vertical>>(source, bound.call().grid.columns());
  };
  const PairOperands counts{kComponents<Result>, Vertical, Params::kElementwise - Vertical};
  executePairs(bound.call(), counts, adds, [&](const Share& share) {
    if (!adds) return storeShare<kSupport>(share, bound, function, pairsOf);
    if constexpr (kCanAdd) {
      storeShare<kSupport>(share, bound, function, [&](const auto& source, auto isOnGpu) {
        return addedTo<decltype(isOnGpu)::value>(bound.outputs(share), pairsOf(source, isOnGpu));
      });
    }
  });
}

template <GpuSupport Support, std::size_t FirstHorizontal, bool ByRows, class T, class Bound,
          class F, class Op>
void foldPairShare(const Share& share, const Bound& bound, const F& function, const Op& op,
                   const Maybe<T>& start) {
  const Call& call = bound.call();
  const PairFolds<T, decltype(bound.outputs(share))> folds{share.lo, share.hi, call.callsInStep,
                                                           bound.outputs(share), start};
#if SKEPU_DETAIL_KERNELS
  if constexpr (Support == GpuSupport::Ready) {
    if (share.gpu != nullptr) {
      const auto source = bound.template source<true>(share, deviceFunction(share, function));
      return gpu::foldPairs<ByRows>(*share.gpu, overPairs<FirstHorizontal>(source, 0),
                                    operatorFor<T, Op>(deviceOperator(share, op)), folds);
    }
  }
#endif
  auto source =
      overPairs<FirstHorizontal>(bound.template source<false>(share, hostFunction(function)), 0);
  auto hostOp = operatorFor<T, Op>(hostOperator(call.settings, op));
  runOnHost<Support, decltype(source), decltype(hostOp)>(
      share, [=](const Team& team) { host::foldPairs<ByRows>(team, source, hostOp, folds); });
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

  // Lines of no pairs, which no primitive needs to see.
  const std::size_t emptyLines = call.callsInStep == 0 ? std::exchange(call.steps, 0) : 0;
  execute(call, [&](const Share& share) {
    constexpr std::size_t kFirst = kFirstHorizontal<Params, Vertical>;
    byRows ? foldPairShare<kSupport, kFirst, true>(share, bound, function, op, start)
           : foldPairShare<kSupport, kFirst, false>(share, bound, function, op, start);
  });
  if (emptyLines == 0) return;
  fillFirst(emptyLines, emptyFold(settings, start), std::make_index_sequence<kComponents<T>>{},
            args...);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
