// A scope guard for CUDA's current device.
#pragma once

#include "skepu/device/cuda_check.hpp"

namespace skepu::detail {

/// Makes a GPU current for a scope, and then gives the caller back its own.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal) : ordinal_(ordinal) {
    CudaSafeCall(cudaGetDevice(&previous_));
    if (previous_ != ordinal_) CudaSafeCall(cudaSetDevice(ordinal_));
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() {
    if (previous_ != ordinal_) CudaCleanupCall(cudaSetDevice(previous_));
  }

 private:
  int ordinal_;
  int previous_ = 0;
};

}  // namespace skepu::detail
