// A GPU as a Device, and the search for GPUs.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>

#include "device/cuda/bus_id.hpp"
#include "device/cuda/cuda_queue.hpp"
#include "device/cuda/current_device.hpp"
#include "device/cuda/memory_pool.hpp"
#include "device/cuda/printf_buffer.hpp"
#include "device/cuda/workspaces.hpp"
#include "device/device.hpp"
#include "device/faults/failure.hpp"
#include "device/faults/watch.hpp"
#include "runtime/environment.hpp"
#include "runtime/rank_info.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constinit std::atomic<bool> processIsEnding = false;
constinit pid_t gpuOwner = 0;  // The process that found the GPUs.

void endUseOfCuda() {
  if (getpid() == gpuOwner && !processIsEnding) runLastDeviceWork();
  processIsEnding = true;
}

/// A GPU, or one logical device of a GPU. Its streams and memory pool are created at first use.
class CudaDevice final : public Device {
 public:
  CudaDevice(std::size_t index, DeviceInfo info, std::size_t totalMemory)
      : Device(index, std::move(info)), totalMemory_(totalMemory) {}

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

  bool isReachable() const noexcept override {
    // CUDA may be gone after `main` or a fault, and a forked child does not own the memory.
    return !processIsEnding && getpid() == gpuOwner && !devicesAreLost();
  }

  Workspace* takeWorkspace() override { return context().workspaces.take(); }
  Emulator* emulator() override { return nullptr; }

 private:
  /// The streams, memory pool and workspaces of a device that is in use.
  struct Context {
    explicit Context(int ordinal) : main(ordinal), pool(ordinal, main.stream()), workspaces(pool) {}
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
        context_ = std::make_unique<Context>(info().ordinal);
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

  void runAsCurrent(FunctionRef<void()> work) override {
    const CurrentDevice current(info().ordinal);
    work();
  }

  std::size_t totalMemory_;
  CudaQueue legacy_{info().ordinal, cudaStreamLegacy};
  std::mutex starting_;
  std::unique_ptr<Context> context_;
  std::atomic<Context*> ready_ = nullptr;
};

std::string whyNoGpu(cudaError_t status) {
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return "CUDA found no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  }
  int driver = 0;
  if (CudaTryCall(cudaDriverGetVersion(&driver)) != cudaSuccess || driver == 0) {
    return "this machine has no NVIDIA driver; run on one with a GPU, or install the driver";
  }
  if (status == cudaErrorInsufficientDriver) {
    return concat("the NVIDIA driver is for CUDA ", driver / 1000, '.', driver % 1000 / 10,
                  " but the program was built with CUDA ", CUDART_VERSION / 1000,
                  "; update the driver, or build with an older toolkit");
  }
  const CudaFailure failure = takeCudaFailure(status);
  return concat("CUDA did not start: ", failure.name, " (", failure.description,
                "); check nvidia-smi");
}

/// Most skeletons are bound by memory, so its bandwidth stands for a GPU's speed.
double speedOf(int ordinal) {
  int clock = 0;
  int width = 0;
  CudaSafeCall(cudaDeviceGetAttribute(&clock, cudaDevAttrMemoryClockRate, ordinal));
  CudaSafeCall(cudaDeviceGetAttribute(&width, cudaDevAttrGlobalMemoryBusWidth, ordinal));
  return std::max(1.0, static_cast<double>(clock) * width);
}

}  // namespace

DeviceList findCudaDevices() {
  int count = 0;
  const cudaError_t status = CudaTryCall(cudaGetDeviceCount(&count));
  if (status != cudaSuccess || count == 0) return {{}, whyNoGpu(status)};

  gpuOwner = getpid();
  std::vector<int> ordinals = environment().ordinals;
  if (ordinals.empty()) {
    const GpuRange own = gpusOf(rankInfo(), static_cast<std::size_t>(count));
    ordinals.resize(std::min(own.end - own.first, kMaxDevices));
    std::iota(ordinals.begin(), ordinals.end(), static_cast<int>(own.first));
  }
  std::map<int, std::size_t> logicalDevices;  // Those of one GPU divide its memory and speed.
  for (const int ordinal : ordinals) ++logicalDevices[ordinal];
  std::vector<DeviceInfo> infos;
  for (const int ordinal : ordinals) {
    if (ordinal >= count) {
      throw BackendError(concat("skepu: SKEPU_DEVICES names GPU ", ordinal, ", but CUDA sees ",
                                counted(static_cast<std::size_t>(count), "GPU"),
                                ". It accepts ordinals from 0 to ", count - 1, '.'));
    }
    cudaDeviceProp properties{};
    CudaSafeCall(cudaGetDeviceProperties(&properties, ordinal));
    const std::size_t repeats = logicalDevices.at(ordinal);
    const double speed = ordinals.size() == 1 ? 1 : speedOf(ordinal) / static_cast<double>(repeats);
    infos.push_back({properties.name, properties.totalGlobalMem / repeats, ordinal, false, speed});
  }
  std::vector<DeviceInfo> capped = infos;
  applyEnvironment(environment(), capped);
  DeviceList list;
  for (std::size_t i = 0; i < infos.size(); ++i) {
    list.devices.push_back(std::make_unique<CudaDevice>(i, capped[i], infos[i].memory));
  }
  return list;
}

}  // namespace skepu::detail
