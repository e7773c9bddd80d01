#include <error_gpu.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>

#include "arithmetic.hpp"
#include "gpu_peers.hpp"
#include "noise.hpp"

namespace bench::peer {
namespace {

constexpr std::size_t kSize = std::size_t{1} << 28;

__global__ void fillWithNoise(float* values, unsigned seed) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  values[i] = noise<float>(i, seed);
}

__global__ void triadKernel(float4* a, const float4* b, const float4* c) {
  const float4 x = b[threadIdx.x];
  const float4 y = c[threadIdx.x];
  a[threadIdx.x] = {x.x + 3 * y.x, x.y + 3 * y.y, x.z + 3 * y.z, x.w + 3 * y.w};
}

__global__ void optionKernel(float4* prices, const float4* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 x = in[i];
  prices[i] = {optionPrice<StandardMath>(x.x), optionPrice<StandardMath>(x.y),
               optionPrice<StandardMath>(x.z), optionPrice<StandardMath>(x.w)};
}

__global__ void waterKernel(double* __restrict__ h, double* __restrict__ p, double* __restrict__ q,
                            BasinArrays<const double> in) {
  constexpr int kSide = kBasinSide;
  const int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
  flowAt({h, p, q}, in, i * kSide + j, i > 0 ? kSide : 0, i + 1 < kSide ? kSide : 0, j > 0,
         j + 1 < kSide);
}

constexpr int kTile = 256;

/// A thread for each body. Its block takes the others through shared memory, a tile at a time.
__global__ void pullKernel(float3* pulls, const float4* bodies, int count) {
  __shared__ float4 others[kTile];
  const int mine = blockIdx.x * kTile + threadIdx.x;
  const float4 body = bodies[mine];
  float3 sum{0, 0, 0};
  for (int first = 0; first < count; first += kTile) {
    others[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (const float4& other : others) {
      const float3 d{other.x - body.x, other.y - body.y, other.z - body.z};
      const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 0.01F);
      const float scale = other.w * inverse * inverse * inverse;
      sum = {sum.x + scale * d.x, sum.y + scale * d.y, sum.z + scale * d.z};
    }
    __syncthreads();
  }
  pulls[mine] = sum;
}

struct Arrays {
  Arrays() {
    for (float** array : {&a, &b, &c}) CudaSafeCall(cudaMalloc(array, kSize * sizeof(float)));
    CudaSafeCall(cudaMalloc(&scratch, scratchSize));
    CudaSafeCall(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CudaSafeCall(cudaStreamCreateWithFlags(&otherStream, cudaStreamNonBlocking));
    fillWithNoise<<<kSize / 256, 256, 0, stream>>>(b, 1);
    fillWithNoise<<<kSize / 256, 256, 0, stream>>>(c, 2);
    CudaCheckError();
    CudaSafeCall(cudaStreamSynchronize(stream));
  }

  float *a, *b, *c;
  void* scratch;
  std::size_t scratchSize = 64 << 20;
  cudaStream_t stream, otherStream;
};

Arrays& arrays() {
  static Arrays instance;
  return instance;
}

template <int Number = 0>
void* pinned() {
  static void* const memory = [] {
    void* allocated = nullptr;
    CudaSafeCall(cudaMallocHost(&allocated, kSize * sizeof(float)));
    return allocated;
  }();
  return memory;
}

struct Triad {
  __host__ __device__ float operator()(float b, float c) const { return b + 3 * c; }
};

struct ProductAt {
  const float *b, *c;
  __host__ __device__ float operator()(int i) const { return b[i] * c[i]; }
};

struct RowStart {
  int cols;
  __host__ __device__ int operator()(int row) const { return row * cols; }
};

}  // namespace

void cubTriad(std::size_t n) {
  Arrays& x = arrays();
  CudaSafeCall(cub::DeviceTransform::Transform(cuda::std::make_tuple(x.b, x.c), x.a,
                                               static_cast<int>(n), Triad{}, x.stream));
}

void bareTriad() {
  Arrays& x = arrays();
  triadKernel<<<1, 256, 0, x.stream>>>(reinterpret_cast<float4*>(x.a),
                                       reinterpret_cast<float4*>(x.b),
                                       reinterpret_cast<float4*>(x.c));
}

float cubSum(std::size_t n) {
  Arrays& x = arrays();
  float sum = 0;
  CudaSafeCall(cub::DeviceReduce::Sum(x.scratch, x.scratchSize, x.b, x.a, static_cast<int>(n)));
  CudaSafeCall(cudaMemcpy(&sum, x.a, sizeof(sum), cudaMemcpyDeviceToHost));
  return sum;
}

float cubDot(std::size_t n) {
  Arrays& x = arrays();
  CudaSafeCall(cub::DeviceReduce::TransformReduce(
      x.scratch, x.scratchSize, thrust::counting_iterator<int>(0), x.a, static_cast<int>(n),
      cuda::std::plus<float>(), ProductAt{x.b, x.c}, 0.F));
  float sum = 0;
  CudaSafeCall(cudaMemcpy(&sum, x.a, sizeof(sum), cudaMemcpyDeviceToHost));
  return sum;
}

template <class T>
void cubScan(std::size_t n) {
  Arrays& x = arrays();
  CudaSafeCall(cub::DeviceScan::InclusiveSum(x.scratch, x.scratchSize, reinterpret_cast<T*>(x.b),
                                             reinterpret_cast<T*>(x.a), static_cast<int>(n),
                                             x.stream));
}

template void cubScan<float>(std::size_t);
template void cubScan<double>(std::size_t);
template void cubScan<std::uint8_t>(std::size_t);

void cubRowSums(std::size_t rows, std::size_t cols) {
  Arrays& x = arrays();
  const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                      RowStart{static_cast<int>(cols)});
  CudaSafeCall(cub::DeviceSegmentedReduce::Sum(
      x.scratch, x.scratchSize, x.b, x.a, static_cast<int>(rows), starts, starts + 1, x.stream));
}

