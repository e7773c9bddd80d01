// Binding: turns the typed arguments of a call into an untyped Call for the driver, and back into
// typed inputs and outputs for each task.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/bind/arguments.hpp"
#include "skepu/bind/leaves.hpp"
#include "skepu/core/grid_point.hpp"
#include "skepu/core/source.hpp"
#include "skepu/exec/call/task.hpp"

namespace skepu::detail {

template <class Params, std::size_t Outputs, class Matched, class OperandSlots, class UniformSlots>
class BindingOf;

/// The arguments of one call, checked and bound: a Call for the execution layer, and for each task
/// the source and the outputs for a primitive. It owns converted copies of the uniforms.
template <class Params, std::size_t Outputs, class... Args>
using Binding = BindingOf<Params, Outputs, Arguments<Params, Outputs, Args...>,
                          std::make_index_sequence<Arguments<Params, Outputs, Args...>::kOperands>,
                          std::make_index_sequence<Params::kUniforms>>;

template <class Params, std::size_t Outputs, class Matched, std::size_t... O, std::size_t... U>
class BindingOf<Params, Outputs, Matched, std::index_sequence<O...>, std::index_sequence<U...>> {
  static constexpr std::size_t kOperands = sizeof...(O);
  using Result = typename Params::Result;

  template <std::size_t Slot>
  using Element = ElementOf<typename Matched::template Arg<Slot>>;
  template <std::size_t I>
  using Uniform = typename Matched::template Uniform<kOperands + I>;

  template <std::size_t Slot>
  using Arg = std::remove_cvref_t<typename Matched::template Arg<Slot>>;

  static constexpr bool kFuses = (Lazy<Arg<O>> || ...);
  static constexpr std::size_t kAllOperands = (std::size_t{0} + ... + kOperandsOf<Arg<O>>);
  static constexpr Demands kDemands =
      (Demands{} + ... + demandsOf<Arg<O>, (O < Matched::kStrided)>());

  static constexpr SlotPositions positionsOf(std::size_t slot) {
    return {slot, (kOperands + ... + (O < slot ? kOperandsOf<Arg<O>> - 1 : 0))};
  }

 public:
  static constexpr int kDimensions = Matched::rank();
  /// The bytes of the uniforms and the expressions, and what they and the elements mean for a GPU.
  static constexpr std::size_t kUniformBytes = (kDemands.bytes + ... + sizeof(Uniform<U>));
  static constexpr GpuSupport kSupport =
      kUniformSupport<Uniform<U>...> | kValueSupport<Result> | kDemands.support;

  /// Binds the arguments, but does not lay the call out. `earlier` is the number of arguments that
  /// the program passed before `args`, so that messages number them correctly.
  template <class Indices, class... Args>
  BindingOf(const Settings& settings, GpuSupport gpu, const Fields<Indices, Args*...>& args,
            [[maybe_unused]] int earlier = 0)
      : operands_{operand<O>(settings, *field<Matched::position(O)>(args), earlier)...},
        uniforms_{{convert<Uniform<U>>(*field<Matched::position(kOperands + U)>(args))}...},
        call_{settings, gpu, {operands_, kFuses ? kOperands : kAllOperands}} {
    (bindRest(*field<Matched::position(O)>(args), operands_, positionsOf(O)), ...);
    if constexpr (kFuses) ((inputs_[O] = field<Matched::position(O)>(args)), ...);
    if constexpr (Params::kGroups.randoms != 0) {
      using Stream =
          std::remove_cvref_t<typename Params::Sig::template Parameter<Params::kIndices>>;
      randomOrigin_ = RandomOrigin(Lent<Stream>::kDraws);
      call_.random = &randomOrigin_;
    }
    call_.grid.rank = Matched::rank();
    (noteAddressesOf(*field<Matched::position(O)>(args), call_, operands_[O]), ...);
    (noteAddresses(call_, field<U>(uniforms_)), ...);
    (noteMagnitude(call_.integers, field<U>(uniforms_)), ...);
  }

  /// Lays out a call that goes element by element. `strides` has a value for each output and
  /// element-wise input. With none of either, `extents` gives the index space.
  template <class Indices, class... Args>
  BindingOf(const Settings& settings, GpuSupport gpu, const Fields<Indices, Args*...>& args,
            [[maybe_unused]] const int* strides, [[maybe_unused]] const std::size_t* extents,
            int earlier = 0)
      : BindingOf(settings, gpu, args, earlier) {
    if constexpr (Matched::kIsRange) {
      const Operand last = operandOf(*field<1>(args), Role::Element, false, earlier + 2);
      layOutByOperand(call_, &last, strides);
    } else if constexpr (Matched::kStrided > 0) {
      layOutByOperand(call_, nullptr, strides);
    } else {
      layOutByGrid(call_, extents);
    }
    if constexpr (Params::kNeedsEqualLengths && !Matched::kIsRange) checkEqualLengths(call_);
    if constexpr (kFuses) {
      (layOutRest(expression<O>(), call_, operands_, positionsOf(O)), ...);
      call_.operands = operands_;
      call_.needsOldOutputs = kDemands.mayHoldContainers;
      call_.expressions = typeName();
      finishFused(call_);
    }
  }
  BindingOf(const BindingOf&) = delete;
  BindingOf& operator=(const BindingOf&) = delete;
  ~BindingOf() = default;

