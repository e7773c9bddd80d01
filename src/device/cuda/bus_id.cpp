#include "device/cuda/bus_id.hpp"

#include <array>

#include "skepu/device/cuda_check.hpp"

namespace skepu::detail {

std::string busIdOf(int ordinal) {
  std::array<char, 32> id{};
  const cudaError_t status = CudaTryCall(cudaDeviceGetPCIBusId(id.data(), id.size() - 1, ordinal));
  return status == cudaSuccess ? id.data() : "";
}

std::size_t countGpus() {
  int count = 0;
  if (CudaTryCall(cudaGetDeviceCount(&count)) != cudaSuccess) return 0;
  return static_cast<std::size_t>(count);
}

}  // namespace skepu::detail
