#pragma once

#include <iostream>
#include <skepu/skepu.hpp>

/// Has skeletons and CUDA's own calls use the first device. Says why, if that is no GPU.
inline bool useFirstGpu() {
  const auto devices = skepu::devices();
  if (devices.empty() || devices[0].emulated) {
    std::cerr << "This example needs a GPU: "
              << (devices.empty() ? skepu::Backend::whyUnavailable(skepu::Backend::Type::CUDA)
                                  : "unset SKEPU_EMULATED_DEVICES")
              << '\n';
    return false;
  }
  skepu::setGlobalBackendSpec(skepu::BackendSpec(skepu::Backend::Type::CUDA).setDeviceList({0}));
  CudaSafeCall(cudaSetDevice(devices[0].ordinal));
  return true;
}
