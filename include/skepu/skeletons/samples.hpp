// Making up the arguments of a call, for `tune`. A container that was only filled has no storage,
// so these cost nothing however large they are.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/containers/matrix.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/core/multiple.hpp"
#include "skepu/exec/parameters.hpp"

namespace skepu::detail {

/// A number is 1, which is fit to divide by and to index with.
template <class T>
T sampleValue() {
  static_assert(std::is_default_constructible_v<T> && !std::is_pointer_v<T>,
                "skepu: tune() cannot make up a pointer, or a value with no default constructor. "
                "Call tuneOn with the arguments of a real call.");
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(1);
  } else {
    return T();
  }
}

/// The side of a square matrix with about `size` elements, and room for the index 1.
inline std::size_t sideFor(std::size_t size) {
  return larger<std::size_t>(static_cast<std::size_t>(__builtin_sqrt(static_cast<double>(size))),
                             2);
}

/// Arguments of about `size` elements for a function with `Params`. Matrices are square, and where
/// a call in one dimension takes one, its vectors are as long as a side.
template <class Params, std::size_t Outputs>
class Samples {
 public:
  /// `strides` is as for a Binding.
  Samples(std::size_t size, const int* strides)
      : side_(sideFor(size)),
        length_(kIsFlat && takesMatrix(std::make_index_sequence<Params::kProxies>{}) ? side_
                : kIsFlat                                                            ? size
                          : side_ * side_),
        strides_(strides) {}

  /// Calls `call(extents, arguments...)`, where `extents` is the index space.
  template <class Call>
  void passTo(const Call& call) const {
    passTo(call, std::make_index_sequence<kOperands + Params::kUniforms>{});
  }

 private:
  static constexpr bool kIsFlat = Params::indexRank() <= 1;
  static constexpr std::size_t kStrided = Outputs + Params::kElementwise;
  static constexpr std::size_t kOperands = kStrided + Params::kProxies;

  template <std::size_t Slot>
  using Value = std::remove_cvref_t<typename Params::template ForArgument<Slot - Outputs>>;

  template <std::size_t... P>
  static constexpr bool takesMatrix(std::index_sequence<P...>) {
    return ((ProxyTraits<Value<kStrided + P>>::kKind != ProxyKind::Vec) || ...);
  }

  template <class T>
  auto elementwise(int stride) const {
    const auto reach = static_cast<std::size_t>(stride < 0 ? -stride : stride);
    if constexpr (kIsFlat) {
      return Vector<T>(length_ * reach, sampleValue<T>());
    } else {
      return Matrix<T>(side_ * reach, side_, sampleValue<T>());
    }
  }

  template <std::size_t Slot>
  auto argument() const {
    if constexpr (Slot < Outputs) {
      using Given = decltype(component<Slot>(std::declval<typename Params::Result>()));
      return elementwise<std::remove_cvref_t<Given>>(strides_[Slot]);
    } else if constexpr (Slot < kStrided) {
      return elementwise<Value<Slot>>(strides_[Slot]);
    } else if constexpr (Slot >= kOperands) {
      return sampleValue<Value<Slot>>();
    } else {
      using T = std::remove_const_t<typename ProxyTraits<Value<Slot>>::Element>;
      if constexpr (ProxyTraits<Value<Slot>>::kKind == ProxyKind::Vec) {
        return Vector<T>(larger<std::size_t>(length_, 2), sampleValue<T>());
      } else {
        return Matrix<T>(side_, side_, sampleValue<T>());
      }
    }
  }

  template <class Call, std::size_t... Slot>
  void passTo(const Call& call, std::index_sequence<Slot...>) const {
    const std::size_t extents[] = {kIsFlat ? length_ : side_, side_, 1, 1};
    [[maybe_unused]] Record<decltype(argument<Slot>())...> arguments{{argument<Slot>()}...};
    call(extents, field<Slot>(arguments)...);
  }

  std::size_t side_, length_;
  const int* strides_;
};

}  // namespace skepu::detail
