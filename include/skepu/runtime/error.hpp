// The exceptions that the library throws.
#pragma once

#include <stdexcept>
#include <string>

#include "skepu/runtime/error_info.hpp"

namespace skepu {

/// The base of every error. Unless the manual says otherwise, nothing was changed.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A size, shape, range or setting that does not fit.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// A back end that is unknown, missing or unable to run the call, or a bad environment variable.
class BackendError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

/// The ranks of an MPI job have made different calls. Each of them throws it.
class ClusterError : public Error {
 public:
  using Error::Error;
};

/// A failure that CUDA reported.
class DeviceError : public Error {
 public:
  DeviceError(const std::string& message, ErrorInfo info);
  /// Its `info()` holds only what follows from the code.
  DeviceError(const std::string& message, int code, int device);
  DeviceError(const DeviceError& other) noexcept;
  DeviceError& operator=(const DeviceError& other) noexcept;
  ~DeviceError() override;

  /// The `cudaError_t`.
  int code() const noexcept { return info().code; }
  /// The CUDA ordinal of the GPU, or the number of an emulated device; -1 if it is not known.
  int device() const noexcept { return info().device; }
  /// Whether CUDA is unusable until the process restarts.
  bool isSticky() const noexcept { return info().isSticky; }
  /// What was known when this was thrown. `getErrorVerbose` looks again.
  const ErrorInfo& info() const noexcept;

 private:
  // Shared, since copying an exception must not throw. A std::shared_ptr would cost every user
  // <memory>.
  struct Shared;
  Shared* shared_;
};

/// An allocation that a device cannot hold. All data is intact, and the device stays usable.
class OutOfDeviceMemory : public DeviceError {
 public:
  static constexpr int kCode = 2;  ///< `cudaErrorMemoryAllocation`

  OutOfDeviceMemory(const std::string& message, ErrorInfo info);
  OutOfDeviceMemory(const std::string& message, int device) : DeviceError(message, kCode, device) {}
};

namespace detail {

/// Whether a CUDA error code outlives the call that reported it.
bool isStickyCode(int code) noexcept;

}  // namespace detail
}  // namespace skepu
