#include "sweep.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <utility>

#include "skepu/runtime/error.hpp"
#include "text.hpp"
#include "trial.hpp"

namespace tool {
namespace {

// Fixed costs are no part of a call of this length, so its time grows as its size does.
constexpr double kScalingSeconds = 1e-3;
// A fixed back end is hopeless once it is this far behind, and its calls this share of the limit.
constexpr double kHopelessRatio = 3;
constexpr double kHopelessShareOfLimit = 0.1;
// Above the first size here, sizes grow by at most the second, so that slow calls are foreseen.
constexpr std::size_t kHarmlessSize = std::size_t{1} << 16;
constexpr std::size_t kLargestLeap = 16;

using Row = std::vector<Result>;  // All contenders, in one situation at one size.

/// The times of all rounds, for each contender and start.
struct Times {
  std::vector<double> batches, firstCalls;
};
using Samples = std::map<std::pair<Contender, Side>, Times>;

const Result* bestFixed(const Row& row) {
  const Result* best = nullptr;
  for (const Result& result : row) {
    if (!result.isMeasured() || !isFixed(result.contender)) continue;
    if (best == nullptr || result.seconds < best->seconds) best = &result;
  }
  return best;
}

/// Where the inputs lie at first. Resident `Auto` must find its way from either side.
std::vector<Side> startsOf(Contender contender, Situation situation, bool hasDevices) {
  if (situation == Situation::Device) return {Side::Device};
  if (situation == Situation::Host || !hasDevices || isFixed(contender)) return {Side::Host};
  return {Side::Host, Side::Device};
}

class WorkloadSweep {
 public:
  WorkloadSweep(const Workload& workload, const Options& options, const Machine& machine)
      : workload_(workload), options_(options), hasDevices_(!machine.devices.empty()) {}

  WorkloadReport run(const Progress& progress) {
    WorkloadReport report{workload_, {}, {}, {}};
    progress("");  // The tuner shows its own.
    makeInstances(report);

    std::size_t reached = kHarmlessSize;
    for (const std::size_t size : options_.sizes) {
      progress(workload_.name + ", " + grouped(size) + " elements");
      while (size / kLargestLeap > reached) measure(reached *= kLargestLeap);
      measure(size);
      reached = std::max(reached, size);
      for (const auto& [situation, row] : rows_) {
        report.results.insert(report.results.end(), row.begin(), row.end());
      }
    }
    return report;
  }

 private:
  void makeInstances(WorkloadReport& report) {
    for (const Contender contender : options_.contenders) {
      Instance& instance = *(instances_[contender] = workload_.makeInstance());
      const HostTimer watch;
      if (contender == Contender::Tuned) {
        instance.tune(options_.tuneSize);
        report.tuningSeconds = watch.seconds();
      } else if (contender == Contender::Hybrid) {
        instance.tuneHybrid(options_.tuneSize);
        report.hybridTuningSeconds = watch.seconds();
      } else if (isFixed(contender)) {
        instance.setBackend(specOf(contender));
      }
    }
  }

  /// Replaces the rows with those of a larger size.
  void measure(std::size_t size) {
    for (const Situation situation : options_.situations) {
      Row row;
      for (const Contender contender : options_.contenders) {
        Result& result = row.emplace_back();
        result.situation = situation;
        result.size = size;
        result.contender = contender;
        result.note = whyLeftOut(rows_[situation], contender, size);
        result.status = result.note.empty() ? Status::Measured : Status::NotMeasured;
      }
      rows_[situation] = std::move(row);
    }
    checkFirstCalls(size);
    for (auto& [situation, row] : rows_) time(row);
  }

  std::string whyLeftOut(const Row& lastRow, Contender contender, std::size_t size) const {
    const auto last = std::ranges::find(lastRow, contender, &Result::contender);
    if (last == lastRow.end() || last->status == Status::Wrong) return {};
    if (last->status == Status::NotMeasured) return last->note;
    if (last->fastest < kScalingSeconds) return {};

    const double expected =
        last->fastest * static_cast<double>(size) / static_cast<double>(last->size);
    const bool isHopeless = isFixed(contender) &&
                            expected > kHopelessShareOfLimit * options_.callLimit &&
                            last->fastest > kHopelessRatio * bestFixed(lastRow)->seconds;
    if (expected <= options_.callLimit && !isHopeless) return {};
    return "a call took " + duration(last->seconds) + " at " + grouped(last->size) +
           " elements; raise --call-limit";
  }

  /// Checks one call of each contender, on operands that no timing uses, since reading a result
  /// would teach `Auto` something.
  void checkFirstCalls(std::size_t size) {
    const auto operands = workload_.makeOperands(size);
    bool hasInputs = false;
    for (const auto& [contender, instance] : instances_) {
      std::vector<Result*> pending;
      for (auto& [situation, row] : rows_) {
        Result& result = *std::ranges::find(row, contender, &Result::contender);
        if (result.isMeasured()) pending.push_back(&result);
      }
      if (pending.empty()) continue;
      if (!std::exchange(hasInputs, true)) operands->writeInputs(writerOn(Side::Host));
      operands->spoilResult();
      operands->call(*instance, 1);
      const std::string fault = operands->fault();
      for (Result* result : pending) noteFault(*result, fault);
    }
  }

