#include "memory/eviction.hpp"

#include <chrono>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>
#include <vector>

#include "memory/before_fork.hpp"
#include "memory/buffer_state.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"

namespace skepu::detail {
namespace {

/// One device's least-recently-used list. An entry's key is the time of some past use, not always
/// the latest.
struct alignas(64) Residents {
  std::atomic<std::uint64_t> clock = 0;
  ForkSafeMutex mutex;
  std::map<std::uint64_t, Residence*> byUse;
};

Residents& residentsOf(const Device& device) {
  static const Immortal<std::vector<Residents>> all(deviceList().devices.size());
  return (*all)[device.index()];
}

/// The shared lock that every Tenancy holds, and that `runAlone` takes exclusively.
struct Tenants {
  std::shared_timed_mutex calls;
  std::timed_mutex turn;               // Serialises the callers of `runAlone`.
  std::atomic<bool> isWanted = false;  // Whether one of them is waiting.
};

Tenants& tenants() {
  static const Immortal<Tenants> instance;
  return *instance;
}

constinit thread_local bool isTenant = false;

/// Each wait is bounded, since the waiter may be a helper thread of the call that it waits for.
std::chrono::system_clock::time_point fromNow(std::chrono::seconds patience) {
  return std::chrono::system_clock::now() + patience;
}

}  // namespace

Residence::Residence(BufferState& buffer, Device& device) : buffer_(buffer), device_(device) {
  saveDeviceDataAtForks();
  touch();
  const std::lock_guard lock(residentsOf(device_).mutex);
  fileUnder(lastUse_);
}

void Residence::fileUnder(std::uint64_t time) {
  while (!residentsOf(device_).byUse.emplace(time, this).second) ++time;
  filedUnder_ = time;
}

Residence::~Residence() {
  Residents& residents = residentsOf(device_);
  const std::lock_guard lock(residents.mutex);
  residents.byUse.erase(filedUnder_);
}

void Residence::touch() {
  // A load and a store, since every operand of every call would pay for an atomic increment. A race
  // only makes the order less exact.
  std::atomic<std::uint64_t>& clock = residentsOf(device_).clock;
  const std::uint64_t now = clock.load(std::memory_order_relaxed) + 1;
  clock.store(now, std::memory_order_relaxed);
  lastUse_.store(now, std::memory_order_relaxed);
}

template <class Visit>
bool Residence::visitOldestFirst(Device& device, FunctionRef<bool(const BufferState&)> isSpared,
                                 const Visit& visit) {
  Residents& residents = residentsOf(device);
  std::unique_lock lock(residents.mutex);
  for (std::uint64_t from = 0;;) {
    const auto oldest = residents.byUse.lower_bound(from);
    if (oldest == residents.byUse.end()) return false;
    from = oldest->first;
    Residence& residence = *oldest->second;
    if (const std::uint64_t lastUse = residence.lastUse_; lastUse > from) {
      residence.fileUnder(lastUse);
      residents.byUse.erase(oldest);
    } else if (isSpared(residence.buffer_)) {
      ++from;
    } else if (const auto copies = residence.buffer_.tryLock()) {
      lock.unlock();  // The buffer's lock keeps it alive from here on.
      if (visit(*copies)) return true;
      lock.lock();
      ++from;
    } else {  // Its holder may be waiting for our lock.
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }
}

bool evictOne(Device& device, FunctionRef<bool(const BufferState&)> isSpared) {
  return Residence::visitOldestFirst(
      device, isSpared, [&](const BufferState::Locked& copies) { return copies->evict(device); });
}

void forEachResident(Device& device, FunctionRef<void(Copies&, bool isExported)> visit) {
  const auto visitLocked = [&](const BufferState::Locked& copies) {
    visit(*copies, !copies.exports().empty());
    return false;
  };
  Residence::visitOldestFirst(
      device, [](const BufferState&) { return false; }, visitLocked);
}

bool evictOne(Device& device) {
  return evictOne(device, [](const BufferState&) { return false; });
}

Tenancy::Tenancy() : isNested_(std::exchange(isTenant, true)) {
  if (isNested_) return;
  saveDeviceDataAtForks();
  Tenants& all = tenants();
  // New calls wait here, or they could starve a thread in `runAlone`.
  if (all.isWanted && all.turn.try_lock_until(fromNow(std::chrono::seconds(1)))) all.turn.unlock();
  all.calls.lock_shared();
}

Tenancy::~Tenancy() {
  if (!isNested_) tenants().calls.unlock_shared();
  isTenant = isNested_;
}

void Tenancy::runAlone(FunctionRef<void()> attempt) const {
  if (isNested_) return attempt();
  Tenants& all = tenants();
  all.calls.unlock_shared();
  // Held until this call has its shared lock again, so that the next `runAlone` waits for it too.
  const std::lock_guard turn(all.turn);
  all.isWanted = true;
  const auto rejoin = [&] {
    all.isWanted = false;
    all.calls.lock_shared();
  };
  try {
    const std::unique_lock alone(all.calls, fromNow(std::chrono::minutes(1)));
    attempt();
  } catch (...) {
    rejoin();
    throw;
  }
  rejoin();
}

}  // namespace skepu::detail
