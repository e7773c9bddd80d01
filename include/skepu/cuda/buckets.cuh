// Reproducible sums into a target that is too large for a block's shared memory.
//
// The target is cut into *buckets* that do fit. The terms are counted by bucket, and stored in that
// order (scatter_passes.cuh). Then a block sums each bucket in shared memory. So the device's
// memory sees no atomic operation for each term, and the speed hardly depends on the target's size
// or on the order of the inputs.
//
// A bucket with many terms is cut into *slices*. The block of the first slice adds to the
// accumulators. Those of the others leave partial sums, which a further kernel adds.
//
// With few terms for each element, writing the accumulators and reading them again would take most
// of the time. So if it can, a bucket of one slice *waits*, and is summed straight into the target.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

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
  unsigned partBits = 0;          ///< Each is split into 2^partBits; see split_buckets.cuh.
  /// The terms in all. Unlike `cursors`, it cannot wrap round.
  unsigned long long* total = nullptr;
  unsigned* cursors = nullptr;  ///< For each bucket, the terms that blocks have claimed places for.
  unsigned* begins = nullptr;   ///< Each bucket's first place, and then the end of the last.
  /// For each block and bucket, the terms that other blocks have before this one's.
  unsigned* earlier = nullptr;
  BucketTerm<T>* terms = nullptr;
  unsigned capacity = 0;
  /// A block's ring for a bucket has so many slots: 0, or a power of two. It empties the rings
  /// after so many turns. See StoreByBucket.
  unsigned slots = 0, turnsToFill = 0;

  SKEPU_FUNCTION unsigned length() const { return 1U << shift; }
  /// A block's shared memory for its cursors, and for those and the rings.
  SKEPU_FUNCTION unsigned cursorBytes() const { return (count + 3) / 4 * (slots != 0 ? 32 : 16); }
  unsigned sharedBytes() const { return cursorBytes() + count * slots * sizeof(BucketTerm<T>); }
};

inline constexpr int kMostBucketThreads = 1024;
inline constexpr std::size_t kUsualBucketBytes = 48 << 10;
inline constexpr unsigned kMostPartBits = 9;

/// Advances a bucket's cursor, and returns its old value. A warp whose terms all have one bucket,
/// as those of sorted inputs do, takes one atomic operation.
SKEPU_DETAIL_DEVICE unsigned advance(unsigned* cursors, unsigned bucket) {
  const unsigned active = __activemask();
  const int leader = __ffs(active) - 1;
  if (!__all_sync(active, bucket == __shfl_sync(active, bucket, leader)))
    return atomicAdd(cursors + bucket, 1);
  const unsigned first = laneIndex() == leader ? atomicAdd(cursors + bucket, __popc(active)) : 0;
  return __shfl_sync(active, first, leader) + __popc(active & ((1U << laneIndex()) - 1));
}

/// The sum of `own` over the block's earlier threads. The whole block calls it, and only once.
template <class Count>
SKEPU_DETAIL_DEVICE Count sumBeforeThread(Count own) {
  __shared__ Count ofWarp[kWarp];
  Count sum = sumUpToLane(own);
  if (laneIndex() == kWarp - 1) ofWarp[threadIdx.x / kWarp] = sum;
  __syncthreads();
  for (unsigned warp = 0; warp < threadIdx.x / kWarp; ++warp) sum += ofWarp[warp];
  return sum - own;
}

