// The report as JSON. doc/skepu-bench.md describes the layout.
#include <nlohmann/json.hpp>

#include "formats.hpp"
#include "text.hpp"

namespace tool {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

template <class T>
Json orNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json toJson(const Machine& machine) {
  Json devices = Json::array();
  for (const skepu::DeviceInfo& device : machine.devices) {
    devices.push_back({{"name", validUtf8(device.name)},
                       {"memory", device.memory},
                       {"ordinal", device.ordinal},
                       {"emulated", device.emulated}});
  }
  Json environment = Json::object();
  for (const auto& [name, value] : machine.environment) {
    environment[validUtf8(name)] = validUtf8(value);
  }
  return {{"processor", validUtf8(machine.processor)},
          {"instruction_set", machine.instructionSet},
          {"threads", machine.threads},
          {"memory", machine.memory},
          {"emulated", machine.isEmulated()},
          {"devices", devices},
          {"environment", environment}};
}

Json toJson(const Peak& peak) {
  return {{"backend", nameOf(peak.contender)},
          {"size", peak.size},
          {"bytes_per_second", peak.bytesPerSecond}};
}

Json toJson(const WorkloadReport& one) {
  return {{"name", one.workload.name},
          {"description", one.workload.description},
          {"bound", one.workload.bound == Bound::Memory ? "memory" : "arithmetic"},
          {"tuning_seconds", orNull(one.tuningSeconds)},
          {"hybrid_tuning_seconds", orNull(one.hybridTuningSeconds)}};
}

Json toJson(const Workload& workload, const Result& result) {
  const auto ifMeasured = [&](const Json& value) { return result.isMeasured() ? value : Json(); };
  return {{"workload", workload.name},
          {"situation", nameOf(result.situation)},
          {"size", result.size},
          {"bytes", workload.traffic(result.size).total()},
          {"backend", nameOf(result.contender)},
          {"status", nameOf(result.status)},
          {"seconds", ifMeasured(result.seconds)},
          {"fastest", ifMeasured(result.fastest)},
          {"slowest", ifMeasured(result.slowest)},
          {"first_100_calls", ifMeasured(result.firstCalls)},
          {"ran_on", ifMeasured(result.ranOn)},
          {"note", result.note}};
}

Json toJson(const Crossover& crossover) {
  return {{"workload", crossover.workload},
          {"situation", nameOf(crossover.situation)},
          {"winner", crossover.winner},
          {"loser", crossover.loser},
          {"from_size", orNull(crossover.from)}};
}

Json toJson(const Bandwidth& bandwidth) {
  return {{"workload", bandwidth.workload},
          {"backend", nameOf(bandwidth.contender)},
          {"size", bandwidth.size},
          {"bytes_per_second", bandwidth.bytesPerSecond},
          {"share_of_peak", orNull(bandwidth.shareOfPeak)}};
}

Json toJson(const Nearness& nearness) {
  const Result& worst = nearness.worstResult;
  return {{"backend", nameOf(nearness.contender)},
          {"workload", orNull(nearness.workload)},
          {"situation", nearness.situation ? Json(nameOf(*nearness.situation)) : Json()},
          {"cases", nearness.cases},
          {"left_out", nearness.leftOut},
          {"geometric_mean", nearness.geometricMean},
          {"worst", nearness.worst},
          {"first_100_calls",
           {{"geometric_mean", nearness.meanOfFirstCalls}, {"worst", nearness.worstOfFirstCalls}}},
          {"worst_at",
           {{"workload", nearness.worstWorkload},
            {"situation", nameOf(worst.situation)},
            {"size", worst.size},
            {"ran_on", worst.ranOn},
            {"best", nameOf(nearness.bestAtWorst)}}}};
}

template <class Item>
Json toJson(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(toJson(item));
  return array;
}

}  // namespace

std::string asJson(const Report& report, const Summary& summary) {
  Json results = Json::array();
  for (const WorkloadReport& one : report.workloads) {
    for (const Result& result : one.results) results.push_back(toJson(one.workload, result));
  }
  const Json document = {{"format", kFormat},
                         {"version", SKEPU_TOOL_VERSION},
                         {"label", validUtf8(report.options.label)},
                         {"machine", toJson(report.machine)},
                         {"quick", report.options.quick},
                         {"tune_size", report.options.tuneSize},
                         {"seconds", report.seconds},
                         {"peaks", toJson(report.peaks)},
                         {"workloads", toJson(report.workloads)},
                         {"crossovers", toJson(summary.crossovers)},
                         {"bandwidths", toJson(summary.bandwidths)},
                         {"nearness", toJson(summary.nearness)},
                         {"results", results}};
  return document.dump(2) + '\n';
}

}  // namespace tool
