// A kernel's functions under SKEPU_CHECKED, and the start of a kernel, which prepares their checks.
#pragma once

#include <cstddef>

#include "skepu/core/source.hpp"
#include "skepu/cuda/launch.cuh"
#include "skepu/runtime/kernel_checks.cuh"

namespace skepu::detail::gpu {

static_assert(kBlock <= BlockChecks::kThreads);

/// A scope guard that records that the thread is no longer in any iteration.
struct EndOfIteration {
  __device__ __forceinline__ ~EndOfIteration() {
    blockChecks().iterationOf[threadIdx.x] = Violation::kNoIteration;
  }
};

/// A user function that takes the iteration before its own arguments, and records it for the report
/// of a failed check.
template <class F>
struct CheckedFunction {
  F function;
  ViolationRecord* record;

  template <class... Args>
  __device__ __forceinline__ auto operator()(std::size_t iteration, const Args&... args) const {
    blockChecks().iterationOf[threadIdx.x] = iteration;
    const EndOfIteration end;
    return function(args...);
  }
};

/// An operator that is skipped once a check has failed, so that it never sees the undefined value
/// that the failed thread leaves.
template <class Op>
struct CheckedOperator {
  Op op;
  ViolationRecord* record;

  template <class T>
  __device__ __forceinline__ T operator()(const T& left, const T& right) const {
    return blockChecks().isSpoilt != 0 ? left : op(left, right);
  }
};

template <class Op>
inline constexpr bool kIsChecked = false;
template <class Op>
inline constexpr bool kIsChecked<CheckedOperator<Op>> = true;
template <class Op>
inline constexpr bool kIsChecked<PerComponent<Op>> = kIsChecked<Op>;

template <class Unchecked>
__device__ __forceinline__ void openChecksOf(const Unchecked&) {}

template <class F>
__device__ __forceinline__ void openChecksOf(const CheckedFunction<F>& function) {
  openChecks(function.record);
}

template <class Op>
__device__ __forceinline__ void openChecksOf(const CheckedOperator<Op>& op) {
  openChecks(op.record);
}

template <class Op>
__device__ __forceinline__ void openChecksOf(const PerComponent<Op>& each) {
  gpu::openChecksOf(each.op);
}

template <class Result, class Function, std::size_t... I, class... Arguments>
__device__ __forceinline__ void openChecksOf(
    const Apply<Result, Function, Fields<std::index_sequence<I...>, Arguments...>>& node) {
  gpu::openChecksOf(node.function);
  (gpu::openChecksOf(field<I>(node.arguments)), ...);
}

/// For a thread that waits for another block: whether a failed check may have stopped that one.
template <class Unchecked>
__device__ __forceinline__ bool mustGiveUp(const Unchecked&) {
  return false;
}

template <class Op>
__device__ __forceinline__ bool mustGiveUp(const CheckedOperator<Op>& op) {
  if (*static_cast<const volatile unsigned long long*>(&op.record->claim) == 0) return false;
  blockChecks().isSpoilt = 1;
  return true;
}

/// Every thread of every kernel calls this before it touches global memory or returns. `function`
/// is the kernel's operator if it has one, and otherwise its source.
template <class F>
__device__ __forceinline__ void beginKernel(const F& function) {
  awaitEarlierKernels();
  gpu::openChecksOf(function);
}

}  // namespace skepu::detail::gpu

// nvcc 12.1 mistranslates a variable template's specialisation that has a qualified name.
namespace skepu::detail {

template <class F>
inline constexpr bool kTakesIteration<gpu::CheckedFunction<F>> = true;

}  // namespace skepu::detail