/// One block turns the numbers of terms into places, and posts their total.
template <class T>
__global__ void __launch_bounds__(kMostBucketThreads)
    placeBucketsKernel(const Buckets<T> buckets, const Mailbox mailbox, unsigned target) {
  const unsigned each = (buckets.count + blockDim.x - 1) / blockDim.x;
  const unsigned first = min(threadIdx.x * each, buckets.count),
                 end = min(first + each, buckets.count);
  awaitEarlierKernels();
  unsigned own = 0;
  for (unsigned bucket = first; bucket < end; ++bucket) own += buckets.cursors[bucket];
  unsigned place = sumBeforeThread(own);
  for (unsigned bucket = first; bucket < end; ++bucket) {
    buckets.begins[bucket] = place;
    place += buckets.cursors[bucket];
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

  std::size_t stretches() const { return divideUp(buckets.capacity, length); }

  /// A kernel has a block for each bucket's first slice, and then one for each stretch.
  std::size_t blocks() const { return buckets.count + stretches(); }
  SKEPU_DETAIL_DEVICE Slice ofBlock() const {
    return blockIdx.x < buckets.count ? from(blockIdx.x, buckets.begins[blockIdx.x])
                                      : laterIn(blockIdx.x - buckets.count);
  }

  SKEPU_DETAIL_DEVICE bool isWholeBucket(const Slice& slice) const {
    return buckets.begins[slice.bucket + 1] - buckets.begins[slice.bucket] <= length;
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

/// Has the whole block sum a slice into so many `elements` in shared memory.
template <class T>
SKEPU_DETAIL_DEVICE BinnedSum<T>* sumInShared(const Buckets<T>& buckets, const Slice& slice,
                                              unsigned elements, ScatterFaults& faults) {
  BinnedSum<T>* const sums = sharedAt<BinnedSum<T>>(0);
  clearInBlock(sums, elements);
  __syncthreads();
  forEachTerm(buckets, slice, [&](unsigned at, T value) { raiseAtomically(sums[at], value); });
  __syncthreads();
  forEachTerm(buckets, slice,
              [&](unsigned at, T value) { addAtomically(sums[at], value, faults); });
  __syncthreads();
  return sums;
}

/// Which buckets to sum, by their number of slices.
enum class Summed { All, OfOneSlice, OfSeveralSlices };

template <class T>
__global__ void __launch_bounds__(kMostBucketThreads)
    sumSlicesKernel(const __grid_constant__ Slices<T> slices,
                    const __grid_constant__ Accumulators to, Summed summed) {
  using Sum = BinnedSum<T>;
  const Buckets<T>& buckets = slices.buckets;
  const bool isFirst = blockIdx.x < buckets.count;
  awaitEarlierKernels();
  const Slice slice = slices.ofBlock();
  const Summed skipped = slices.isWholeBucket(slice) ? Summed::OfSeveralSlices : Summed::OfOneSlice;
  if (slice.begin >= slice.end || summed == skipped) return;
  const std::size_t first = std::size_t{slice.bucket} << buckets.shift;
  const unsigned elements = elementsIn(buckets, slice.bucket, to);
  Sum* const results = isFirst ? static_cast<Sum*>(to.states) + first
                               : slices.partialsIn(blockIdx.x - buckets.count);
  unsigned char* const isTouched = to.isTouched + first / Accumulators::kPage;
  const bool hasEarlierTerms = isFirst && *isTouched != 0;

  Sum* const sums = sumInShared(buckets, slice, elements, *to.faults);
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

/// A block for each bucket gives its elements in [lo, hi) their new values. The buckets of one
/// slice have waited, and have no other terms. The others are in the accumulators.
template <class T>
__global__ void __launch_bounds__(kMostBucketThreads)
    storeBucketsKernel(const __grid_constant__ Slices<T> slices,
                       const __grid_constant__ Accumulators from, T* target, std::size_t lo,
                       std::size_t hi) {
  const Buckets<T>& buckets = slices.buckets;
  const auto bucket = static_cast<unsigned>(lo >> buckets.shift) + blockIdx.x;
  const std::size_t first = std::size_t{bucket} << buckets.shift;
  const auto begin = static_cast<unsigned>(larger(lo, first) - first);
  const auto end = static_cast<unsigned>(smaller<std::size_t>(hi - first, buckets.length()));
  awaitEarlierKernels();
  const Slice slice = slices.from(bucket, buckets.begins[bucket]);
  if (slice.begin == slice.end) return;
  const BinnedSum<T>* const sums = slices.isWholeBucket(slice)
                                       ? sumInShared(buckets, slice, buckets.length(), *from.faults)
                                       : static_cast<const BinnedSum<T>*>(from.states) + first;
  constexpr unsigned kInFlight = 4;
#pragma unroll 1
  for (unsigned i = begin + threadIdx.x; i < end; i += kInFlight * blockDim.x) {
    T old[kInFlight];
#pragma unroll
    for (unsigned k = 0, at = i; k < kInFlight; ++k, at += blockDim.x) {
      if (at < end && sums[at].top != 0) old[k] = target[first + at];
    }
#pragma unroll
    for (unsigned k = 0, at = i; k < kInFlight; ++k, at += blockDim.x) {
      if (at < end && sums[at].top != 0) target[first + at] = sums[at].addedTo(old[k]);
    }
  }
}

/// Buckets for a target of `size`, with no memory yet. With few, threads would wait for each
/// other's cursors. With many, their rings would be short, so beyond `most` they have parts.
template <class T>
Buckets<T> bucketsFor(std::size_t size, std::size_t most, const GpuLimits& limits) {
  constexpr std::size_t kEnough = 32, kWide = 128, kMany = 256;
  unsigned shift = Accumulators::kPageShift, partBits = 0;
  const auto exceeds = [&](std::size_t buckets) { return size > buckets << (shift + partBits); };
  const auto mayGrow = [&](std::size_t bytes) {
    return sizeof(BinnedSum<T>) << (shift + 1) <= bytes;
  };
  while (exceeds(kEnough) && mayGrow(kUsualBucketBytes)) ++shift;
  const unsigned usualShift = shift;
  while (exceeds(kMany) && mayGrow(limits.sharedBytes)) ++shift;
  if (exceeds(most)) {
    shift = usualShift;
    while (exceeds(kWide) && partBits < kMostPartBits) ++partBits;
  }
  shift += partBits;
  return {static_cast<unsigned>(divideUp(size, std::size_t{1} << shift)), shift, partBits};
}

/// The slices for so many terms: about one for each block that the GPU holds, but long enough to
/// pay for their partial sums. Those get memory from `carver`.
template <class T>
Slices<T> slicesFor(const Buckets<T>& buckets, const GpuLimits& limits, Carver& carver) {
  const unsigned even = buckets.capacity / (3 * limits.multiprocessors);
  Slices<T> slices{buckets, larger(even, 16 * buckets.length()), nullptr};
  carver.take(slices.partials, slices.stretches() * buckets.length());
  return slices;
}

/// `count` blocks that each sum a slice. With few terms, several small blocks hide each other's
/// waits better than a large one.
template <class T>
Blocks blocksToSum(const Buckets<T>& buckets, std::size_t count) {
  const std::size_t sharedBytes = buckets.length() * sizeof(BinnedSum<T>);
  const bool isSmall = sharedBytes <= kUsualBucketBytes && buckets.capacity / buckets.count <= 8192;
  return {count, isSmall ? kWarpsInBlock : kMostBucketThreads / kWarp, sharedBytes};
}

/// Adds the terms in some of the buckets to the accumulators.
template <class T>
void sumBuckets(Workspace& workspace, const Slices<T>& slices, const Accumulators& to,
                Summed summed) {
  const std::size_t stretches = slices.stretches();
  if (stretches <= (summed == Summed::OfSeveralSlices ? 1 : 0)) return;
  launchLarge(sumSlicesKernel<T>, workspace, blocksToSum(slices.buckets, slices.blocks()), slices,
              to, summed);
  if (stretches > 1 && summed != Summed::OfOneSlice)
    launch(addSlicesKernel<T>, workspace, stretches * slices.buckets.length() / kBlock, slices, to);
}

/// The device memory of a round's buckets.
struct BucketMemory {
  std::optional<DeviceTemporary> places, terms;
};

/// The buckets of one slice, while they wait.
template <class T>
class WaitingBuckets final : public WaitingTerms {
 public:
  WaitingBuckets(const Slices<T>& slices, std::shared_ptr<BucketMemory> memory)
      : slices_(slices), memory_(std::move(memory)) {}

  void addTo(Workspace& workspace, const Accumulators& to) const override {
    sumBuckets(workspace, slices_, to, Summed::OfOneSlice);
  }

  /// Gives the elements [lo, hi) of the target their new values.
  void store(Workspace& workspace, const Accumulators& from, T* target, std::size_t lo,
             std::size_t hi) const {
    const unsigned shift = slices_.buckets.shift;
    launchLarge(storeBucketsKernel<T>, workspace,
                blocksToSum(slices_.buckets, ((hi - 1) >> shift) - (lo >> shift) + 1), slices_,
                from, target, lo, hi);
  }

 private:
  Slices<T> slices_;
  std::shared_ptr<BucketMemory> memory_;
};

}  // namespace skepu::detail::gpu
