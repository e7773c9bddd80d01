// A device whose memory is a separate part of the host's, and whose queues are threads, so that
// tests of data movement need no GPU.
#include <array>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <map>
#include <mutex>
#include <new>

#include "device/device.hpp"
#include "device/emulated/emulated_queue.hpp"
#include "device/emulated/faults.hpp"
#include "device/faults/failure.hpp"
#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {
namespace {

using emulated::admit;
using emulated::Operation;

constexpr std::size_t kDefaultMemory = std::size_t{16} << 30;
constexpr std::align_val_t kDeviceAlignment{kMaxAlignment};

/// The allocations of all emulated devices, which tell a device's pointers from the host's.
class DeviceMemory {
 public:
  static DeviceMemory& get() {
    static const Immortal<DeviceMemory> instance;
    return *instance;
  }

  /// Frees the memory if it throws.
  void add(std::byte* memory, std::size_t bytes) try {
    const std::lock_guard lock(mutex_);
    ends_[memory] = memory + bytes;
  } catch (...) {
    ::operator delete(memory, kDeviceAlignment);
    throw;
  }

  void remove(const void* memory) {
    const std::lock_guard lock(mutex_);
    ends_.erase(memory);
  }

  bool holds(const void* address) {
    const std::lock_guard lock(mutex_);
    const auto after = ends_.upper_bound(address);
    return after != ends_.begin() && address <= std::prev(after)->second;
  }

 private:
  std::mutex mutex_;
  std::map<const void*, const void*> ends_;
};

/// A Device that allocates from the host's heap and runs each queue on a thread of its own.
class EmulatedDevice final : public Device {
 public:
  using Device::Device;

  void runAsCurrent(FunctionRef<void()> work) override { work(); }

  EmulatedQueue& queue(QueueKind kind) override {
    EmulatedQueue::checkCaller();
    const auto number = static_cast<std::size_t>(kind);
    const std::lock_guard lock(starting_);
    EmulatedQueue*& queue = queues_.at(number);
    if (queue == nullptr) {
      const std::size_t seed = (environment().emulatedSeed * kMaxDevices + index()) * 3 + number;
      queue = new EmulatedQueue(index(), static_cast<std::uint32_t>(seed));
    }
    return *queue;
  }

  std::unique_ptr<Event> makeEvent() override { return makeEvent(false); }
  std::unique_ptr<Event> makeTimedEvent() override { return makeEvent(true); }

  std::byte* allocateUncounted(std::size_t bytes) override {
    if (!admit(Operation::Allocation, index())) return nullptr;
    EmulatedQueue& main = queue(QueueKind::Main);
    auto* memory = static_cast<std::byte*>(::operator new(bytes, kDeviceAlignment, std::nothrow));
    if (memory != nullptr) DeviceMemory::get().add(memory, bytes);
    // Rubbish, so that a missing upload cannot pass for zeros or for an earlier copy.
    if (memory != nullptr) main.push([=] { std::memset(memory, 0xCD, bytes); });
    return memory;
  }

  void freeUncounted(std::byte* memory) noexcept override {
    if (devicesBelongToParent()) return;
    DeviceMemory::get().remove(memory);
    try {
      queue(QueueKind::Main).push([memory] { ::operator delete(memory, kDeviceAlignment); });
    } catch (const std::exception&) {
      // Only a call from inside a kernel is refused the queue, and that has already caused a fault.
    }
  }

  std::byte* allocatePinned(std::size_t bytes) override {
    admit(Operation::PinnedAllocation, index());
    return static_cast<std::byte*>(::operator new(bytes, kDeviceAlignment));
  }
  void freePinned(std::byte* memory) override { ::operator delete(memory, kDeviceAlignment); }
  bool pin(void*, std::size_t) override { return true; }
  void unpin(void*) noexcept override {}
  bool openTo(Device&) override { return true; }

  Queue* defaultQueue() override { return nullptr; }
  std::string foreignMemoryAt(const void*) override { return {}; }
  bool canReach(const void* address) override { return DeviceMemory::get().holds(address); }
  bool isReachable() const noexcept override { return !devicesAreLost(); }

  Workspace* takeWorkspace() override { return nullptr; }
  Emulator* emulator() override { return &queue(QueueKind::Main); }

  void drain() {
    std::unique_lock lock(starting_);
    const auto started = queues_;
    lock.unlock();
    for (EmulatedQueue* queue : started) {
      if (queue != nullptr) queue->drain();
    }
  }

 private:
  std::unique_ptr<Event> makeEvent(bool isTimed) {
    admit(Operation::Event, index());
    return EmulatedQueue::makeEvent(isTimed);
  }

  std::mutex starting_;
  std::array<EmulatedQueue*, 3> queues_{};
};

void finishAtExit() {
  if (devicesBelongToParent()) return;
  emulated::drainDevices();  // So that no user function runs on while the process ends.
  collectLastFault();
}

}  // namespace

void emulated::drainDevices() {
  for (const auto& device : deviceList().devices) static_cast<EmulatedDevice&>(*device).drain();
}

DeviceList makeEmulatedDevices(std::size_t count) {
  const std::size_t memory = environment().deviceMemory.empty() ? kDefaultMemory : SIZE_MAX;
  std::vector<DeviceInfo> infos(count, {"emulated device", memory, -1, true});
  applyEnvironment(environment(), infos);
  DeviceList list;
  for (DeviceInfo& info : infos) {
    list.devices.push_back(std::make_unique<EmulatedDevice>(list.devices.size(), std::move(info)));
  }
  std::atexit(finishAtExit);
  return list;
}

}  // namespace skepu::detail
