// Device memory that the program keeps, as a device slice of a buffer.
#include "memory/borrowed.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "device/faults/failure.hpp"
#include "memory/copies.hpp"
#include "memory/fetch.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {

void checkDeviceMemory(Device& device, const void* memory, std::size_t bytes,
                       std::size_t elementAlignment) {
  const Occasion occasion(kWrapDevice);
  const auto refuse = [](const auto&... parts) {
    throw ShapeError(concat(kWrapDevice, ": ", parts...));
  };
  if (memory == nullptr) {
    refuse("the pointer to ", byteSize(bytes), " is null. Allocate the memory first.");
  }
  if (const std::string found = device.foreignMemoryAt(memory); !found.empty()) {
    refuse("the pointer ", memory, " is not to memory of ", device.name(), ": it is ", found,
           ". Pass the position in skepu::devices() of the GPU that has it, or for an array on the "
           "host use Vector(pointer, size, skepu::no_dealloc).");
  }
  if (!device.foreignMemoryAt(static_cast<const std::byte*>(memory) + (bytes - 1)).empty()) {
    refuse("the ", byteSize(bytes), " at ", memory, " reach beyond the memory allocated on ",
           device.name(), ". The size counts elements, not bytes.");
  }
  // Products and folds of pairs load a vector in whole words, and never test its address.
  const std::size_t alignment = std::max<std::size_t>(elementAlignment, 16);
  if (const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) % alignment) {
    refuse("the pointer ", memory, " lies ", counted(offset, "byte"), " past a multiple of ",
           alignment,
           ", to which kernels need a vector's first element to be aligned. Wrap the array from "
           "its start, and give the skeletons iterators: v.begin() + offset.");
  }
}

void Copies::borrow(Device& device, std::byte* memory) {
  borrowed_ = std::make_shared<DeviceSlice>(device, size_, elementSize_, memory);
  devices_.push_back({borrowed_, std::make_unique<Residence>(owner_, device)});
  markWritten(all(), borrowed_.get());
}

bool Copies::assignInBorrowedSlice(const Copies& other) {
  Device& device = borrowed_->device();
  const std::shared_ptr<DeviceSlice> source = other.readySlice(device, all());
  if (!source || devicesAreLost()) return false;
  if (source->address(0) != borrowed_->address(0)) {
    device.copy(borrowed_->address(0), source->address(0), bytes(all()));
  }
  markWritten(all(), borrowed_.get());
  directory_.copyFrom(other.directory_, size_);
  return true;
}

void Copies::releaseAllButBorrowed() {
  Fetch batch(*this);
  for (const DeviceCopy& copy : devices_) {
    if (copy.slice == borrowed_ || devicesAreLost()) continue;
    copy.current.forEachPart(all(), [&](Interval part) {
      onHost_.forEachGap(part, [&](Interval gap) { batch.add(&borrowed_->device(), gap); });
    });
  }
  batch.finish();
  std::erase_if(devices_, [&](const DeviceCopy& copy) { return copy.slice != borrowed_; });
}

void Copies::fetchToBorrowedSlice() {
  Fetch batch(*this);
  for (std::size_t from = 0; from < size_;) {
    const Interval lost = firstLost({from, size_});
    batch.add(&borrowed_->device(), {from, lost.empty() ? size_ : lost.begin});
    from = lost.empty() ? size_ : lost.end;
  }
  batch.finish();
}

bool Copies::returnBorrowedSlice() {
  Device& device = borrowed_->device();
  if (!device.isReachable()) return !devicesAreLost() && readySlice(device, all()) != nullptr;
  const Occasion occasion("the end of a container that wraps device memory");
  sendEdits();
  fetchToBorrowedSlice();
  device.wait();  // The owner may now free the memory, or use it in any stream.
  return !isLost(all());
}

}  // namespace skepu::detail
