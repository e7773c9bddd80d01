// Several results from one user function.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "skepu/core/values.hpp"

namespace skepu {

/// The result type of a user function with several results: a tuple that device code can use.
///
///     SKEPU_FUNCTION skepu::multiple<int, int> divide(int a, int b) {
///       return skepu::ret(a / b, a % b);
///     }
///
/// It has structured bindings, and on the host converts to and from `std::tuple`.
template <class... Ts>
class multiple {
  using Indices = std::index_sequence_for<Ts...>;

  template <class... Us>
  static constexpr bool takes() {
    if constexpr (sizeof...(Us) == sizeof...(Ts)) {
      return (std::is_convertible_v<const Us&, Ts> && ...);
    } else {
      return false;
    }
  }

 public:
  multiple() = default;

  template <class... Us, std::enable_if_t<takes<Us...>(), int> = 0>
  SKEPU_FUNCTION constexpr multiple(const Us&... values) : fields_{{static_cast<Ts>(values)}...} {}

  template <class... Us, std::enable_if_t<takes<Us...>(), int> = 0>
  SKEPU_FUNCTION constexpr multiple(const multiple<Us...>& other) : multiple(Indices{}, other) {}

  template <class... Us, std::enable_if_t<takes<Us...>(), int> = 0>
  constexpr multiple(const std::tuple<Us...>& other) : multiple(Indices{}, other) {}

  constexpr operator std::tuple<Ts...>() const { return toTuple(Indices{}); }

  template <std::size_t I>
  SKEPU_FUNCTION constexpr auto& get() {
    return detail::field<I>(fields_);
  }
  template <std::size_t I>
  SKEPU_FUNCTION constexpr const auto& get() const {
    return detail::field<I>(fields_);
  }

 private:
  template <std::size_t... I, class... Us>
  SKEPU_FUNCTION constexpr multiple(std::index_sequence<I...>, const multiple<Us...>& other)
      : fields_{{static_cast<Ts>(other.template get<I>())}...} {}

  template <std::size_t... I, class... Us>
  constexpr multiple(std::index_sequence<I...>, const std::tuple<Us...>& other)
      : fields_{{static_cast<Ts>(std::get<I>(other))}...} {}

  template <std::size_t... I>
  constexpr std::tuple<Ts...> toTuple(std::index_sequence<I...>) const {
    return {get<I>()...};
  }

  detail::Record<Ts...> fields_;
};

/// Builds a `multiple`, which then converts to the function's declared result type.
template <class... Ts>
SKEPU_FUNCTION constexpr multiple<Ts...> ret(const Ts&... values) {
  return multiple<Ts...>(values...);
}

namespace detail {

template <class T>
inline constexpr bool kIsMultiple = false;
template <class... Ts>
inline constexpr bool kIsMultiple<multiple<Ts...>> = true;

/// How many values a user function's result holds.
template <class T>
inline constexpr std::size_t kComponents = 1;
template <class... Ts>
inline constexpr std::size_t kComponents<multiple<Ts...>> = sizeof...(Ts);

/// Stands for the result of a function that returns `void`.
struct NoResult {};
template <>
inline constexpr std::size_t kComponents<NoResult> = 0;

/// Value I of a user function's result, which need not be a `multiple`.
template <std::size_t I, class T>
SKEPU_FUNCTION constexpr const auto& component(const T& result) {
  if constexpr (kIsMultiple<T>) {
    return result.template get<I>();
  } else {
    return result;
  }
}

}  // namespace detail
}  // namespace skepu

template <class... Ts>
struct skepu::is_bitwise_copyable<skepu::multiple<Ts...>>
    : std::bool_constant<(is_bitwise_copyable<Ts>::value && ...)> {};

template <class... Ts>
struct std::tuple_size<skepu::multiple<Ts...>> : std::tuple_size<std::tuple<Ts...>> {};

template <std::size_t I, class... Ts>
struct std::tuple_element<I, skepu::multiple<Ts...>> : std::tuple_element<I, std::tuple<Ts...>> {};
