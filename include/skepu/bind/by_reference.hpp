// Parameters of type `T&`, which SkePU programs use for elements that they only read.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "skepu/bind/random.hpp"
#include "skepu/core/source.hpp"
#include "skepu/runtime/refusal.hpp"

namespace skepu::detail {

template <class P>
inline constexpr bool kIsMutableReference =
    std::is_lvalue_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>> &&
    !kIsRandom<std::remove_reference_t<P>>;

/// The argument for a `T&`: a copy, which lasts until the function has returned. A change to it
/// would be lost, so it is refused. If the function is inlined and changes nothing, so is the
/// check.
template <class T>
class Unchanging {
 public:
  SKEPU_DETAIL_ON_EITHER_SIDE
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE explicit Unchanging(const T& value) : copy_(value) {
    __builtin_memcpy(before_, &copy_, sizeof(T));
  }
  Unchanging(const Unchanging&) = delete;
  Unchanging& operator=(const Unchanging&) = delete;

  SKEPU_DETAIL_ON_EITHER_SIDE
  // NOLINTNEXTLINE(bugprone-exception-escape)
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE ~Unchanging() noexcept(false) {
    unsigned char after[sizeof(T)];
    __builtin_memcpy(after, &copy_, sizeof(T));
    for (std::size_t i = 0; i < sizeof(T); ++i) {
      if (after[i] == before_[i]) continue;
      refuse(
          "skepu: a user function has changed byte %lu of a %lu-byte parameter that it takes by "
          "reference, but inputs are only read. Take it by value, and return what should change.",
          i, sizeof(T));
    }
  }

  SKEPU_FUNCTION SKEPU_DETAIL_INLINE friend T& asArgument(const Unchanging& held) {
    return held.copy_;
  }

 private:
  mutable T copy_;
  unsigned char before_[sizeof(T)];
};

template <class Arg>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE const Arg& asArgument(const Arg& argument) {
  return argument;
}

template <class P, class Arg>
using Passed =
    std::conditional_t<kIsMutableReference<P>, Unchanging<std::remove_reference_t<P>>, const Arg&>;

/// Gives a function with the parameters Ps, of which some are `T&`, the form of any other.
template <class Result, class F, class... Ps>
struct WithReferences {
  F function;

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class... Args>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE Result operator()(const Args&... args) const {
    return function(static_cast<Passed<Ps, Args>>(args)...);
  }
};

template <class Result, class F, class... Ps>
auto acceptingConst(const F& function, const std::tuple<Ps...>*) {
  if constexpr ((kIsMutableReference<Ps> || ...)) {
    return WithReferences<Result, F, Ps...>{function};
  } else {
    return function;
  }
}

/// `function`, which has the signature Sig, in a form that takes `const` arguments.
template <class Sig, class F>
auto acceptingConst(const F& function) {
  return acceptingConst<typename Sig::Result>(
      function, static_cast<const typename Sig::Parameters*>(nullptr));
}

template <class Result, class F, class... Ps>
inline constexpr bool kBorrows<WithReferences<Result, F, Ps...>> = true;  // So that it may throw.

}  // namespace skepu::detail
