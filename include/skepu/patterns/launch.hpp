// The only branch between host code and GPU code. A pattern names its primitive on both sides, and
// says how to make the primitive's arguments for either:
//
//     launch<kSupport>(task, SKEPU_DETAIL_PRIMITIVE(host::forEach, gpu::forEach), [&](auto side) {
//       return argumentsOf(side.source(bound, function), bound.outputs(task), task.lo, task.hi);
//     });
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/bind/binding.hpp"
#include "skepu/bind/checked.hpp"
#include "skepu/bind/function.hpp"
#include "skepu/exec/driver.hpp"

namespace skepu::detail {

/// A function template for the host, whose first parameter is a Team, and its counterpart for a
/// GPU, whose first is a Workspace. Each is called with the fields of a Record as its other
/// arguments.
template <class OnHost, class OnGpu>
struct Primitive {
  OnHost onHost;
  OnGpu onGpu;
};

template <class OnHost, class OnGpu>
Primitive<OnHost, OnGpu> primitiveOf(OnHost onHost, OnGpu onGpu) {
  return {onHost, onGpu};
}

// A function template cannot be passed as an argument, so a macro wraps each in a lambda. The GPU's
// is not even declared unless nvcc compiles the file.
// clang-format off
#define SKEPU_DETAIL_CALLER_OF(function) \
  []<std::size_t... Position, class... Argument>( \
      auto& executor, const Fields<std::index_sequence<Position...>, Argument...>& fields) { \
    function(executor, field<Position>(fields)...); \
  }
// clang-format on
#if SKEPU_DETAIL_KERNELS
#define SKEPU_DETAIL_PRIMITIVE(onHost, onGpu) \
  primitiveOf(SKEPU_DETAIL_CALLER_OF(onHost), SKEPU_DETAIL_CALLER_OF(onGpu))
#else
#define SKEPU_DETAIL_PRIMITIVE(onHost, onGpu) primitiveOf(SKEPU_DETAIL_CALLER_OF(onHost), nullptr)
#endif

/// The host's primitive with its arguments, which an emulated device can copy and run later.
template <class OnHost, class Arguments>
struct HostWork {
  OnHost primitive;
  Arguments arguments;

  static void run(const void* erased, const Team& team) {
    const auto* work = static_cast<const HostWork*>(erased);
    work->primitive(team, work->arguments);
  }
};

/// `op` as the operator of a fold of T: itself, or once for each component.
template <class T, class Op, class Half>
auto operatorFor(const Half& half) {
  if constexpr (std::is_same_v<T, typename Signature<Op>::Result>) {
    return half;
  } else {
    return PerComponent<Half>{half};
  }
}

template <class... Arguments>
Record<Arguments...> argumentsOf(const Arguments&... arguments) {
  return {{arguments}...};
}

template <class T>
PackedOutput packedOutputOf(Vector<T>& vector) {
  return {&Internals::buffer(vector), &vector.getLabel(), sizeof(T)};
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

/// Makes the arguments of a primitive for the host, or for a GPU. What it makes for a GPU refers to
/// nothing on the host.
template <bool OnGpu>
struct ArgumentMaker {
  static constexpr bool kIsGpu = OnGpu;
  const Task& task;

  /// The results of `function` for the bound arguments of each iteration.
  template <class Bound, class F>
  auto source(const Bound& bound, const F& function) const {
    return bound.template source<OnGpu>(task, functionFor<OnGpu>(task, function));
  }

  /// A source that gives the elements of an element-wise input unchanged.
  template <std::size_t Input = 0, class Bound>
  auto input(const Bound& bound) const {
    return bound.template input<OnGpu, Input>(task);
  }

  /// A user function that is not called once for each iteration, such as a sort's comparison. Under
  /// SKEPU_CHECKED a kernel needs no wrapper for it, since its operator has one.
  template <class F>
  auto helper(const F& function) const {
    if constexpr (OnGpu) {
      return onDevice(function);
    } else {
      return hostUnnumbered(function);
    }
  }

  /// `op` as the operator of a fold of T.
  template <class T, class Op>
  auto foldOperator([[maybe_unused]] const Settings& settings, const Op& op) const {
    if constexpr (OnGpu) {
      return operatorFor<T, Op>(deviceOperator(task, op));
    } else {
      return operatorFor<T, Op>(hostOperator(settings, op));
    }
  }

  /// Where this side's primitive leaves its partial results.
  auto results(const FoldSlots& slots) const {
    if constexpr (OnGpu) {
      return slots.mailbox;
    } else {
      return slots.values;
    }
  }
};

/// Computes `task` by the primitive of its side, with the Record that `makeArguments(side)`
/// returns. A kernel is compiled only if `Support` says that the call can run on a GPU.
///
/// An emulated device runs the host's primitive. It queues that, as a GPU would, if the call is fit
/// for a GPU and no argument refers to something that ends with the call.
template <GpuSupport Support, class OnHost, class OnGpu, class MakeArguments>
void launch(const Task& task, const Primitive<OnHost, OnGpu>& primitive,
            const MakeArguments& makeArguments) {
  if constexpr (SKEPU_DETAIL_KERNELS && Support == GpuSupport::Ready) {
    if (task.gpu != nullptr)
      return primitive.onGpu(*task.gpu, makeArguments(ArgumentMaker<true>{task}));
  }
  using Arguments = decltype(makeArguments(ArgumentMaker<false>{task}));
  using Work = HostWork<OnHost, Arguments>;
  constexpr bool kCanQueue =
      Support <= GpuSupport::HostCompiler && !kBorrows<Arguments> && Plain<Work>;
  const Work work{primitive.onHost, makeArguments(ArgumentMaker<false>{task})};
  const HostTask erased{&work, Work::run, kCanQueue ? sizeof(Work) : 0};
  task.emulator != nullptr ? task.emulator->launch(erased) : erased.run(&work, task.team);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
