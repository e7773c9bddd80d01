// The primitives that a skeleton can name. Each hands the shares of a call to the host's loop or to
// the GPU's kernel of the same name; only this file and its run_*.hpp know both.
#pragma once

#include <cstddef>
#include <type_traits>

#include "skepu/exec/binding.hpp"
#include "skepu/exec/checked.hpp"
#include "skepu/exec/execute.hpp"
#include "skepu/exec/function.hpp"
#include "skepu/host/fold.hpp"
#include "skepu/host/for_each.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/fold.cuh"
#include "skepu/cuda/for_each.cuh"
#endif

namespace skepu::detail {
inline namespace SKEPU_DETAIL_COMPILER {

/// What these functions, and uniforms of this size, mean for a GPU in the file being compiled.
template <std::size_t UniformBytes, class... Functions>
constexpr GpuSupport supportFor() {
  // SKEPU_LAMBDA holds its captures twice under nvcc, so this errs on the safe side.
  constexpr bool kFits = (UniformBytes + ... + sizeof(Functions)) <= kMostGpuArgumentBytes;
  return (SKEPU_DETAIL_KERNELS ? GpuSupport::Ready : GpuSupport::HostCompiler) |
         ((kFits ? GpuSupport::Ready : GpuSupport::LargeArguments) | ... |
          kFunctionSupport<Functions>);
}

/// `op` as the operator of a fold of T: itself, or once for each component.
template <class T, class Op, class Half>
auto operatorFor(const Half& half) {
  if constexpr (std::is_same_v<T, typename Signature<Op>::Result>) {
    return half;
  } else {
    return PerComponent<Half>{half};
  }
}

/// Runs `task(team)` for a share that is not on a GPU. An emulated device queues it, as a GPU
/// would, if the call is fit for a GPU and none of the `Nodes` that it holds borrows from the call.
template <GpuSupport Support, class... Nodes, class Task>
void runOnHost(const Share& share, const Task& task) {
  constexpr bool kCanQueue =
      Support <= GpuSupport::HostCompiler && !(kBorrows<Nodes> || ...) && Plain<Task>;
  const HostTask erased{
      &task,
      [](const void* closure, const Team& team) { (*static_cast<const Task*>(closure))(team); },
      kCanQueue ? sizeof(Task) : 0};
  share.emulator != nullptr ? share.emulator->launch(erased) : erased.run(&task, share.team);
}

/// Stores the results of a share's steps. `adapt(source, isOnGpu)` gives the source to read.
template <GpuSupport Support, class Bound, class F, class Adapt>
void storeShare(const Share& share, const Bound& bound, const F& function, const Adapt& adapt) {
#if SKEPU_DETAIL_KERNELS
  if constexpr (Support == GpuSupport::Ready) {
    if (share.gpu != nullptr) {
      const auto source = bound.template source<true>(share, deviceFunction(share, function));
      return gpu::forEach(*share.gpu, adapt(source, std::true_type{}), bound.outputs(share),
                          share.lo, share.hi);
    }
  }
#endif
  auto source =
      adapt(bound.template source<false>(share, hostFunction(function)), std::false_type{});
  runOnHost<Support, decltype(source)>(
      share, [source, outputs = bound.outputs(share), lo = share.lo,
              hi = share.hi](const Team& team) { host::forEach(team, source, outputs, lo, hi); });
}

/// A stride of 1 for each of N operands.
template <std::size_t N>
const int* unitStrides() {
  return []<std::size_t... I>(std::index_sequence<I...>) {
    static constexpr int kOnes[] = {(void(I), 1)...};
    return kOnes;
  }
  (std::make_index_sequence<N>{});
}

/// Stores the result of `function` for each step. `args` has the outputs first. With no result, and
/// so no output, there is one step.
template <class Params, class F, class... Args>
void runForEach(const Settings& settings, const F& function, const int* strides, Args&... args) {
  using Bound = Binding<Params, kComponents<typename Params::Result>, Args...>;
  constexpr GpuSupport kSupport = Bound::kSupport | supportFor<Bound::kUniformBytes, F>();
  Bound bound(settings, kSupport, addressesOf(args...), strides, kOneStep);
  noteAddresses(bound.call(), function);
  bound.call().needsOldOutputs |= kMayHoldContainers<F>;
  execute(bound.call(), [&](const Share& share) {
    storeShare<kSupport>(share, bound, function, [](const auto& source, auto) { return source; });
  });
}

/// The fold of no values.
template <class T>
T emptyFold(const Settings& settings, const Maybe<T>& start) {
  if (start.isSet) return start.get();
  if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else {
    throwEmptyFold(settings);
  }
}

/// Stands for the function of a fold that takes its elements as they are.
struct NoFunction {};

template <GpuSupport Support, class T, class Source, class Op>
void foldOnHost(const Share& share, Source source, Op op, std::size_t total, void* values) {
  runOnHost<Support, Source, Op>(share, [=, lo = share.lo, hi = share.hi](const Team& team) {
    host::foldSubtrees<T>(team, source, op, {lo, hi, total}, values);
  });
}

template <GpuSupport Support, class T, class Source, class Op>
void foldOnHost(const Share& share, Source source, Op op, std::size_t total,
                const AsyncResults<T>& results) {
  runOnHost<Support, Source, Op>(share, [=, lo = share.lo, hi = share.hi](const Team& team) {
    host::foldSubtrees<T>(team, source, op, {lo, hi, total}, results.values);
    if (!results.isWhole) return;
    if (results.start.isSet) {
      construct<T>(results.values, host::combine(op, results.start.get(), *results.values));
    }
    post(results.mailbox, results.values, sizeof(T));
  });
}

/// Whether a fold's caller gets the value, or a Future of it.
enum class Timing { Now, Async };

template <Timing When, class T>
using FoldResult = std::conditional_t<When == Timing::Async, Future<T>, T>;

/// Where a primitive is to leave its folds: in an ordinary call, at `usual`.
template <Timing When, class Usual, class T>
auto resultsFor([[maybe_unused]] Usual usual, [[maybe_unused]] const FoldSlots& slots,
                [[maybe_unused]] const Maybe<T>& start) {
  if constexpr (When == Timing::Async) {
    return AsyncResults<T>{static_cast<T*>(slots.values), slots.mailbox, slots.isPending, start};
  } else {
    return usual;
  }
}

/// Folds the results of `function` by `op`, after `start` if that is set.
template <class Params, Timing When = Timing::Now, class T, class F, class Op, class... Args>
FoldResult<When, T> runFold(const Settings& settings, const F& function, const Op& op,
                            const Maybe<T>& start, const int* strides, const std::size_t* extents,
                            Args&... args) {
  using Bound = Binding<Params, 0, Args...>;
  constexpr bool kMaps = !std::is_same_v<F, NoFunction>;
  constexpr GpuSupport kSupport =
      Bound::kSupport | kValueSupport<T> | supportFor<Bound::kUniformBytes, F, Op>();
  Bound bound(settings, kSupport, addressesOf(args...), strides, extents);
  noteAddresses(bound.call(), function);
  noteAddresses(bound.call(), op);
  const auto hostOp = operatorFor<T, Op>(hostOperator(settings, op));

  const auto foldShare = [&](const Share& share, const FoldSlots& slots) {
    const std::size_t total = slots.total;
#if SKEPU_DETAIL_KERNELS
    if constexpr (kSupport == GpuSupport::Ready) {
      if (share.gpu != nullptr) {
        const auto deviceOp = operatorFor<T, Op>(deviceOperator(share, op));
        const auto results = resultsFor<When>(slots.mailbox, slots, start);
        if constexpr (kMaps) {
          return gpu::fold<T>(*share.gpu,
                              bound.template source<true>(share, deviceFunction(share, function)),
                              deviceOp, {share.lo, share.hi, total}, results);
        } else {
          return gpu::fold<T>(*share.gpu, bound.template input<true>(share), deviceOp,
                              {share.lo, share.hi, total}, results);
        }
      }
    }
#endif
    const auto values = resultsFor<When>(slots.values, slots, start);
    if constexpr (kMaps) {
      foldOnHost<kSupport, T>(share, bound.template source<false>(share, hostFunction(function)),
                              hostOp, total, values);
    } else {
      foldOnHost<kSupport, T>(share, bound.template input<false>(share), hostOp, total, values);
    }
  };
  Pack<T, 1> result;
  const auto combine = host::erasedCombine<T>(hostOp);
  if constexpr (When == Timing::Async) {
    PendingValue pending;
    executeFold(bound.call(), {sizeof(T), combine}, foldShare, result.item, &pending);
    if (pending.isSet()) return Future<T>(pending);
  } else {
    executeFold(bound.call(), {sizeof(T), combine}, foldShare, result.item);
  }
  if (bound.call().steps == 0) return FoldResult<When, T>(emptyFold(settings, start));
  return FoldResult<When, T>(start.isSet ? host::combine(hostOp, start.get(), result.item[0])
                                         : result.item[0]);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
