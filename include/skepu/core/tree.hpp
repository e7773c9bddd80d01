// The one order of operations that every fold follows.
//
// A fold of n > 1 values splits at the largest power of two below n, folds both parts in the same
// way, and combines left with right. Equivalently: combine neighbours in pairs, let an odd one out
// pass unchanged, and repeat. So every aligned block of 2^k iterations is a subtree that a lane, a
// thread or a device can compute alone, and no identity element is needed.
#pragma once

#include <cstddef>

#include "skepu/core/annotations.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// The largest power of two that is at most n, or 1 for 0.
SKEPU_FUNCTION constexpr std::size_t floorPowerOfTwo(std::size_t n) {
  return std::size_t{1} << (63 - __builtin_clzll(n | 1));
}

/// The smallest power of two that is at least n.
constexpr std::size_t ceilPowerOfTwo(std::size_t n) {
  return n <= 1 ? 1 : 2 * floorPowerOfTwo(n - 1);
}

/// The length of the largest subtree that can begin at `position`, which is not 0.
SKEPU_FUNCTION constexpr std::size_t alignedLength(std::size_t position) {
  return position & (~position + 1);
}

/// How many of `length` > 1 values belong to the left subtree.
constexpr std::size_t leftLength(std::size_t length) { return floorPowerOfTwo(length - 1); }

/// The iterations [lo, hi) of a fold over [origin, total). They are one subtree if they are all of
/// it, and otherwise at most 2 log2 n.
struct FoldRange {
  std::size_t lo, hi, total, origin = 0;

  /// The length of the largest subtree that starts at `begin` and lies in the range.
  SKEPU_FUNCTION constexpr std::size_t subtreeAt(std::size_t begin) const {
    const std::size_t aligned = begin == origin ? total - origin : alignedLength(begin - origin);
    if (aligned <= hi - begin) return aligned;
    return hi == total ? hi - begin : floorPowerOfTwo(hi - begin);
  }

  /// Calls `visit(begin, length)` on the largest subtrees, in order.
  template <class Visit>
  constexpr void forEachSubtree(const Visit& visit) const {
    for (std::size_t begin = lo, length = 0; begin < hi; begin += length) {
      length = subtreeAt(begin);
      visit(begin, length);
    }
  }
};

/// A fold's operator with its type erased: `combine` replaces the left value with the result.
struct Combiner {
  std::size_t valueSize;
  FunctionRef<void(void* left, const void* right)> combine;
  /// Unless it is null, whether a value is the result with any right operand.
  bool (*isFinal)(const void* value) = nullptr;
};

}  // namespace skepu::detail
