#include "tune/trial.hpp"

#include <algorithm>

#include "skepu/device/stopwatch.hpp"
#include "skepu/runtime/error.hpp"

namespace skepu::detail {
namespace {

constexpr double kLeastBatch = 150;
constexpr std::size_t kMostRunsInABatch = 4096;
// No run is taken to be quicker, even if the clock stood still.
constexpr double kLeastTime = 0.001;

}  // namespace

double Stopwatch::once(FunctionRef<void()> work) {
  const double time = millisecondsOf(timer_, work) * 1000;
  spent_ += time;
  return time;
}

double Stopwatch::median(FunctionRef<double()> sample, double first, double cost) {
  // An interruption spoils a short sample, and hardly shows in a long one.
  const std::size_t count = cost < 1e3 ? 7 : cost < 4e3 ? 5 : cost < 30e3 ? 3 : 1;
  std::vector<double> times{first};
  while (times.size() < count) times.push_back(sample());
  return medianOf(times);
}

double Stopwatch::time(FunctionRef<void()> run) {
  once(run);
  std::size_t runs = 1;
  const auto batch = [&] {
    return once([&] {
      for (std::size_t i = 0; i < runs; ++i) run();
    });
  };
  double first = batch();
  while (first < kLeastBatch && runs < kMostRunsInABatch) {
    const double factor = std::clamp(1.2 * kLeastBatch / (first + 1), 2.0, 64.0);
    runs =
        std::min(static_cast<std::size_t>(factor * static_cast<double>(runs)), kMostRunsInABatch);
    first = batch();
  }
  return std::max(median(batch, first, first) / static_cast<double>(runs), kLeastTime);
}

std::optional<double> Stopwatch::time(Trial& trial, const Option& option, std::size_t size) try {
  bool isReady = false;
  const auto prepare = [&] { isReady = trial.prepare(option, size); };
  const auto run = [&] { trial.run(); };
  once(prepare);
  if (!isReady) return std::nullopt;
  if (!trial.usesUpItsData()) return time(run);
  once(run);
  const auto afresh = [&] {
    once(prepare);
    return once(run);
  };
  const double before = spent_;
  const double first = afresh();
  return std::max(median(afresh, first, spent_ - before), kLeastTime);
} catch (const OutOfDeviceMemory&) {
  if (option.devices == 0) throw;  // It is the function's own.
  return std::nullopt;
}

std::vector<double> Stopwatch::deviceRates(Trial& trial, const Option& option,
                                           std::size_t size) try {
  constexpr int kRounds = 5;  // The first is the warm-up.
  std::vector<double> rates;
  for (int round = 0; round < kRounds; ++round) {
    if (!trial.prepare(option, size)) return {};
    timer_.reset();
    timer_.start_record_multi();
    trial.run();
    timer_.stop_record_multi();
    spent_ += timer_.getTime() * 1000;
    const std::vector<double> times = trial.deviceTimes(timer_);
    const std::vector<std::size_t> iterations = trial.iterationsByDevice();
    rates.resize(iterations.size());
    for (std::size_t d = 0; round > 0 && d < iterations.size(); ++d) {
      if (times[d] > 0)
        rates[d] = std::max(rates[d], static_cast<double>(iterations[d]) / times[d]);
    }
  }
  return rates;
} catch (const OutOfDeviceMemory&) {
  return {};
}

}  // namespace skepu::detail
