// Device memory as a program's own code uses it, on a GPU or an emulated device.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "skepu/containers/vector.hpp"
#include "skepu/device/cuda_check.hpp"
#include "skepu/runtime/devices.hpp"

namespace support {

/// Copies in the library's stream, and waits.
inline void copyInStream(std::size_t device, void* to, const void* from, std::size_t bytes) {
  if (skepu::stream(device) == nullptr) return void(std::memcpy(to, from, bytes));
#ifdef SKEPU_CUDA
  CudaSafeCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, skepu::stream(device)));
  CudaSafeCall(cudaStreamSynchronize(skepu::stream(device)));
#endif
}

inline std::vector<int> peek(const int* memory, std::size_t size, std::size_t device = 0) {
  std::vector<int> values(size);
  copyInStream(device, values.data(), memory, size * sizeof(int));
  return values;
}

inline void poke(int* memory, const std::vector<int>& values, std::size_t device = 0) {
  copyInStream(device, memory, values.data(), values.size() * sizeof(int));
}

/// An array on a device that the library has not allocated.
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<int>& values, std::size_t device = 0)
      : size_(values.size()), device_(device) {
    if (skepu::devices().at(device).emulated) {
      emulated_.resize(size_);
      data_ = emulated_.data();
    } else {
      allocateOnGpu();
    }
    poke(data_, values, device);
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
#ifdef SKEPU_CUDA
  ~DeviceArray() {
    if (emulated_.empty()) CudaCleanupCall(cudaFree(data_));
  }
#endif

  int* data() const { return data_; }
  std::vector<int> values() const { return peek(data_, size_, device_); }
  skepu::Vector<int> wrap() const { return skepu::Vector<int>::wrapDevice(data_, size_, device_); }

 private:
  void allocateOnGpu() {
#ifdef SKEPU_CUDA
    int previous = 0;
    CudaSafeCall(cudaGetDevice(&previous));
    CudaSafeCall(cudaSetDevice(skepu::devices().at(device_).ordinal));
    void* memory = nullptr;
    CudaSafeCall(cudaMalloc(&memory, size_ * sizeof(int)));
    data_ = static_cast<int*>(memory);
    CudaSafeCall(cudaSetDevice(previous));
#endif
  }

  std::size_t size_;
  std::size_t device_;
  std::vector<int> emulated_;
  int* data_ = nullptr;
};

#ifdef __CUDACC__
/// Takes all of the GPU's free memory, but for less than 16 MiB.
class Hoard {
 public:
  Hoard() {
    for (std::size_t bytes = std::size_t{1} << 36; bytes >= 16 << 20; bytes /= 2) {
      for (void* more = nullptr; CudaTryCall(cudaMalloc(&more, bytes)) == cudaSuccess;)
        blocks_.push_back(more);
    }
  }
  Hoard(const Hoard&) = delete;
  Hoard& operator=(const Hoard&) = delete;
  ~Hoard() {
    for (void* memory : blocks_) CudaCleanupCall(cudaFree(memory));
  }

 private:
  std::vector<void*> blocks_;
};
#endif

}  // namespace support
