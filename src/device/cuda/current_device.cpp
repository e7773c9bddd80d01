#include "device/cuda/current_device.hpp"

namespace skepu::detail {

bool hasContextOnFirstGpu() noexcept {
  // Only the driver's interface can tell, and programs do not link the driver.
  static const auto getState = [] {
    constexpr const char* kName = "cuDevicePrimaryCtxGetState";
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    CudaCleanupCall(
        cudaGetDriverEntryPointByVersion(kName, &function, 12000, cudaEnableDefault, nullptr));
#else
    CudaCleanupCall(cudaGetDriverEntryPoint(kName, &function, cudaEnableDefault, nullptr));
#endif
    return reinterpret_cast<int (*)(int device, unsigned* flags, int* isActive)>(function);
  }();
  unsigned flags = 0;
  int isActive = 0;
  return getState != nullptr && getState(0, &flags, &isActive) == 0 && isActive != 0;
}

}  // namespace skepu::detail
