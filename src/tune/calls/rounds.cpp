#include "tune/calls/rounds.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <tuple>

#include "exec/call/record.hpp"
#include "runtime/clock.hpp"
#include "runtime/fork.hpp"
#include "runtime/immortal.hpp"
#include "skepu/device/timer.hpp"
#include "skepu/runtime/cluster.hpp"

namespace skepu::detail {
namespace {

constexpr const char* kIterate = "a call of iterate";

/// It guards all that loops have measured.
ForkSafeMutex& mutexOfRounds() {
  static const Immortal<ForkSafeMutex> mutex;
  return *mutex;
}

}  // namespace

/// The trials of one kind of loop, for one core, threads and devices. It is never destroyed.
struct Rounds::Measured {
  explicit Measured(int deepest) : at{{{deepest, true}, {deepest, true}, {deepest, false}}} {}

  std::array<DepthTrials, 3> at;
  std::size_t lastPlace = 0;
};

Rounds::Rounds(const Call& call, int deepest)
    : settings_(call.settings), deepest_(-static_cast<int>(largestOnAnyRank(kIterate, -deepest))) {
  if (deepest_ == 1 || clockOfAuto == nullptr) return;
  // What a rank measures alone must not change the rounds that all take together.
  using Key = std::tuple<const void*, const void*, int, std::size_t, int, bool>;
  static const Immortal<std::map<Key, Measured>> all;
  const Key key(settings_.type, settings_.options.file, settings_.options.line,
                std::bit_width(call.iterations), deepest_, isCollective());
  const std::lock_guard lock(mutexOfRounds());
  measured_ = &all->try_emplace(key, deepest_).first->second;
  place_ = measured_->lastPlace;
}

void Rounds::notePlace() {
  const Usage usage = CallRecord(settings_).outcome().usage;
  const int own = usage.devices != 0 ? 2 : usage.threads > 1 ? 1 : 0;
  place_ = static_cast<std::size_t>(largestOnAnyRank(kIterate, own));
  const std::lock_guard lock(mutexOfRounds());
  measured_->lastPlace = place_;
}

int Rounds::runNext(std::size_t stepsLeft, FunctionRef<void(int)> run) {
  DepthTrials::Round round{static_cast<int>(std::min<std::size_t>(stepsLeft, deepest_)), false};
  if (measured_ != nullptr) {
    const std::lock_guard lock(mutexOfRounds());
    round = measured_->at.at(place_).next(stepsLeft);
  }
  ++rounds_;
  if (!round.isTimed) {
    run(round.depth);
    // `Auto` may have moved the loop. Over ranks, finding that out takes a status exchange.
    if (measured_ != nullptr && (!isCollective() || std::has_single_bit(rounds_))) notePlace();
    return round.depth;
  }
  TimerLinux_GTOD timer(clockOfAuto);
  timer.start();
  run(round.depth);
  timer.stop();
  const std::size_t expected = place_;
  notePlace();
  const std::lock_guard lock(mutexOfRounds());
  if (place_ == expected) measured_->at.at(place_).add(round.depth, timer.getTime());
  return round.depth;
}

int Rounds::settledDepth() const {
  if (measured_ == nullptr) return deepest_;
  const std::lock_guard lock(mutexOfRounds());
  const DepthTrials& trials = measured_->at.at(place_);
  return trials.hasTriedAll() ? trials.quickest() : 0;
}

}  // namespace skepu::detail
