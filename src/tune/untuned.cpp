// The built-in models. Their figures are rounded from what the tuner measures for a triad and a sum
// on an H100 with 16 Xeon cores.
#include <algorithm>

#include "runtime/immortal.hpp"
#include "tune/model.hpp"

namespace skepu::detail {
namespace {

// Rates are in bytes per microsecond, so 1e3 is 1 GB/s.
constexpr double kCoreCache = 1.5 * (1 << 20);
constexpr double kCachedRate = 50e3, kCoreRate = 8e3, kHostRate = 90e3, kDeviceRate = 3000e3;
constexpr double kTimePerIteration = 0.2e-3;  // On one core, with the data in its cache.
constexpr double kTeamStart = 2, kThreadStart = 0.35, kGatherResults = 3.5;
constexpr double kLaunch = 4.3, kWaitForResult = 5.2;

double onHost(Form form, std::size_t threads, const Load& load) {
  const auto count = static_cast<double>(threads);
  const double cached = std::min(load.bytes, count * kCoreCache);
  const double uncached = (load.bytes - cached) * timePerUncachedByte(Option::onThreads(threads));
  const double start =
      threads == 1 ? 0
                   : kTeamStart + count * kThreadStart + (form == Form::Fold ? kGatherResults : 0);
  return start + std::max(cached / kCachedRate, load.work * kTimePerIteration) / count + uncached;
}

double onDevices(Form form, std::size_t devices, double bytes) {
  const double launches = kLaunch * static_cast<double>(devices);
  const double kernel = bytes * timePerUncachedByte(Option::onDevices(devices));
  // Unless the host waits for a result, it launches the next call during this one's kernel.
  return form == Form::Fold ? launches + kernel + kWaitForResult : std::max(launches, kernel);
}

}  // namespace

double timePerUncachedByte(const Option& option) {
  const double host = option.cpuFraction == 0 ? 0 : std::min(option.threads * kCoreRate, kHostRate);
  return 1 / (host + option.devices * kDeviceRate);
}

Estimates estimateUntuned(Form form, const Load& load, const Limits& limits) {
  Estimates estimates;
  const auto add = [&](const Option& option, double time) {
    estimates.push({option, static_cast<float>(time), 0, 0});
  };
  add(Option::oneCore(), onHost(form, 1, load));
  if (limits.threads > 1)
    add(Option::onThreads(limits.threads), onHost(form, limits.threads, load));
  const std::size_t most =
      limits.isDivisible ? limits.devices : std::min<std::size_t>(limits.devices, 1);
  constexpr std::size_t kEveryCountUpTo = 8;
  for (std::size_t count = limits.needsAllDevices ? most : 1; count != 0 && count <= most;) {
    add(Option::onDevices(count), onDevices(form, count, load.bytes));
    count = count < kEveryCountUpTo || count == most ? count + 1 : std::min(2 * count, most);
  }
  return estimates;
}

const Bus& untunedBus() {
  // One thread stages a short transfer, and all of them a long one.
  constexpr double kShort = 512 << 10;
  static const Immortal<Bus> bus(Bus{.up = {{{1, 5}, {kShort, 35}}, 1 / 45e3},
                                     .down = {{{1, 10}, {kShort, 45}}, 1 / 40e3},
                                     .between = {{{1, 7}}, 1 / 100e3}});
  return *bus;
}

}  // namespace skepu::detail
