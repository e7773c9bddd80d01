#include "skepu/runtime/lifeline.hpp"

#include <atomic>
#include <memory>
#include <utility>

namespace skepu::detail {
namespace {

Remains* retain(Remains* remains) {
  if (remains != nullptr) ++std::atomic_ref(remains->owners);
  return remains;
}

void release(Remains* remains) {
  if (remains != nullptr && --std::atomic_ref(remains->owners) == 0) delete remains;
}

}  // namespace

void Lifeline::tellWatchers(std::uint64_t lastState) noexcept {
  remains_->lastState = lastState;
  remains_->hasEnded = true;
  release(std::exchange(remains_, nullptr));
}

Watcher::Watcher(const Lifeline& lifeline) {
  const std::atomic_ref shared(lifeline.remains_);
  Remains* present = shared;
  if (present == nullptr) {
    auto made = std::make_unique<Remains>();
    if (shared.compare_exchange_strong(present, made.get())) present = made.release();
  }
  remains_ = retain(present);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it retains before it releases.
Watcher& Watcher::operator=(const Watcher& other) noexcept {
  release(std::exchange(remains_, retain(other.remains_)));
  return *this;
}

}  // namespace skepu::detail
