// The exceptions that the library throws.
#pragma once

#include <stdexcept>
#include <string>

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

/// A failure that CUDA reported.
class DeviceError : public Error {
 public:
  DeviceError(const std::string& message, int code, int device)
      : Error(message), code_(code), device_(device) {}

  /// The `cudaError_t`.
  int code() const noexcept { return code_; }
  /// The CUDA ordinal of the GPU, or the number of an emulated device; -1 if it is not known.
  int device() const noexcept { return device_; }
  /// Whether CUDA is unusable until the process restarts.
  bool isSticky() const noexcept;

 private:
  int code_;
  int device_;
};

/// An allocation that a device cannot hold. All data is intact, and the device stays usable.
class OutOfDeviceMemory : public DeviceError {
 public:
  static constexpr int kCode = 2;  ///< `cudaErrorMemoryAllocation`

  OutOfDeviceMemory(const std::string& message, int device) : DeviceError(message, kCode, device) {}
};

namespace detail {

/// Whether a CUDA error code outlives the call that reported it.
bool isStickyCode(int code) noexcept;

}  // namespace detail
}  // namespace skepu
