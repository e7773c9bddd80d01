// Reproducible sums into a target that is too large for a block's shared memory.
//
// The target is cut into *buckets* that do fit. The terms are counted by bucket, and stored in that
// order (scatter_passes.cuh). Then a block sums each bucket in shared memory. So the device's
// memory sees no atomic operation for each term, and the speed hardly depends on the target's size
// or on the order of the inputs.
//
// A bucket with many terms is cut into *slices*. The block of the first slice adds to the
// accumulators. Those of the others leave partial sums, which a further kernel adds.
#pragma once

#include <cstddef>

#include "skepu/cuda/atomic_states.cuh"

namespace skepu::detail::gpu {

/// A term, and the low 32 bits of its position in the target.
template <class T>
struct alignas(2 * larger<std::size_t>(sizeof(T), 4)) BucketTerm {
  T value;
  unsigned position;
};

/// The buckets of one target, and their device memory.
template <class T>
struct Buckets {
  unsigned count = 0, shift = 0;  ///< Each has 2^shift elements.
  /// The terms in all. Unlike `cursors`, it cannot wrap round.
  unsigned long long* total = nullptr;
  /// For each bucket: first the number of its terms, and then its next free place in `terms`.
  unsigned* cursors = nullptr;
  unsigned* begins = nullptr;  ///< Each bucket's first place, and then the end of the last.
  /// For each block and bucket, the terms that other blocks have before this one's. If it is null,
  /// there are too many buckets for that, and each term takes its place from `cursors`.
  unsigned* earlier = nullptr;
  BucketTerm<T>* terms = nullptr;
  unsigned capacity = 0;
  /// A block's ring for a bucket has so many slots: 0, or a power of two. It empties the rings
  /// after so many turns. See StoreByBucket.
  unsigned slots = 0, turnsToFill = 0;

  SKEPU_FUNCTION unsigned length() const { return 1U << shift; }
  /// A block's shared memory for its cursors, and for those and the rings.
  SKEPU_FUNCTION unsigned cursorBytes() const {
    return earlier == nullptr ? 0 : (count + 3) / 4 * (slots != 0 ? 32 : 16);
  }
  unsigned sharedBytes() const { return cursorBytes() + count * slots * sizeof(BucketTerm<T>); }
};

inline constexpr int kMostBucketThreads = 1024;

/// One block turns the numbers of terms into places, and posts their total.
template <class T>
__global__ void __launch_bounds__(kMostBucketThreads)
    placeBucketsKernel(const Buckets<T> buckets, const Mailbox mailbox, unsigned target) {
  __shared__ unsigned ofWarp[kWarp];
  const unsigned each = (buckets.count + blockDim.x - 1) / blockDim.x;
  const unsigned first = min(threadIdx.x * each, buckets.count),
                 end = min(first + each, buckets.count);
  awaitEarlierKernels();
  unsigned own = 0;
  for (unsigned bucket = first; bucket < end; ++bucket) own += buckets.cursors[bucket];
  unsigned place = sumUpToLane(own);
  if (laneIndex() == kWarp - 1) ofWarp[threadIdx.x / kWarp] = place;
  __syncthreads();
  place -= own;
  for (unsigned warp = 0; warp < threadIdx.x / kWarp; ++warp) place += ofWarp[warp];
  for (unsigned bucket = first; bucket < end; ++bucket) {
    const unsigned terms = buckets.cursors[bucket];
    buckets.cursors[bucket] = buckets.begins[bucket] = place;
    place += terms;
  }
  if (threadIdx.x + 1 != blockDim.x) return;
  buckets.begins[buckets.count] = place;
  // A thread that has failed a check is missing from `total`.
  deliver(mailbox, nullptr, target, larger<unsigned long long>(*buckets.total, place));
}

/// The terms [begin, end) of a bucket.
struct Slice {
  unsigned bucket, begin, end;
};

/// How the buckets are cut into slices of `length` terms, counted from each one's first.
template <class T>
struct Slices {
  Buckets<T> buckets;
  unsigned length;
  BinnedSum<T>* partials;  ///< A bucket's worth for each `length` places.

