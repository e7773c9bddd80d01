// Accumulators that many threads add to at once; see core/accumulators.hpp.
//
// A word takes one atomic instruction. A BinnedSum takes two sweeps over its terms, with a barrier
// between them: the first finds its top, and the second adds the digits. So it must be in shared
// memory, and each block has its own.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>

#include "skepu/core/accumulators.hpp"
#include "skepu/cuda/warp_fold.cuh"
#include "skepu/runtime/atomic.hpp"

namespace skepu::detail::gpu {

/// The block's dynamic shared memory, from `offset` bytes on.
template <class T>
SKEPU_DETAIL_DEVICE T* sharedAt(unsigned offset) {
  extern __shared__ uint4 scatterShared[];
  return reinterpret_cast<T*>(reinterpret_cast<unsigned char*>(scatterShared) + offset);
}

/// The 32-bit words of `count` States.
template <class State>
SKEPU_DETAIL_DEVICE unsigned wordsIn(unsigned count) {
  return count * static_cast<unsigned>(sizeof(State) / sizeof(unsigned));
}

/// Called by the whole block.
template <class State>
SKEPU_DETAIL_DEVICE void clearInBlock(State* states, unsigned count) {
  for (unsigned word = threadIdx.x; word < wordsIn<State>(count); word += blockDim.x)
    reinterpret_cast<unsigned*>(states)[word] = 0;
}

template <class T, WordOp Op, class State>
SKEPU_DETAIL_DEVICE void mergeAtomically(const WordRule<T, Op>&, State* state, State other) {
  if constexpr (Op == WordOp::Add) {
    atomic::add(*state, other);
  } else if constexpr (Op == WordOp::Max) {
    atomicMax(state, other);
  } else if constexpr (Op == WordOp::Or) {
    atomicOr(state, other);
  } else {
    atomicXor(state, other);
  }
}

template <class Real>
SKEPU_DETAIL_DEVICE void raiseAtomically(BinnedSum<Real>& sum, Real term) {
  atomicMax(&sum.top, BinnedSum<Real>::topOf(term));
}

/// Once the sum's top is final. Shared memory has no instruction that adds 64 bits, so the carry
/// goes to the high half separately. Most digits have none.
template <class Real>
SKEPU_DETAIL_DEVICE void addAtomically(BinnedSum<Real>& sum, Real value, ScatterFaults& faults) {
  constexpr unsigned kBins = BinnedSum<Real>::kBins;
  const auto term = BinnedSum<Real>::termOf(value);
  const unsigned lower = sum.top - term.top;
#pragma unroll
  for (unsigned bin = 0; bin < kBins; ++bin) {
    const auto low = static_cast<unsigned>(term.digits[bin]);
    if (lower >= kBins - bin || low == 0) continue;
    unsigned* halves = sum.halves[lower + bin];
    const int carry =
        static_cast<int>(term.digits[bin] >> 32) + (atomicAdd(halves, low) + low < low);
    if (carry == 0) continue;
    if (atomicAdd(reinterpret_cast<int*>(halves + 1), carry) == (carry > 0 ? INT_MAX : INT_MIN))
      faults.hasOverflowed = 1;
  }
}

/// Adds `count` sums that lie `stride` apart.
template <class Real>
SKEPU_DETAIL_DEVICE void addEach(BinnedSum<Real>& sum, const BinnedSum<Real>* others,
                                 unsigned stride, unsigned count, ScatterFaults& faults) {
  bool fits = true;
#pragma unroll 4
  for (unsigned i = 0; i < count; ++i) fits &= sum.add(others[std::size_t{i} * stride]);
  if (!fits) faults.hasOverflowed = 1;
}

}  // namespace skepu::detail::gpu
