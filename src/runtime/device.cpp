#include "runtime/device.hpp"

#include <cstdint>
#include <utility>

#include "runtime/environment.hpp"
#include "runtime/immortal.hpp"

namespace skepu {
namespace detail {
namespace {

struct Counters {
  std::atomic<std::uint64_t> toDevice, toHost, betweenDevices, launches;
};
constinit Counters counters;

// One bit for each device on which work was ever queued, by anyone and by this thread.
constinit std::atomic<std::uint64_t> usedByProcess;
constinit thread_local std::uint64_t usedByThread;

constinit std::atomic<void (*)() noexcept> lastDeviceWork;

void waitFor(std::uint64_t used) {
  if (used == 0) return;
  for (const auto& device : deviceList().devices) {
    if ((used >> device->index() & 1) != 0) device->wait();
  }
}

DeviceList findDevices() {
  if (const std::size_t count = environment().emulatedDevices) return makeEmulatedDevices(count);
#ifdef SKEPU_CUDA
  return findCudaDevices();
#else
  return {{},
          "the library was built without CUDA; install the CUDA Toolkit and configure it with "
          "-DSKEPU_ENABLE_CUDA=ON"};
#endif
}

}  // namespace

std::byte* Device::allocate(std::size_t bytes) {
  std::size_t used = inUse_.load();
  do {
    if (bytes > info_.memory - used) return nullptr;
  } while (!inUse_.compare_exchange_weak(used, used + bytes));
  std::byte* memory = nullptr;
  try {
    memory = doAllocate(bytes);
  } catch (...) {
    inUse_ -= bytes;
    throw;
  }
  if (memory == nullptr) inUse_ -= bytes;
  return memory;
}

void Device::deallocate(std::byte* memory, std::size_t bytes) noexcept {
  inUse_ -= bytes;
  doDeallocate(memory);
}

void Device::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  noteUse();
  doUpload(to, from, bytes);
  counters.toDevice += bytes;
}

void Device::download(std::byte* to, const std::byte* from, std::size_t bytes) {
  doDownload(to, from, bytes);
  counters.toHost += bytes;
}

void Device::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  noteUse();
  doCopy(to, from, bytes);
}

void Device::fill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern) {
  noteUse();
  doFill(to, bytes, pattern);
}

void Device::run(FunctionRef<void()> work) {
  noteUse();
  doRun(work);
}

void Device::noteUse() const {
  const std::uint64_t bit = std::uint64_t{1} << index_;
  if ((usedByThread & bit) != 0) return;
  usedByProcess |= bit;
  usedByThread |= bit;
}

const DeviceList& deviceList() {
  static const Immortal<DeviceList> list(findDevices());
  return *list;
}

void waitForThisThread() { waitFor(std::exchange(usedByThread, 0)); }

void setLastDeviceWork(void (*work)() noexcept) { lastDeviceWork = work; }

void runLastDeviceWork() {
  if (const auto work = lastDeviceWork.load()) work();
}

void countLaunch() noexcept { counters.launches.fetch_add(1, std::memory_order_relaxed); }

}  // namespace detail

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> infos;
  for (const auto& device : detail::deviceList().devices) infos.push_back(device->info());
  return infos;
}

TransferStats transferStats() {
  const auto& counters = detail::counters;
  return {counters.toDevice, counters.toHost, counters.betweenDevices, counters.launches};
}

void resetTransferStats() {
  auto& counters = detail::counters;
  counters.toDevice = counters.toHost = counters.betweenDevices = counters.launches = 0;
}

void wait() { detail::waitFor(detail::usedByProcess); }

}  // namespace skepu
