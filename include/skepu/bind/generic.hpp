// Settling the signature of a generic function, such as `std::plus<>`, by the arguments of a call.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/bind/arguments.hpp"

namespace skepu::detail {

/// A function object that has no one signature.
template <class F>
concept Generic = std::is_class_v<F> && !Signature<F>::kKnown && !isDeviceOnlyLambda<F>();

template <class... Ts>
struct Types {};

template <class F>
using HostFormOf = decltype(hostForm(std::declval<const F&>()));

/// The argument at `Position`, counted from the end if that is negative.
template <int Position, class... Args>
using ArgumentAt =
    std::tuple_element_t<larger(Position + (Position < 0 ? int{sizeof...(Args)} : 0), 0),
                         std::tuple<Args..., int>>;

template <class... Args>
using LastElement = ElementOf<ArgumentAt<-1, Args...>>;

template <class First, class... Rest>
Types<Rest...> withoutFirst(Types<First, Rest...>) {
  return {};
}

template <class Proxy>
struct ReadOnly;
template <template <class> class Proxy, class T>
struct ReadOnly<Proxy<T>> {
  using Type = Proxy<const T>;
};

/// The `type` of its result is the parameter that takes `Arg`. The function reads a proxy, unless
/// it `MayWrite`.
template <class Arg, bool IsElementwise, bool MayWrite>
auto parameterFor() {
  using Bare = std::remove_cvref_t<Arg>;
  if constexpr (IsElementwise && Referent<Arg>::kDimensions != 0) {
    return std::type_identity<const ElementOf<Arg>&>{};
  } else if constexpr (AnyContainer<Arg>) {
    using Proxy = typename Bare::proxy_type;
    return std::conditional<MayWrite, Proxy, typename ReadOnly<Proxy>::Type>{};
  } else if constexpr (kIsFuture<Bare>) {
    return std::type_identity<const typename Bare::value_type&>{};
  } else {
    return std::type_identity<const std::decay_t<Arg>&>{};
  }
}

/// The guesses at the parameters of a generic function, for a call with `Args` and with 0 or 1
/// outputs. Its index has `Rank` dimensions, or those of the first argument for 0.
template <std::size_t Outputs, int Arity, int Rank, class... Args>
class Guesses {
  static constexpr std::size_t kCount = sizeof...(Args);
  static constexpr int kRanks[kCount + 1] = {Referent<Args>::kDimensions..., 0};
  static constexpr bool kAreIterators[kCount + 2] = {kIsIterator<Args>..., false, false};
  using Index = std::tuple_element_t<larger(Rank != 0 ? Rank : kRanks[0], 1) - 1,
                                     std::tuple<Index1D, Index2D, Index3D, Index4D>>;

  // The bits of a guess's number.
  static constexpr int kWrites = 1, kHasIndex = 2, kIsRange = 4;

  static constexpr std::size_t inputs(int guess) {
    return kCount - smaller(kCount, Outputs + ((guess & kIsRange) != 0 ? 1 : 0));
  }

  /// The position among the arguments of the input with this number.
  static constexpr std::size_t positionOf(int guess, std::size_t input) {
    return Outputs + input + ((guess & kIsRange) != 0 && Outputs + input != 0 ? 1 : 0);
  }

  static constexpr bool isElementwise(int guess, std::size_t input) {
    if (Arity != kDeducedArity) return input < static_cast<std::size_t>(Arity);
    return kRanks[positionOf(guess, input)] != 0 && (input == 0 || isElementwise(guess, input - 1));
  }

  template <int Guess, std::size_t Input>
  using Parameter =
      typename decltype(parameterFor<ArgumentAt<positionOf(Guess, Input), Args...>,
                                     isElementwise(Guess, Input), (Guess & kWrites) != 0>())::type;

  template <int Guess, std::size_t... Input>
  static auto parameters(std::index_sequence<Input...>) {
    return std::conditional_t<(Guess & kHasIndex) != 0, Types<Index, Parameter<Guess, Input>...>,
                              Types<Parameter<Guess, Input>...>>{};
  }

  template <int Guess, class F, class... Ps>
  static auto tryFrom(const F& function, Types<Ps...>) {
    constexpr int kGuesses = kAreIterators[0] && kAreIterators[1] ? 2 * kIsRange : kIsRange;
    if constexpr (std::is_invocable_v<HostFormOf<F>, const Ps&...>) {
      return Typed<F, std::invoke_result_t<HostFormOf<F>, const Ps&...>, Ps...>{function};
    } else if constexpr (Guess + 1 < kGuesses) {
      return from<Guess + 1>(function);
    }
  }

 public:
  /// The function with the first parameters that it accepts, or void.
  template <int Guess = 0, class F>
  static auto from(const F& function) {
    return tryFrom<Guess>(function, parameters<Guess>(std::make_index_sequence<inputs(Guess)>{}));
  }
};

/// `function` with a signature for a call with `Args`. One that has a signature stays as it is.
template <std::size_t Outputs, int Arity, int Rank = 0, class F, class... Args>
auto settledFunction(const F& function, Types<Args...>) {
  using Guessed = Guesses<Outputs, Arity, Rank, Args...>;
  if constexpr (!Generic<F>) {
    return function;
  } else if constexpr (std::is_void_v<decltype(Guessed::from(function))>) {
    return Unsettled{};
  } else {
    return Guessed::from(function);
  }
}

/// `op` as the operator of a fold of values of type E. The running value has the type of
/// `op(e, e)`, so small integers are promoted as in any C++ expression.
template <class E, class Op>
auto settledOperator(const Op& op) {
  using Value = std::add_lvalue_reference_t<const E>;
  if constexpr (!Generic<Op>) {
    return op;
  } else if constexpr (!std::is_invocable_v<HostFormOf<Op>, Value, Value>) {
    return Unsettled{};
  } else {
    using Result = std::remove_cvref_t<std::invoke_result_t<HostFormOf<Op>, Value, Value>>;
    // A standard operator takes references, so an expression that it returns does not dangle.
    constexpr bool kIsStandard = requires { typename Op::is_transparent; };
    using T = std::conditional_t<kMayDangle<Result, E>, E, Result>;
    if constexpr (kMayDangle<Result, E> && !kIsStandard) {
      return Unsettled{};
    } else {
      return Typed<Op, T, const T&, const T&>{op};
    }
  }
}

/// `op` as the operator that folds the results of `function`.
template <class F, class Op>
auto settledAfter(const F&, const Op& op) {
  if constexpr (!Signature<F>::kKnown) {
    return Unsettled{};
  } else {
    using Result = typename Signature<F>::Result;
    return settledOperator<std::remove_cvref_t<decltype(component<0>(std::declval<Result>()))>>(op);
  }
}

}  // namespace skepu::detail
