// What the host's and the GPU's sorts share.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

#include "skepu/core/floats.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/core/values.hpp"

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

using ErasedItems = Items<std::byte, std::byte>;

template <class K, class V, class OtherK, class OtherV>
Items<K, V> itemsAs(Items<OtherK, OtherV> items) {
  return {reinterpret_cast<K*>(items.keys), reinterpret_cast<V*>(items.values)};
}

/// An item that may be among the first of a stable sort.
template <class K, class V>
struct Candidate {
  std::size_t position;
  Pack<K, 1> key;
  Pack<V, 1> value;
};

/// Receives an array of Candidates on the host.
using TakeCandidates = FunctionRef<void(const void* items, std::size_t count)>;

/// Orders Candidates by their keys, and equal keys by their positions.
template <class Less>
struct CandidateOrder {
  Less less;

  SKEPU_DETAIL_ON_EITHER_SIDE
  template <class K, class V>
  SKEPU_FUNCTION bool operator()(const Candidate<K, V>& a, const Candidate<K, V>& b) const {
    return a.position < b.position ? !less(b.key.item[0], a.key.item[0])
                                   : less(a.key.item[0], b.key.item[0]);
  }
};

template <class K, class Less>
inline constexpr bool kDescends =
    std::is_same_v<Less, std::greater<K>> || std::is_same_v<Less, std::greater<const K>>;

template <class K, class Less>
inline constexpr bool kIsStandardOrder = kDescends<K, Less> || std::is_same_v<Less, std::less<K>> ||
                                         std::is_same_v<Less, std::less<const K>>;

/// Whether the keys are sorted by their bits, with no comparison.
template <class K, class V, class Less>
inline constexpr bool kSortsByRadix = kIsStandardOrder<K, Less> && sizeof(V) <= 64 &&
                                      ((std::is_integral_v<K> && sizeof(K) <= 8) ||
                                       kIsFloatOrDouble<K>);

/// What `std::less` and `std::greater` mean for floating-point keys. The two zeros are equal. All
/// NaNs are equal too, and come last in both directions.
template <class Real, bool Descends>
struct NansLast {
  SKEPU_FUNCTION bool operator()(Real a, Real b) const {
    if constexpr (kHasFastMath) {
      return !isNan(a) && (isNan(b) || (Descends ? b < a : a < b));
    } else {
      return Descends ? !(a <= b) && !isNan(a) : !(b <= a) && !isNan(a);
    }
  }
};

/// The same order for a radix sort: turns a key's bits into a number that ascends as the keys must.
/// A magnitude is added to the middle of the range or taken from it, so both zeros land there.
template <class Real, bool Descends, class Bits>
SKEPU_FUNCTION SKEPU_DETAIL_INLINE Bits radixRank(Bits bits) {
  constexpr Bits kSign = FloatBits<Real>::kSign;
  const Bits magnitude = bits & ~kSign;
  const Bits rank = (bits >= kSign) == Descends ? bits | kSign : (Descends ? kSign : 0) - bits;
  return magnitude > FloatBits<Real>::kInfinity ? ~Bits{0} : rank;
}

/// The comparison by which a merge sort carries out `less`.
template <class K, class Less>
decltype(auto) orderOf(const Less& less) {
  if constexpr (std::is_floating_point_v<K> && kIsStandardOrder<K, Less>) {
    return NansLast<K, kDescends<K, Less>>{};
  } else {
    return (less);
  }
}

}  // namespace skepu::detail
