#include <error_gpu.h>

#include <bit>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <skepu/skepu.hpp>

#include "algorithm_peers.hpp"

namespace bench::peer {
namespace {

constexpr std::size_t kGiB = std::size_t{1} << 30;

struct Memory {
  Memory() {
    for (void** array : {&scratch, &spareKeys, &spareValues})
      CudaSafeCall(cudaMalloc(array, 2 * kGiB));
    CudaSafeCall(cudaMalloc(&count, sizeof(int)));
    CudaSafeCall(cudaMallocHost(&countOnHost, sizeof(int)));
  }

  std::size_t fetchCount() const {
    CudaSafeCall(cudaMemcpyAsync(countOnHost, count, sizeof(int), cudaMemcpyDeviceToHost, stream));
    CudaSafeCall(cudaStreamSynchronize(stream));
    return static_cast<std::size_t>(*countOnHost);
  }

  void *scratch, *spareKeys, *spareValues;
  std::size_t bytes = 2 * kGiB;
  int *count, *countOnHost;
  cudaStream_t stream = skepu::stream(0);
};

Memory& memory() {
  static Memory instance;
  return instance;
}

struct Below {
  float limit;
  __device__ bool operator()(float x) const { return x < limit; }
};

struct Less {
  __device__ bool operator()(float a, float b) const { return a < b; }
};

#if CUB_VERSION >= 200800
using Plus = cuda::std::plus<>;
#else
using Plus = cub::Sum;
#endif

constexpr int kThreads = 256;
constexpr std::size_t kMostTerms = std::size_t{1} << 26;

__global__ void addKernel(float* target, const int* positions, const float* values, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) atomicAdd(target + positions[i], values[i]);
}

struct AtomicGrid {
  double* cells;

  __device__ void put(int i, int j, double charge) const {
    atomicAdd(cells + i * kGridSide + j, charge);
  }
};

__global__ void depositKernel(AtomicGrid grid, const Particle* particles, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) deposit(grid, Particle(particles[i]));
}

unsigned blocksFor(std::size_t n) { return static_cast<unsigned>((n + kThreads - 1) / kThreads); }

}  // namespace

std::size_t cubSelectBelow(float* out, const float* in, std::size_t n, float limit) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceSelect::If(m.scratch, m.bytes, in, out, m.count, static_cast<int>(n),
                                     Below{limit}, m.stream));
  return m.fetchCount();
}

template <class K>
void cubRadixSort(K* keys, std::size_t n) {
  Memory& m = memory();
  cub::DoubleBuffer<K> both(keys, static_cast<K*>(m.spareKeys));
  CudaSafeCall(cub::DeviceRadixSort::SortKeys(m.scratch, m.bytes, both, static_cast<int>(n), 0,
                                              8 * sizeof(K), m.stream));
}

template void cubRadixSort(std::uint32_t*, std::size_t);
template void cubRadixSort(float*, std::size_t);
template void cubRadixSort(double*, std::size_t);

void cubRadixSort(std::uint32_t* keys, float* values, std::size_t n) {
  Memory& m = memory();
  cub::DoubleBuffer<std::uint32_t> bothKeys(keys, static_cast<std::uint32_t*>(m.spareKeys));
  cub::DoubleBuffer<float> bothValues(values, static_cast<float*>(m.spareValues));
  CudaSafeCall(cub::DeviceRadixSort::SortPairs(m.scratch, m.bytes, bothKeys, bothValues,
                                               static_cast<int>(n), 0, 32, m.stream));
}

void cubMergeSort(float* keys, std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceMergeSort::StableSortKeys(m.scratch, m.bytes, keys, static_cast<int>(n),
                                                    Less(), m.stream));
}

void cubHistogram(unsigned* counts, std::size_t bins, const float* in, std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceHistogram::HistogramEven(m.scratch, m.bytes, in, counts,
                                                   static_cast<int>(bins) + 1, 0.F, 1.F,
                                                   static_cast<int>(n), m.stream));
}

void cubHistogram(unsigned* counts, const std::uint8_t* in, std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceHistogram::HistogramEven(m.scratch, m.bytes, in, counts, 257, 0, 256,
                                                   static_cast<int>(n), m.stream));
}

std::size_t cubSumByKey(unsigned* outKeys, float* sums, const unsigned* keys, const float* values,
                        std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceReduce::ReduceByKey(m.scratch, m.bytes, keys, outKeys, values, sums,
                                              m.count, Plus(), static_cast<int>(n), m.stream));
  return m.fetchCount();
}

std::size_t cubUnique(unsigned* out, const unsigned* keys, std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceSelect::Unique(m.scratch, m.bytes, keys, out, m.count,
                                         static_cast<int>(n), m.stream));
  return m.fetchCount();
}

void cubScanByKey(float* out, const unsigned* keys, const float* values, std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceScan::InclusiveSumByKey(m.scratch, m.bytes, keys, values, out,
                                                  static_cast<int>(n), {}, m.stream));
}

float cubSum(const float* values, std::size_t n) {
  Memory& m = memory();
  CudaSafeCall(cub::DeviceReduce::Sum(m.scratch, m.bytes, values, reinterpret_cast<float*>(m.count),
                                      static_cast<int>(n), m.stream));
  return std::bit_cast<float>(static_cast<int>(m.fetchCount()));
}

void addAtomically(float* target, const int* positions, const float* values, std::size_t n) {
  addKernel<<<blocksFor(n), kThreads, 0, memory().stream>>>(target, positions, values,
                                                            static_cast<int>(n));
  CudaCheckError();
}

void depositAtomically(double* density, const Particle* particles, std::size_t n) {
  depositKernel<<<blocksFor(n), kThreads, 0, memory().stream>>>({density}, particles,
                                                                static_cast<int>(n));
  CudaCheckError();
}

void cubSortAndSum(const int* positions, const float* values, std::size_t n, int bits) {
  Memory& m = memory();
  auto* const keys = static_cast<unsigned*>(m.spareKeys);
  auto* const sums = static_cast<float*>(m.spareValues);
  CudaSafeCall(cub::DeviceRadixSort::SortPairs(
      m.scratch, m.bytes, reinterpret_cast<const unsigned*>(positions), keys + kMostTerms, values,
      sums + kMostTerms, static_cast<int>(n), 0, bits, m.stream));
  CudaSafeCall(cub::DeviceReduce::ReduceByKey(m.scratch, m.bytes,
                                              static_cast<const unsigned*>(keys + kMostTerms), keys,
                                              static_cast<const float*>(sums + kMostTerms), sums,
                                              m.count, Plus(), static_cast<int>(n), m.stream));
}

void addSortedSums(float* target) {
  const Memory& m = memory();
  addAtomically(target, static_cast<const int*>(m.spareKeys),
                static_cast<const float*>(m.spareValues), m.fetchCount());
}

}  // namespace bench::peer
