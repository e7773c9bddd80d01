// The figures are rounded from a triad, a sum and a Monte Carlo simulation on an H100 with 16 Xeon
// cores. They need not be close: an option that they flatter is measured as soon as it is used, and
// one that they wrong gets a trial.
#include "tune/built_in.hpp"

#include <algorithm>

#include "runtime/immortal.hpp"

namespace skepu::detail {
namespace {

// Rates are in bytes per microsecond, so 1e3 is 1 GB/s.
constexpr double kCoreCache = 1.5 * (1 << 20);
constexpr double kCachedRate = 50e3, kCoreRate = 8e3, kHostRate = 90e3, kDeviceRate = 3000e3;
constexpr double kTeamStart = 2, kThreadStart = 0.35, kGatherResults = 3.5;
constexpr double kLaunch = 4.3, kWaitForResult = 5.2;
// A full GPU against a core, and a core against one thread of a GPU.
constexpr double kDeviceSpeedUp = 2000, kLaneSlowdown = 10;

double overheadOf(Form form, const Option& option) {
  const bool isFold = form == Form::Fold;
  if (option.devices != 0) return kLaunch * option.devices + (isFold ? kWaitForResult : 0);
  if (option.threads == 1) return 0;
  return kTeamStart + option.threads * kThreadStart + (isFold ? kGatherResults : 0);
}

/// The busy time of a compute-bound call, in units of the function's cost.
double spanOf(const Option& option, const Load& load) {
  if (option.devices == 0) return load.work / std::min<double>(option.threads, load.width);
  return load.work * std::max(1 / (kDeviceSpeedUp * option.devices), kLaneSlowdown / load.width);
}

double timeOfMemory(const Option& option, const Load& load) {
  const double cached = option.devices == 0 ? std::min(load.bytes, option.threads * kCoreCache) : 0;
  return cached / (kCachedRate * option.threads) +
         (load.bytes - cached) * timePerUncachedByte(option);
}

}  // namespace

Times timesAround(Form form, const Option& option, double busy) {
  const double overhead = overheadOf(form, option);
  // Unless the host waits for a result, it launches the next call during this one's kernel.
  const bool overlaps = option.devices != 0 && form != Form::Fold;
  return {overlaps ? std::max(overhead - busy, 0.0) : overhead, busy};
}

Times likelyTimes(Form form, const Option& option, const Load& load, const FunctionCost& cost) {
  return timesAround(form, option,
                     std::max(timeOfMemory(option, load), cost.likely * spanOf(option, load)));
}

double hopedTime(Form form, const Option& option, const Load& load, const FunctionCost& cost) {
  if (option.devices != 0) return 0.8 * likelyTimes(form, option, load, {cost.least}).total();
  // The caches may be far larger than assumed.
  return 0.6 * overheadOf(form, option) + std::max(cost.least * spanOf(option, load),
                                                   load.bytes / (2 * kCachedRate * option.threads));
}

FunctionCost costFrom(const Option& option, const Load& load, double busy) {
  constexpr double kResolution = 3, kSpreadOfDevices = 16;
  const FunctionCost light;
  const auto cost = static_cast<float>(busy / spanOf(option, load));
  if (option.devices == 0) {
    const float likely = busy < kResolution ? std::min(cost, light.likely) : cost;
    if (option.threads == 1) return {likely, likely};
    // Threads compete for the memory. A short time may be mostly their waking and waiting, or come
    // from ranges that do not fill a vector.
    constexpr double kTellingTime = 50;
    return {likely, busy < kTellingTime ? std::min(likely, light.least) : likely / 4};
  }
  if (busy < 3 * timeOfMemory(option, load) + 2 * kResolution) return light;
  return {std::max(cost, light.likely),
          std::max(cost / static_cast<float>(kSpreadOfDevices), light.likely)};
}

double timePerUncachedByte(const Option& option) {
  const double host = option.cpuFraction == 0 ? 0 : std::min(option.threads * kCoreRate, kHostRate);
  return 1 / (host + option.devices * kDeviceRate);
}

const Bus& builtInBus() {
  // One thread stages a short transfer, and all of them a long one. Most of a short one's time goes
  // to changing the protection of the host's pages.
  constexpr double kTiny = 32 << 10, kShort = 512 << 10, kLong = 8 << 20;
  static const Immortal<Bus> bus(
      Bus{.up = {{{1, 40}, {kTiny, 50}, {kShort, 70}, {kLong, 400}}, 1 / 45e3},
          .down = {{{1, 55}, {kShort, 95}, {kLong, 650}}, 1 / 40e3},
          .between = {{{1, 7}}, 1 / 100e3}});
  return *bus;
}

}  // namespace skepu::detail
