// What the primitives that call CUB share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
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

/// What an algorithm of CUB's takes, and `spare` bytes for its caller.
struct CubScratch {
  void* memory;
  std::size_t bytes;
  std::byte* spare;
  cudaStream_t stream;
};

/// Runs `algorithm(room)` as CUB wants it: first with no memory, to ask for the bytes. It counts as
/// one launch, before which it calls `begin`. It may take the workspace's scratch.
template <class Algorithm>
void runCub(Workspace& workspace, std::size_t spare, FunctionRef<void()> begin,
            const Algorithm& algorithm) {
  CubScratch room{nullptr, 0, nullptr, static_cast<cudaStream_t>(workspace.stream())};
  clearLeftoverCudaError();
  CudaSafeCall(algorithm(room));
  // A call that needs so little would notice the 2 µs of taking it from the pool.
  constexpr std::size_t kMostKept = 8 << 20;
  const std::size_t bytes = spare + room.bytes + 1;
  const DeviceTemporary large(workspace, bytes > kMostKept ? bytes : 0);
  room.spare = static_cast<std::byte*>(bytes > kMostKept ? large.data() : workspace.scratch(bytes));
  room.memory = room.spare + spare;
  begin();
  countLaunch();  // First, since it may fail between two kernels.
  CudaSafeCall(algorithm(room));
  CudaCheckError();
}

}  // namespace skepu::detail::gpu
