// Learned: all that `Auto` knows of one kind of call of one skeleton instance.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "device/observe/queue_timer.hpp"
#include "runtime/clock.hpp"
#include "tune/routine.hpp"
#include "tune/timings.hpp"

namespace skepu::detail {

/// A value that threads read and replace with no lock. If they race, the result is a mix of their
/// words. That is harmless for timings, since later samples correct them.
template <class T>
class Unlocked {
 public:
  Unlocked() { store(T()); }

  T load() const {
    Words copy;
    for (std::size_t i = 0; i < copy.size(); ++i)
      copy[i] = words_[i].load(std::memory_order_relaxed);
    return std::bit_cast<T>(copy);
  }

  void store(const T& value) {
    const auto copy = std::bit_cast<Words>(value);
    for (std::size_t i = 0; i < copy.size(); ++i)
      words_[i].store(copy[i], std::memory_order_relaxed);
  }

 private:
  using Words = std::array<std::uint64_t, sizeof(T) / sizeof(std::uint64_t)>;
  std::array<std::atomic<std::uint64_t>, std::tuple_size_v<Words>> words_;
};

/// What tells the calls of one instance apart, besides their size.
struct CallKind {
  Form form;
  const char* expressions;  ///< Their types, or null if the call has none.

  bool operator==(const CallKind&) const = default;
};

/// Any thread may use it. It is never destroyed.
class Learned {
 public:
  /// One core takes a call of at most this time, with no estimate of the other options.
  static constexpr double kQuickCall = 3.3;

  Learned(CallKind ofKind, std::string storedKey, std::optional<Model> storedModel, Learned* others)
      : kind(ofKind), next(others), key(std::move(storedKey)), stored(std::move(storedModel)) {}

  /// Whether such calls have been quick, so that this one need not even be timed.
  bool vouchesFor(double work, std::size_t integers) const {
    return work <= quickWork_.load(std::memory_order_relaxed) && !areNew(integers) &&
           !hostPace_.isDueInLoop();
  }
  /// Whether a call's integer uniforms have other magnitudes than the last call's, and than those
  /// of any call that was short on one core.
  bool areNew(std::size_t integers) const {
    return integers != integers_.load(std::memory_order_relaxed) &&
           (harmless_.load(std::memory_order_relaxed) >> integers % 64 & 1) == 0;
  }
  void noteIntegers(std::size_t integers) { integers_.store(integers, std::memory_order_relaxed); }
  void noteHarmless(std::size_t integers) { harmless_ |= std::uint64_t{1} << integers % 64; }
  /// Whether to watch a call on one core, since none has been for a while. If so, the wait
  /// restarts.
  bool takeTurnToWatch() {
    if (!hostPace_.isDue()) return false;
    hostPace_.restart();
    return true;
  }

  /// Allocates them at the first use.
  Unlocked<SizeTimings>& timingsAt(double work);
  /// Null if no call has had that size.
  const Unlocked<SizeTimings>* timingsOfClass(std::size_t sizeClass) const {
    return sizes_[sizeClass];
  }
  /// As the latest calls of any size have shown it.
  FunctionCost cost() const { return cost_.load(); }

  /// The timings of the sample's size must exist.
  void add(const Sample& sample);
  void addProjection(const Load& load, double time);

  /// A call on a device whose events have not been read. The timer's turn guards the other members.
  struct OnDevice {
    QueueTimer timer;
    Sample sample{};  ///< With the time that launching and waiting took the host.
    double launching = 0;
    double transfers = 0;  ///< The estimate of those that lie between the events.
    /// Whether the option is so new that the next choice must wait for this.
    std::atomic<bool> isAwaited = false;
    Pace<22> pace;  ///< Events cost as much as a small call, so they are recorded every 1.5 ms.
  };
  /// Adds that call's sample, if the device has finished it or it is awaited.
  void collectDeviceSample();

  const CallKind kind;
  Learned* const next;                ///< The instance's other kinds.
  const std::string key;              ///< In SKEPU_PLANS.
  const std::optional<Model> stored;  ///< What was found there.
  OnDevice onDevice;
  Routine routine;
  std::atomic<std::int64_t> endOfLastCall = 0;  ///< Kept only if the function cannot run on a GPU.

 private:
  SizeTimings update(double work, FunctionRef<void(SizeTimings&)> change);

  std::atomic<double> quickWork_ = 0;
  std::atomic<std::size_t> integers_ = 0;
  std::atomic<std::uint64_t> harmless_ = 0;  // A bit for each hash.
  Pace<20> hostPace_;                        // About 0.4 ms. Watching a loop costs a microsecond.
  Unlocked<FunctionCost> cost_;
  std::array<std::atomic<Unlocked<SizeTimings>*>, SizeTimings::kClasses> sizes_{};
};

}  // namespace skepu::detail
