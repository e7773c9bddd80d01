#include "tune/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tune/built_in.hpp"

namespace skepu::detail {
namespace {

// Tuning may take two seconds. These are the deadlines for the sweeps, and for all other measuring.
constexpr double kEndOfSweeps = 1.2e6, kEnd = 1.5e6;
// A run this long has no fixed costs left to show, so larger sizes follow from it.
constexpr double kLongRun = 20e3;
// One this short may be mostly fixed costs, so no sweep ends on it.
constexpr double kShortRun = 400;
// The cores get a partition of a Hybrid call only if that gains this fraction of its time.
constexpr double kLeastGain = 0.02;

}  // namespace

/// On each side, those that are likely to win at large sizes come first.
std::vector<Option> Tuner::candidates() const {
  std::vector<Option> options;
  if (limits_.threads > 1) options.push_back(Option::onThreads(limits_.threads));
  options.push_back(Option::oneCore());
  const std::size_t most = limits_.mostDevices();
  if (most != 0) options.push_back(Option::onDevices(most));
  if (most > 1 && !limits_.needsAllDevices) options.push_back(Option::onDevices(1));
  return options;
}

/// Samples that fit a cache say nothing of the memory behind it, nor of who gains most there.
double Tuner::leastSlopeOf(const Series& series) const {
  constexpr double kBeyondCaches = 128 << 20;
  const Load load = trial_.loadAt(series.reach);
  if (load.bytes >= kBeyondCaches) return 0;
  const double ofMemory = load.bytes / load.work * timePerUncachedByte(series.option);
  const bool hasFewerThreads =
      series.option.side() == kHost && series.option.threads < limits_.threads;
  return std::max(ofMemory, hasFewerThreads ? 1.25 * series_.front().curve.slope : 0);
}

double Tuner::workPerSize() const {
  return trial_.loadAt(trial_.largest()).work / static_cast<double>(trial_.largest());
}

bool Tuner::sample(Series& series, std::size_t size) {
  const std::optional<double> time = stopwatch_.time(trial_, series.option, size);
  if (!time) return false;
  series.samples.push_back({trial_.loadAt(size).work, *time});
  series.reach = std::max(series.reach, size);
  const double leastSlope = leastSlopeOf(series);
  series.curve = Curve::fit(series.samples, leastSlope);
  // A rise of a few microseconds in a device's time is the launch's noise, and no slope.
  constexpr double kNoiseOfLaunch = 5;
  const double rise = series.curve.points.back().time - series.curve.points.front().time;
  if (series.option.cpuFraction == 0 && rise < kNoiseOfLaunch && leastSlope > 0)
    series.curve.slope = leastSlope;
  return true;
}

/// Whether another option on the same side is 1.5 times as fast at the largest sample. Fewer
/// threads or devices will not catch up once fixed costs no longer count.
bool Tuner::isOutclassed(const Series& series) const {
  const auto [work, time] = series.curve.points.back();
  const auto outclasses = [&, work = work, time = time](const Series& other) {
    return other.option.side() == series.option.side() && time > 1.5 * other.curve.at(work);
  };
  return std::ranges::any_of(series_, outclasses);
}

const Tuner::Series* Tuner::sweep(const Option& option, double deadline) {
  Series series{option};
  for (std::size_t size = 1;;) {
    const double before = stopwatch_.spent();
    if (!sample(series, size) || size == trial_.largest()) break;
    const double cost = stopwatch_.spent() - before;
    const double last = series.curve.points.back().time;
    const bool isFirst = series.samples.size() == 1;
    // While there are more threads than iterations, the time is that of one iteration and predicts
    // nothing.
    const bool isLevel = last < 2 * series.curve.points.front().time;
    double leap = isLevel && !isFirst && last > kShortRun ? 16 : 4;
    // Where readying the data is what costs, fewer samples must reach as far.
    const double affordable = std::max((deadline - stopwatch_.spent()) / (cost + 1), 1.0);
    const double rest = static_cast<double>(trial_.largest()) / static_cast<double>(size);
    leap = std::max(leap, std::min(std::pow(rest, 1 / affordable), kShortRun / last));
    size = static_cast<std::size_t>(std::llround(std::min(leap, rest) * static_cast<double>(size)));
    if (last <= kShortRun || isFirst) continue;
    if (before + (isLevel ? 2 : 4) * cost > (isLevel ? kEnd : deadline)) break;
    if (!isLevel && (series.curve.at(trial_.loadAt(size).work) > kLongRun || isOutclassed(series)))
      break;
  }
  if (series.samples.empty()) return nullptr;
  // All larger sizes hang on the last sample, and no later one can show that it was disturbed.
  const bool isCheap = series.curve.points.back().time < kLongRun / 4 && !trial_.usesUpItsData();
  if (isCheap) sample(series, series.reach);
  return &series_.emplace_back(std::move(series));
}

void Tuner::measureSpeeds(const Series& series) {
  const std::vector<double> rates = stopwatch_.deviceRates(trial_, series.option, series.reach);
  const auto measured = std::ranges::count_if(rates, [](double rate) { return rate > 0; });
  if (measured != series.option.devices) return;
  // Near speeds count as equal, so that identical devices get equal weights in spite of noise.
  const double fastest = std::ranges::max(rates);
  speeds_.clear();
  for (const double rate : rates) {
    speeds_.push_back(rate > 0.9 * fastest ? 1.F : static_cast<float>(rate / fastest));
  }
  trial_.setSpeeds(speeds_);
}

float Tuner::balancedFraction(const Series& host, const Series& devices, std::size_t size) const {
  const double work = workPerSize() * static_cast<double>(size);
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 30; ++halving) {
    const double fraction = (low + high) / 2;
    (host.curve.at(fraction * work) < devices.curve.at((1 - fraction) * work) ? low : high) =
        fraction;
  }
  const bool gains = devices.curve.at((1 - low) * work) < (1 - kLeastGain) * devices.curve.at(work);
  return gains ? static_cast<float>(low) : 0;
}

