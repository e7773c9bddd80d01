#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/core/source.hpp"
#include "skepu/exec/arguments.hpp"
#include "skepu/exec/execute.hpp"
#include "skepu/exec/leaves.hpp"

namespace skepu::detail {

template <class Params, std::size_t Outputs, class Matched, class OperandSlots, class UniformSlots>
class BindingOf;

/// The arguments of one call, checked and bound: a Call for the execution layer, and for each share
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
  using Uniform = typename Matched::template Value<kOperands + I>;

  /// Where the row pointers of a sparse matrix in this slot lie among the operands. They and its
  /// columns come after those of all slots.
  static constexpr std::size_t indicesOf([[maybe_unused]] std::size_t slot) {
    return (kOperands + ... + (O < slot && Sparse<typename Matched::template Arg<O>> ? 2 : 0));
  }

 public:
  static constexpr int kDimensions = Matched::rank();
  /// The bytes of the uniforms, and what they and the elements mean for a GPU.
  static constexpr std::size_t kUniformBytes = (std::size_t{0} + ... + sizeof(Uniform<U>));
  static constexpr GpuSupport kSupport =
      ((Plain<Uniform<U>> && ...) ? GpuSupport::Ready : GpuSupport::UniformNotPlain) |
      (kValueSupport<Result> | ... |
       (O < Matched::kStrided ? kValueSupport<Element<O>> : GpuSupport::Ready));

  /// Leaves the call to be laid out.
  template <class Indices, class... Args>
  BindingOf(const Settings& settings, GpuSupport gpu, const Fields<Indices, Args*...>& args)
      : operands_{operand<O>(*field<Matched::position(O)>(args))...},
        uniforms_{{convert<Uniform<U>>(*field<Matched::position(kOperands + U)>(args))}...},
        call_{settings, gpu, {operands_, indicesOf(kOperands)}} {
    (bindIndices<O>(*field<Matched::position(O)>(args)), ...);
    if constexpr (Params::kGroups.randoms != 0) {
      using Stream =
          std::remove_cvref_t<typename Params::Sig::template Parameter<Params::kIndices>>;
      randomOrigin_ = RandomOrigin(Lent<Stream>::kDraws);
      call_.random = &randomOrigin_;
    }
    call_.grid.rank = Matched::rank();
    if constexpr (Matched::kStrided > 0 && Matched::rank() > 2) {
      call_.grid.extents[2] = operands_[0].further[0];
      call_.grid.extents[3] = operands_[0].further[1];
    }
  }

  /// Lays out a call that goes element by element. `strides` has a value for each output and
  /// element-wise input. With none of either, `extents` gives the index space.
  template <class Indices, class... Args>
  BindingOf(const Settings& settings, GpuSupport gpu, const Fields<Indices, Args*...>& args,
            [[maybe_unused]] const int* strides, [[maybe_unused]] const std::size_t* extents)
      : BindingOf(settings, gpu, args) {
    if constexpr (Matched::kIsRange) {
      const Operand last = operandOf(*field<1>(args), Role::Element, false, 2);
      layOutByOperand(call_, &last, strides);
    } else if constexpr (Matched::kStrided > 0) {
      layOutByOperand(call_, nullptr, strides);
    } else {
      for (int d = 0; d < call_.grid.rank; ++d) call_.grid.extents[d] = extents[d];
      layOutByGrid(call_);
    }
  }
  BindingOf(const BindingOf&) = delete;
  BindingOf& operator=(const BindingOf&) = delete;
  ~BindingOf() = default;

  Call& call() { return call_; }
  const Call& call() const { return call_; }

  /// `function` applied to the arguments, as the place of `share` holds them. `Copies` asks for a
  /// source that refers to nothing on the host.
  template <bool Copies, class Function>
  auto source(const Share& share, const Function& function) const {
    return apply<Copies>(share, function, std::make_index_sequence<Params::Sig::kCount>{});
  }

  /// The first argument, for a fold that has no function.
  auto input(const Share& share) const { return leaf<true, 0>(share); }

  auto outputs(const Share& share) const {
    return outputs(share, std::make_index_sequence<Outputs>{});
  }

