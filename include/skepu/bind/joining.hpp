// The ways in which `>>`, `||` and `^` make one user function of two; see combined.hpp.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/bind/combined.hpp"
#include "skepu/bind/parameters.hpp"
#include "skepu/core/multiple.hpp"

// These call the host's forms of the functions, or a GPU's, and are compiled for that side alone.
#define SKEPU_DETAIL_JOINS SKEPU_FUNCTION SKEPU_DETAIL_INLINE

namespace skepu::detail {

template <class T>
using Components = std::make_index_sequence<kComponents<T>>;

template <class T, std::size_t I>
using Component = std::remove_cvref_t<decltype(component<I>(std::declval<T>()))>;

/// One `multiple` with the components of both values.
SKEPU_DETAIL_ON_EITHER_SIDE
template <class A, class B, std::size_t... I, std::size_t... J>
SKEPU_DETAIL_JOINS multiple<Component<A, I>..., Component<B, J>...> concatenated(
    const A& a, const B& b, std::index_sequence<I...>, std::index_sequence<J...>) {
  return {component<I>(a)..., component<J>(b)...};
}

template <class A, class B>
using Concatenated =
    decltype(concatenated(std::declval<A>(), std::declval<B>(), Components<A>{}, Components<B>{}));

template <class Result, class... Ps>
auto pointerTaking(std::tuple<Ps...>*) -> Result (*)(Ps...);

/// The same parameters, with no mention of their function: nvcc allows no lambda of the host's in
/// the name of a kernel.
template <class Params>
using Anonymous = Parameters<decltype(pointerTaking<typename Params::Result>(
                                 static_cast<typename Params::Sig::Parameters*>(nullptr))),
                             Params::kElementwise>;

/// Where the parameters of two functions get their values. The joined function has one index, and
/// in each other group the first function's parameters and then the second's. Positions beyond
/// those are the first function's results.
template <std::size_t Total>
struct Routes {
  std::size_t from[Total + 1];    ///< The position for each parameter of the two.
  std::size_t origin[Total + 1];  ///< The parameter of the two for each of the joined function's.
  std::size_t count, arity;       ///< Of the joined function.
};

/// The second function's first `fed` element-wise parameters take the first's `results`, in turn.
template <std::size_t FirstCount, std::size_t Total>
constexpr Routes<Total> routesOf(ParameterGroups a, ParameterGroups b, std::size_t fed,
                                 std::size_t results) {
  Routes<Total> routes{{}, {}, 0, a.elementwise + b.elementwise - fed};
  const std::size_t count = Total - fed - a.indices * b.indices;
  std::size_t next[] = {0, FirstCount};
  const auto take = [&](int function, std::size_t parameters) {
    for (; parameters != 0; --parameters) {
      routes.origin[routes.count] = next[function];
      routes.from[next[function]++] = routes.count++;
    }
  };
  take(0, a.indices);
  a.indices != 0 ? void(next[1] += b.indices) : take(1, b.indices);
  take(0, a.randoms);
  take(1, b.randoms);
  take(0, a.elementwise);
  for (std::size_t k = 0; k < fed; ++k) routes.from[next[1]++] = count + k % results;
  take(1, b.elementwise - fed);
  take(0, a.proxies);
  take(1, b.proxies);
  take(0, a.uniforms);
  take(1, b.uniforms);
  return routes;
}

/// Calls a function with some of the values.
template <std::size_t... Position>
struct Picked {
  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class Result, class F, class... Values>
  SKEPU_DETAIL_JOINS static Result call(const F& function, const Values&... values) {
    [[maybe_unused]] const Record<const Values&...> all{{values}...};
    return function(field<Position>(all)...);
  }
};

/// Two functions with the Parameters A and B, as one. If `Fed` is 0, they run side by side.
/// Otherwise so many parameters of the second take the results of the first.
template <class A, class B, std::size_t Fed>
class Joined {
  using Between = typename A::Result;
  using Last = typename B::Result;
  using Result =
      typename std::conditional_t<Fed == 0, std::type_identity<Concatenated<Between, Last>>,
                                  std::type_identity<Last>>::type;
  static constexpr std::size_t kFirst = A::Sig::kCount;
  static constexpr auto kRoutes =
      routesOf<kFirst, kFirst + B::Sig::kCount>(A::kGroups, B::kGroups, Fed, kComponents<Between>);

  template <std::size_t... P, class... As, class... Bs>
  static KnownSignature<true, Result,
                        std::tuple_element_t<kRoutes.origin[P], std::tuple<As..., Bs...>>...>
  signature(std::index_sequence<P...>, std::tuple<As...>*, std::tuple<Bs...>*);

