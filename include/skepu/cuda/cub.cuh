// What the primitives that call CUB share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "skepu/cuda/access.cuh"
#include "skepu/cuda/launch.cuh"

namespace skepu::detail::gpu {

/// How CUB is shown a T that it only moves. It would want a struct to have a default constructor
/// for the device.
template <class T>
using Carried = std::conditional_t<std::is_class_v<T> || std::is_union_v<T>, Pack<T, 1>, T>;

template <class T>
auto* carried(T* pointer) {
  using Bare = Carried<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Bare, Bare>*>(pointer);
}

template <class T>
SKEPU_DETAIL_DEVICE const T& uncarried(const T& value) {
  return value;
}

template <class T>
SKEPU_DETAIL_DEVICE const T& uncarried(const Pack<T, 1>& value) {
  return value.item[0];
}

/// Runs `algorithm(memory, bytes, stream)` as CUB wants it: first to ask for the bytes. It counts
/// as one launch.
template <class Algorithm>
void runCub(Workspace& workspace, const Algorithm& algorithm) {
  const auto stream = static_cast<cudaStream_t>(workspace.stream());
  clearLeftoverCudaError();
  std::size_t bytes = 0;
  CudaSafeCall(algorithm(nullptr, bytes, stream));
  const DeviceTemporary memory(workspace, bytes + 1);
  countLaunch();  // First, since it may fail between two kernels.
  CudaSafeCall(algorithm(memory.data(), bytes, stream));
  CudaCheckError();
}

}  // namespace skepu::detail::gpu
