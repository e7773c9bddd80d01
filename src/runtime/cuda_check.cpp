#include "skepu/runtime/cuda_check.hpp"

#include <algorithm>
#include <array>

#include "runtime/environment.hpp"
#include "runtime/text.hpp"

namespace skepu {

bool DeviceError::isSticky() const noexcept { return detail::isStickyCode(code_); }

namespace detail {
namespace {

std::string describe(const CudaFailure& failure, const CudaCallSite& site) {
  std::string text = concat(site.call, " failed with ", failure.name, " (", failure.code, ": ",
                            failure.description, "), detected in ", site.function, " at ",
                            site.file, ':', site.line);
  if (isStickyCode(failure.code)) {
    text +=
        ". CUDA is unusable until the process restarts. The cause may be any earlier kernel: run "
        "with SKEPU_SYNC=1 to stop at its launch, or under compute-sanitizer";
  }
  constexpr int kNoKernelImageForDevice = 209;
  if (failure.code == kNoKernelImageForDevice) {
    text += ". Build for this GPU: set CMAKE_CUDA_ARCHITECTURES, or nvcc's -arch";
  }
  return text + '.';
}

}  // namespace

bool isStickyCode(int code) noexcept {
  // Numbers, since not every toolkit names them all and a build may have no toolkit.
  constexpr std::array kSticky = {
      214, 220, 226,             // Uncorrectable memory and link errors.
      700, 716, 717,             // Bad addresses.
      710, 714, 715, 718, 721,   // Faults of the kernel's program.
      702, 719, 810, 911, 999};  // A kernel that was ended, or an unknown failure.
  return std::find(kSticky.begin(), kSticky.end(), code) != kSticky.end();
}

void logCudaFailure(LogLevel level, const CudaFailure& failure, const CudaCallSite& site) noexcept {
  try {
    log(level, describe(failure, site));
  } catch (const std::bad_alloc&) {
    log(level, failure.name);
  }
}

void throwCudaFailure(const CudaFailure& failure, const CudaCallSite& site) {
  const std::string text = describe(failure, site);
  log(LogLevel::Error, text);
  if (failure.code == OutOfDeviceMemory::kCode) throw OutOfDeviceMemory(text, failure.device);
  throw DeviceError(text, failure.code, failure.device);
}

bool waitsAfterLaunches() { return environment().sync; }

}  // namespace detail
}  // namespace skepu