  template <std::size_t Begin, std::size_t... P>
  static Picked<kRoutes.from[Begin + P]...> picked(std::index_sequence<P...>);
  using ForFirst = decltype(picked<0>(std::make_index_sequence<kFirst>{}));
  using ForSecond = decltype(picked<kFirst>(std::make_index_sequence<B::Sig::kCount>{}));

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class Second, std::size_t... I, class... Args>
  SKEPU_DETAIL_JOINS static Last finish(const Second& second, const Between& between,
                                        std::index_sequence<I...>, const Args&... args) {
    return ForSecond::template call<Last>(second, args..., component<I>(between)...);
  }

 public:
  using Sig = decltype(signature(std::make_index_sequence<kRoutes.count>{},
                                 static_cast<typename A::Sig::Parameters*>(nullptr),
                                 static_cast<typename B::Sig::Parameters*>(nullptr)));
  static constexpr int kArity = kRoutes.arity;
  static constexpr bool kIsBeside = Fed == 0;

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class First, class Second, class... Args>
  SKEPU_DETAIL_JOINS Result operator()(const First& first, const Second& second,
                                       const Args&... args) const {
    const Between between = ForFirst::template call<Between>(first, args...);
    if constexpr (kIsBeside) {
      return concatenated(between, finish(second, between, Components<Between>{}, args...),
                          Components<Between>{}, Components<Last>{});
    } else {
      return finish(second, between, Components<Between>{}, args...);
    }
  }
};

/// A function with the Parameters A, applied `count` times. Each time its results take the place of
/// its first element-wise arguments. The Combined's second function is unused.
template <class A>
struct Repeated {
  using Sig = typename A::Sig;
  using Result = typename A::Result;
  static constexpr bool kIsBeside = false;

  std::size_t count;

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class F, class Unused, class... Args>
  SKEPU_DETAIL_JOINS Result operator()(const F& function, const Unused&,
                                       const Args&... args) const {
    return repeat(function, Components<Result>{}, args...);
  }

 private:
  template <std::size_t... P>
  static Picked<(P - A::kImplicit < kComponents<Result> ? sizeof...(P) + P - A::kImplicit : P)...>
      picked(std::index_sequence<P...>);

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class F, std::size_t... I, class... Args>
  SKEPU_DETAIL_JOINS Result repeat(const F& function, std::index_sequence<I...>,
                                   const Args&... args) const {
    using Again = decltype(picked(std::index_sequence_for<Args...>{}));
    const Record<const Args&...> all{{args}...};
    Result result = count == 0 ? Result(field<A::kImplicit + I>(all)...) : function(args...);
    for (std::size_t done = 1; done < count; ++done)
      result = Again::template call<Result>(function, args..., component<I>(result)...);
    return result;
  }
};

/// The operators of two folds side by side, whose running values are an A and a B. An operator that
/// does not take the whole of its value, which is `IsWhole`, folds each component.
template <class A, bool IsWholeA, class B, bool IsWholeB>
struct JoinedOperators {
  using Running = Concatenated<A, B>;
  using Sig = KnownSignature<true, Running, const Running&, const Running&>;
  static constexpr bool kIsBeside = true;

  template <class... Ts>
  static std::tuple<Ts...> tupleOf(multiple<Ts...>);
  using Tuple = decltype(tupleOf(std::declval<Running>()));

  std::size_t startless;  ///< A bit for each component that has no start value.

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class First, class Second>
  SKEPU_DETAIL_JOINS Running operator()(const First& first, const Second& second,
                                        const Running& left, const Running& right) const {
    return concatenated(fold<A, IsWholeA, 0>(first, left, right, Components<A>{}),
                        fold<B, IsWholeB, kComponents<A>>(second, left, right, Components<B>{}),
                        Components<A>{}, Components<B>{});
  }

  /// `started`, but `alone` for the components that have no start value.
  template <class... Ts>
  Running whereStarted(const multiple<Ts...>& started, const Running& alone) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return Running(component<I>((startless >> I & 1) != 0 ? alone : started)...);
    }
    (std::index_sequence_for<Ts...>{});
  }

 private:
  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class T, bool IsWhole, std::size_t Begin, class Op, std::size_t... I>
  SKEPU_DETAIL_JOINS static T fold(const Op& op, const Running& left, const Running& right,
                                   std::index_sequence<I...>) {
    if constexpr (IsWhole && kIsMultiple<T>) {
      return op(T(component<Begin + I>(left)...), T(component<Begin + I>(right)...));
    } else {
      return T(op(component<Begin + I>(left), component<Begin + I>(right))...);
    }
  }
};

/// The operators of `each`. It is one fold, so its components share one start value.
template <class A, class B>
struct EachOperator : JoinedOperators<A, true, B, true> {
  static constexpr bool kIsBeside = false;
};

}  // namespace skepu::detail

#undef SKEPU_DETAIL_JOINS
