// The interface between the library and a device, real or emulated.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "skepu/core/function_ref.hpp"
#include "skepu/runtime/devices.hpp"
#include "skepu/runtime/workspace.hpp"

namespace skepu::detail {

/// A memory of its own and one queue, in which operations take effect in the order of their calls.
/// Every member may be called from any thread. The public members keep the accounts; a kind of
/// device implements the private ones.
class Device {
 public:
  Device(std::size_t index, DeviceInfo info) : index_(index), info_(std::move(info)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// The position in `devices()`.
  std::size_t index() const { return index_; }
  const DeviceInfo& info() const { return info_; }
  /// The bytes that containers hold here.
  std::size_t bytesInUse() const { return inUse_.load(); }

  /// Memory aligned to kMaxAlignment, or null if the device or its cap has no room.
  std::byte* allocate(std::size_t bytes);
  /// Takes effect after the work that is already queued.
  void deallocate(std::byte* memory, std::size_t bytes) noexcept;

  /// On return the host's bytes may be changed or freed, although the copy may still be queued.
  void upload(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Complete on return.
  void download(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Within this device.
  void copy(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Repeats `pattern`, whose size divides `bytes`.
  void fill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern);

  /// Runs `work`, which launches kernels, with this device current. An emulated device has no
  /// kernels, and `work` computes on its memory directly.
  void run(FunctionRef<void()> work);

  /// Null on an emulated device.
  virtual Workspace* takeWorkspace() = 0;
  /// Waits for the queue, and throws any fault.
  virtual void wait() = 0;

 private:
  virtual std::byte* doAllocate(std::size_t bytes) = 0;
  virtual void doDeallocate(std::byte* memory) noexcept = 0;
  virtual void doUpload(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void doDownload(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void doCopy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  virtual void doFill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern) = 0;
  virtual void doRun(FunctionRef<void()> work) = 0;

  void noteUse() const;

  std::size_t index_;
  DeviceInfo info_;
  std::atomic<std::size_t> inUse_ = 0;
};

struct DeviceList {
  std::vector<std::unique_ptr<Device>> devices;
  std::string whyEmpty;  ///< With the mend; empty if there are devices.
};

/// Looks for the devices at the first call. A GPU gets its context only when it is first used.
const DeviceList& deviceList();

/// Waits for the devices on which the calling thread has queued work.
void waitForThisThread();

/// Sets what runs after `main`, just before the GPUs become unreachable.
void setLastDeviceWork(void (*work)() noexcept);
void runLastDeviceWork();

// The two kinds of device.
DeviceList findCudaDevices();
DeviceList makeEmulatedDevices(std::size_t count);

}  // namespace skepu::detail
