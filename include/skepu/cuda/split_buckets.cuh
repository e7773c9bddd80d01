// A second level of buckets, for very large targets. One pass can fill only a few hundred buckets
// quickly, and such a target would need more. So its buckets are made wider, and the terms of each
// are sorted once more, into *parts* that fit a block's shared memory.
#pragma once

#include <cstddef>

#include "skepu/cuda/buckets.cuh"

namespace skepu::detail::gpu {

/// A thread for each part of a bucket.
inline constexpr int kSplitThreads = 1 << kMostPartBits;

/// The parts of all buckets, as buckets themselves. `cursors` and `begins` must be cleared.
template <class T>
struct Parts : Buckets<T> {
  unsigned* sizes;  ///< Cleared too.
};

/// A block for each slice.
template <class T>
__global__ void __launch_bounds__(kSplitThreads)
    countPartsKernel(const __grid_constant__ Slices<T> slices,
                     const __grid_constant__ Parts<T> parts) {
  __shared__ unsigned sizes[kSplitThreads];
  sizes[threadIdx.x] = 0;
  awaitEarlierKernels();
  const Slice slice = slices.ofBlock();
  __syncthreads();
  forEachTerm(slices.buckets, slice,
              [&](unsigned at, T) { atomicAdd(sizes + (at >> parts.shift), 1); });
  __syncthreads();
  if (const unsigned size = sizes[threadIdx.x]; size != 0)
    atomicAdd(parts.sizes + (slice.bucket << slices.buckets.partBits) + threadIdx.x, size);
}

/// A block holds a slice of so many terms for each thread.
template <class T>
inline constexpr unsigned kTermsToSplit = 64 / sizeof(BucketTerm<T>);

/// A block sorts a slice in shared memory, so that the terms of each part go out together.
template <class T>
__global__ void __launch_bounds__(kSplitThreads, residentBlocks(6) / 2)
    splitKernel(const __grid_constant__ Slices<T> slices, const __grid_constant__ Parts<T> parts) {
  constexpr unsigned N = kTermsToSplit<T>;
  __shared__ BucketTerm<T> sorted[N * kSplitThreads];
  __shared__ unsigned cursors[kSplitThreads], offsets[kSplitThreads];
  const Buckets<T>& buckets = slices.buckets;
  const auto partOf = [&](const BucketTerm<T>& term) {
    return (term.position & (buckets.length() - 1)) >> parts.shift;
  };
  cursors[threadIdx.x] = 0;
  awaitEarlierKernels();
  const Slice slice = slices.ofBlock();
  const bool isFirst = blockIdx.x < buckets.count, hasPart = threadIdx.x >> buckets.partBits == 0;
  if (!isFirst && slice.begin >= slice.end) return;
  const unsigned length = slice.end - slice.begin;
  const unsigned part = (slice.bucket << buckets.partBits) + threadIdx.x;
  const unsigned size = hasPart ? parts.sizes[part] : 0;
  BucketTerm<T> terms[N];
  unsigned ranks[N];
  const auto forEachOwn = [&](const auto& visit) {
#pragma unroll
    for (unsigned k = 0; k < N; ++k) {
      if (const unsigned i = k * kSplitThreads + threadIdx.x; i < length) visit(k, i);
    }
  };
  forEachOwn([&](unsigned k, unsigned i) { terms[k] = buckets.terms[slice.begin + i]; });
  __syncthreads();
  forEachOwn([&](unsigned k, unsigned) { ranks[k] = advance(cursors, partOf(terms[k])); });
  __syncthreads();

  // One scan finds where each part begins in the bucket, and where in `sorted`.
  const unsigned own = cursors[threadIdx.x];
  const unsigned taken = own != 0 ? atomicAdd(parts.cursors + part, own) : 0;
  const auto both = sumBeforeThread(static_cast<unsigned long long>(size) << 32 | own);
  const unsigned begin = buckets.begins[slice.bucket] + static_cast<unsigned>(both >> 32);
  cursors[threadIdx.x] = static_cast<unsigned>(both);
  __syncthreads();
  forEachOwn(
      [&](unsigned k, unsigned) { sorted[cursors[partOf(terms[k])] + ranks[k]] = terms[k]; });
  offsets[threadIdx.x] = begin + taken - static_cast<unsigned>(both);
  if (isFirst && hasPart) parts.begins[part + 1] = begin + size;
  __syncthreads();
  forEachOwn([&](unsigned, unsigned i) {
    const BucketTerm<T> term = sorted[i];
    parts.terms[offsets[partOf(term)] + i] = term;
  });
}

/// The parts of the buckets of a target of `size`, with memory from `carver`. They are the buckets
/// themselves if those are not split.
template <class T>
Parts<T> partsOf(const Buckets<T>& buckets, std::size_t size, Carver& carver) {
  Parts<T> parts{buckets, nullptr};
  if (buckets.partBits == 0) return parts;
  parts.shift -= buckets.partBits;
  parts.count = static_cast<unsigned>(divideUp(size, std::size_t{1} << parts.shift));
  const std::size_t padded = std::size_t{buckets.count} << buckets.partBits;
  carver.take(parts.sizes, padded);
  carver.take(parts.cursors, padded);
  carver.take(parts.begins, padded + 1);
  carver.take(parts.terms, buckets.capacity);
  return parts;
}

/// Copies the terms of the buckets to their parts.
template <class T>
void splitBuckets(Workspace& workspace, const Buckets<T>& buckets, const Parts<T>& parts) {
  if (buckets.partBits == 0) return;
  clearOnGpu(workspace, parts.sizes,
             reinterpret_cast<std::byte*>(parts.terms) - reinterpret_cast<std::byte*>(parts.sizes));
  const auto forSlices = [&](auto kernel, unsigned length) {
    const Slices<T> slices{buckets, length, nullptr};
    launch(kernel, workspace, {slices.blocks(), kSplitThreads / kWarp}, slices, parts);
  };
  forSlices(countPartsKernel<T>, 16 * kSplitThreads);
  forSlices(splitKernel<T>, kTermsToSplit<T> * kSplitThreads);
}

}  // namespace skepu::detail::gpu
