// The form in which a call hands a user function to a primitive: as it is, or under SKEPU_CHECKED
// inside a wrapper that says in which iteration, or operator, a bounds check failed.
#pragma once

#include <cstddef>

#include "skepu/bind/host_function.hpp"
#include "skepu/exec/call/task.hpp"
#include "skepu/runtime/violation.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/bind/device_function.cuh"
#include "skepu/cuda/checked.cuh"
#endif

namespace skepu::detail {

/// Wraps a user function so that a failed check records its iteration. It takes the iteration
/// before the function's own arguments.
template <class F>
struct CheckedFunction {
  F function;

  template <class... Args>
  SKEPU_DETAIL_INLINE auto operator()(std::size_t iteration, const Args&... args) const {
    try {
      return function(args...);
    } catch (FailedCheck& failed) {
      failed.violation.iteration = iteration;
      throw;
    }
  }
};

/// Wraps a CheckedFunction that is not called once for each iteration, such as a sort's comparison.
/// A failed check then names no iteration.
template <class Checked>
struct Unnumbered {
  Checked checked;

  template <class... Args>
  SKEPU_DETAIL_INLINE auto operator()(const Args&... args) const {
    return checked(Violation::kNoIteration, args...);
  }
};

/// Wraps a fold's operator, and turns a failed check inside it into a ShapeError.
template <class Op>
struct CheckedOperator {
  Op op;
  const Settings* settings;

  template <class T>
  SKEPU_DETAIL_INLINE T operator()(const T& left, const T& right) const {
    try {
      return op(left, right);
    } catch (const FailedCheck& failed) {
      throwFromOperator(*settings, failed.violation);
    }
  }
};

template <class F>
inline constexpr bool kTakesIteration<CheckedFunction<F>> = true;

// These wrappers count as borrowing, so that an emulated device runs them at once instead of
// queueing them, and their exceptions reach the caller.
template <class F>
inline constexpr bool kBorrows<CheckedFunction<F>> = true;
template <class Checked>
inline constexpr bool kBorrows<Unnumbered<Checked>> = true;
template <class Op>
inline constexpr bool kBorrows<CheckedOperator<Op>> = true;

inline namespace SKEPU_DETAIL_COMPILER {

template <class F>
auto hostFunction(const F& function) {
  if constexpr (SKEPU_DETAIL_IS_CHECKED) {
    return CheckedFunction<decltype(detail::onHost(function))>{detail::onHost(function)};
  } else {
    return detail::onHost(function);
  }
}

template <class F>
auto hostUnnumbered(const F& function) {
  if constexpr (SKEPU_DETAIL_IS_CHECKED) {
    return Unnumbered<decltype(hostFunction(function))>{hostFunction(function)};
  } else {
    return hostFunction(function);
  }
}

template <class Op>
auto hostOperator([[maybe_unused]] const Settings& settings, const Op& op) {
  if constexpr (SKEPU_DETAIL_IS_CHECKED) {
    return CheckedOperator<decltype(detail::onHost(op))>{detail::onHost(op), &settings};
  } else {
    return detail::onHost(op);
  }
}

#if SKEPU_DETAIL_KERNELS

template <template <class> class Checked, class F>
auto forKernel([[maybe_unused]] Workspace& workspace, const F& function) {
  if constexpr (SKEPU_DETAIL_IS_CHECKED) {
    return Checked<decltype(onDevice(function))>{onDevice(function), workspace.violationRecord()};
  } else {
    return onDevice(function);
  }
}

template <class F>
auto deviceFunction(const Task& task, const F& function) {
  return forKernel<gpu::CheckedFunction>(*task.gpu, function);
}

template <class Op>
auto deviceOperator(const Task& task, const Op& op) {
  return forKernel<gpu::CheckedOperator>(*task.gpu, op);
}

#endif

template <bool OnGpu, class F>
auto functionFor([[maybe_unused]] const Task& task, const F& function) {
  if constexpr (OnGpu) {
    return deviceFunction(task, function);
  } else {
    return hostFunction(function);
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
