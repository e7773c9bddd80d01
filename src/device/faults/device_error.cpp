#include "skepu/runtime/error.hpp"

#include <atomic>
#include <utility>

#include "device/faults/diagnosis.hpp"
#include "device/faults/record.hpp"

namespace skepu {

/// The ErrorInfo that all copies of one exception share, with a reference count.
struct DeviceError::Shared {
  ErrorInfo info;
  std::atomic<int> owners = 1;
};

DeviceError::DeviceError(const std::string& message, ErrorInfo info)
    : Error(message), shared_(new Shared{std::move(info)}) {}

DeviceError::DeviceError(const std::string& message, int code, int device)
    : DeviceError(message, detail::diagnose(detail::factsOf(code, device), {})) {}

DeviceError::DeviceError(const DeviceError& other) noexcept : Error(other), shared_(other.shared_) {
  ++shared_->owners;
}

DeviceError& DeviceError::operator=(const DeviceError& other) noexcept {
  DeviceError copy(other);
  Error::operator=(copy);
  std::swap(shared_, copy.shared_);
  return *this;
}

DeviceError::~DeviceError() {
  if (--shared_->owners == 0) delete shared_;
}

const ErrorInfo& DeviceError::info() const noexcept { return shared_->info; }

OutOfDeviceMemory::OutOfDeviceMemory(const std::string& message, ErrorInfo info)
    : DeviceError(message, std::move(info)) {}

}  // namespace skepu
