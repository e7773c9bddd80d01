#include "device/observe/timeline.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <limits>
#include <map>
#include <utility>

#include "device/faults/failure.hpp"
#include "device/observe/observer.hpp"
#include "device/observe/trace.hpp"
#include "runtime/immortal.hpp"

namespace skepu::detail {
namespace {

constinit std::atomic<bool> hasStopped = false;

/// All timelines of the process.
struct Registry {
  std::mutex mutex;
  std::map<std::pair<std::size_t, QueueKind>, Timeline> timelines;
  std::map<std::size_t, Timeline> busy;
};

Registry& registry() {
  static const Immortal<Registry> instance;
  return *instance;
}

Nanoseconds fromMilliseconds(double time) { return std::llround(time * 1e6); }

std::vector<double> busyTimes() {
  std::vector<double> times;
  if (!hasLookedForDevices()) return times;
  for (const auto& device : deviceList().devices)
    times.push_back(Timeline::busyOf(*device).milliseconds());
  return times;
}

}  // namespace

Timeline& Timeline::of(Device& device, QueueKind kind) {
  const std::lock_guard lock(registry().mutex);
  return registry().timelines.try_emplace({device.index(), kind}, device, kind).first->second;
}

Timeline& Timeline::busyOf(Device& device) {
  const std::lock_guard lock(registry().mutex);
  return registry().busy.try_emplace(device.index(), device, QueueKind::Main).first->second;
}

void Timeline::stopAll() noexcept {
  if (hasStopped.exchange(true)) return;
  const std::lock_guard lock(registry().mutex);
  for (auto& [key, timeline] : registry().timelines) timeline.stop();
}

Timeline::Mark Timeline::mark() {
  Queue& queue = device_.queue(kind_);
  if (spare_.empty()) spare_.push_back(device_.makeTimedEvent());
  const Nanoseconds earliest = hostTime();
  queue.record(*spare_.back());
  Mark result{std::move(spare_.back()), earliest, std::numeric_limits<Nanoseconds>::max()};
  spare_.pop_back();
  return result;
}

void Timeline::tieToHostClock() {
  Mark first = mark();
  first.event->wait();
  lastTime_ = hostTime();
  last_ = std::move(first.event);
}

void Timeline::time(Work work, FunctionRef<void()> enqueue) {
  // The wait has a limit, since a function on an emulated device runs within its thread's turn, and
  // may need a container that this thread has locked.
  const std::unique_lock turn(turn_,
                              std::chrono::system_clock::now() + std::chrono::milliseconds(1));
  std::unique_lock lock(mutex_);
  if (hasStopped) {
    lock.unlock();
    return enqueue();
  }
  if (!last_) tieToHostClock();
  Mark begin = mark();
  lock.unlock();
  enqueue();
  lock.lock();
  if (hasStopped) return spare_.push_back(std::move(begin.event));  // Another thread is exiting.
  Mark end = mark();
  if (Observers::any(Observers::kTrace) && begin.event->hasPassed()) begin.latest = hostTime();
  pending_.push_back({std::move(work), std::move(begin), std::move(end)});
  // Asking whether an event has passed takes time, which a timer's window should not include.
  constexpr std::size_t kMostUnread = 64;
  if (pending_.back().work.activity || pending_.size() > kMostUnread) readPassed();
}

double Timeline::milliseconds() {
  const std::lock_guard lock(mutex_);
  if (!pending_.empty() && !hasStopped) {
    pending_.back().end.event->wait();
    readPassed();
  }
  return static_cast<double>(total_) / 1e6;
}

/// CUDA gives a difference as a float, which is a whole millisecond out after some hours. So each
/// event is measured from its neighbour. The two clocks drift apart too, but whenever the queue is
/// idle a mark's bounds are close, and pull them together again.
Nanoseconds Timeline::timeOf(const Mark& mark, const Event& earlier, Nanoseconds earlierTime) {
  const Nanoseconds time = earlierTime + fromMilliseconds(mark.event->elapsedSince(earlier));
  return std::max({std::min({time, mark.latest, hostTime()}), mark.earliest, earlierTime});
}

void Timeline::readPassed() {
  while (!pending_.empty() && pending_.front().end.event->hasPassed()) {
    auto& [work, begin, end] = pending_.front();
    // Work that began before the last had ended counts only from then, so no time counts twice.
    const bool overlaps = begin.event->elapsedSince(*last_) < 0;
    const Event& from = overlaps ? *last_ : *begin.event;
    const Nanoseconds began = overlaps ? lastTime_ : timeOf(begin, *last_, lastTime_);
    const Nanoseconds ended = timeOf(end, from, began);
    const Nanoseconds time = fromMilliseconds(work.route ? end.event->elapsedSince(from)
                                                         : end.event->millisecondsSince(from));

    spare_.reserve(spare_.size() + 2);  // So that a lack of memory leaves the work pending.
    const Work done = std::move(work);
    lastTime_ = ended;
    total_ += time;
    spare_.push_back(std::exchange(last_, std::move(end.event)));
    spare_.push_back(std::move(begin.event));
    pending_.pop_front();
    if (!done.activity) continue;
    done.route ? done.activity->addCopyTime(time) : done.activity->addKernelTime(device_, time);
    if (Observers::any(Observers::kTrace)) publish(done, std::max(began, ended - time), ended);
  }
}

void Timeline::publish(const Work& work, Nanoseconds begin, Nanoseconds end) const {
  const std::string& name = work.activity->name();
  if (!work.route)
    return trace().addOnDevice(device_, Track::Kernels, {name, "kernel", begin, end});
  const Track track = kind_ == QueueKind::Main ? Track::Transfers
                      : kind_ == QueueKind::Up ? Track::OutOfCoreUp
                                               : Track::OutOfCoreDown;
  const char* direction = work.route == Route::ToDevice ? "up"
                          : work.route == Route::ToHost ? "down"
                                                        : "between";
  trace().addOnDevice(device_, track, {direction, "transfer", begin, end, "for", name, work.bytes});
}

void Timeline::stop() noexcept {
  const std::lock_guard lock(mutex_);
  try {
    if (!pending_.empty() && !devicesAreLost()) pending_.back().end.event->wait();
    if (!devicesAreLost()) readPassed();
  } catch (const std::exception&) {
    // After a fault the events say nothing.
  }
  // Those calls still count. Their events stay, since CUDA may refuse to destroy them.
  for (Pending& unread : pending_) unread.work.activity.reset();
}

BusyWatch::BusyWatch() : atStart_(busyTimes()) { ++watches_; }

std::vector<double> BusyWatch::read() const {
  std::vector<double> times = busyTimes();
  for (std::size_t d = 0; d < atStart_.size(); ++d) times[d] -= atStart_[d];
  return times;
}

}  // namespace skepu::detail
