#include "tune/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

namespace skepu::detail {
namespace {

// Tuning may take two seconds. These are the deadlines for the sweeps, and for all other measuring.
constexpr double kEndOfSweeps = 1.2e6, kEnd = 1.5e6;
// A run this long has no fixed costs left to show, so larger sizes follow from it.
constexpr double kLongRun = 20e3;
// One this short may be mostly fixed costs, so no sweep ends on it.
constexpr double kShortRun = 400;
// An option must gain at least this fraction, to pay for costs that no curve shows.
constexpr double kLeastGain = 0.1;

Option hybridOf(const Option& host, const Option& devices, float fraction) {
  return {host.threads, devices.devices, fraction};
}

}  // namespace

/// On each side, those that are likely to win at large sizes come first.
std::vector<Option> Tuner::candidates() const {
  constexpr std::size_t kMostTeams = 3;
  std::vector<Option> options;
  for (std::size_t n = limits_.threads; n > 1 && options.size() < kMostTeams; n /= 2) {
    options.push_back(Option::onThreads(n));
  }
  options.push_back(Option::oneCore());
  const std::size_t most =
      limits_.isDivisible ? limits_.devices : std::min<std::size_t>(limits_.devices, 1);
  if (most != 0) options.push_back(Option::onDevices(most));
  for (std::size_t n = 1; n < most && !limits_.needsAllDevices; n *= 2) {
    options.push_back(Option::onDevices(n));
  }
  return options;
}

/// Samples that fit a cache say nothing of the memory behind it, nor of who gains most there.
double Tuner::leastSlopeOf(const Series& series) const {
  constexpr double kBeyondCaches = 128 << 20;
  const Load load = trial_.loadAt(series.reach);
  const Option& option = series.option;
  // The cores' partition of a sample may fit their caches, however large the sample is.
  const bool isHybrid = option.type() == Backend::Type::Hybrid;
  const double ofCores = isHybrid ? option.cpuFraction * series_.front().curve.slope : 0;
  if (load.bytes >= kBeyondCaches) return ofCores;
  const double ofMemory = load.bytes / load.work * timePerUncachedByte(option);
  const bool hasFewerThreads = option.side() == kHost && option.threads < limits_.threads;
  return std::max(ofMemory, hasFewerThreads ? 1.25 * series_.front().curve.slope : ofCores);
}

double Tuner::workPerSize() const {
  return trial_.loadAt(trial_.largest()).work / static_cast<double>(trial_.largest());
}

bool Tuner::sample(Series& series, std::size_t size) {
  const std::optional<double> time = stopwatch_.time(trial_, series.option, size);
  if (!time) return false;
  series.samples.push_back({trial_.loadAt(size).work, *time});
  series.reach = std::max(series.reach, size);
  sizes_.push_back(size);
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
  return series.option.type() != Backend::Type::Hybrid && std::ranges::any_of(series_, outclasses);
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

const Tuner::Series& Tuner::winnerAt(std::size_t size, const Bus& bus, Side dataSide,
                                     bool movesData) const {
  const Load load = trial_.loadAt(size);
  return *std::ranges::min_element(series_, {}, [&](const Series& series) {
    const Side side = series.option.side();
    return series.curve.at(load.work) +
           (movesData && side != dataSide ? bus.toward(side).at(load.bytes) : 0);
  });
}

/// Halves each gap between sizes in which the winner changes, wherever the data may lie. Short runs
/// at its ends are timed once more, since a busy moment of the machine can outlast a whole sample.
void Tuner::refine(const Bus& bus) {
  const std::set<std::size_t> sizes(sizes_.begin(), sizes_.end());
  // Sorted by series, so that the number of threads changes seldom.
  std::set<std::pair<std::ptrdiff_t, std::size_t>> wanted;
  for (auto lo = sizes.begin(), hi = std::next(lo); hi != sizes.end(); lo = hi++) {
    const auto middle =
        static_cast<std::size_t>(std::sqrt(static_cast<double>(*lo) * static_cast<double>(*hi)));
    for (const auto& [side, moves] : {std::pair{kHost, false}, {kHost, true}, {kDevices, true}}) {
      const Series* ends[] = {&winnerAt(*lo, bus, side, moves), &winnerAt(*hi, bus, side, moves)};
      if (ends[0] == ends[1]) continue;
      for (const Series* end : ends) {
        const auto want = [&](std::size_t size) { wanted.emplace(end - series_.data(), size); };
        if (middle != *lo) want(middle);
        if (end->curve.at(trial_.loadAt(*hi).work) > kShortRun) continue;
        want(*lo);
        want(*hi);
      }
    }
  }
  for (const auto& [position, size] : wanted) {
    Series& series = series_[static_cast<std::size_t>(position)];
    const bool isAffordable = series.curve.at(trial_.loadAt(size).work) <= kLongRun;
    if (isAffordable && stopwatch_.spent() < kEnd) sample(series, size);
  }
}

bool Tuner::leadsSomewhere(const Series& series, double margin) const {
  return std::ranges::any_of(series.curve.points, [&](const Curve::Point& point) {
    return std::ranges::all_of(series_, [&](const Series& other) {
      return &other == &series || other.option.side() != series.option.side() ||
             point.time < (1 - margin) * other.curve.at(point.size);
    });
  });
}

float Tuner::balancedFraction(const Series& host, const Series& devices, std::size_t size,
                              double leastGain) const {
  const double work = workPerSize() * static_cast<double>(size);
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 30; ++halving) {
    const double fraction = (low + high) / 2;
    (host.curve.at(fraction * work) < devices.curve.at((1 - fraction) * work) ? low : high) =
        fraction;
  }
  const bool gains = devices.curve.at((1 - low) * work) < (1 - leastGain) * devices.curve.at(work);
  return gains ? static_cast<float>(low) : 0;
}

float Tuner::measureHybridFactor(const Series& host, const Series& devices, double leastGain) {
  const std::size_t size = devices.reach;
  const float fraction = balancedFraction(host, devices, size, leastGain);
  // In a call that is mostly its launch, a gain would be noise.
  constexpr double kLeastTimeForHybrid = 50;
  if (fraction == 0 || devices.curve.points.back().time < kLeastTimeForHybrid) return 0;
  std::pair best{(1 - leastGain) * devices.curve.at(trial_.loadAt(size).work), 0.F};
  for (const float factor : {0.9F, 1.F, 0.8F, 1.1F, 0.6F}) {
    if (stopwatch_.spent() > kEnd) break;
    const Option option = hybridOf(host.option, devices.option, std::min(factor * fraction, 1.F));
    if (const auto time = stopwatch_.time(trial_, option, size))
      best = std::min(best, {*time, factor});
  }
  return best.second;
}

Model Tuner::fit(Form form, const Bus& bus) {
  const std::vector<Option> options = candidates();
  series_.reserve(options.size() + 1);  // So that pointers to them stay good.
  const Series* allDevices = nullptr;
  const double start = stopwatch_.spent();
  for (std::size_t i = 0; i < options.size(); ++i) {
    const double progress = static_cast<double>(i + 1) / static_cast<double>(options.size());
    const double deadline = start + progress * (kEndOfSweeps - start);
    const Series* series = sweep(options[i], deadline);
    if (series == nullptr || allDevices != nullptr || options[i].devices == 0) continue;
    allDevices = series;
    if (options[i].devices == 1) continue;
    measureSpeeds(*series);
    if (std::ranges::none_of(speeds_, [](float speed) { return speed > 0 && speed < 1; })) continue;
    series_.pop_back();
    allDevices = sweep(options[i], deadline);
  }

  if (allDevices != nullptr && limits_.isDivisible) {
    const Series& host = series_.front();
    const float fraction = balancedFraction(host, *allDevices, allDevices->reach, kLeastGain) *
                           measureHybridFactor(host, *allDevices, kLeastGain);
    if (fraction > 0 && fraction < 1)
      sweep(hybridOf(host.option, allDevices->option, fraction), kEnd);
  }
  for (std::size_t i = series_.size(); i-- > 1;) {
    const Option& option = series_[i].option;
    if (option.cpuFraction == 0 || option == Option::oneCore()) continue;
    if (!leadsSomewhere(series_[i], kLeastGain)) {
      series_.erase(series_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  for (int round = 0; round < 3; ++round) refine(bus);

  const std::size_t size = trial_.largest();
  Model model{form, {}, bus, workPerSize()};
  for (const Series& series : series_) model.options.push_back({series.option, series.curve});
  std::ranges::sort(model.options, {}, [](const Model::Timed& timed) {
    return std::tuple(timed.option.type(), timed.option.devices, timed.option.threads);
  });
  // An iteration that had the time to read all of a container probably did.
  constexpr double kLeastTimeToRead = 2e-5, kLeastTimeOfALoop = 0.02;
  const Load load = trial_.loadAt(size);
  const double perIteration = model.options.front().curve.at(load.work) / static_cast<double>(size);
  if (perIteration >= std::max(load.proxyLength * kLeastTimeToRead, kLeastTimeOfALoop))
    model.loopLength = load.proxyLength;
  model.findSmallCalls();
  return model;
}

std::vector<float> Tuner::fitCpuFractions(const std::vector<std::size_t>& sizes) {
  constexpr double kAnyGain = 0.02;  // Hybrid was asked for.
  std::vector<float> fractions(sizes.size(), 0);
  if (!limits_.isDivisible) return fractions;
  series_.reserve(2);
  const Series* host = sweep(Option::onThreads(limits_.threads), kEndOfSweeps / 2);
  const Series* devices = sweep(Option::onDevices(limits_.devices), kEndOfSweeps);
  if (devices == nullptr) return std::vector<float>(sizes.size(), 1);
  if (limits_.devices > 1) measureSpeeds(*devices);
  const float factor = measureHybridFactor(*host, *devices, kAnyGain);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double work = workPerSize() * static_cast<double>(sizes[i]);
    const float fraction =
        std::min(factor * balancedFraction(*host, *devices, sizes[i], kAnyGain), 1.F);
    fractions[i] = host->curve.at(work) <= devices->curve.at((1 - fraction) * work) ? 1 : fraction;
  }
  return fractions;
}

}  // namespace skepu::detail