  SKEPU_DETAIL_DEVICE Slice from(unsigned bucket, unsigned begin) const {
    return {bucket, begin, min(begin + length, buckets.begins[bucket + 1])};
  }

  /// The slice that begins in the `stretch`th `length` places, and is not its bucket's first. There
  /// is at most one; if there is none, the result is empty.
  SKEPU_DETAIL_DEVICE Slice laterIn(unsigned stretch) const {
    const unsigned place = stretch * length;
    unsigned bucket = 0;
    for (unsigned step = 1U << (31 - __clz(buckets.count)); step != 0; step /= 2) {
      if (bucket + step < buckets.count && buckets.begins[bucket + step] <= place) bucket += step;
    }
    const unsigned first = buckets.begins[bucket];
    return first == place ? Slice{} : from(bucket, place + first % length);
  }

  SKEPU_DETAIL_DEVICE BinnedSum<T>* partialsIn(unsigned stretch) const {
    return partials + (std::size_t{stretch} << buckets.shift);
  }
};

/// Calls `visit(position, value)` for this thread's terms of a slice.
template <class T, class Visit>
SKEPU_DETAIL_DEVICE void forEachTerm(const Buckets<T>& buckets, const Slice& slice,
                                     const Visit& visit) {
  constexpr unsigned kInFlight = 32 / sizeof(BucketTerm<T>);
#pragma unroll 1
  for (unsigned place = slice.begin + threadIdx.x; place < slice.end;
       place += kInFlight * blockDim.x) {
    BucketTerm<T> terms[kInFlight];
#pragma unroll
    for (unsigned k = 0; k < kInFlight; ++k) {
      if (place + k * blockDim.x < slice.end) terms[k] = buckets.terms[place + k * blockDim.x];
    }
#pragma unroll
    for (unsigned k = 0; k < kInFlight; ++k) {
      if (place + k * blockDim.x < slice.end)
        visit(terms[k].position & (buckets.length() - 1), terms[k].value);
    }
  }
}

/// The elements of a bucket. The last may have fewer than the others.
template <class T>
SKEPU_DETAIL_DEVICE unsigned elementsIn(const Buckets<T>& buckets, unsigned bucket,
                                        const Accumulators& to) {
  return static_cast<unsigned>(smaller<std::size_t>(
      buckets.length(), to.shape.size - (std::size_t{bucket} << buckets.shift)));
}

/// A block for each bucket's first slice, and then one for each stretch of places.
template <class T>
__global__ void __launch_bounds__(kMostBucketThreads)
    sumSlicesKernel(const __grid_constant__ Slices<T> slices,
                    const __grid_constant__ Accumulators to) {
  using Sum = BinnedSum<T>;
  const Buckets<T>& buckets = slices.buckets;
  const bool isFirst = blockIdx.x < buckets.count;
  awaitEarlierKernels();
  const Slice slice = isFirst ? slices.from(blockIdx.x, buckets.begins[blockIdx.x])
                              : slices.laterIn(blockIdx.x - buckets.count);
  if (slice.begin >= slice.end) return;
  const std::size_t first = std::size_t{slice.bucket} << buckets.shift;
  const unsigned elements = elementsIn(buckets, slice.bucket, to);
  Sum* const sums = sharedAt<Sum>(0);
  Sum* const results = isFirst ? static_cast<Sum*>(to.states) + first
                               : slices.partialsIn(blockIdx.x - buckets.count);
  unsigned char* const isTouched = to.isTouched + first / Accumulators::kPage;
  const bool hasEarlierTerms = isFirst && *isTouched != 0;

  clearInBlock(sums, elements);
  __syncthreads();
  forEachTerm(buckets, slice, [&](unsigned at, T value) { raiseAtomically(sums[at], value); });
  __syncthreads();
  forEachTerm(buckets, slice,
              [&](unsigned at, T value) { addAtomically(sums[at], value, *to.faults); });
  __syncthreads();
  for (unsigned i = threadIdx.x; hasEarlierTerms && i < elements; i += blockDim.x)
    addEach(sums[i], results + i, 0, 1, *to.faults);
  __syncthreads();
  for (unsigned word = threadIdx.x; word < wordsIn<Sum>(elements); word += blockDim.x)
    reinterpret_cast<unsigned*>(results)[word] = reinterpret_cast<const unsigned*>(sums)[word];
  if (isFirst && threadIdx.x * Accumulators::kPage < elements) isTouched[threadIdx.x] = 1;
}

/// A thread for each element of each stretch's partial sums. Those of a bucket's second slice add
/// all of the bucket's.
template <class T>
__global__ void __launch_bounds__(kBlock) addSlicesKernel(const __grid_constant__ Slices<T> slices,
                                                          const __grid_constant__ Accumulators to) {
  const Buckets<T>& buckets = slices.buckets;
  const unsigned thread = blockIdx.x * kBlock + threadIdx.x;
  const unsigned stretch = thread >> buckets.shift, i = thread % buckets.length();
  awaitEarlierKernels();
  const Slice slice = slices.laterIn(stretch);
  if (slice.begin >= slice.end || slice.begin != buckets.begins[slice.bucket] + slices.length ||
      i >= elementsIn(buckets, slice.bucket, to)) {
    return;
  }
  auto& result =
      static_cast<BinnedSum<T>*>(to.states)[(std::size_t{slice.bucket} << buckets.shift) + i];
  BinnedSum<T> sum = result;
  addEach(sum, slices.partialsIn(stretch) + i, buckets.length(),
          (buckets.begins[slice.bucket + 1] - slice.begin - 1) / slices.length + 1, *to.faults);
  result = sum;
}

/// Buckets for a target of `size`, with no memory yet. With few, threads would wait for each
/// other's cursors. With many, their rings would be short.
template <class T>
Buckets<T> bucketsFor(std::size_t size, const GpuLimits& limits) {
  constexpr std::size_t kEnough = 32, kMany = 256, kUsualBytes = 48 << 10;
  unsigned shift = Accumulators::kPageShift;
  const auto mayGrow = [&](std::size_t buckets, std::size_t bytes) {
    return size > buckets << shift && sizeof(BinnedSum<T>) << (shift + 1) <= bytes;
  };
  while (mayGrow(kEnough, kUsualBytes) || mayGrow(kMany, limits.sharedBytes)) ++shift;
  return {static_cast<unsigned>(divideUp(size, std::size_t{1} << shift)), shift};
}

/// The slices for so many terms: about one for each block that the GPU holds, but long enough to
/// pay for their partial sums. They have no memory yet.
template <class T>
Slices<T> slicesFor(const Buckets<T>& buckets, const GpuLimits& limits) {
  const unsigned even = buckets.capacity / (3 * limits.multiprocessors);
  return {buckets, larger(even, 16 * buckets.length()), nullptr};
}

template <class T>
std::size_t stretchesOf(const Slices<T>& slices) {
  return divideUp(slices.buckets.capacity, slices.length);
}

/// Adds the terms in the buckets to the accumulators.
template <class T>
void sumBuckets(Workspace& workspace, const Slices<T>& slices, const Accumulators& to) {
  const std::size_t stretches = stretchesOf(slices), length = slices.buckets.length();
  if (stretches == 0) return;
  const std::size_t sharedBytes = length * sizeof(BinnedSum<T>);
  launchLarge(sumSlicesKernel<T>, workspace,
              {slices.buckets.count + stretches, kMostBucketThreads / kWarp, sharedBytes}, slices,
              to);
  if (stretches > 1) launch(addSlicesKernel<T>, workspace, stretches * length / kBlock, slices, to);
}

}  // namespace skepu::detail::gpu
