// std::pair, for a GPU.
#pragma once

#include <type_traits>
#include <utility>

#include "skepu/lib/portable/algorithms.hpp"

namespace skepu::portable {

/// Unlike `std::pair`, it can be assigned as bytes, and so may be an element on a GPU.
template <class First, class Second>
struct pair {
  using first_type = First;
  using second_type = Second;

  First first{};
  Second second{};

  constexpr pair() = default;
  SKEPU_FUNCTION constexpr pair(const First& a, const Second& b) : first(a), second(b) {}
  template <class A, class B>
  SKEPU_FUNCTION constexpr pair(const pair<A, B>& other)
      : first(other.first), second(other.second) {}

  SKEPU_FUNCTION constexpr void swap(pair& other) { portable::swap(*this, other); }
  /// Without it, `std::sort` would find two equal matches.
  SKEPU_FUNCTION friend constexpr void swap(pair& a, pair& b) { a.swap(b); }

  SKEPU_FUNCTION friend constexpr bool operator==(const pair& a, const pair& b) {
    return a.first == b.first && a.second == b.second;
  }
  SKEPU_FUNCTION friend constexpr bool operator<(const pair& a, const pair& b) {
    return a.first < b.first || (!(b.first < a.first) && a.second < b.second);
  }

  // `<=>` would return a type whose operators a GPU cannot call.
  SKEPU_FUNCTION friend constexpr bool operator>(const pair& a, const pair& b) { return b < a; }
  SKEPU_FUNCTION friend constexpr bool operator<=(const pair& a, const pair& b) { return !(b < a); }
  SKEPU_FUNCTION friend constexpr bool operator>=(const pair& a, const pair& b) { return !(a < b); }
};

template <class First, class Second>
pair(First, Second) -> pair<First, Second>;

template <class First, class Second>
SKEPU_FUNCTION constexpr pair<First, Second> make_pair(First first, Second second) {
  return {first, second};
}

}  // namespace skepu::portable
