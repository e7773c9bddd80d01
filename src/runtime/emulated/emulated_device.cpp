// A device whose memory is a separate part of the host's, and whose queues are threads, so that
// tests of data movement need no GPU.
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <new>

#include "runtime/device.hpp"
#include "runtime/emulated/emulated_queue.hpp"
#include "runtime/environment.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kDefaultMemory = std::size_t{16} << 30;
constexpr std::align_val_t kAlignment{kMaxAlignment};

constinit pid_t owner = 0;  // A forked child has none of the threads.

class EmulatedDevice final : public Device {
 public:
  using Device::Device;

  EmulatedQueue& queue(Lane lane) override {
    EmulatedQueue::checkCaller();
    const auto number = static_cast<std::size_t>(lane);
    const std::lock_guard lock(starting_);
    EmulatedQueue*& queue = queues_.at(number);
    if (queue == nullptr) {
      const std::size_t seed = (environment().emulatedSeed * kMaxDevices + index()) * 3 + number;
      queue = new EmulatedQueue(index(), static_cast<std::uint32_t>(seed));
    }
    return *queue;
  }

  std::unique_ptr<Event> makeEvent() override { return EmulatedQueue::makeEvent(false); }
  std::unique_ptr<Event> makeTimedEvent() override { return EmulatedQueue::makeEvent(true); }

  std::byte* allocateUncounted(std::size_t bytes) override {
    auto* memory = static_cast<std::byte*>(::operator new(bytes, kAlignment, std::nothrow));
    // Rubbish, so that a missing upload cannot pass for zeros or for an earlier copy.
    if (memory != nullptr) queue(Lane::Main).fill(memory, std::byte{0xCD}, bytes);
    return memory;
  }

  void freeUncounted(std::byte* memory) noexcept override {
    if (getpid() != owner) return;
    try {
      queue(Lane::Main).push([memory] { ::operator delete(memory, kAlignment); });
    } catch (const std::exception&) {
      // Only a kernel is refused a place in the queue, and it has faulted for that before.
    }
  }

  std::byte* allocatePinned(std::size_t bytes) override {
    return static_cast<std::byte*>(::operator new(bytes, kAlignment));
  }
  void freePinned(std::byte* memory) override { ::operator delete(memory, kAlignment); }
  bool pin(void*, std::size_t) override { return true; }
  void unpin(void*) noexcept override {}
  bool openTo(Device&) override { return true; }

  Workspace* takeWorkspace() override { return nullptr; }
  Emulator* emulator() override { return &queue(Lane::Main); }

  void drain() {
    std::unique_lock lock(starting_);
    EmulatedQueue* main = queues_.front();
    lock.unlock();
    if (main != nullptr) main->drain();
  }

 private:
  void runAsCurrent(FunctionRef<void()> work) override { work(); }

  std::mutex starting_;
  std::array<EmulatedQueue*, 3> queues_{};
};

/// So that no user function runs on while the process ends.
void drainAll() {
  if (getpid() != owner) return;
  for (const auto& device : deviceList().devices) static_cast<EmulatedDevice&>(*device).drain();
}

}  // namespace

DeviceList makeEmulatedDevices(std::size_t count) {
  const std::size_t memory = environment().deviceMemory.empty() ? kDefaultMemory : SIZE_MAX;
  std::vector<DeviceInfo> infos(count, {"emulated device", memory, -1, true});
  applyEnvironment(environment(), infos);
  DeviceList list;
  for (DeviceInfo& info : infos) {
    list.devices.push_back(std::make_unique<EmulatedDevice>(list.devices.size(), std::move(info)));
  }
  owner = getpid();
  std::atexit(drainAll);
  return list;
}

}  // namespace skepu::detail
