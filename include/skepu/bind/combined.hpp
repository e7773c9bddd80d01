// Combined: one user function that is made of two others.
#pragma once

#include "skepu/bind/function.hpp"
#include "skepu/core/source.hpp"

namespace skepu::detail {

/// `How` has the signature, as `Sig`, and computes the result as `how(first, second, args...)`. The
/// two parts are user functions at first. A primitive gets a Combined of their forms for its side.
template <class How, class First, class Second>
struct Combined {
  How how;
  First first;
  Second second;

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class... Args>
  SKEPU_FUNCTION SKEPU_DETAIL_INLINE typename How::Sig::Result operator()(
      const Args&... args) const {
    return how(first, second, args...);
  }
};

template <class How, class First, class Second>
Combined<How, First, Second> combined(const How& how, const First& first, const Second& second) {
  return {how, first, second};
}

template <class How, class First, class Second>
struct Signature<Combined<How, First, Second>> : How::Sig {};

template <class How, class First, class Second>
inline constexpr GpuSupport kFunctionSupport<Combined<How, First, Second>> =
    kFunctionSupport<First> | kFunctionSupport<Second>;

template <class How, class First, class Second>
inline constexpr bool kMayHoldContainers<Combined<How, First, Second>> =
    kMayHoldContainers<First> || kMayHoldContainers<Second>;

template <class How, class First, class Second>
inline constexpr bool kBorrows<Combined<How, First, Second>> = kBorrows<First> || kBorrows<Second>;

/// Whether F does the work of several skeletons that were joined by `||`.
template <class F>
inline constexpr bool kIsSideBySide = false;
template <class How, class First, class Second>
inline constexpr bool kIsSideBySide<Combined<How, First, Second>> =
    How::kIsBeside || kIsSideBySide<First> || kIsSideBySide<Second>;

}  // namespace skepu::detail
