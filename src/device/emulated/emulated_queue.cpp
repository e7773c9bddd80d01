#include "device/emulated/emulated_queue.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "device/emulated/faults.hpp"
#include "device/observe/totals.hpp"
#include "runtime/environment.hpp"
#include "runtime/float_mode.hpp"
#include "skepu/device/workspace.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

using emulated::admit;
using emulated::Operation;

constinit thread_local bool isQueueThread = false;

}  // namespace

/// A position in a queue. It has no lock: its owner must order the calls that use it.
class EmulatedQueue::Point final : public Event {
 public:
  struct Nanoseconds {
    std::atomic<std::int64_t> busy = 0, wall = 0;
  };

  explicit Point(bool isTimed) {
    // Shared with the queue, which may reach the event after its owner has gone.
    if (isTimed) time = std::make_shared<Nanoseconds>();
  }

  void wait() override {
    if (queue != nullptr) queue->waitFor(operations);
  }

  bool hasPassed() override {
    if (queue == nullptr) return true;
    const std::lock_guard lock(queue->mutex_);
    return queue->done_ >= operations;
  }

  double millisecondsSince(const Event& earlier) const override {
    return static_cast<double>(time->busy - static_cast<const Point&>(earlier).time->busy) / 1e6;
  }

  double elapsedSince(const Event& earlier) const override {
    return static_cast<double>(time->wall - static_cast<const Point&>(earlier).time->wall) / 1e6;
  }

  EmulatedQueue* queue = nullptr;
  std::uint64_t operations = 0;
  std::shared_ptr<Nanoseconds> time;
};

EmulatedQueue::EmulatedQueue(std::size_t device, std::uint32_t seed)
    : device_(device), random_(seed) {
  std::thread([this] { work(); }).detach();
}

std::unique_ptr<Event> EmulatedQueue::makeEvent(bool isTimed) {
  return std::make_unique<Point>(isTimed);
}

void EmulatedQueue::checkCaller() {
  if (isQueueThread) throw Error("a function that runs on a device cannot itself use a device");
}

void EmulatedQueue::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  admit(Operation::Copy, device_);
  push([=] {
    if (!emulated::hasFaulted()) std::memcpy(to, from, bytes);
  });
}

void EmulatedQueue::fill(std::byte* to, std::byte value, std::size_t bytes) {
  admit(Operation::Copy, device_);
  push([=] { std::memset(to, static_cast<int>(value), bytes); });
}

void EmulatedQueue::record(Event& event) {
  admit(Operation::Order, device_);
  auto& point = static_cast<Point&>(event);
  if (point.time) {
    using Time = decltype(point.time);
    auto held = std::make_unique<Time>(point.time);
    push([this, time = held.get()] {
      const std::unique_ptr<Time> owned(time);
      (*owned)->busy = busyNanoseconds_.load();
      (*owned)->wall = hostTime();
    });
    static_cast<void>(held.release());  // NOLINT(bugprone-unused-return-value): the queue has it.
  }
  const std::lock_guard lock(mutex_);
  point.queue = this;
  point.operations = pushed_;
}

void EmulatedQueue::await(const Event& event) {
  admit(Operation::Order, device_);
  const auto& point = static_cast<const Point&>(event);
  if (point.queue == nullptr || point.queue == this) return;
  push([other = point.queue, count = point.operations] { other->waitUntilDone(count); });
}

void EmulatedQueue::drain() {
  if (isQueueThread) return;  // It might wait for itself.
  std::unique_lock lock(mutex_);
  waitUntilDone(lock, pushed_);
}

void EmulatedQueue::wait() {
  std::unique_lock lock(mutex_);
  const std::uint64_t count = pushed_;
  lock.unlock();
  waitFor(count);
}

void EmulatedQueue::waitFor(std::uint64_t count) {
  admit(Operation::Wait, device_);
  waitUntilDone(count);
  emulated::throwAnyFault();
}

void EmulatedQueue::launch(const HostTask& task) {
  const bool isQueued = task.size != 0 && task.size <= sizeof(Entry::closure);
  if (!isQueued) wait();
  admit(Operation::Launch, device_);
  if (isQueued) enqueue(task, true);
  countLaunch();
  if (!isQueued) runKernel(task);
  if (environment().sync) wait();
}

void EmulatedQueue::enqueue(const HostTask& task, bool isKernel) {
  std::unique_lock lock(mutex_);
  while (pushed_ - done_ == ring_.size()) waitUntilDone(lock, done_ + ring_.size() / 2);
  Entry& entry = ring_.at(pushed_ % ring_.size());
  std::memcpy(entry.closure.data(), task.closure, task.size);
  entry.run = task.run;
  entry.isKernel = isKernel;
  if (pushed_++ == done_) wake_.notify_one();
}

void EmulatedQueue::waitUntilDone(std::unique_lock<std::mutex>& lock, std::uint64_t count) {
  if (done_ >= count) return;
  wanted_ = std::max(wanted_, count);
  wake_.notify_one();
  while (done_ < count) {
    nextAwaited_ = std::min(nextAwaited_, count);
    progress_.wait(lock);
  }
}

void EmulatedQueue::waitUntilDone(std::uint64_t count) {
  std::unique_lock lock(mutex_);
  waitUntilDone(lock, count);
}

void EmulatedQueue::runKernel(const HostTask& task) {
  const FloatModeScope mode(defaultFloatMode());  // A GPU does not follow the host's mode.
  const auto start = std::chrono::steady_clock::now();
  task.run(task.closure, Team{});
  busyNanoseconds_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

void EmulatedQueue::work() {
  constexpr unsigned kLongestDelayUs = 2000;
  isQueueThread = true;
  for (std::unique_lock lock(mutex_);;) {
    wake_.wait(lock, [&] { return pushed_ > done_; });
    if (random_() % 2 == 0) {
      wake_.wait_for(lock, std::chrono::microseconds(random_() % kLongestDelayUs),
                     [&] { return wanted_ > done_; });
    }
    const Entry& entry = ring_.at(done_ % ring_.size());
    lock.unlock();
    try {
      if (!entry.isKernel) {
        entry.run(entry.closure.data(), Team{});
      } else if (!emulated::hasFaulted()) {
        runKernel({entry.closure.data(), entry.run, 0});
      }
    } catch (...) {
      emulated::faultWithCurrentException(device_);
    }
    lock.lock();
    if (++done_ >= nextAwaited_) {
      nextAwaited_ = UINT64_MAX;
      progress_.notify_all();
    }
  }
}

}  // namespace skepu::detail
