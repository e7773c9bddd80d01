// A device whose memory is a separate part of the host's, so that tests of data movement need no
// GPU.
#include <cstring>
#include <mutex>
#include <new>

#include "runtime/device.hpp"
#include "runtime/environment.hpp"
#include "runtime/pattern.hpp"
#include "skepu/core/values.hpp"

namespace skepu::detail {
namespace {

constexpr std::size_t kDefaultMemory = std::size_t{16} << 30;
constexpr std::align_val_t kAlignment{kMaxAlignment};

class EmulatedDevice final : public Device {
 public:
  using Device::Device;

  Workspace* takeWorkspace() override { return nullptr; }
  void wait() override {}  // Every operation is complete on return.

 private:
  std::byte* doAllocate(std::size_t bytes) override {
    void* memory = ::operator new(bytes, kAlignment, std::nothrow);
    // Rubbish, so that a missing upload cannot pass for zeros or for an earlier copy.
    if (memory != nullptr) std::memset(memory, 0xCD, bytes);
    return static_cast<std::byte*>(memory);
  }

  void doDeallocate(std::byte* memory) noexcept override { ::operator delete(memory, kAlignment); }

  void doUpload(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const std::lock_guard turn(queue_);
    std::memcpy(to, from, bytes);
  }

  void doDownload(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const std::lock_guard turn(queue_);
    std::memcpy(to, from, bytes);
  }

  void doCopy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const std::lock_guard turn(queue_);
    std::memcpy(to, from, bytes);
  }

  void doFill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern) override {
    const std::lock_guard turn(queue_);
    repeatPattern(to, bytes, pattern);
  }

  void doRun(FunctionRef<void()> work) override {
    const std::lock_guard turn(queue_);
    countLaunch();
    work();
  }

  // Copies and work take turns, as in a GPU's stream: a block or a window is copied whole, also
  // where another thread's call is writing part of it. Work may itself call a skeleton.
  std::recursive_mutex queue_;
};

}  // namespace

DeviceList makeEmulatedDevices(std::size_t count) {
  const DeviceInfo info{"emulated device", environment().deviceMemory.value_or(kDefaultMemory), -1,
                        true};
  DeviceList list;
  for (std::size_t i = 0; i < count; ++i) {
    list.devices.push_back(std::make_unique<EmulatedDevice>(i, info));
  }
  return list;
}

}  // namespace skepu::detail
