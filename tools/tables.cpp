#include "tables.hpp"

#include <algorithm>

#include "text.hpp"

namespace tool {
namespace {

std::string gigabytesPerSecond(double bytesPerSecond) {
  return fixed(bytesPerSecond / 1e9, bytesPerSecond < 1e9 ? 3 : 1);
}

Table crossoverTable(const Summary& summary) {
  Table table{"Crossovers",
              {"The first measured size from which the one stays faster than the other."},
              "l",
              {"workload"},
              {}};
  for (const Crossover& crossover : summary.crossovers) {
    if (table.rows.empty() || table.rows.back().front() != crossover.workload) {
      table.rows.push_back({crossover.workload});
    }
    table.rows.back().push_back(crossover.from ? grouped(*crossover.from) : "not reached");
    if (table.rows.size() > 1) continue;
    table.alignment += 'r';
    table.header.push_back(crossover.winner == "openmp"
                               ? "OpenMP over one core"
                               : "GPU over CPU, " + nameOf(crossover.situation));
  }
  return table;
}

Table bandwidthTable(const Report& report, const Summary& summary) {
  Table table{"Bandwidth",
              {"Bytes read and written, with resident data. The peak is the fastest Map that only "
               "copies, on the same side; reading alone can exceed it.",
               "Data that may fit a cache gets no share of the peak."},
              "llrrr",
              {"workload", "back end", "size", "GB/s", "of peak"},
              {}};
  if (summary.bandwidths.empty()) return table;
  for (const Peak& peak : report.peaks) {
    table.rows.push_back({"(copy)", nameOf(peak.contender), grouped(peak.size),
                          gigabytesPerSecond(peak.bytesPerSecond), ""});
  }
  for (const Bandwidth& bandwidth : summary.bandwidths) {
    table.rows.push_back(
        {bandwidth.workload, nameOf(bandwidth.contender), grouped(bandwidth.size),
         gigabytesPerSecond(bandwidth.bytesPerSecond),
         bandwidth.shareOfPeak ? fixed(100 * *bandwidth.shareOfPeak, 0) + " %" : ""});
  }
  return table;
}

Table tuningTable(const Report& report) {
  Table table{"Tuning time",
              {"Up to " + grouped(report.options.tuneSize) + " elements."},
              "lrr",
              {"workload", "Auto", "Hybrid"},
              {}};
  const auto cell = [](std::optional<double> time) { return time ? duration(*time) : "-"; };
  for (const WorkloadReport& one : report.workloads) {
    if (!one.tuningSeconds && !one.hybridTuningSeconds) continue;
    table.rows.push_back(
        {one.workload.name, cell(one.tuningSeconds), cell(one.hybridTuningSeconds)});
  }
  return table;
}

Table nearnessTable(const Summary& summary, Contender contender) {
  Table table{
      descriptionOf(contender) + ", against the best fixed back end",
      {"Ratios of times from the tenth call on, and for the first 100 calls with their transfers.",
       "The means are geometric."},
      "llrrrrrl",
      {"situation", "workload", "cases", "mean", "worst", "first 100: mean", "worst",
       "the worst from the tenth call on"},
      {}};
  for (const Nearness& nearness : summary.nearness) {
    if (nearness.contender != contender) continue;
    const Result& worst = nearness.worstResult;
    std::vector<std::string> where;
    if (!nearness.situation) where.push_back(nameOf(worst.situation));
    if (!nearness.workload) where.push_back(nearness.worstWorkload);
    where.push_back("size " + grouped(worst.size) + ": ran on " + worst.ranOn + ", best was " +
                    nameOf(nearness.bestAtWorst));
    std::string cases = std::to_string(nearness.cases);
    if (nearness.leftOut > 0) cases += " of " + std::to_string(nearness.cases + nearness.leftOut);
    table.rows.push_back({nearness.situation ? nameOf(*nearness.situation) : "all",
                          nearness.workload.value_or("all"), cases,
                          fixed(nearness.geometricMean, 3), fixed(nearness.worst, 2),
                          fixed(nearness.meanOfFirstCalls, 2), fixed(nearness.worstOfFirstCalls, 2),
                          joined(where)});
  }
  return table;
}

}  // namespace

Table machineTable(const Machine& machine) {
  Table table{"Machine", {}, "ll", {}, {}};
  if (machine.isEmulated()) table.notes.emplace_back(kEmulationWarning);
  table.rows = {{"processor", machine.processor},
                {"instruction set", machine.instructionSet},
                {"threads", std::to_string(machine.threads)},
                {"memory", gibibytes(machine.memory)}};
  for (std::size_t d = 0; d < machine.devices.size(); ++d) {
    const skepu::DeviceInfo& device = machine.devices[d];
    table.rows.push_back(
        {"device " + std::to_string(d),
         nameOf(device) + ", " + gibibytes(device.memory) +
             (device.emulated ? "" : ", CUDA ordinal " + std::to_string(device.ordinal))});
  }
  for (const auto& [name, value] : machine.environment) table.rows.push_back({name, value});
  return table;
}

Table availabilityTable() {
  Table table{"Back ends", {}, "lll", {}, {}};
  for (const Contender contender : kContenders) {
    const std::string why = whyUnavailable(contender);
    table.rows.push_back({nameOf(contender), descriptionOf(contender),
                          why.empty() ? "available" : "missing: " + why});
  }
  return table;
}

Table timesTable(const Report& report, const WorkloadReport& one, Situation situation) {
  Table table{one.workload.name + ", " + nameOf(situation),
              {one.workload.description + "; " + descriptionOf(situation) + "."},
              "r",
              {"size"},
              {}};
  for (const Contender contender : report.options.contenders) {
    if (isFixed(contender)) {
      table.alignment += 'r';
      table.header.push_back(nameOf(contender));
    } else {
      table.alignment += "rrl";
      table.header.insert(table.header.end(), {nameOf(contender), "ratio", "ran on"});
    }
  }

  for (const std::size_t size : report.options.sizes) {
    std::vector<std::string> row = {grouped(size)};
    const Result* best = fastestOf(one, situation, size, isFixed);
    for (const Contender contender : report.options.contenders) {
      const Result& result = *one.find(situation, size, contender);
      const std::string mark = &result == best ? "*" : "";
      row.push_back(result.isMeasured() ? mark + duration(result.seconds) : nameOf(result.status));
      if (isFixed(contender)) continue;
      const bool hasRatio = result.isMeasured() && best != nullptr;
      row.push_back(hasRatio ? fixed(result.seconds / best->seconds, 2) : "");
      row.push_back(result.ranOn);
    }
    table.rows.push_back(row);
  }
  return table;
}

std::vector<Table> summaryTables(const Report& report, const Summary& summary) {
  Table faults{"WRONG RESULTS", {}, "l", {}, {}};
  for (const std::string& fault : summary.faults) faults.rows.push_back({fault});

  std::vector<Table> tables = {faults,
                               crossoverTable(summary),
                               bandwidthTable(report, summary),
                               tuningTable(report),
                               nearnessTable(summary, Contender::Auto),
                               nearnessTable(summary, Contender::Tuned)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace tool
