#include "trial.hpp"

#include <algorithm>
#include <cmath>

#include "skepu/runtime/devices.hpp"

namespace tool {
namespace {

using Type = skepu::Backend::Type;

// Long enough to hide the clock and the wait for a device, and short enough that most batches meet
// no interruption.
constexpr double kBatchSeconds = 250e-6;
constexpr std::size_t kBatches = 3;

constexpr double kLeastWarmUpSeconds = 500e-6;
constexpr std::size_t kLearningCalls = 8;
constexpr double kMostLearningSeconds = 1;
constexpr double kMostSettlingSeconds = 3;
// Up to here `Auto` is watched even if it has found the right side, in case it leaves again.
constexpr double kFullSettlingSeconds = 0.02;

template <class Calls>
double secondsOf(const Calls& calls) {
  return skepu::detail::millisecondsOf(HostTimer(),
                                       [&] {
                                         calls();
                                         skepu::wait();
                                       }) /
         1000;
}

/// The calls of one trial. Every contender goes through the same code.
class Loop {
 public:
  Loop(Operands& operands, const Instance& instance, Situation situation)
      : operands_(operands), instance_(instance), situation_(situation) {}

  /// The seconds that so many calls take, until their results are complete.
  double time(std::size_t calls) {
    if (situation_ == Situation::Device) return timeAfterDeviceWrites(calls);
    return secondsOf([&] {
      situation_ == Situation::Host ? operands_.callFromHost(instance_, calls)
                                    : operands_.call(instance_, calls);
    });
  }

  bool runsOn(Side side) const {
    const Type type = instance_.lastBackend().getType();
    return (type == Type::CPU || type == Type::OpenMP) == (side == Side::Host);
  }

 private:
  double timeAfterDeviceWrites(std::size_t calls) {
    double seconds = 0;
    for (std::size_t i = 0; i < calls; ++i) {
      operands_.writeInputs(writerOn(Side::Device));
      skepu::wait();
      seconds += secondsOf([&] { operands_.call(instance_, 1); });
    }
    return seconds;
  }

  Operands& operands_;
  const Instance& instance_;
  Situation situation_;
};

bool isWarm(const Loop& loop, const Trial& trial, std::size_t calls, double seconds) {
  if (seconds < kLeastWarmUpSeconds) return false;
  if (!trial.learns) return true;
  if (calls < kLearningCalls && seconds < kMostLearningSeconds) return false;
  if (seconds >= std::min(trial.settling, kMostSettlingSeconds)) return true;
  // On the right side `Auto` loses no time, so there is no move left to wait for.
  return seconds >= kFullSettlingSeconds && trial.bestSide && loop.runsOn(*trial.bestSide);
}

/// Returns the number of calls that make a batch.
std::size_t warmUp(Loop& loop, const Trial& trial) {
  // The first call takes the page faults, the first transfer, and the change of OpenMP's team.
  loop.time(1);

  std::size_t batch = 1;
  std::size_t calls = 1;
  double seconds = 0;
  double leastPerCall = HUGE_VAL;  // The least, so that an interruption cannot shrink the batch.
  while (!isWarm(loop, trial, calls, seconds)) {
    const double elapsed = loop.time(batch);
    calls += batch;
    seconds += elapsed;
    leastPerCall = std::min(leastPerCall, std::max(elapsed, 1e-9) / static_cast<double>(batch));
    batch = std::min(8 * batch, static_cast<std::size_t>(std::ceil(kBatchSeconds / leastPerCall)));
  }
  return batch;
}

}  // namespace

skepu::BackendSpec writerOn(Side side) {
  if (side == Side::Device) return specOf(Contender::Cuda);
  return skepu::Backend::isTypeAvailable(Type::OpenMP) ? Type::OpenMP : Type::CPU;
}

Timing runTrial(const Workload& workload, const Instance& instance, std::size_t size,
                const Trial& trial) {
  const auto operands = workload.makeOperands(size);
  operands->writeInputs(writerOn(trial.start));
  Loop loop(*operands, instance, trial.situation);
  const std::size_t batch = warmUp(loop, trial);

  Timing timing;
  for (std::size_t i = 0; i < kBatches; ++i) {
    timing.secondsPerCall.push_back(loop.time(batch) / static_cast<double>(batch));
  }
  timing.ranOn = shortNameOf(instance.lastBackend());
  if (trial.checked) timing.fault = operands->fault();
  return timing;
}

double lowerQuartile(std::vector<double> values) {
  return skepu::detail::valueOfRank(values, (values.size() + 1) / 4);
}

}  // namespace tool