void tiledPulls(std::size_t count) {
  Arrays& x = arrays();
  pullKernel<<<static_cast<unsigned>(count / kTile), kTile, 0, x.stream>>>(
      reinterpret_cast<float3*>(x.a), reinterpret_cast<float4*>(x.b), static_cast<int>(count));
  CudaCheckError();
}

void optionPrices(std::size_t n) {
  Arrays& x = arrays();
  optionKernel<<<static_cast<unsigned>(n / 1024), 256, 0, x.stream>>>(
      reinterpret_cast<float4*>(x.a), reinterpret_cast<float4*>(x.b));
  CudaCheckError();
}

void shallowWaterOnGpu(BasinArrays<double> out, BasinArrays<const double> in) {
  waterKernel<<<dim3(kBasinSide / 64, kBasinSide / 4), dim3(64, 4), 0, arrays().stream>>>(
      out.h, out.p, out.q, in);
  CudaCheckError();
}

void deviceCopy(std::size_t traffic) {
  Arrays& x = arrays();
  CudaSafeCall(
      cudaMemcpyAsync(x.a, x.b, traffic / 2 / 256 * 256, cudaMemcpyDeviceToDevice, x.stream));
}

void pinnedUpload(std::size_t bytes) {
  CudaSafeCall(
      cudaMemcpyAsync(arrays().a, pinned(), bytes, cudaMemcpyHostToDevice, arrays().stream));
}

void pinnedDownload(std::size_t bytes) {
  CudaSafeCall(
      cudaMemcpyAsync(pinned(), arrays().b, bytes, cudaMemcpyDeviceToHost, arrays().stream));
}

void pinnedBothWays(std::size_t bytes) {
  pinnedUpload(bytes);
  CudaSafeCall(cudaMemcpyAsync(pinned<1>(), arrays().b, bytes, cudaMemcpyDeviceToHost,
                               arrays().otherStream));
}

float result(std::size_t i) {
  float value = 0;
  waitForGpu();
  CudaSafeCall(cudaMemcpy(&value, arrays().a + i, sizeof(value), cudaMemcpyDeviceToHost));
  return value;
}

void waitForGpu() {
  CudaCheckError();
  CudaSafeCall(cudaDeviceSynchronize());
}

}  // namespace bench::peer
