#include "summary.hpp"

#include <algorithm>
#include <cmath>

#include "skepu/runtime/host_memory.hpp"
#include "text.hpp"

namespace tool {
namespace {

struct Group {
  const char* name;
  bool (*has)(Contender);
};

constexpr Group kOneCore = {"cpu", [](Contender c) { return c == Contender::Cpu; }};
constexpr Group kAllCores = {"openmp", [](Contender c) { return c == Contender::OpenMP; }};
constexpr Group kHost = {"host", isOnHost};
constexpr Group kDevices = {"devices", isOnDevices};

void addCrossover(Summary& summary, const Options& options, const WorkloadReport& report,
                  Situation situation, const Group& winner, const Group& loser) {
  if (std::ranges::none_of(options.contenders, winner.has) ||
      std::ranges::none_of(options.contenders, loser.has)) {
    return;
  }
  Crossover crossover{report.workload.name, situation, winner.name, loser.name, {}};
  for (const std::size_t size : options.sizes) {
    const Result* ours = fastestOf(report, situation, size, winner.has);
    const Result* theirs = fastestOf(report, situation, size, loser.has);
    if (ours == nullptr || theirs == nullptr) continue;
    if (ours->seconds >= theirs->seconds) {
      crossover.from.reset();
    } else if (!crossover.from) {
      crossover.from = size;
    }
  }
  summary.crossovers.push_back(crossover);
}

/// Whether so many bytes are at least twice the size of the last cache.
bool comesFromMemory(const Machine& machine, Contender contender, std::size_t bytes) {
  constexpr std::size_t kLargestGpuCache = 128 << 20;
  if (isOnHost(contender) || machine.isEmulated()) return skepu::detail::outgrowsCaches(bytes / 4);
  const std::size_t devices = contender == Contender::CudaAll ? machine.devices.size() : 1;
  return bytes >= 2 * devices * kLargestGpuCache;
}

void addBandwidths(Summary& summary, const Report& whole, const WorkloadReport& report) {
  for (const Peak& own : whole.peaks) {
    double peak = 0;
    for (const Peak& other : whole.peaks) {
      const bool sharesMemory = other.contender == own.contender ||
                                (isOnHost(other.contender) && isOnHost(own.contender));
      if (sharesMemory) peak = std::max(peak, other.bytesPerSecond);
    }
    const Result* largest = nullptr;
    for (const std::size_t size : whole.options.sizes) {
      const Result* result = report.find(Situation::Resident, size, own.contender);
      if (result != nullptr && result->isMeasured()) largest = result;
    }
    if (largest == nullptr) continue;
    const std::size_t bytes = report.workload.traffic(largest->size).total();
    const double speed = static_cast<double>(bytes) / largest->seconds;
    const bool hasShare = comesFromMemory(
        whole.machine, own.contender, std::min(bytes, copyWorkload().traffic(own.size).total()));
    summary.bandwidths.push_back({report.workload.name, own.contender, largest->size, speed,
                                  hasShare ? std::optional(speed / peak) : std::nullopt});
  }
}

/// The least time that a fixed back end takes for the first calls of the same case.
double bestOfFirstCalls(const WorkloadReport& report, const Result& result) {
  double best = HUGE_VAL;
  for (const Contender contender : kContenders) {
    const Result* other = report.find(result.situation, result.size, contender);
    if (isFixed(contender) && other != nullptr && other->isMeasured())
      best = std::min(best, other->firstCalls);
  }
  return best;
}

void addNearness(Summary& summary, const Report& whole, const std::optional<std::string>& workload,
                 std::optional<Situation> situation, Contender contender) {
  Nearness nearness;
  nearness.workload = workload;
  nearness.situation = situation;
  nearness.contender = contender;
  double sumOfLogs = 0;
  double sumOfLogsOfFirstCalls = 0;
  for (const WorkloadReport& report : whole.workloads) {
    if (workload && report.workload.name != *workload) continue;
    for (const Result& result : report.results) {
      if (result.contender != contender || (situation && result.situation != *situation)) continue;
      const Result* best = fastestOf(report, result.situation, result.size, isFixed);
      if (best == nullptr) continue;
      if (!result.isMeasured()) {
        ++nearness.leftOut;
        continue;
      }
      const double ratio = result.seconds / best->seconds;
      ++nearness.cases;
      sumOfLogs += std::log(ratio);
      const double ofFirstCalls = result.firstCalls / bestOfFirstCalls(report, result);
      sumOfLogsOfFirstCalls += std::log(ofFirstCalls);
      nearness.worstOfFirstCalls = std::max(nearness.worstOfFirstCalls, ofFirstCalls);
      if (ratio > nearness.worst) {
        nearness.worst = ratio;
        nearness.worstWorkload = report.workload.name;
        nearness.worstResult = result;
        nearness.bestAtWorst = best->contender;
      }
    }
  }
  if (nearness.cases == 0) return;
  nearness.geometricMean = std::exp(sumOfLogs / static_cast<double>(nearness.cases));
  nearness.meanOfFirstCalls = std::exp(sumOfLogsOfFirstCalls / static_cast<double>(nearness.cases));
  summary.nearness.push_back(nearness);
}

}  // namespace

const Result* fastestOf(const WorkloadReport& report, Situation situation, std::size_t size,
                        bool (*isMember)(Contender)) {
  const Result* fastest = nullptr;
  for (const Result& result : report.results) {
    if (result.situation != situation || result.size != size) continue;
    if (!result.isMeasured() || !isMember(result.contender)) continue;
    if (fastest == nullptr || result.seconds < fastest->seconds) fastest = &result;
  }
  return fastest;
}

Summary summarise(const Report& report) {
  const Options& options = report.options;
  Summary summary;
  for (const WorkloadReport& one : report.workloads) {
    addCrossover(summary, options, one, options.situations.front(), kAllCores, kOneCore);
    for (const Situation situation : options.situations) {
      addCrossover(summary, options, one, situation, kDevices, kHost);
    }
    if (one.workload.bound == Bound::Memory) addBandwidths(summary, report, one);
    for (const Result& result : one.results) {
      if (result.status != Status::Wrong) continue;
      summary.faults.push_back(one.workload.name + " of " + grouped(result.size) + " on " +
                               nameOf(result.contender) + ", " + nameOf(result.situation) + ": " +
                               result.note);
    }
  }

  for (const Contender contender : {Contender::Tuned, Contender::Auto}) {
    for (const Situation situation : options.situations) {
      for (const Workload& workload : options.workloads) {
        addNearness(summary, report, workload.name, situation, contender);
      }
      addNearness(summary, report, std::nullopt, situation, contender);
    }
    addNearness(summary, report, std::nullopt, std::nullopt, contender);
  }
  return summary;
}

}  // namespace tool
