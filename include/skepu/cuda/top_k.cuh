// The GPU's selection of the first items of a stable sort, for any comparison.
//
// The last wanted item of a sorted sample is a *bound*: no wanted item comes after it. One pass
// over the keys collects the few that do not, and those are sorted. If there are too many for the
// buffer, those that fitted are a better sample, and the pass is repeated.
#pragma once

#include <cstddef>
#include <utility>

#include "skepu/core/generator.hpp"
#include "skepu/cuda/sort.cuh"
#include "skepu/cuda/tiles.cuh"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::gpu {

template <class K, class V, class Values>
SKEPU_DETAIL_DEVICE void storeCandidate(Candidate<K, V>& item, std::size_t position, const K& key,
                                        [[maybe_unused]] const Values& values) {
  item.position = position;
  item.key.item[0] = key;
  if constexpr (kValueBytes<V> != 0) item.value.item[0] = valueOfIteration<V>(values, position);
}

/// Takes one iteration at random from each `stride`, so that no period in the keys can mislead.
template <class K, class V, class Keys, class Values>
__global__ void __launch_bounds__(kBlock)
    sampleKernel(const __grid_constant__ Keys keys, const __grid_constant__ Values values,
                 std::size_t lo, std::size_t stride, Candidate<K, V>* items, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * kBlock + threadIdx.x;
  beginKernel(keys);
  gpu::openChecksOf(values);
  if (i >= count) return;
  const std::size_t position = lo + i * stride + scrambled(i) % stride;
  storeCandidate(items[i], position, valueOfIteration<K>(keys, position), values);
}

/// Counts the iterations that do not come after `bound`, and stores as many as there is space for.
template <class K, class V, class Keys, class Values, class Less>
__global__ void __launch_bounds__(kBlock)
    collectKernel(const __grid_constant__ Keys keys, const __grid_constant__ Values values,
                  const __grid_constant__ Less less, std::size_t lo, std::size_t hi, int span,
                  const Candidate<K, V>* bound, Candidate<K, V>* items, std::size_t capacity,
                  unsigned long long* count) {
  const std::size_t begin = lo + std::size_t{blockIdx.x} * span;
  beginKernel(keys);
  gpu::openChecksOf(values);
  const K limit = bound->key.item[0];
  const std::size_t last = bound->position;
  forEachValue(keys, begin, static_cast<int>(smaller<std::size_t>(hi - begin, span)),
               [&](int offset, const K& key) {
                 if (less(limit, key) || (begin + offset > last && !less(key, limit))) return;
                 const std::size_t place = atomicAdd(count, 1);
                 if (place < capacity) storeCandidate(items[place], begin + offset, key, values);
               });
}

/// Gives `take` the first `wanted` Candidates of the iterations [lo, hi), on the host. It gives
/// none if `less` proves to be no order.
template <class K, class V, class Keys, class Values, class Less>
void topK(Workspace& workspace, const Keys& keys, const Values& values, const Less& less,
          std::size_t wanted, std::size_t lo, std::size_t hi, TakeCandidates take) {
  using Item = Candidate<K, V>;
  const auto stream = static_cast<cudaStream_t>(workspace.stream());
  const std::size_t size = hi - lo;
  wanted = smaller(wanted, size);
  // With this, the pass collects about as many as the sample has.
  const double balanced = __builtin_sqrt(static_cast<double>(wanted) * static_cast<double>(size));
  const std::size_t sample = larger<std::size_t>(static_cast<std::size_t>(balanced), 4096);
  const bool takesAll = size < 8 * sample;
  const std::size_t capacity = takesAll ? size : 4 * sample;
  const DeviceTemporary memory(workspace, (takesAll ? 1 : 2) * capacity * sizeof(Item));
  const DeviceTemporary counter(workspace, sizeof(unsigned long long));
  auto* const collected = static_cast<unsigned long long*>(counter.data());
  auto* items = static_cast<Item*>(memory.data());
  Item* spare = items + capacity;
  const auto sort = [&](std::size_t count) {
    mergeSort(workspace, Items<Item, NoValue>{items, nullptr}, count, CandidateOrder<Less>{less},
              [] {});
  };

  const std::size_t taken = takesAll ? size : sample;
  launch(sampleKernel<K, V, Keys, Values>, workspace, divideUp(taken, kBlock), keys, values, lo,
         size / taken, items, taken);
  sort(taken);
  const std::size_t span = UnorderedTile<Keys>::spanFor(size, 1 << 14);
  for (std::size_t count = size + 1; !takesAll && count > capacity;) {
    clearOnGpu(workspace, collected, sizeof(*collected));
    launch(collectKernel<K, V, Keys, Values, Less>, workspace, divideUp(size, span), keys, values,
           less, lo, hi, static_cast<int>(span), items + wanted - 1, spare, capacity, collected);
    const Mailbox mailbox = workspace.openMailbox(Mailbox::wordsFor(sizeof(count)));
    launch(postKernel<unsigned long long>, workspace, 1, collected, mailbox);
    const std::size_t before = count;
    workspace.receive(mailbox, &count, sizeof(count));
    if (count < wanted || count >= before) return;
    std::swap(items, spare);
    sort(smaller(count, capacity));
  }
  const HostTemporary results(wanted * sizeof(Item));
  CudaSafeCall(cudaMemcpyAsync(results.data(), items, wanted * sizeof(Item), cudaMemcpyDeviceToHost,
                               stream));
  CudaSafeCall(cudaStreamSynchronize(stream));
  take(results.data(), wanted);
}

}  // namespace skepu::detail::gpu
