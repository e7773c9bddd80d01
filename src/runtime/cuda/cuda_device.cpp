// A GPU as a Device, and the search for GPUs.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <numeric>

#include "runtime/cuda/current_device.hpp"
#include "runtime/cuda/queue.hpp"
#include "runtime/cuda/staging.hpp"
#include "runtime/cuda/workspaces.hpp"
#include "runtime/device.hpp"
#include "runtime/environment.hpp"
#include "runtime/pattern.hpp"
#include "runtime/text.hpp"

namespace skepu::detail {
namespace {

constinit std::atomic<bool> processIsEnding = false;
constinit pid_t owner = 0;  // The process that found the GPUs.

void endUseOfCuda() {
  if (getpid() == owner && !processIsEnding) runLastDeviceWork();
  processIsEnding = true;
}

class CudaDevice final : public Device {
 public:
  CudaDevice(std::size_t index, DeviceInfo info, std::size_t totalMemory)
      : Device(index, std::move(info)), totalMemory_(totalMemory) {}

  Workspace* takeWorkspace() override { return context().workspaces.take(); }

  void wait() override {
    const CurrentDevice current(info().ordinal);
    CudaSafeCall(cudaStreamSynchronize(stream()));
  }

 private:
  struct Context {
    explicit Context(int ordinal) : queue(ordinal), staging(queue.stream()), workspaces(queue) {}
    Queue queue;
    StagingRing staging;
    WorkspacePool workspaces;
  };

  Context& context() {
    if (Context* ready = ready_.load(std::memory_order_acquire)) return *ready;
    const std::lock_guard lock(starting_);
    if (!context_) {
      const CurrentDevice current(info().ordinal);
      context_ = std::make_unique<Context>(info().ordinal);
      // Registered after CUDA's own handler, so it runs before that one, and before the destructors
      // of the containers that already exist.
      std::atexit(endUseOfCuda);
      ready_.store(context_.get(), std::memory_order_release);
    }
    return *context_;
  }

  cudaStream_t stream() { return context().queue.stream(); }

  std::byte* doAllocate(std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    context().queue.limitPool(bytesInUse(), totalMemory_);
    return context().queue.allocate(bytes);
  }

  void doDeallocate(std::byte* memory) noexcept override {
    // CUDA may be gone after `main`, and a forked child does not own the memory.
    if (processIsEnding || getpid() != owner) return;
    try {
      const CurrentDevice current(info().ordinal);
      context().queue.deallocate(memory);
      context().queue.limitPool(bytesInUse(), totalMemory_);
    } catch (const std::exception&) {
      // The check has logged it, and the memory goes with the context.
    }
  }

  void doUpload(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    context().staging.upload(to, from, bytes);
  }

  void doDownload(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    context().staging.download(to, from, bytes);
  }

  void doCopy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const CurrentDevice current(info().ordinal);
    CudaSafeCall(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()));
  }

  void doFill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern) override {
    const CurrentDevice current(info().ordinal);
    if (isOneByte(pattern)) {
      CudaSafeCall(cudaMemsetAsync(to, static_cast<int>(pattern[0]), bytes, stream()));
      return;
    }
    // Upload a seed and keep doubling it. With no kernel, the library suits every architecture.
    constexpr std::size_t kSeedElements = 4096;
    std::vector<std::byte> seed(
        std::min(bytes, pattern.size() * (pattern.size() > 64 ? 16 : kSeedElements)));
    repeatPattern(seed.data(), seed.size(), pattern);
    doUpload(to, seed.data(), seed.size());
    for (std::size_t done = seed.size(); done < bytes; done *= 2) {
      doCopy(to + done, to, std::min(done, bytes - done));
    }
  }

  void doRun(FunctionRef<void()> work) override {
    const CurrentDevice current(info().ordinal);
    work();
  }

  std::size_t totalMemory_;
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

}  // namespace

DeviceList findCudaDevices() {
  int count = 0;
  const cudaError_t status = CudaTryCall(cudaGetDeviceCount(&count));
  if (status != cudaSuccess || count == 0) return {{}, whyNoGpu(status)};

  owner = getpid();
  std::vector<int> ordinals = environment().ordinals;
  if (ordinals.empty()) {
    ordinals.resize(std::min(static_cast<std::size_t>(count), kMaxDevices));
    std::iota(ordinals.begin(), ordinals.end(), 0);
  }
  DeviceList list;
  for (const int ordinal : ordinals) {
    if (ordinal >= count) {
      throw BackendError(concat("skepu: SKEPU_DEVICES names GPU ", ordinal, ", but CUDA sees ",
                                counted(static_cast<std::size_t>(count), "GPU"),
                                ". It accepts ordinals from 0 to ", count - 1, '.'));
    }
    cudaDeviceProp properties{};
    CudaSafeCall(cudaGetDeviceProperties(&properties, ordinal));
    const std::size_t memory =
        std::min(properties.totalGlobalMem, environment().deviceMemory.value_or(SIZE_MAX));
    list.devices.push_back(std::make_unique<CudaDevice>(
        list.devices.size(), DeviceInfo{properties.name, memory, ordinal, false},
        properties.totalGlobalMem));
  }
  return list;
}

}  // namespace skepu::detail