float Tuner::measureHybridFactor(const Series& host, const Series& devices) {
  const std::size_t size = devices.reach;
  const float fraction = balancedFraction(host, devices, size);
  // In a call that is mostly its launch, a gain would be noise.
  constexpr double kLeastTimeForHybrid = 50;
  if (fraction == 0 || devices.curve.points.back().time < kLeastTimeForHybrid) return 0;
  std::pair best{(1 - kLeastGain) * devices.curve.at(trial_.loadAt(size).work), 0.F};
  for (const float factor : {0.9F, 1.F, 0.8F, 1.1F, 0.6F}) {
    if (stopwatch_.spent() > kEnd) break;
    const Option option{host.option.threads, devices.option.devices,
                        std::min(factor * fraction, 1.F)};
    if (const auto time = stopwatch_.time(trial_, option, size))
      best = std::min(best, {*time, factor});
  }
  return best.second;
}

Model Tuner::fit(Form form) {
  const std::vector<Option> options = candidates();
  for (std::size_t i = 0; i < options.size(); ++i) {
    const double deadline =
        kEndOfSweeps * static_cast<double>(i + 1) / static_cast<double>(options.size());
    const Series* series = sweep(options[i], deadline);
    if (series == nullptr || options[i].devices < 2) continue;
    measureSpeeds(*series);
    if (std::ranges::none_of(speeds_, [](float speed) { return speed > 0 && speed < 1; })) continue;
    series_.pop_back();
    sweep(options[i], deadline);
  }
  Model model{form, {}, builtInBus(), workPerSize()};
  for (const Series& series : series_) model.options.push_back({series.option, series.curve});
  std::ranges::sort(model.options, {}, [](const Model::Timed& timed) {
    return std::pair(timed.option.devices, timed.option.threads);
  });
  return model;
}

std::vector<float> Tuner::fitCpuFractions(const std::vector<std::size_t>& sizes) {
  std::vector<float> fractions(sizes.size(), 0);
  if (!limits_.isDivisible) return fractions;
  series_.reserve(2);  // So that pointers to them stay good.
  const Series* host = sweep(Option::onThreads(limits_.threads), kEndOfSweeps / 2);
  const Series* devices = sweep(Option::onDevices(limits_.devices), kEndOfSweeps);
  if (devices == nullptr) return std::vector<float>(sizes.size(), 1);
  if (limits_.devices > 1) measureSpeeds(*devices);
  const float factor = measureHybridFactor(*host, *devices);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double work = workPerSize() * static_cast<double>(sizes[i]);
    const float fraction = std::min(factor * balancedFraction(*host, *devices, sizes[i]), 1.F);
    fractions[i] = host->curve.at(work) <= devices->curve.at((1 - fraction) * work) ? 1 : fraction;
  }
  return fractions;
}

}  // namespace skepu::detail
