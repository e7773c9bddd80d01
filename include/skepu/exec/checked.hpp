// The form in which a call hands a user function to a primitive: as it is, or under SKEPU_CHECKED
// inside a wrapper that says where a failed check belongs.
#pragma once

#include <cstddef>

#include "skepu/exec/execute.hpp"
#include "skepu/exec/function.hpp"
#include "skepu/runtime/violation.hpp"

#if SKEPU_DETAIL_KERNELS
#include "skepu/cuda/checked.cuh"
#include "skepu/exec/device_function.cuh"
#endif

namespace skepu::detail {

[[noreturn]] void throwFromOperator(const Settings& settings, const Violation& violation);

/// Takes the step before the function's own arguments.
template <class F>
struct CheckedFunction {
  F function;

  template <class... Args>
  SKEPU_DETAIL_INLINE auto operator()(std::size_t step, const Args&... args) const {
    try {
      return function(args...);
    } catch (FailedCheck& failed) {
      failed.violation.step = step;
      throw;
    }
  }
};

/// For a function whose calls are not the steps of the call.
template <class Checked>
struct Stepless {
  Checked checked;

  template <class... Args>
  SKEPU_DETAIL_INLINE auto operator()(const Args&... args) const {
    return checked(Violation::kNoStep, args...);
  }
};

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
inline constexpr bool kTakesStep<CheckedFunction<F>> = true;

// So an emulated device does not queue them, and what they throw reaches the call.
template <class F>
inline constexpr bool kBorrows<CheckedFunction<F>> = true;
template <class Checked>
inline constexpr bool kBorrows<Stepless<Checked>> = true;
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
auto hostStepless(const F& function) {
  if constexpr (SKEPU_DETAIL_IS_CHECKED) {
    return Stepless<decltype(hostFunction(function))>{hostFunction(function)};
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
auto deviceFunction(const Share& share, const F& function) {
  return forKernel<gpu::CheckedFunction>(*share.gpu, function);
}

template <class Op>
auto deviceOperator(const Share& share, const Op& op) {
  return forKernel<gpu::CheckedOperator>(*share.gpu, op);
}

#endif

template <bool OnGpu, class F>
auto functionFor([[maybe_unused]] const Share& share, const F& function) {
  if constexpr (OnGpu) {
    return deviceFunction(share, function);
  } else {
    return hostFunction(function);
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
