// A scope guard for CUDA's current device.
#pragma once

#include "skepu/device/cuda_check.hpp"

namespace skepu::detail {

/// Whether anything in this process has created the context of GPU 0.
bool hasContextOnFirstGpu() noexcept;

/// Makes a GPU current for a scope, and then gives the caller back its own. A thread starts with
/// GPU 0, and selecting a GPU creates its context. So GPU 0 is restored only if it is in use.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal) {
    CudaSafeCall(cudaGetDevice(&previous_));
    if (previous_ == ordinal) return;
    restores_ = previous_ != 0 || hasContextOnFirstGpu();
    CudaSafeCall(cudaSetDevice(ordinal));
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() {
    if (restores_) CudaCleanupCall(cudaSetDevice(previous_));
  }

 private:
  int previous_ = 0;
  bool restores_ = false;
};

}  // namespace skepu::detail
