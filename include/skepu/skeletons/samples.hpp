// Making up the elements of a call, for `tune`. A container that was only filled has no storage,
// so these cost nothing however large they are.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "skepu/bind/parameters.hpp"
#include "skepu/containers/matrix.hpp"
#include "skepu/containers/regions.hpp"
#include "skepu/containers/tensor.hpp"
#include "skepu/containers/vector.hpp"
#include "skepu/core/multiple.hpp"

namespace skepu::detail {

/// A sample T: 1 for a number, which is safe to divide by and to index with, and otherwise `T()`.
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

template <class T, int Rank>
auto sampleContainer(const std::size_t* extents) {
  if constexpr (Rank == 1) {
    return Vector<T>(extents[0], sampleValue<T>());
  } else if constexpr (Rank == 2) {
    return Matrix<T>(extents[0], extents[1], sampleValue<T>());
  } else if constexpr (Rank == 3) {
    return Tensor3<T>(extents[0], extents[1], extents[2], sampleValue<T>());
  } else {
    return Tensor4<T>(extents[0], extents[1], extents[2], extents[3], sampleValue<T>());
  }
}

/// The side of a square matrix, or of a tensor, with about `size` elements, but at least 2.
inline std::size_t sideFor(std::size_t size, int rank = 2) {
  // The half keeps an exact power from being rounded down.
  const double side = __builtin_pow(static_cast<double>(size) + 0.5, 1.0 / rank);
  return larger<std::size_t>(static_cast<std::size_t>(side), 2);
}

/// Makes the outputs and the element-wise inputs of a call of about `size` elements, for a function
/// with `Params`. All extents of a matrix or a tensor are equal. No value is safe for every uniform
/// or proxy, so for a function that takes one it makes no call.
template <class Params, std::size_t Outputs>
class Samples {
  template <std::size_t Slot>
  using Value = std::remove_cvref_t<typename Params::template ForArgument<Slot - Outputs>>;

 public:
  /// `strides` is as for a Binding.
  explicit Samples(std::size_t size, const int* strides = nullptr)
      : side_(kDimensions == 1 ? size : sideFor(size, kDimensions)), strides_(strides) {}

  /// Calls `call(extents, arguments...)`, where `extents` is the index space.
  template <class Call>
  void passTo([[maybe_unused]] const Call& call) const {
    if constexpr (kCanMakeAll) passTo(call, std::make_index_sequence<kOperands>{});
  }

  /// For a skeleton that makes its outputs and inputs itself: `make(slot, side)` gives each, where
  /// `slot` is a `std::integral_constant`. Calls `call(arguments...)`.
  template <class Make, class Call>
  void passWith([[maybe_unused]] const Make& make, [[maybe_unused]] const Call& call) const {
    if constexpr (kCanMakeAll) passWith(make, call, std::make_index_sequence<kOperands>{});
  }

  /// The element type that suits an output or an element-wise input.
  template <std::size_t Slot>
  static auto element() {
    if constexpr (Slot < Outputs) {
      using Given = decltype(component<Slot>(std::declval<typename Params::Result>()));
      return std::type_identity<std::remove_cvref_t<Given>>{};
    } else if constexpr (kIsView<Value<Slot>>) {
      return std::type_identity<typename Value<Slot>::value_type>{};
    } else {
      return std::type_identity<Value<Slot>>{};
    }
  }
  template <std::size_t Slot>
  using Element = typename decltype(element<Slot>())::type;

 private:
  static constexpr bool kCanMakeAll = Params::kProxies + Params::kUniforms == 0;
  static constexpr int kDimensions = larger(larger(Params::indexRank(), Params::kFixedRank), 1);
  static constexpr std::size_t kOperands = Outputs + Params::kElementwise;

  template <std::size_t Slot>
  auto argument() const {
    const auto stride = static_cast<std::size_t>(larger(strides_[Slot], -strides_[Slot]));
    const std::size_t extents[] = {side_ * stride, side_, side_, side_};
    return sampleContainer<Element<Slot>, kDimensions>(extents);
  }

  template <class Call, std::size_t... Slot>
  void passTo(const Call& call, std::index_sequence<Slot...>) const {
    const std::size_t extents[] = {side_, side_, side_, side_};
    [[maybe_unused]] Record<decltype(argument<Slot>())...> arguments{{argument<Slot>()}...};
    call(extents, field<Slot>(arguments)...);
  }

  template <class Make, class Call, std::size_t... Slot>
  void passWith(const Make& make, const Call& call, std::index_sequence<Slot...>) const {
    call(make(std::integral_constant<std::size_t, Slot>{}, side_)...);
  }

  std::size_t side_;
  const int* strides_;
};

}  // namespace skepu::detail
