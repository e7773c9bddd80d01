// The Scatter skeleton: folds terms into positions that the data decides.
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/core/hide_macros.hpp"
// Keep that first.
#include "skepu/core/extremes.hpp"
#include "skepu/patterns/scatter.hpp"
#include "skepu/skeletons/generic.hpp"

namespace skepu {
namespace detail {

enum class ScatterOp { None, Plus, MinOrMax, And, Or, Xor };

/// The members of a ScatterOperator. `Value` is void if the operator takes any type.
template <ScatterOp Kind, class T>
struct ScatterOperatorOf {
  static constexpr ScatterOp kKind = Kind;
  using Value = T;
};

/// Which of Scatter's operators Op is. A function is known only by its address; see `isMinimum`.
template <class Op>
struct ScatterOperator : ScatterOperatorOf<ScatterOp::None, void> {};
template <class T>
struct ScatterOperator<std::plus<T>> : ScatterOperatorOf<ScatterOp::Plus, T> {};
template <class T>
struct ScatterOperator<std::bit_and<T>> : ScatterOperatorOf<ScatterOp::And, T> {};
template <class T>
struct ScatterOperator<std::bit_or<T>> : ScatterOperatorOf<ScatterOp::Or, T> {};
template <class T>
struct ScatterOperator<std::bit_xor<T>> : ScatterOperatorOf<ScatterOp::Xor, T> {};
template <class T>
requires std::is_arithmetic_v<T>
struct ScatterOperator<T (*)(T, T)> : ScatterOperatorOf<ScatterOp::MinOrMax, T> {
};
template <auto Function>
struct ScatterOperator<Named<Function>> : ScatterOperator<std::decay_t<decltype(Function)>> {};

/// Throws Error for a function that is neither `util::min` nor `util::max`.
template <class T>
bool isMinimum(const Settings& settings, T (*op)(T, T)) {
  if (op != util::min<T> && op != util::max<T>) throwNotScatterOperator(settings);
  return op == util::min<T>;
}
template <auto Function>
bool isMinimum(const Settings& settings, Named<Function>) {
  return isMinimum(settings, Function);
}

/// The rule for a target of T; see core/accumulators.hpp.
template <class T, ScatterOp Op, bool IsReproducible>
auto ruleFor(bool complements) {
  if constexpr (Op == ScatterOp::Plus && std::is_floating_point_v<T> && IsReproducible) {
    return BinnedRule<T>{};
  } else {
    constexpr WordOp kOp = Op == ScatterOp::MinOrMax                           ? WordOp::Max
                           : Op == ScatterOp::Xor                              ? WordOp::Xor
                           : Op == ScatterOp::Plus && !std::is_same_v<T, bool> ? WordOp::Add
                                                                               : WordOp::Or;
    return WordRule<T, kOp>{complements};
  }
}

/// The element type of the function's target I.
template <class Params, std::size_t I>
using TargetElement = typename std::remove_cvref_t<
    typename Params::Sig::template Parameter<Params::kImplicit - Params::kTargets + I>>::value_type;

template <class Params, class Op, std::size_t... I>
constexpr bool checkTargets(std::index_sequence<I...>) {
  using Value = typename ScatterOperator<Op>::Value;
  constexpr ScatterOp kOp = ScatterOperator<Op>::kKind;
  constexpr bool kTakesReals = kOp == ScatterOp::Plus || kOp == ScatterOp::MinOrMax;
  constexpr bool kAreNumbers =
      (((std::is_integral_v<TargetElement<Params, I>> && sizeof(TargetElement<Params, I>) <= 8) ||
        (kTakesReals && kIsFloatOrDouble<TargetElement<Params, I>>)) &&
       ...);
  constexpr int kFault =
      sizeof...(I) == 0 || !std::is_void_v<typename Params::Sig::Result>                     ? 1
      : kOp == ScatterOp::None                                                               ? 2
      : !kAreNumbers                                                                         ? 3
      : !(std::is_void_v<Value> || (std::is_same_v<Value, TargetElement<Params, I>> && ...)) ? 4
                                                                                             : 0;
  static_assert(kFault != 1,
                "skepu::Scatter: the function takes a skepu::Target<T> for each target, calls put "
                "on it, and returns nothing.");
  static_assert(kFault != 2,
                "skepu::Scatter: the operator must be std::plus, skepu::util::min, "
                "skepu::util::max, std::bit_and, std::bit_or or std::bit_xor. For any other, use "
                "Sort and ReduceByKey.");
  static_assert(
      kFault != 3,
      "skepu::Scatter: a target holds integers, floats or doubles, and only integers for "
      "a bitwise operator. Give each member of a struct a target or a column of its own.");
  static_assert(kFault != 4,
                "skepu::Scatter: the operator's type must be that of every Target. For targets of "
                "several types, write std::plus<>.");
  return kFault == 0;
}

template <class F, int Arity, class Op>
constexpr bool checkScatter() {
  if constexpr (!checkMapFunction<F, Arity, true, true>()) {
    return false;
  } else {
    using Params = Parameters<F, Arity>;
    return checkTargets<Params, Op>(std::make_index_sequence<Params::kTargets>{});
  }
}

template <class Params, class... Targets, std::size_t... I, class... Args>
constexpr bool checkScatterArguments(Types<Targets...>, std::index_sequence<I...>, Types<Args...>) {
  using Matched = Arguments<Params, 0, Args...>;
  constexpr bool kAreTargets =
      ((kRank<Targets> != 0 && !Referent<Targets>::kIsConst &&
        std::is_same_v<ElementOf<Targets>, TargetElement<Params, I>>)&&...);
  static_assert(kAreTargets,
                "skepu::Scatter: the targets come first. Each is a whole container that is not "
                "const, with exactly the element type of its Target.");
  if constexpr (!kAreTargets) {
    return false;
  } else if constexpr (!checkArguments<Matched::fault()>()) {
    return false;
  } else {
    constexpr bool kWrites = Matched::writesAProxy(std::make_index_sequence<Matched::kOperands>{});
    static_assert(!kWrites,
                  "skepu::Scatter: the function may be evaluated twice, so it only reads its "
                  "proxies. Take each by const reference, as in const skepu::Vec<T>&.");
    return !kWrites;
  }
}

inline namespace SKEPU_DETAIL_COMPILER {

/// An instance of Scatter.
template <class F, int Arity, ScatterOp Op>
class ScatterSkeleton : public Skeleton<ScatterSkeleton<F, Arity, Op>>,
                        public DefaultSize<ScatterSkeleton<F, Arity, Op>> {
  using Params = Parameters<F, Arity>;
  static constexpr std::size_t kTargets = Params::kTargets;

 public:
  template <class Given>
  ScatterSkeleton(F function, [[maybe_unused]] Given op, FileOptions options)
      : Skeleton<ScatterSkeleton>("Scatter", options), function_(std::move(function)) {
    if constexpr (Op == ScatterOp::MinOrMax) complements_ = isMinimum(this->settings(), op);
  }

  /// With false, floating-point sums use plain atomic additions, whose rounding differs from run to
  /// run. No other result depends on it.
  ScatterSkeleton& setReproducible(bool isReproducible) {
    isReproducible_ = isReproducible;
    return *this;
  }

  /// Returns the first target: by reference, unless it is a temporary.
  template <class First, class... Rest>
  First operator()(First&& first, Rest&&... rest) const {
    if constexpr (checkArguments < 1 + sizeof...(Rest) < kTargets ? ArgumentFault::Count
                                                                  : ArgumentFault::None > ()) {
      split(std::make_index_sequence<kTargets>{},
            std::make_index_sequence<1 + sizeof...(Rest) - kTargets>{}, first, rest...);
    }
    return std::forward<First>(first);
  }

 private:
  template <std::size_t... I, std::size_t... A, class... All>
  void split(std::index_sequence<I...> targets, std::index_sequence<A...>, All&... all) const {
    using List = std::tuple<All...>;
    if constexpr (checkScatterArguments<Params>(
                      Types<std::tuple_element_t<I, List>...>{}, decltype(targets){},
                      Types<std::tuple_element_t<kTargets + A, List>...>{})) {
      const auto args = addressesOf(all...);
      const Operand operands[] = {operandOf(*field<I>(args), Role::Element, true, I + 1)...};
      const auto runBy = [&](const auto& rules) {
        runScatter<Params>(this->settings(), function_, rules, operands, this->defaultExtents(),
                           *field<kTargets + A>(args)...);
      };
      isReproducible_
          ? runBy(argumentsOf(ruleFor<TargetElement<Params, I>, Op, true>(complements_)...))
          : runBy(argumentsOf(ruleFor<TargetElement<Params, I>, Op, false>(complements_)...));
    }
  }

  friend Skeleton<ScatterSkeleton>;
  /// No target suits every function, so the next real call is measured.
  void callOnSamples(std::size_t) const {}

  F function_;
  bool complements_ = Op == ScatterOp::And, isReproducible_ = true;
};

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace detail

inline namespace SKEPU_DETAIL_COMPILER {

/// Makes a skeleton that folds terms into positions that the data decides, as `numpy.add.at` does.
///
///     auto deposit = skepu::Scatter(SKEPU_LAMBDA((skepu::Target<double> rho, Particle p) {
///                                     rho.put(p.cell, p.charge * (1 - p.offset));
///                                     rho.put(p.cell + 1, p.charge * p.offset);
///                                   }), std::plus<double>());
///     deposit(density, particles);
///
/// A call is `s(targets..., inputs..., proxied..., uniforms...)`. After any index and Random, the
/// function takes a Target for each target, and then parameters as for Map. It may be evaluated
/// more than once for an iteration. Each element of a target becomes the fold of its old value and
/// all that was put there. `op` is `std::plus`, `util::min`, `util::max` or a bitwise operator.
///
/// The result has the same bits on every back end, and for any order of the inputs. A call waits
/// until it has seen all positions. It borrows five times a target of floats, and 3.5 times one of
/// doubles.
///
/// A call throws ShapeError, and changes nothing, if a position lies outside its target, or if an
/// input is shorter than the first.
template <int Arity = detail::kDeducedArity, class F, class Op>
[[nodiscard]] auto Scatter(F function, Op op,
                           detail::FileOptions options = SKEPU_DETAIL_FILE_OPTIONS) {
  if constexpr (detail::checkScatter<F, Arity, Op>()) {
    return detail::ScatterSkeleton<F, Arity, detail::ScatterOperator<Op>::kKind>(
        std::move(function), op, options);
  } else {
    return detail::Refused{};
  }
}

}  // namespace SKEPU_DETAIL_COMPILER
}  // namespace skepu

SKEPU_DETAIL_RESTORE_MACROS