  Call& call() { return call_; }
  const Call& call() const { return call_; }

  /// `function` applied to the arguments, at the addresses that they have for `task`. A source that
  /// is `OnGpu` refers to nothing on the host.
  template <bool OnGpu, class Function>
  auto source(const Task& task, const Function& function) const {
    return apply<OnGpu>(task, function, std::make_index_sequence<Params::Sig::kCount>{});
  }

  /// A source that gives the elements of an element-wise input unchanged.
  template <bool OnGpu, std::size_t Input = 0>
  auto input(const Task& task) const {
    return leaf<OnGpu, Params::kImplicit + Input>(task);
  }

  auto outputs(const Task& task) const {
    return outputs(task, std::make_index_sequence<Outputs>{});
  }

 private:
  static const char* typeName() { return __PRETTY_FUNCTION__; }

  template <class To, class From>
  static To convert(From& value) {
    return static_cast<To>(value);
  }

  template <std::size_t Slot>
  static Operand operand([[maybe_unused]] const Settings& settings, const Arg<Slot>& arg,
                         int earlier) {
    const int argument = earlier + static_cast<int>(Matched::position(Slot)) + 1;
    if constexpr (Lazy<Arg<Slot>>) {
      if (arg.hasEndedInput()) throwEndedInput(settings, argument);
    }
    if constexpr (Slot < Matched::kStrided) {
      return operandOf(arg, Role::Element, Slot < Outputs, argument);
    } else {
      return operandOf(arg, roleOf(ProxyTraits<typename Matched::template Value<Slot>>::kKind),
                       Matched::template isWrittenProxy<Slot>(), argument);
    }
  }

  /// The expression in this slot, or null if the argument is not one.
  template <std::size_t Slot>
  const Arg<Slot>* expression() const {
    if constexpr (Lazy<Arg<Slot>>) {
      return static_cast<const Arg<Slot>*>(inputs_[Slot]);
    } else {
      return nullptr;
    }
  }

  /// The leaf for the function's parameter P.
  template <bool OnGpu, std::size_t P>
  auto leaf([[maybe_unused]] const Task& task) const {
    [[maybe_unused]] constexpr std::size_t kSlot = Outputs + P - Params::kImplicit;
    using Value = std::remove_cvref_t<typename Params::Sig::template Parameter<P>>;
    if constexpr (P < Params::kIndices) {
      return indexLeaf<Value>(call_.grid);
    } else if constexpr (kIsTarget<Value>) {
      return Constant<Value>{};  // The primitive fills it in.
    } else if constexpr (P < Params::kImplicit) {
      return Drawn<Lent<Value>>{randomOrigin_.get(call_)};
    } else if constexpr (kSlot < Outputs + Params::kRegions) {
      return ViewOfInput<kSlot - Outputs>{};
    } else if constexpr (kSlot < Matched::kStrided && Params::kRegions != 0) {
      return ElementOfInput<kSlot - Outputs>{};
    } else if constexpr (kSlot < Matched::kStrided) {
      return inputLeaf<OnGpu>(expression<kSlot>(), task, operands_, positionsOf(kSlot));
    } else if constexpr (kSlot < kOperands) {
      return proxyLeaf<Value, Matched::rank() == 1>(task, operands_, positionsOf(kSlot),
                                                    call_.grid);
    } else {
      return uniformLeaf<OnGpu>(task, field<kSlot - kOperands>(uniforms_));
    }
  }

  template <bool OnGpu, class Function, std::size_t... P>
  auto apply([[maybe_unused]] const Task& task, const Function& function,
             std::index_sequence<P...>) const {
    return applied<Result>(function, leaf<OnGpu, P>(task)...);
  }

  template <std::size_t... Slot>
  auto outputs([[maybe_unused]] const Task& task, std::index_sequence<Slot...>) const {
    return Record<decltype(leafOfElements<Element<Slot>, Arg<Slot>>(operands_[0], nullptr))...>{
        {leafOfElements<Element<Slot>, Arg<Slot>>(operands_[Slot], task.origins[Slot])}...};
  }

  Operand operands_[larger<std::size_t>(kAllOperands, 1)];
  std::conditional_t<kFuses, const void * [kOperands + 1], Record<>> inputs_ = {};
  Record<Uniform<U>...> uniforms_;
  Call call_;
  std::conditional_t<Params::kGroups.randoms != 0, RandomOrigin, Record<>> randomOrigin_;
};

/// The arguments of a call, as a Binding takes them.
template <class... Args>
auto addressesOf(Args&... args) {
  return Record<Args*...>{{__builtin_addressof(args)}...};
}

}  // namespace skepu::detail
