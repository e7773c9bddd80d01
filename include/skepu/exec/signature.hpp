// Reading a user function's signature.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace skepu::detail {

/// For a type that has no single signature: a generic lambda, or no function at all.
struct NoSignature {
  static constexpr bool kKnown = false;
};

template <bool IsConst, class R, class... Ps>
struct KnownSignature {
  static constexpr bool kKnown = true;
  static constexpr bool kIsConst = IsConst;
  static constexpr std::size_t kCount = sizeof...(Ps);
  using Result = std::remove_cvref_t<R>;
  using Parameters = std::tuple<Ps...>;  ///< Only a list; never instantiated.
  template <std::size_t I>
  using Parameter = std::tuple_element_t<I, Parameters>;
};

template <class Pointer>
struct PointerSignature : NoSignature {};
template <class R, class... Ps, bool Noexcept>
struct PointerSignature<R (*)(Ps...) noexcept(Noexcept)> : KnownSignature<true, R, Ps...> {};
template <class C, class R, class... Ps, bool Noexcept>
struct PointerSignature<R (C::*)(Ps...) const noexcept(Noexcept)> : KnownSignature<true, R, Ps...> {
};
template <class C, class R, class... Ps, bool Noexcept>
struct PointerSignature<R (C::*)(Ps...) noexcept(Noexcept)> : KnownSignature<false, R, Ps...> {};

template <class F, class = void>
struct Signature : std::conditional_t<std::is_pointer_v<F>, PointerSignature<F>, NoSignature> {};
template <class F>
struct Signature<F, std::void_t<decltype(&F::operator())>>
    : PointerSignature<decltype(&F::operator())> {};

}  // namespace skepu::detail
