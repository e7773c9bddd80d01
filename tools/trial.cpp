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
constexpr std::size_t kLearningCalls = 9;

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
    const double seconds = situation_ == Situation::Device ? timeAfterDeviceWrites(calls)
                                                           : secondsOf([&] { run(calls); });
    const std::size_t counted = std::min(calls, kFirstCalls - calls_);
    lastPerCall_ = seconds / static_cast<double>(calls);
    ofFirstCalls_ += static_cast<double>(counted) * lastPerCall_;
    calls_ += counted;
    return seconds;
  }

  /// Calls that were not made count as the last did.
  double secondsOfFirstCalls() const {
    return ofFirstCalls_ + static_cast<double>(kFirstCalls - calls_) * lastPerCall_;
  }

 private:
  void run(std::size_t calls) {
    situation_ == Situation::Host ? operands_.callFromHost(instance_, calls)
                                  : operands_.call(instance_, calls);
  }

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
  std::size_t calls_ = 0;  // Up to kFirstCalls.
  double ofFirstCalls_ = 0, lastPerCall_ = 0;
};

std::size_t callsInBatch(double secondsPerCall) {
  return static_cast<std::size_t>(std::ceil(kBatchSeconds / std::max(secondsPerCall, 1e-9)));
}

/// Returns the number of calls that make a batch.
std::size_t warmUp(Loop& loop, const Trial& trial) {
  // The first call takes the page faults, the first transfer, and the change of OpenMP's team.
  loop.time(1);
  if (trial.learns) {
    const double perCall = loop.time(kLearningCalls - 1) / (kLearningCalls - 1);
    return callsInBatch(trial.expectedSeconds != 0 ? trial.expectedSeconds : perCall);
  }

  std::size_t batch = 1;
  double leastPerCall = HUGE_VAL;  // The least, so that an interruption cannot shrink the batch.
  for (double seconds = 0; seconds < kLeastWarmUpSeconds;) {
    const double elapsed = loop.time(batch);
    seconds += elapsed;
    leastPerCall = std::min(leastPerCall, elapsed / static_cast<double>(batch));
    batch = std::min(8 * batch, callsInBatch(leastPerCall));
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
  timing.firstCalls = loop.secondsOfFirstCalls();
  timing.ranOn = shortNameOf(instance.lastBackend());
  if (trial.checked) timing.fault = operands->fault();
  return timing;
}

double lowerQuartile(std::vector<double> values) {
  return skepu::detail::valueOfRank(values, (values.size() + 1) / 4);
}

}  // namespace tool