  static void noteFault(Result& result, const std::string& fault) {
    if (fault.empty()) return;
    result.status = Status::Wrong;
    result.note = fault;
  }

  /// The contenders take turns for several rounds, so that a disturbance of the machine cannot hit
  /// all batches of one. The order changes, since the threads that one leaves spinning slow the
  /// next.
  void time(Row& row) {
    constexpr double kShortRoundSeconds = 0.05, kLongRoundSeconds = 0.7;
    Samples samples;
    std::vector<Result*> order;
    for (Result& result : row) order.push_back(&result);
    std::minstd_rand shuffler;
    const HostTimer watch;
    int rounds = options_.quick ? 3 : 9;
    for (int round = 0; round < rounds; ++round) {
      for (Result* result : order) {
        if (result->isMeasured()) takeTurn(*result, bestFixed(row), round == 0, samples);
      }
      std::ranges::shuffle(order, shuffler);
      if (round == 0 && watch.seconds() > kShortRoundSeconds) rounds = options_.quick ? 1 : 3;
      if (round == 0 && watch.seconds() > kLongRoundSeconds) rounds = 1;
    }
  }

  /// Untuned `Auto` begins each trial with no timings. An instance inherits those of one that has
  /// been destroyed, so all are kept.
  const Instance& instanceFor(Contender contender) {
    if (contender != Contender::Auto) return *instances_.at(contender);
    return *untuned_.emplace_back(workload_.makeInstance());
  }

  /// Runs a trial from each start, and brings `result` up to date with the slower start.
  void takeTurn(Result& result, const Result* best, bool checked, Samples& samples) {
    const std::vector<Side> starts = startsOf(result.contender, result.situation, hasDevices_);
    result.seconds = 0;
    for (const Side start : starts) {
      const Timing timing = runTrial(workload_, instanceFor(result.contender), result.size,
                                     {result.situation, start, !isFixed(result.contender), checked,
                                      best != nullptr ? best->seconds : 0});
      noteFault(result, timing.fault);
      auto& [batches, firstCalls] = samples[{result.contender, start}];
      firstCalls.push_back(timing.firstCalls);
      if (start == starts.front()) result.firstCalls = lowerQuartile(firstCalls);
      batches.insert(batches.end(), timing.secondsPerCall.begin(), timing.secondsPerCall.end());
      if (lowerQuartile(batches) < result.seconds) continue;
      result.seconds = lowerQuartile(batches);
      result.fastest = std::ranges::min(batches);
      result.slowest = std::ranges::max(batches);
      result.ranOn = timing.ranOn;
    }
  }

  const Workload& workload_;
  const Options& options_;
  bool hasDevices_;
  std::map<Contender, std::unique_ptr<Instance>> instances_;
  std::vector<std::unique_ptr<Instance>> untuned_;
  std::map<Situation, Row> rows_;  // Those of the latest size.
};

std::vector<Peak> measurePeaks(const Options& options) {
  const Workload copy = copyWorkload();
  const std::size_t size = options.sizes.back();
  std::vector<Peak> peaks;
  for (const Contender contender : options.contenders) {
    if (!isOnHost(contender) && !isOnDevices(contender)) continue;
    const auto instance = copy.makeInstance();
    instance->setBackend(specOf(contender));
    Trial trial;
    trial.start = isOnHost(contender) ? Side::Host : Side::Device;
    const Timing timing = runTrial(copy, *instance, size, trial);
    if (!timing.fault.empty()) {
      throw skepu::Error("a copy on " + nameOf(contender) + " is wrong: " + timing.fault);
    }
    const auto bytes = static_cast<double>(copy.traffic(size).total());
    peaks.push_back({contender, size, bytes / std::ranges::min(timing.secondsPerCall)});
  }
  return peaks;
}

}  // namespace

Report runSweep(const Options& options, const Machine& machine, const Progress& progress) {
  const HostTimer watch;
  Report report{options, machine, {}, {}};
  // This also starts CUDA and the threads, which would otherwise count as tuning time.
  progress("a plain copy");
  report.peaks = measurePeaks(options);

  for (const Workload& workload : options.workloads) {
    const std::string count = " (workload " + std::to_string(report.workloads.size() + 1) + " of " +
                              std::to_string(options.workloads.size()) + ")";
    report.workloads.push_back(
        WorkloadSweep(workload, options, machine).run([&](const std::string& step) {
          progress(step.empty() ? step : step + count);
        }));
  }
  progress("");
  report.seconds = watch.seconds();
  return report;
}

}  // namespace tool
