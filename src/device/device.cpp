#include "device/device.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "device/faults/failure.hpp"
#include "device/observe/observer.hpp"
#include "device/observe/queue_timer.hpp"
#include "device/observe/timeline.hpp"
#include "runtime/environment.hpp"
#include "runtime/fill.hpp"
#include "runtime/immortal.hpp"
#include "runtime/text.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/cluster.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu {
namespace detail {
namespace {

/// The running totals behind `transferStats()`.
struct TransferCounts {
  std::atomic<std::uint64_t> toDevice, toHost, betweenDevices, launches;
};
constinit TransferCounts counters;

// One bit for each device on which work was ever queued, by anyone and by this thread.
constinit std::atomic<std::uint64_t> usedByProcess;
constinit thread_local std::uint64_t usedByThread;
constinit thread_local std::uint64_t openToThread;  // Those whose stream this thread has.

constinit std::atomic<bool> hasLooked;
constinit std::atomic<void (*)() noexcept> lastDeviceWork;

void waitFor(std::uint64_t used) {
  forEachDevice(used, [](Device& device) { device.wait(); });
}

void forgetDevicesInChild() {
  leaveDevicesToParent();
  usedByProcess = usedByThread = openToThread = 0;
}

DeviceList findDevices() {
  isCollective();  // Joins any MPI job first, so that its ranks divide the GPUs.
  if (const std::size_t count = environment().emulatedDevices) return makeEmulatedDevices(count);
#ifdef SKEPU_CUDA
  return findCudaDevices();
#else
  return {{},
          "the library was built without CUDA; install the CUDA Toolkit and configure it with "
          "-DSKEPU_ENABLE_CUDA=ON"};
#endif
}

/// The first and the last piece overlap with nothing, so a short transfer takes short pieces.
std::size_t pieceFor(std::size_t bytes) {
  return std::clamp<std::size_t>(floorPowerOfTwo(bytes / 8), 1 << 20, StagingRing::kLongestPiece);
}

/// Runs `work`, and tells the profile, `Auto` and `transferStats()` of it.
void transfer(Device& device, Route route, std::size_t bytes, FunctionRef<void()> work) {
  observeCopy(device, QueueKind::Main, route, bytes,
              [&] { meterTransfer(device, route, bytes, work); });
  countTransfer(route, bytes);
}

}  // namespace

std::string Device::name() const {
  return info_.emulated ? concat("emulated device ", index_)
                        : concat("device ", index_, " (GPU ", info_.ordinal, ", ", info_.name, ')');
}

std::byte* Device::allocate(std::size_t bytes) {
  std::size_t used = inUse_.load();
  do {
    if (bytes > info_.memory - used) return nullptr;
  } while (!inUse_.compare_exchange_weak(used, used + bytes));
  std::byte* memory = nullptr;
  try {
    memory = allocateUncounted(bytes);
  } catch (...) {
    inUse_ -= bytes;
    throw;
  }
  if (memory == nullptr) inUse_ -= bytes;
  return memory;
}

void Device::deallocate(std::byte* memory, std::size_t bytes) noexcept {
  inUse_ -= bytes;
  freeUncounted(memory);
}

void Device::stage(std::byte* to, const std::byte* from, std::size_t bytes) {
  noteUse();
  for (Transfer rest{const_cast<std::byte*>(from), to, bytes}; !rest.isDone();) {
    staging_.upload(queue(QueueKind::Main), rest.take(pieceFor(bytes)));
  }
}

void Device::upload(std::byte* to, const std::byte* from, std::size_t bytes) {
  transfer(*this, Route::ToDevice, bytes, [&] { stage(to, from, bytes); });
}

void Device::download(std::byte* to, std::byte* from, std::size_t bytes) {
  checkNotLost();
  const InFlight::Mark before = inFlight_.mark();
  Transfer rest{to, from, bytes};
  rest.bypassesCaches = outgrowsCaches(bytes);
  transfer(*this, Route::ToHost, bytes, [&] {
    while (!rest.isDone()) {
      staging_.download(queue(QueueKind::Main), rest.take(pieceFor(bytes)));
    }
    staging_.finish();
  });
  inFlight_.retire(before);
}

void Device::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  noteUse();
  queue(QueueKind::Main).copy(to, from, bytes);
}

void Device::fill(std::byte* to, std::size_t bytes, std::span<const std::byte> pattern) {
  noteUse();
  if (isOneByte(pattern)) return queue(QueueKind::Main).fill(to, pattern[0], bytes);
  // Upload a seed and keep doubling it. With no kernel, the library suits every architecture.
  constexpr std::size_t kSeedElements = 4096;
  std::vector<std::byte> seed(
      std::min(bytes, pattern.size() * (pattern.size() > 64 ? 16 : kSeedElements)));
  repeatPattern(seed.data(), seed.size(), pattern);
  stage(to, seed.data(), seed.size());
  for (std::size_t done = seed.size(); done < bytes; done *= 2) {
    copy(to + done, to, std::min(done, bytes - done));
  }
}

void Device::run(FunctionRef<void()> work) {
  noteUse();
  const auto launch = [this, work] {
    if (!BusyWatch::exists()) return runAsCurrent(work);
    Timeline::busyOf(*this).time({}, [&] { runAsCurrent(work); });
  };
  isRecording() ? recordKernels(*this, launch) : launch();
}

void Device::wait() {
  checkNotLost();
  const InFlight::Mark before = inFlight_.mark();
  queue(QueueKind::Main).wait();
  inFlight_.retire(before);
}

void Device::checkNotLost() const {
  if (!devicesAreLost()) return;
  throwSinceDevicesAreLost(concat("skepu: the program needs the work of ", name()),
                           "Only host back ends still run.");
}

void Device::noteUse() const {
  if ((usedByThread & bit()) != 0) return;
  usedByProcess |= bit();
  usedByThread |= bit();
}

void Device::noteOpenUse() const {
  noteUse();
  openToThread |= bit();
}

const DeviceList& deviceList() {
  static const Immortal<DeviceList> list([] {
    DeviceList found = findDevices();
    if (!found.devices.empty()) pthread_atfork(nullptr, nullptr, forgetDevicesInChild);
    hasLooked = true;
    return found;
  }());
  return *list;
}

bool hasLookedForDevices() { return hasLooked; }

void waitForThisThread() { waitFor(std::exchange(usedByThread, 0) | openToThread); }

void setLastDeviceWork(void (*work)() noexcept) { lastDeviceWork = work; }

void runLastDeviceWork() {
  collectLastFault();
  if (const auto work = lastDeviceWork.load()) work();
  stopTimingDevices();
}

void countTransfer(Route route, std::size_t bytes) noexcept {
  (route == Route::ToDevice ? counters.toDevice
   : route == Route::ToHost ? counters.toHost
                            : counters.betweenDevices) += bytes;
}

void countLaunch() noexcept {
  counters.launches.fetch_add(1, std::memory_order_relaxed);
  Launches::note();
}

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

void wait() {
  const detail::Occasion occasion("skepu::wait()");
  detail::waitFor(detail::usedByProcess);
}

}  // namespace skepu
