#include "runtime/emulated/emulated_queue.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>
#include <thread>

#include "runtime/immortal.hpp"
#include "runtime/observe/totals.hpp"
#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "skepu/runtime/workspace.hpp"

namespace skepu::detail {
namespace {

constinit thread_local bool isQueueThread = false;

/// An exception from queued work has no caller to reach. As a kernel's fault does, it ends the use
/// of all devices, since any of them may have been sent its results.
struct Fault {
  std::mutex mutex;
  std::optional<DeviceError> error;
};

Fault& fault() {
  static const Immortal<Fault> instance;
  return *instance;
}

void recordFault(std::size_t device) {
  constexpr int kLaunchFailure = 719;
  const std::lock_guard lock(fault().mutex);
  if (fault().error) return;
  fault().error.emplace(
      concat("skepu: a function on emulated device ", device, " threw ", describeCurrentException(),
             ". As after a GPU's fault, the devices are unusable until the process restarts. Wrap "
             "a function that may throw, or that uses a container, in skepu::hostOnly."),
      kLaunchFailure, static_cast<int>(device));
}

void throwAnyFault() {
  const std::lock_guard lock(fault().mutex);
  if (const auto& error = fault().error) throw DeviceError(*error);
}

}  // namespace

/// Its owner orders the calls that use it, as CUDA does for its own events.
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
    if (queue != nullptr) queue->waitUntilDone(operations);
    throwAnyFault();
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
  push([=] { std::memcpy(to, from, bytes); });
}

void EmulatedQueue::fill(std::byte* to, std::byte value, std::size_t bytes) {
  push([=] { std::memset(to, static_cast<int>(value), bytes); });
}

void EmulatedQueue::record(Event& event) {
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
  const auto& point = static_cast<const Point&>(event);
  if (point.queue == nullptr || point.queue == this) return;
  push([other = point.queue, count = point.operations] { other->waitUntilDone(count); });
}

void EmulatedQueue::drain() {
  std::unique_lock lock(mutex_);
  waitUntilDone(lock, pushed_);
}

void EmulatedQueue::wait() {
  drain();
  throwAnyFault();
}

void EmulatedQueue::launch(const HostTask& task) {
  throwAnyFault();
  countLaunch();
  if (task.size != 0 && task.size <= sizeof(Entry::closure)) return enqueue(task, true);
  wait();
  runKernel(task);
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
  progress_.wait(lock, [&] { return done_ >= count; });
}

void EmulatedQueue::waitUntilDone(std::uint64_t count) {
  std::unique_lock lock(mutex_);
  waitUntilDone(lock, count);
}

void EmulatedQueue::runKernel(const HostTask& task) {
  const auto start = std::chrono::steady_clock::now();
  task.run(task.closure, Team{});
  busyNanoseconds_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

void EmulatedQueue::work() {
  constexpr unsigned kLongestDelayUs = 2000;
  isQueueThread = true;
  for (std::unique_lock lock(mutex_);; ++done_, progress_.notify_all()) {
    wake_.wait(lock, [&] { return pushed_ > done_; });
    if (random_() % 2 == 0) {
      wake_.wait_for(lock, std::chrono::microseconds(random_() % kLongestDelayUs),
                     [&] { return wanted_ > done_; });
    }
    const Entry& entry = ring_.at(done_ % ring_.size());
    lock.unlock();
    try {
      entry.isKernel ? runKernel({entry.closure.data(), entry.run, 0})
                     : entry.run(entry.closure.data(), Team{});
    } catch (...) {
      recordFault(device_);
    }
    lock.lock();
  }
}

}  // namespace skepu::detail
