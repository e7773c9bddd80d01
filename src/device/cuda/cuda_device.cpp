// A GPU as a Device.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>

#include "device/cuda/cuda_queue.hpp"
#include "device/cuda/current_device.hpp"
#include "device/cuda/gpus.hpp"
#include "device/cuda/memory_pool.hpp"
#include "device/cuda/printf_buffer.hpp"
#include "device/cuda/workspaces.hpp"
#include "device/device.hpp"
#include "device/faults/failure.hpp"
#include "device/faults/watch.hpp"
#include "runtime/environment.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constinit std::atomic<bool> processIsEnding = false;

void endUseOfCuda() {
  if (!devicesBelongToParent() && !processIsEnding) runLastDeviceWork();
  processIsEnding = true;
}

/// A GPU, or one logical device of a GPU. Its streams and memory pool are created at first use.
class CudaDevice final : public Device {
 public:
  CudaDevice(std::size_t index, DeviceInfo info, const ChosenGpu& gpu)
      : Device(index, std::move(info), gpu.architecture), totalMemory_(gpu.info.memory) {}

  void runAsCurrent(FunctionRef<void()> work) override {
    const CurrentDevice current(info().ordinal);
    work();
  }

  Queue& queue(QueueKind kind) override {
    Context& started = context();
    if (kind == QueueKind::Main) return started.main;
    // A GPU has few hardware queues, so the copy streams are created only when first needed.
    const std::lock_guard lock(starting_);
    std::optional<CudaQueue>& queue = kind == QueueKind::Up ? started.up : started.down;
    return queue ? *queue : queue.emplace(info().ordinal);
  }

  std::unique_ptr<Event> makeEvent() override {
    return std::make_unique<CudaEvent>(info().ordinal, false);
  }
  std::unique_ptr<Event> makeTimedEvent() override {
    return std::make_unique<CudaEvent>(info().ordinal, true);
  }

  std::byte* allocateUncounted(std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    context().pool.limit(bytesInUse(), totalMemory_);
    std::byte* memory = context().pool.allocate(bytes);
    return memory == nullptr && trimSiblings() ? context().pool.allocate(bytes) : memory;
  }

  void freeUncounted(std::byte* memory) noexcept override {
    cleanUp([&] {
      context().pool.deallocate(memory);
      context().pool.limit(bytesInUse(), totalMemory_);
    });
  }

  std::byte* allocateUnpooled(std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    void* memory = nullptr;
    const cudaError_t allocation = CudaTryCall(cudaMalloc(&memory, bytes));
    if (allocation == cudaErrorMemoryAllocation) return nullptr;
    CudaSafeCall(allocation);
    return static_cast<std::byte*>(memory);
  }

  void freeUnpooled(std::byte* memory) noexcept override {
    cleanUp([&] { CudaCleanupCall(cudaFree(memory)); });
  }

  std::byte* allocatePinned(std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    void* memory = nullptr;
    CudaSafeCall(cudaMallocHost(&memory, bytes));
    return static_cast<std::byte*>(memory);
  }

  void freePinned(std::byte* memory) override {
    const CurrentDevice current(info().ordinal);
    CudaSafeCall(cudaFreeHost(memory));
  }

  bool pin(void* memory, std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    return CudaTryCall(cudaHostRegister(memory, bytes, cudaHostRegisterPortable)) == cudaSuccess;
  }

  void unpin(void* memory) noexcept override {
    cleanUp([&] { CudaCleanupCall(cudaHostUnregister(memory)); });
  }

  bool openTo(Device& reader) override {
    const CurrentDevice current(info().ordinal);
    return context().pool.openTo(reader.info().ordinal);
  }

  Queue* defaultQueue() override { return &legacy_; }

  std::string foreignMemoryAt(const void* address) override {
    context();
    const CurrentDevice current(info().ordinal);
    cudaPointerAttributes found{};
    const cudaError_t query = CudaTryCall(cudaPointerGetAttributes(&found, address));
    if (query == cudaErrorInvalidValue) return "no address that CUDA knows";
    CudaSafeCall(query);
    if (found.type == cudaMemoryTypeManaged) return {};
    if (found.type == cudaMemoryTypeHost) return "pinned host memory";
    if (found.type != cudaMemoryTypeDevice) return "host memory, or not allocated";
    return found.device == info().ordinal ? "" : concat("memory of GPU ", found.device);
  }

  bool canReach(const void* address) override {
    const CurrentDevice current(info().ordinal);
    cudaPointerAttributes found{};
    return CudaTryCall(cudaPointerGetAttributes(&found, address)) == cudaSuccess &&
           found.type != cudaMemoryTypeUnregistered;
  }

  bool isReachable() const noexcept override { return !processIsEnding && !devicesAreLost(); }

  Workspace* takeWorkspace() override { return context().workspaces.take(); }
  Emulator* emulator() override { return nullptr; }

 private:
  /// The streams, memory pool and workspaces of a device that is in use.
  struct Context {
    Context(int ordinal, int architecture)
        : main(ordinal), pool(ordinal, main.stream()), workspaces(pool, architecture) {}
    CudaQueue main;
    std::optional<CudaQueue> up, down;
    MemoryPool pool;
    WorkspacePool workspaces;
  };

  Context& context() {
    if (Context* ready = ready_.load(std::memory_order_acquire)) return *ready;
    const std::lock_guard lock(starting_);
    if (!context_) {
      const auto makeContext = [this] {
        const CurrentDevice current(info().ordinal);
        startPrintfBuffer(info().ordinal);
        context_ = std::make_unique<Context>(info().ordinal, architecture());
      };
      watchGpu(info().ordinal, busIdOf(info().ordinal), makeContext);
      // Registered after CUDA's own handler, so it runs before that one, and before the destructors
      // of the containers that already exist.
      std::atexit(endUseOfCuda);
      ready_.store(context_.get(), std::memory_order_release);
    }
    return *context_;
  }

  /// Has the other logical devices of this GPU give back what their pools keep. False if there are
  /// none.
  bool trimSiblings() {
    bool found = false;
    for (const auto& device : deviceList().devices) {
      Context* sibling = static_cast<CudaDevice&>(*device).ready_;
      if (device.get() == this || device->info().ordinal != info().ordinal || sibling == nullptr) {
        continue;
      }
      sibling->pool.trim();
      found = true;
    }
    return found;
  }

  void cleanUp(FunctionRef<void()> release) noexcept {
    if (!isReachable()) return;
    try {
      runAsCurrent(release);
    } catch (const std::exception&) {
      // The check has logged it, and the memory goes with the context.
    }
  }

  std::size_t totalMemory_;
  CudaQueue legacy_{info().ordinal, cudaStreamLegacy};
  std::mutex starting_;
  std::unique_ptr<Context> context_;
  std::atomic<Context*> ready_ = nullptr;
};

}  // namespace

DeviceList findCudaDevices() {
  DeviceList list;
  const std::vector<ChosenGpu> gpus = chooseGpus(list.whyEmpty);
  if (gpus.empty()) return list;
  std::vector<DeviceInfo> capped(gpus.size());
  std::ranges::transform(gpus, capped.begin(), &ChosenGpu::info);
  applyEnvironment(environment(), capped);
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    list.devices.push_back(std::make_unique<CudaDevice>(i, capped[i], gpus[i]));
  }
  return list;
}

}  // namespace skepu::detail
