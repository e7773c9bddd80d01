// What the host's and the GPU's sorts share.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

namespace skepu::detail {

/// Stands for the values of a sort that has only keys.
struct NoValue {};

template <class V>
inline constexpr std::size_t kValueBytes = std::is_same_v<V, NoValue> ? 0 : sizeof(V);

/// Keys, and the values that move with them.
template <class K, class V>
struct Items {
  K* keys;
  V* values;
};

/// Whether the keys are sorted by their bits, with no comparison. Every back end must agree on
/// that, since it also puts NaNs in an order.
template <class K, class V, class Less>
inline constexpr bool kSortsByRadix = std::is_arithmetic_v<K> && sizeof(K) <= 8 &&
                                      sizeof(V) <= 64 &&
                                      (std::is_same_v<Less, std::less<K>> ||
                                       std::is_same_v<Less, std::greater<K>>);

template <class K, class Less>
inline constexpr bool kDescends = std::is_same_v<Less, std::greater<K>>;

}  // namespace skepu::detail
