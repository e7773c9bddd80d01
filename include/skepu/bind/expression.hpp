// Expression: a deferred call of a Map, which is evaluated element by element inside another call.
// That call sees only more operands and a nested source, so primitives and back ends need no code
// for expressions.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/bind/arguments.hpp"
#include "skepu/bind/checked.hpp"
#include "skepu/bind/leaves.hpp"
#include "skepu/core/grid_point.hpp"

namespace skepu::detail {

/// How an expression stores an argument: an lvalue container by reference, and anything else by
/// value. It watches the lifetime of the former, so a dangling reference is reported.
template <class Arg>
using Kept = std::conditional_t<std::is_lvalue_reference_v<Arg> && AnyContainer<Arg>,
                                const std::remove_reference_t<Arg>&, std::remove_cvref_t<Arg>>;

/// Fails with one message unless a Map can defer a call with these arguments.
template <class Params, class... Args>
constexpr bool checkLazy() {
  constexpr int kFault = Params::kElementwise == 0              ? 1
                         : Params::kGroups.randoms != 0         ? 2
                         : kIsMultiple<typename Params::Result> ? 3
                                                                : 0;
  static_assert(kFault != 1,
                "skepu: lazy needs an element-wise input, which gives the expression its shape.");
  static_assert(kFault != 2,
                "skepu: lazy takes no function that draws random numbers. Call it as usual.");
  static_assert(kFault != 3, "skepu: lazy takes a function with one result. Return a struct.");
  if constexpr (kFault != 0) {
    return false;
  } else {
    using Matched = Arguments<Params, 0, Args...>;
    static_assert(sizeof...(Args) == Matched::kSlots,
                  "skepu: lazy takes the arguments of a call, but no output and no range.");
    if constexpr (sizeof...(Args) != Matched::kSlots) {
      return false;
    } else if constexpr (!checkArguments<Matched::fault()>()) {
      return false;
    } else {
      constexpr bool kWrites =
          Matched::writesAProxy(std::make_index_sequence<Matched::kOperands>{});
      static_assert(!kWrites,
                    "skepu: an expression only reads. Take each proxy by const reference, as in "
                    "const skepu::Vec<T>&.");
      return !kWrites;
    }
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

template <class F, class Params, class Held, class InputSlots, class UniformSlots>
class Expression;

/// What `lazy` returns. `Held` lists the stored arguments: element-wise inputs, containers for
/// proxies, and converted uniforms.
template <class F, class Params, class... Held, std::size_t... I, std::size_t... U>
class Expression<F, Params, std::tuple<Held...>, std::index_sequence<I...>,
                 std::index_sequence<U...>> : public ExpressionTag {
  template <std::size_t Slot>
  using Arg = std::remove_cvref_t<std::tuple_element_t<Slot, std::tuple<Held...>>>;
  static constexpr std::size_t kInputs = sizeof...(I);

  /// The first of the expression's operands that belongs to this input.
  static constexpr std::size_t startOf(std::size_t slot) {
    return ((I < slot ? kOperandsOf<Arg<I>> : 0) + ...);
  }

 public:
  using value_type = typename Params::Result;

  static constexpr int kDimensions = Referent<Arg<0>>::kDimensions;
  static constexpr std::size_t kOperands = (kOperandsOf<Arg<I>> + ...);
  static constexpr Demands kDemands =
      (Demands{(sizeof(F) + ... + sizeof(Arg<kInputs + U>)),
               kFunctionSupport<F> | kUniformSupport<Arg<kInputs + U>...>, kMayHoldContainers<F>} +
       ... + demandsOf<Arg<I>, (I < Params::kElementwise)>());

  template <class... Args>
  explicit Expression(const F& function, Args&&... args)
      : function_(function), held_(static_cast<Held>(std::forward<Args>(args))...) {}

  /// Whether a container to which it refers no longer exists.
  bool hasEndedInput() const { return (hasEnded<I>() || ...); }

  void noteAddresses(Call& call) const {
    detail::noteAddresses(call, function_);
    (noteAddressesOf(std::get<I>(held_), call, operand<I>(0)), ...);
    (detail::noteAddresses(call, std::get<kInputs + U>(held_)), ...);
  }

  Operand firstOperand(int argument) const { return operand<0>(argument); }

  /// Fills in the operands after the first.
  void bindRest(Operand* operands, SlotPositions at) const {
    const int argument = operands[at.first].argument;
    ((operands[at.from(startOf(I)).first] = operand<I>(argument)), ...);
    (detail::bindRest(std::get<I>(held_), operands, at.from(startOf(I))), ...);
  }

  void layOutRest(const Call& call, Operand* operands, SlotPositions at) const {
    const Grid grid = gridOf(operands[at.first], kDimensions);
    ((I != 0 ? layOutOnGrid(call, grid, operands[at.from(startOf(I)).first]) : void()), ...);
    (detail::layOutRest(&std::get<I>(held_), call, operands, at.from(startOf(I))), ...);
  }

  template <bool OnGpu>
  auto source(const Task& task, const Operand* operands, SlotPositions at) const {
    const Grid grid = gridOf(operands[at.first], kDimensions);
    const auto function = functionFor<OnGpu>(task, function_);
    if constexpr (Params::kIndices == 0) {
      return applied<value_type>(function, leaf<OnGpu, I>(task, operands, at, grid)...,
                                 uniformLeaf<OnGpu>(task, std::get<kInputs + U>(held_))...);
    } else {
      using Index = std::remove_cvref_t<typename Params::Sig::template Parameter<0>>;
      return applied<value_type>(function, indexLeaf<Index>(grid),
                                 leaf<OnGpu, I>(task, operands, at, grid)...,
                                 uniformLeaf<OnGpu>(task, std::get<kInputs + U>(held_))...);
    }
  }

 private:
  template <std::size_t Slot>
  using Value = std::remove_cvref_t<typename Params::template ForArgument<Slot>>;

  template <std::size_t Slot>
  Watcher watcherOf() const {
    const auto& input = std::get<Slot>(held_);
    if constexpr (kIsIterator<Arg<Slot>> || kIsBlock<Arg<Slot>>) {
      const auto* parent = Internals::parent(input);
      return parent != nullptr ? Watcher(Internals::lifeline(*parent)) : Watcher();
    } else if constexpr (!std::is_reference_v<std::tuple_element_t<Slot, std::tuple<Held...>>>) {
      return {};
    } else if constexpr (Sparse<Arg<Slot>>) {
      return Watcher(Internals::lifeline(input.values()));
    } else {
      return Watcher(Internals::lifeline(input));
    }
  }

  template <std::size_t Slot>
  bool hasEnded() const {
    if constexpr (Lazy<Arg<Slot>>) {
      return std::get<Slot>(held_).hasEndedInput();
    } else {
      return watchers_[Slot].hasEnded();
    }
  }

  template <std::size_t Slot>
  Operand operand(int argument) const {
    constexpr Role kRole = Slot < Params::kRegions       ? Role::Slice
                           : Slot < Params::kElementwise ? Role::Element
                                                         : roleOf(ProxyTraits<Value<Slot>>::kKind);
    Operand made = operandOf(std::get<Slot>(held_), kRole, false, argument);
    made.isFused = true;
    return made;
  }

  template <bool OnGpu, std::size_t Slot>
  auto leaf([[maybe_unused]] const Task& task, [[maybe_unused]] const Operand* operands,
            [[maybe_unused]] SlotPositions at, [[maybe_unused]] const Grid& grid) const {
    if constexpr (Slot < Params::kRegions) {
      return ViewOfInput<Slot>{};
    } else if constexpr (Slot < Params::kElementwise && Params::kRegions != 0) {
      return ElementOfInput<Slot>{};
    } else if constexpr (Slot < Params::kElementwise) {
      return inputLeaf<OnGpu>(&std::get<Slot>(held_), task, operands, at.from(startOf(Slot)));
    } else {
      return proxyLeaf<Value<Slot>, kDimensions == 1>(task, operands, at.from(startOf(Slot)), grid);
    }
  }

  F function_;
  std::tuple<Held...> held_;
  Watcher watchers_[kInputs] = {watcherOf<I>()...};
};

template <class Params, class F, std::size_t... Slot, class... Args>
auto makeExpression(const F& function, std::index_sequence<Slot...>, Args&&... args) {
  constexpr std::size_t kInputs = Params::kElementwise + Params::kProxies;
  using Held = std::tuple<
      std::conditional_t<(Slot < kInputs), Kept<Args>,
                         typename Arguments<Params, 0, Args...>::template Uniform<Slot>>...>;
  return Expression<F, Params, Held, std::make_index_sequence<kInputs>,
                    std::make_index_sequence<Params::kUniforms>>(function,
                                                                 std::forward<Args>(args)...);
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu::detail
