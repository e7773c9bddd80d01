// DeviceSlice: the memory that one device has allocated for one buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/device.hpp"
#include "memory/interval_set.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {

/// `address - bytes`, which may lie outside the allocation.
inline void* before(const void* address, std::size_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(address) - bytes);
}

/// Device memory for an interval of a buffer's elements. It is shared, so that a call keeps it
/// alive, and safe from eviction, until its work is queued.
class DeviceSlice {
 public:
  /// Null if the device is out of memory.
  static std::shared_ptr<DeviceSlice> open(Device& device, Interval elements,
                                           std::size_t elementSize) {
    auto slice = std::make_shared<DeviceSlice>(device, elements, elementSize);
    return slice->memory_ != nullptr ? slice : nullptr;
  }

  // Elements lie as they would in a copy of the whole buffer, modulo kMaxAlignment, and the end is
  // padded: a kernel may read the whole aligned 16 bytes round any element.

  static std::size_t firstByteOf(Interval elements, std::size_t elementSize) {
    return elements.begin * elementSize / kMaxAlignment * kMaxAlignment;
  }
  static std::size_t bytesFor(Interval elements, std::size_t elementSize) {
    if (elements.empty()) return 0;
    return divideUp(elements.end * elementSize, 16) * 16 - firstByteOf(elements, elementSize);
  }

  DeviceSlice(Device& device, Interval elements, std::size_t elementSize)
      : device_(device),
        elements_(elements),
        elementSize_(elementSize),
        firstByte_(firstByteOf(elements, elementSize)),
        bytes_(bytesFor(elements, elementSize)),
        memory_(device.allocate(bytes_)) {}
  /// Over `memory` that the program keeps, and that is aligned to 16 bytes, which is all that
  /// kernels rely on. It has no padding, but 16 aligned bytes never reach into another page.
  DeviceSlice(Device& device, std::size_t size, std::size_t elementSize, std::byte* memory)
      : device_(device),
        elements_{0, size},
        elementSize_(elementSize),
        firstByte_(0),
        bytes_(0),
        memory_(memory) {}
  DeviceSlice(const DeviceSlice&) = delete;
  DeviceSlice& operator=(const DeviceSlice&) = delete;
  ~DeviceSlice() {
    if (memory_ != nullptr && bytes_ != 0) device_.deallocate(memory_, bytes_);
  }

  Device& device() const { return device_; }
  Interval elements() const { return elements_; }
  /// What it adds to `Device::bytesInUse()`; 0 for the program's own memory.
  std::size_t bytes() const { return bytes_; }

  std::byte* address(std::size_t element) const {
    return memory_ + (element * elementSize_ - firstByte_);
  }

  /// The address that element 0 would have, which lets a primitive use global indices.
  void* origin() const { return before(memory_, firstByte_); }

 private:
  Device& device_;
  Interval elements_;
  std::size_t elementSize_;
  std::size_t firstByte_;
  std::size_t bytes_;
  std::byte* memory_;
};

}  // namespace skepu::detail
