#include "runtime/busy_clock.hpp"

#include <algorithm>
#include <utility>

#include "runtime/device.hpp"

namespace skepu::detail {
namespace {

std::vector<double> readClocks() {
  std::vector<double> times;
  if (!hasLookedForDevices()) return times;
  for (const auto& device : deviceList().devices) times.push_back(device->busy().milliseconds());
  return times;
}

}  // namespace

std::unique_ptr<Event> BusyClock::recordEvent() {
  if (spare_.empty()) spare_.push_back(device_.makeTimedEvent());
  device_.queue(Lane::Main).record(*spare_.back());
  std::unique_ptr<Event> event = std::move(spare_.back());
  spare_.pop_back();
  return event;
}

void BusyClock::time(FunctionRef<void()> work) {
  constexpr std::size_t kUncounted = 64;  // Asking whether an event has passed takes time too.
  std::unique_lock lock(mutex_);
  std::unique_ptr<Event> begin = recordEvent();
  lock.unlock();
  work();
  lock.lock();
  spans_.push_back({std::move(begin), recordEvent()});
  while (spans_.size() > kUncounted && spans_.front().end->hasPassed()) countOldestSpan();
}

void BusyClock::countOldestSpan() {
  Span& span = spans_.front();
  double time = span.end->millisecondsSince(*span.begin);
  if (lastEnd_) {  // The spans of two threads may overlap.
    time = std::min(time, span.end->millisecondsSince(*lastEnd_));
    spare_.push_back(std::move(lastEnd_));
  }
  total_ += time;
  lastEnd_ = std::move(span.end);
  spare_.push_back(std::move(span.begin));
  spans_.pop_front();
}

double BusyClock::milliseconds() {
  const std::lock_guard lock(mutex_);
  if (!spans_.empty()) spans_.back().end->wait();
  while (!spans_.empty()) countOldestSpan();
  return total_;
}

BusyWatch::BusyWatch() : atStart_(readClocks()) { ++watches_; }

std::vector<double> BusyWatch::read() const {
  std::vector<double> times = readClocks();
  for (std::size_t d = 0; d < atStart_.size(); ++d) times[d] -= atStart_[d];
  return times;
}

}  // namespace skepu::detail
