// What the primitives for runs of equal neighbouring keys share. A *head* is an iteration that
// begins a run.
#pragma once

#include <cstddef>

#include "skepu/core/floats.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {

/// Compares keys by `==`. A NaN equals nothing, even under -ffast-math.
template <class K>
struct EqualKeys {
  SKEPU_DETAIL_ON_EITHER_SIDE
  SKEPU_FUNCTION bool operator()(const K& a, const K& b) const {
    return !(kHasFastMath && (isNan(a) || isNan(b))) && static_cast<bool>(a == b);
  }
};

/// The first and the last head of a task, apart from its first iteration; kNotFound if it has none.
struct InnerHeads {
  std::size_t first, last;
};

/// What a task tells its neighbours, so that runs can go on from one into the next.
template <class K>
struct RunEnds {
  InnerHeads heads;
  Pack<K, 2> keys;  ///< Of its first and its last iteration.
};

}  // namespace skepu::detail
