// What the primitives that call CUB share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "skepu/core/function_ref.hpp"
#include "skepu/cuda/access.cuh"
#include "skepu/cuda/launch.cuh"

namespace skepu::detail::gpu {

/// The type as which CUB moves a T. A struct is wrapped in a Pack, since CUB would require it to
/// have a default constructor on the device.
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

/// The temporary storage and the stream for a CUB algorithm, and `spare` memory for its caller.
struct CubScratch {
  void* memory;
  std::size_t bytes;
  std::byte* spare;
  cudaStream_t stream;
};

/// Runs `algorithm(scratch)` twice, as CUB requires: first with no memory, to query the size. It
/// counts as one launch, before which it calls `begin`. It may use the workspace's scratch memory.
template <class Algorithm>
static void runCub(Workspace& workspace, std::size_t spare, FunctionRef<void()> begin,
                   const Algorithm& algorithm) {
  CubScratch scratch{nullptr, 0, nullptr, static_cast<cudaStream_t>(workspace.stream())};
  clearLeftoverCudaError();
  CudaSafeCall(algorithm(scratch));
  // Up to this size the workspace's scratch memory is used: a small call would notice the 2 µs of
  // an allocation from the pool.
  constexpr std::size_t kMostKept = 8 << 20;
  const std::size_t bytes = spare + scratch.bytes + 1;
  const DeviceTemporary large(workspace, bytes > kMostKept ? bytes : 0);
  scratch.spare =
      static_cast<std::byte*>(bytes > kMostKept ? large.data() : workspace.scratch(bytes));
  scratch.memory = scratch.spare + spare;
  begin();
  countLaunch();  // First, since it may fail between two kernels.
  CudaSafeCall(algorithm(scratch));
  CudaCheckError();
}

}  // namespace skepu::detail::gpu
