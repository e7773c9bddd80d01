// The interface between the library and a device, real or emulated.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/faults/in_flight.hpp"
#include "device/queue.hpp"
#include "device/staging.hpp"
#include "skepu/core/function_ref.hpp"
#include "skepu/device/emulator.hpp"
#include "skepu/device/workspace.hpp"
#include "skepu/runtime/devices.hpp"

namespace skepu::detail {

/// A processor with its own memory and queues. Every member may be called from any thread.
///
/// A subclass implements only the virtual members, none of which synchronises. All synchronisation
/// is written once, on top of them, so the emulated devices test the code that the GPUs run.
class Device {
 public:
  Device(std::size_t index, DeviceInfo info, int architecture = 0)
      : index_(index), info_(std::move(info)), architecture_(architecture) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// The position in `devices()`.
  std::size_t index() const { return index_; }
  /// This device's bit in a 64-bit mask of devices.
  std::uint64_t bit() const { return std::uint64_t{1} << index_; }
  const DeviceInfo& info() const { return info_; }
  /// 860 for sm_86, and 0 for an emulated device.
  int architecture() const { return architecture_; }
  /// Its name in messages.
  std::string name() const;
  /// The bytes that containers, and the chunks of out-of-core calls, hold here.
  std::size_t bytesInUse() const { return inUse_.load(); }

  // These take effect on the main queue, in the order of their calls.

  /// Memory aligned to kMaxAlignment, or null if the device is full or its cap would be exceeded.
  std::byte* allocate(std::size_t bytes);
  void deallocate(std::byte* memory, std::size_t bytes) noexcept;
  /// On return the host's bytes may be changed or freed, although the copy may still be queued.
  void upload(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Complete on return.
  void download(std::byte* to, std::byte* from, std::size_t bytes);
  /// Within this device.
  void copy(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Repeats `pattern`, whose size divides `bytes`.
  void fill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern);
  /// Runs `work`, which launches kernels, with this device current.
  void run(FunctionRef<void()> work);
  /// Waits for the main queue, and throws any fault. That queue waits for all work on the others.
  void wait();

  /// The ring for a queue. `Down` has its own, so that both directions can be under way at once.
  StagingRing& staging(QueueKind kind) { return kind == QueueKind::Down ? downStaging_ : staging_; }
  /// Uploads and does not count it, for the library's own few bytes.
  void stage(std::byte* to, const std::byte* from, std::size_t bytes);
  InFlight& inFlight() { return inFlight_; }
  /// Notes that the calling thread has queued work here.
  void noteUse() const;
  /// Notes that the calling thread has this device's stream, and so may queue work at any later
  /// time without the library's knowledge.
  void noteOpenUse() const;

  /// Runs `work` with this device as CUDA's current one.
  virtual void runAsCurrent(FunctionRef<void()> work) = 0;
  virtual Queue& queue(QueueKind kind) = 0;
  virtual std::unique_ptr<Event> makeEvent() = 0;
  virtual std::unique_ptr<Event> makeTimedEvent() = 0;

  /// As `allocate`, but not counted in `bytesInUse` or against the cap.
  virtual std::byte* allocateUncounted(std::size_t bytes) = 0;
  virtual void freeUncounted(std::byte* memory) noexcept = 0;
  /// The same from outside the memory pool. Only such memory can be shared with another process or
  /// a network card. No queued work may use it when it is freed.
  virtual std::byte* allocateUnpooled(std::size_t bytes) { return allocateUncounted(bytes); }
  virtual void freeUnpooled(std::byte* memory) noexcept { freeUncounted(memory); }
  /// Host memory that queues can copy from and to.
  virtual std::byte* allocatePinned(std::size_t bytes) = 0;
  virtual void freePinned(std::byte* memory) = 0;
  /// Pins existing host pages, for every device. False if the system refuses.
  virtual bool pin(void* memory, std::size_t bytes) = 0;
  virtual void unpin(void* memory) noexcept = 0;
  /// Lets `reader` copy from this device directly. False if the hardware cannot.
  virtual bool openTo(Device& reader) = 0;

  /// Where the program's own work goes unless it names a stream. Null if the host does that work.
  virtual Queue* defaultQueue() = 0;
  /// What lies at `address`, as in "host memory", if kernels here cannot use it; otherwise empty.
  virtual std::string foreignMemoryAt(const void* address) = 0;
  /// Whether `address` lies in memory that the program or the library has made for any device.
  virtual bool canReach(const void* address) = 0;
  /// False where it must be left alone: after a fault or the end of CUDA, and in a forked child.
  virtual bool isReachable() const noexcept = 0;

  /// A GPU has the first of these and an emulated device the second; the other is null.
  virtual Workspace* takeWorkspace() = 0;
  virtual Emulator* emulator() = 0;

 private:
  /// A GPU may well answer after another has faulted, but with data that came from that one.
  void checkNotLost() const;

  std::size_t index_;
  DeviceInfo info_;
  int architecture_;
  std::atomic<std::size_t> inUse_ = 0;
  StagingRing staging_{*this}, downStaging_{*this};
  InFlight inFlight_;
};

/// Returns a Workspace to its device.
struct ReleaseWorkspace {
  void operator()(Workspace* workspace) const { workspace->release(); }
};
using HeldWorkspace = std::unique_ptr<Workspace, ReleaseWorkspace>;

/// The devices of this process, or the reason why there are none.
struct DeviceList {
  std::vector<std::unique_ptr<Device>> devices;
  std::string whyEmpty;  ///< Includes the fix; empty if there are devices.
};

/// Looks for the devices at the first call. A GPU gets its context only when it is first used.
const DeviceList& deviceList();
bool hasLookedForDevices();

/// Visits the devices whose `bit()` is in `set`.
template <class Visit>
void forEachDevice(std::uint64_t set, const Visit& visit) {
  if (set == 0) return;  // Without looking for devices.
  for (const auto& device : deviceList().devices) {
    if ((set & device->bit()) != 0) visit(*device);
  }
}

/// Waits for the devices on which the calling thread has queued work.
void waitForThisThread();

/// The direction of a transfer.
enum class Route { ToDevice, ToHost, BetweenDevices };
/// Adds to a field of `transferStats()`.
void countTransfer(Route route, std::size_t bytes) noexcept;

/// Sets what runs after `main`, just before the GPUs become unreachable.
void setLastDeviceWork(void (*work)() noexcept);
void runLastDeviceWork();

/// Copies the futures' values that `device` has finished to memory that a forked child inherits.
void savePendingValuesForChild(const Device& device);

// The two kinds of device.
DeviceList findCudaDevices();
DeviceList makeEmulatedDevices(std::size_t count);

}  // namespace skepu::detail
