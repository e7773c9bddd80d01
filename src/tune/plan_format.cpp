// Plans as JSON. Reading checks every value, so that no file can make a call misbehave.
#include <algorithm>
#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "runtime/text.hpp"
#include "skepu/runtime/error.hpp"
#include "tune/plan_file.hpp"

namespace skepu::detail {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kFormat = 1;
constexpr int kMostDepth = 16;  // The format needs 9.
constexpr std::size_t kMostThreads = 4096;
constexpr double kMostAmount = 1e18;

constexpr std::array kForms = {"map", "fold", "rows", "columns"};
constexpr std::array kTypes = {"auto", "cpu", "openmp", "opencl", "cuda", "hybrid"};
constexpr std::array kSchedulings = {"static", "dynamic", "guided", "auto"};

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(cause + ". Fix the file, or delete it and tune again");
}

/// A JSON value with its path for messages. Each accessor throws Error if the value has the wrong
/// type or range.
class Node {
 public:
  Node(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  void require(bool holds, const std::string& wanted) const {
    if (holds) return;
    const std::string found = json_.is_primitive()
                                  ? json_.dump(-1, ' ', true).substr(0, 40)
                                  : concat("an ", json_.type_name(), " of ", json_.size());
    refuse(concat(path_.empty() ? "its content" : path_, " is ", found, ", but must be ", wanted));
  }

  bool has(const char* key) const { return json_.is_object() && json_.contains(key); }

  Node operator[](const char* key) const {
    require(has(key), concat("an object with ", quote(key)));
    return {json_[key], concat(path_, path_.empty() ? "" : ".", key)};
  }

  std::vector<Node> items() const {
    require(json_.is_array(), "an array");
    std::vector<Node> nodes;
    nodes.reserve(json_.size());
    for (const Json& item : json_) {
      nodes.emplace_back(item, path_ + '[' + std::to_string(nodes.size()) + ']');
    }
    return nodes;
  }

  std::size_t count(std::size_t least = 0, std::size_t most = SIZE_MAX) const {
    if (!json_.is_number_unsigned() || json_.get<std::size_t>() < least ||
        json_.get<std::size_t>() > most) {
      require(false,
              concat("a whole number from ", least, most == SIZE_MAX ? "" : concat(" to ", most)));
    }
    return json_.get<std::size_t>();
  }

  double amount(double most = kMostAmount) const {
    if (!json_.is_number() || json_.get<double>() < 0 || json_.get<double>() > most) {
      require(false, concat("a number from 0 to ", most));
    }
    return json_.get<double>();
  }

  bool flag() const {
    require(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  std::string text() const {
    require(json_.is_string(), "a string");
    return json_.get<std::string>();
  }

  template <class Enum, std::size_t N>
  Enum oneOf(const std::array<const char*, N>& names) const {
    const auto name = std::ranges::find(names, normalised(text()));
    std::string all;
    for (const char* any : names) all += (all.empty() ? "one of " : ", ") + std::string(any);
    require(name != names.end(), all);
    return static_cast<Enum>(name - names.begin());
  }

 private:
  const Json& json_;
  std::string path_;
};

Json write(const Curve& curve) {
  Json points = Json::array();
  for (const auto [size, time] : curve.points) points.push_back({size, time});
  return {{"points", points}, {"slope", curve.slope}};
}

Curve readCurve(const Node& node) {
  Curve curve{{}, node["slope"].amount()};
  for (const Node& point : node["points"].items()) {
    const std::vector<Node> pair = point.items();
    point.require(pair.size() == 2, "a size and a time");
    pair[0].require(curve.points.empty() || pair[0].amount() > curve.points.back().size,
                    "above the size before it");
    curve.points.push_back({pair[0].amount(), pair[1].amount()});
  }
  node["points"].require(!curve.points.empty(), "at least one point");
  return curve;
}

Json write(const Model& model) {
  Json options = Json::array();
  for (const auto& [option, curve] : model.options) {
    options.push_back({{"threads", option.threads},
                       {"devices", option.devices},
                       {"cpuShare", option.cpuFraction},
                       {"time", write(curve)}});
  }
  return {{"form", kForms.at(static_cast<std::size_t>(model.form))},
          {"workPerSize", model.workPerSize},
          {"loopLength", model.loopLength},
          {"options", options},
          {"up", write(model.bus.up)},
          {"down", write(model.bus.down)},
          {"between", write(model.bus.between)}};
}

Model readModel(const Node& node) {
  Model model{node["form"].oneOf<Form>(kForms),
              {},
              {readCurve(node["up"]), readCurve(node["down"]), readCurve(node["between"])},
              node["workPerSize"].amount(),
              node["loopLength"].amount()};
  for (const Node& timed : node["options"].items()) {
    const Option option{static_cast<std::uint16_t>(timed["threads"].count(1, kMostThreads)),
                        static_cast<std::uint16_t>(timed["devices"].count(0, kMaxDevices)),
                        static_cast<float>(timed["cpuShare"].amount(1))};
    timed["cpuShare"].require((option.cpuFraction == 1) == (option.devices == 0),
                              "1 with no devices, and below 1 with some");
    model.options.push_back({option, readCurve(timed["time"])});
  }
  node["options"].require(!model.options.empty() && model.options.size() <= kMostOptions &&
                              model.options.front().option == Option::oneCore(),
                          concat("up to ", kMostOptions, " options, the first on one core"));
  node["loopLength"].require(model.loopLength == 0 || model.loopLength >= 1, "0, or at least 1");
  return model;
}

/// What a spec leaves to the process is left out.
Json write(const PlanState::Range& range) {
  const BackendSpec& spec = range.spec;
  Json json{{"from", range.lo},
            {"to", range.hi},
            {"backend", kTypes.at(static_cast<std::size_t>(spec.getType()))},
            {"scheduling", kSchedulings.at(static_cast<std::size_t>(spec.schedulingMode()))},
            {"chunkSize", spec.CPUChunkSize()},
            {"cpuShare", spec.CPUPartitionRatio()},
            {"gpuThreads", spec.GPUThreads()},
            {"gpuBlocks", spec.GPUBlocks()}};
  const SpecCounts counts = countsAsSet(spec);
  if (counts.threads != 0) json["threads"] = counts.threads;
  if (counts.devices != 0) json["devices"] = counts.devices;
  if (spec.hasDeviceList()) json["deviceList"] = spec.deviceList();
  return json;
}

PlanState::Range readRange(const Node& node) {
  constexpr std::size_t kMost = PTRDIFF_MAX;
  BackendSpec spec(node["backend"].oneOf<Backend::Type>(kTypes));
  spec.setSchedulingMode(node["scheduling"].oneOf<Backend::Scheduling>(kSchedulings))
      .setCPUChunkSize(node["chunkSize"].count(0, kMost))
      .setCPUPartitionRatio(static_cast<float>(node["cpuShare"].amount(1)))
      .setGPUThreads(node["gpuThreads"].count(1, kMost))
      .setGPUBlocks(node["gpuBlocks"].count(1, kMost));
  if (node.has("threads")) spec.setCPUThreads(node["threads"].count(1, kMostThreads));
  if (node.has("devices")) spec.setDevices(node["devices"].count(1, kMost));
  if (node.has("deviceList")) {
    std::vector<std::size_t> list;
    for (const Node& item : node["deviceList"].items()) {
      item.require(std::ranges::count(list, item.count(0, kMaxDevices - 1)) == 0, "listed once");
      list.push_back(item.count());
    }
    spec.setDeviceList(list);
  }
  const std::size_t lo = node["from"].count();
  return {lo, node["to"].count(lo), spec};
}

template <class Items>
Json writeAll(const Items& items) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(write(item));
  return array;
}

Json write(const StoredPlan& stored) {
  const Machine& machine = stored.machine;
  return {{"name", stored.name},
          {"key", stored.key},
          {"machine",
           {{"processor", machine.processor},
            {"threads", machine.threads},
            {"devices", machine.devices}}},
          {"size", stored.size},
          {"calibrated", stored.plan.isCalibrated},
          {"speeds", stored.plan.speeds},
          {"ranges", writeAll(stored.plan.ranges)},
          {"models", writeAll(stored.plan.models)}};
}

StoredPlan readPlan(const Node& node) {
  const Node machine = node["machine"];
  StoredPlan stored{{machine["processor"].text(), machine["threads"].count(1), {}},
                    node["key"].text(),
                    node["name"].text(),
                    {},
                    node["size"].count()};
  for (const Node& device : machine["devices"].items())
    stored.machine.devices.push_back(device.text());
  PlanState& plan = stored.plan;
  plan.isCalibrated = node["calibrated"].flag();
  for (const Node& speed : node["speeds"].items())
    plan.speeds.push_back(static_cast<float>(speed.amount(1)));
  node["speeds"].require(plan.speeds.empty() || plan.speeds.size() == stored.machine.devices.size(),
                         "empty, or a speed for each device");
  for (const Node& range : node["ranges"].items()) plan.ranges.push_back(readRange(range));
  plan.ranges.sort(
      [](const auto& a, const auto& b) { return std::pair(a.lo, a.hi) < std::pair(b.lo, b.hi); });
  for (const Node& model : node["models"].items()) {
    model["form"].require(plan.modelFor(model["form"].oneOf<Form>(kForms)) == nullptr,
                          "in one model only");
    plan.models.push_back(readModel(model));
  }
  node["ranges"].require(plan.models.empty() || !plan.ranges.empty(),
                         "at least one range beside models");
  plan.rangesOfModels = plan.ranges;
  return stored;
}

Json parse(std::string_view text) try {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMostDepth) refuse(concat("it is nested more than ", kMostDepth, " levels deep"));
    return true;
  });
} catch (const Json::exception& error) {
  const std::string_view what = error.what();  // After "[json.exception.name.number] ".
  refuse("it is not valid JSON: " + quote(what.substr(what.find(' ') + 1, 200)));
}

}  // namespace

std::vector<StoredPlan> parsePlans(std::string_view text) {
  std::vector<StoredPlan> plans;
  if (trimmed(text).empty()) return plans;
  const Json json = parse(text);
  const Node root(json, "");
  if (!root.has("skepuPlanFormat")) {
    throw Error("it is no file of plans, since it has no \"skepuPlanFormat\". Check the path");
  }
  if (const std::size_t format = root["skepuPlanFormat"].count(1); format > kFormat) {
    throw Error(concat("it has format ", format, ", and this release reads up to ", kFormat,
                       ". Update the library, or use another file"));
  }
  for (const Node& plan : root["plans"].items()) plans.push_back(readPlan(plan));
  return plans;
}

/// A plan to a line, which keeps the file small and a change to it easy to see.
std::string formatPlans(const std::vector<StoredPlan>& plans) {
  std::string text = concat("{\"skepuPlanFormat\": ", kFormat, ", \"plans\": [");
  for (const StoredPlan& stored : plans) {
    text += &stored == plans.data() ? "\n" : ",\n";
    text += write(stored).dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

}  // namespace skepu::detail
