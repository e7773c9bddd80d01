#include "skepu/runtime/error.hpp"

#include <utility>

#include "runtime/faults/diagnosis.hpp"
#include "runtime/faults/record.hpp"

namespace skepu {

DeviceError::DeviceError(const std::string& message, ErrorInfo info)
    : Error(message), info_(std::move(info)) {}

DeviceError::DeviceError(const std::string& message, int code, int device)
    : DeviceError(message, detail::diagnose(detail::factsOf(code, device), {})) {}

OutOfDeviceMemory::OutOfDeviceMemory(const std::string& message, ErrorInfo info)
    : DeviceError(message, std::move(info)) {}

}  // namespace skepu