 private:
  template <class To, class From>
  static To convert(From& value) {
    return static_cast<To>(value);
  }

  template <std::size_t Slot, class Arg>
  static Operand operand(const Arg& arg) {
    constexpr int kArgument = Matched::position(Slot) + 1;
    if constexpr (Slot < Matched::kStrided) {
      return operandOf(arg, Role::Element, Slot < Outputs, kArgument);
    } else {
      using Proxy = ProxyTraits<typename Matched::template Value<Slot>>;
      constexpr bool kReadOnly = std::is_reference_v<typename Matched::template Parameter<Slot>> ||
                                 std::is_const_v<typename Proxy::Element> ||
                                 Referent<typename Matched::template Arg<Slot>>::kIsConst;
      return operandOf(arg, roleOf(Proxy::kKind), !kReadOnly, kArgument);
    }
  }

  template <std::size_t Slot, class Arg>
  void bindIndices([[maybe_unused]] const Arg& arg) {
    if constexpr (Sparse<Arg>) {
      const auto& pattern = Internals::pattern(arg);
      const int argument = operands_[Slot].argument;
      operands_[indicesOf(Slot)] = operandOf(pattern.rowPointers, Role::Whole, false, argument);
      operands_[indicesOf(Slot) + 1] = operandOf(pattern.columns, Role::Whole, false, argument);
    }
  }

  /// The leaf for the function's parameter P.
  template <bool Copies, std::size_t P>
  auto leaf([[maybe_unused]] const Share& share) const {
    [[maybe_unused]] constexpr std::size_t kSlot = Outputs + P - Params::kImplicit;
    using Value = std::remove_cvref_t<typename Params::Sig::template Parameter<P>>;
    if constexpr (P < Params::kIndices) {
      return indexLeaf<Value>(call_.grid);
    } else if constexpr (P < Params::kImplicit) {
      return Drawn<Lent<Value>>{randomOrigin_.get(call_)};
    } else if constexpr (kSlot < Matched::kStrided) {
      return elementsLeaf<const Element<kSlot>>(operands_[kSlot], share.origins[kSlot]);
    } else if constexpr (ProxyTraits<Value>::kKind == ProxyKind::SparseMat) {
      void* const* indices = share.origins + indicesOf(kSlot);
      return Constant<Value>{{static_cast<Element<kSlot>*>(share.origins[kSlot]),
                              static_cast<std::size_t*>(indices[0]),
                              static_cast<std::size_t*>(indices[1]), operands_[kSlot].rows}};
    } else if constexpr (kSlot < kOperands) {
      return proxyLeaf<Value, Matched::rank() == 1>(operands_[kSlot], share.origins[kSlot],
                                                    call_.grid);
    } else if constexpr (Copies || kIsCheapToCopy<Value>) {
      return Constant<Value>{field<kSlot - kOperands>(uniforms_)};
    } else {
      return Borrowed<Value>{&field<kSlot - kOperands>(uniforms_)};
    }
  }

  template <bool Copies, class Function, std::size_t... P>
  auto apply([[maybe_unused]] const Share& share, const Function& function,
             std::index_sequence<P...>) const {
    if constexpr (kTakesStep<Function>) {
      using Step = Located<MakeStep, true>;
      using Leaves = Record<Step, decltype(leaf<Copies, P>(share))...>;
      return Apply<Result, Function, Leaves>{function,
                                             {{Step{{}, 0, 0}}, {leaf<Copies, P>(share)}...}};
    } else {
      using Leaves = Record<decltype(leaf<Copies, P>(share))...>;
      return Apply<Result, Function, Leaves>{function, {{leaf<Copies, P>(share)}...}};
    }
  }

  template <std::size_t... Slot>
  auto outputs([[maybe_unused]] const Share& share, std::index_sequence<Slot...>) const {
    return Record<Elements<Element<Slot>>...>{
        {elementsLeaf<Element<Slot>>(operands_[Slot], share.origins[Slot])}...};
  }

  Operand operands_[larger<std::size_t>(indicesOf(kOperands), 1)];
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
