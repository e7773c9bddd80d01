// Scans within a thread and within a warp, in the order of core/scan_order.hpp and in place.
//
// The sweep up leaves in each value the fold of the largest subtree that ends with it. The sweep
// down, given the prefix before all, turns each but the last into its prefix. Only the first
// `count` values take part, so the operator sees only true neighbours.
#pragma once

#include "skepu/cuda/warp_fold.cuh"

namespace skepu::detail::gpu {

/// A prefix, or nothing at the start of the scan.
template <class T>
struct Carry {
  Slot<T> value;
  bool isSet;
};

template <class T, class Op>
SKEPU_DETAIL_DEVICE void prepend(const Slot<T>& left, Slot<T>& right, const Op& op) {
  right.item[0] = gpu::combine(op, left.item[0], right.item[0]);
}

/// `at(i)` is value i of N.
template <int N, class At, class Op>
SKEPU_DETAIL_DEVICE void sweepUpInThread(const At& at, const Op& op, int count) {
#pragma unroll
  for (int gap = 1; gap < N; gap *= 2) {
#pragma unroll
    for (int i = 2 * gap - 1; i < N; i += 2 * gap) {
      if (i < count) prepend(at(i - gap), at(i), op);
    }
  }
}

template <int N, class T, class At, class Op>
SKEPU_DETAIL_DEVICE void sweepDownInThread(const At& at, const Op& op, int count,
                                           const Carry<T>& before) {
#pragma unroll
  for (int gap = N / 2; gap > 0; gap /= 2) {
    if (gap <= count && before.isSet) prepend(before.value, at(gap - 1), op);
#pragma unroll
    for (int i = 3 * gap - 1; i < N; i += 2 * gap) {
      if (i < count) prepend(at(i - gap), at(i), op);
    }
  }
}

/// Across the first 2^Levels lanes. Called by the whole warp.
template <int Levels = 5, class T, class Op>
SKEPU_DETAIL_DEVICE void sweepUpLanes(Slot<T>& value, const Op& op, int count) {
  const int end = laneIndex() + 1;
#pragma unroll sizeof(T) <= 64 ? Levels : 1
  for (int level = 0; level < Levels; ++level) {
    const Slot<T> left = shuffleUp(value, 1 << level);
    if (end % (2 << level) == 0 && end <= count) prepend(left, value, op);
  }
}

template <int Levels = 5, class T, class Op>
SKEPU_DETAIL_DEVICE void sweepDownLanes(Slot<T>& value, const Op& op, int count,
                                        const Carry<T>& before) {
  const int end = laneIndex() + 1;
#pragma unroll sizeof(T) <= 64 ? Levels : 1
  for (int level = Levels - 1; level >= 0; --level) {
    const int gap = 1 << level;
    Slot<T> left = shuffleUp(value, gap);
    if (end == gap) left = before.value;
    if ((end & -end) == gap && end <= count && (end != gap || before.isSet)) {
      prepend(left, value, op);
    }
  }
}

}  // namespace skepu::detail::gpu
