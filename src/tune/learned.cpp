#include "tune/learned.hpp"

#include <algorithm>
#include <memory>

namespace skepu::detail {

Unlocked<SizeTimings>& Learned::timingsAt(double work) {
  std::atomic<Unlocked<SizeTimings>*>& slot = sizes_[SizeTimings::classOf(work)];
  Unlocked<SizeTimings>* present = slot;
  if (present != nullptr) return *present;
  auto made = std::make_unique<Unlocked<SizeTimings>>();
  return slot.compare_exchange_strong(present, made.get()) ? *made.release() : *present;
}

SizeTimings Learned::update(double work, FunctionRef<void(SizeTimings&)> change) {
  Unlocked<SizeTimings>& shared = timingsAt(work);
  SizeTimings timings = shared.load();
  change(timings);
  shared.store(timings);
  if (const std::optional<FunctionCost> cost = timings.cost()) cost_.store(*cost);
  return timings;
}

void Learned::addProjection(const Load& load, double time) {
  update(load.work, [&](SizeTimings& timings) { timings.addProjection(load, time); });
  if (load.work <= quickWork_) quickWork_ = 0;
}

void Learned::add(const Sample& sample) {
  const double work = sample.load.work;
  const SizeTimings timings = update(work, [&](SizeTimings& old) { old.add(sample); });
  if (sample.option != Option::oneCore()) return;

  // One slow sample is enough to have the next calls timed, until the means have settled the
  // matter.
  const OptionTimings& oneCore = timings.near(sample.option);
  const double time = std::max(oneCore.busyAt(work) + oneCore.overhead(), sample.time / 4);
  if (time <= kQuickCall && oneCore.samples() > 2) {
    quickWork_ = std::max<double>(quickWork_, work * std::min(kQuickCall / time, 2.0));
  } else if (time > kQuickCall && work <= quickWork_) {
    quickWork_ = 0;
  }
}

void Learned::collectDeviceSample() {
  const QueueTimer::Turn turn = onDevice.timer.takeIf(true);
  if (!turn) return;
  const std::optional<double> betweenEvents = onDevice.timer.read(onDevice.isAwaited);
  if (!betweenEvents) return;
  // On an idle device, the time between the events includes the launch. The host's time shows what
  // launching and waiting cost, but may include a wait for earlier kernels.
  constexpr double kLatency = 3, kLongestLaunch = 10, kMostOverhead = 25;
  Sample sample = onDevice.sample;
  const double besidesKernels =
      kLatency + std::min(onDevice.launching, kLongestLaunch) + onDevice.transfers;
  sample.busy = std::max(*betweenEvents - besidesKernels, 0.0);
  sample.time = std::clamp(sample.time - onDevice.transfers, sample.busy,
                           sample.busy + kMostOverhead * sample.option.devices);
  add(sample);
}

}  // namespace skepu::detail
