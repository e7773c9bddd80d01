// `each`: one operator for a `multiple`, made of an operator for each component.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/bind/generic.hpp"
#include "skepu/bind/joining.hpp"

namespace skepu {
namespace detail {

/// Operators of which some are generic, until a call gives the types of the components.
template <class... Ops>
struct UnsettledEach {
  Record<Ops...> ops;
};

template <class Op, class... Rest>
constexpr bool checkOperators() {
  if constexpr (!checkOperator<Op>()) {
    return false;
  } else if constexpr (sizeof...(Rest) != 0) {
    return checkOperators<Rest...>();
  } else {
    return true;
  }
}

template <class Op, class... Rest>
auto joinedByComponent(const Op& op, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return op;
  } else {
    const auto others = joinedByComponent(rest...);
    using Others = std::remove_const_t<decltype(others)>;
    return combined(
        EachOperator<typename Signature<Op>::Result, typename Signature<Others>::Result>{}, op,
        others);
  }
}

}  // namespace detail

/// An operator that folds the components of a `multiple` by one operator each, in one pass:
///
///     auto sumAndMax = skepu::MapReduce(SKEPU_LAMBDA((float x) { return skepu::ret(x, x); }),
///                                       skepu::each(std::plus<>(), skepu::fn<util::max<float>>));
///     auto [sum, largest] = sumAndMax(v);
///
/// Each result has the bits of a fold by its operator alone.
template <class First, class Second, class... Rest>
[[nodiscard]] auto each(First first, Second second, Rest... rest) {
  if constexpr (detail::Generic<First> || detail::Generic<Second> ||
                (detail::Generic<Rest> || ...)) {
    return detail::UnsettledEach<First, Second, Rest...>{{{first}, {second}, {rest}...}};
  } else if constexpr (detail::checkOperators<First, Second, Rest...>()) {
    return detail::joinedByComponent(first, second, rest...);
  } else {
    return first;  // It is not used, since the check has failed.
  }
}

namespace detail {

/// The operators of an `each`, for a fold of values of type E.
template <class E, class... Ops>
auto settledOperator(const UnsettledEach<Ops...>& unsettled) {
  if constexpr (kComponents<E> != sizeof...(Ops)) {
    return Unsettled{};
  } else {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return each(settledOperator<Component<E, I>>(field<I>(unsettled.ops))...);
    }
    (Components<E>{});
  }
}

template <class F, class... Ops>
auto settledAfter(const F&, const UnsettledEach<Ops...>& unsettled) {
  if constexpr (!Signature<F>::kKnown) {
    return Unsettled{};
  } else {
    return settledOperator<typename Signature<F>::Result>(unsettled);
  }
}

}  // namespace detail
}  // namespace skepu
