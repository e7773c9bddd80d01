#include "tune/model.hpp"

#include <algorithm>
#include <iomanip>

#include "runtime/text.hpp"

namespace skepu::detail {

Backend::Type Option::type() const {
  using Type = Backend::Type;
  if (devices != 0) return cpuFraction == 0 ? Type::CUDA : Type::Hybrid;
  return threads == 1 ? Type::CPU : Type::OpenMP;
}

std::string Option::name() const {
  std::string text = concat(type());
  if (devices != 0) text += ", " + counted(devices, "device");
  if (threads != 1) text += ", " + counted(threads, "thread");
  if (devices != 0 && cpuFraction != 0)
    text += concat(", CPU's share ", std::setprecision(2), cpuFraction);
  return text;
}

const Model::Timed& Model::quickest(double work) const {
  return *std::ranges::min_element(options, {}, [&](const Timed& t) { return t.curve.at(work); });
}

void Model::findSmallCalls() {
  constexpr double kMostWork = 1e12;
  constexpr double kTimeToEstimate = 1;  // Where the data lies, which only a device makes matter.
  oneCoreBelow = 0;
  if (loopLength != 0) return;
  const auto isWorthEstimating = [&](double work) {
    const double ofOneCore = options.front().curve.at(work);
    return std::any_of(options.begin() + 1, options.end(), [&](const Timed& rival) {
      return rival.curve.at(work) + (rival.option.devices != 0 ? kTimeToEstimate : 0) < ofOneCore;
    });
  };
  for (double work = 1; work < kMostWork && !isWorthEstimating(work);) {
    oneCoreBelow = work;
    work *= 1.1;
  }
}

Estimates estimate(const Model& model, const Load& load, const Limits& limits) {
  const auto timeOf = [&](const Model::Timed& timed) {
    const double time = timed.curve.at(load.work);
    if (model.loopLength == 0 || load.proxyLength == 0) return time;
    constexpr double kMostStart = 10;  // Of threads or a kernel, which no loop's length changes.
    const double start = timed.option == Option::oneCore()
                             ? 0
                             : std::min(timed.curve.points.front().time, kMostStart);
    return start + (time - start) * load.proxyLength / model.loopLength;
  };
  Estimates estimates;
  const auto add = [&](const Option& option, double time) {
    const auto same = std::ranges::find(estimates, option, &Estimate::option);  // After clamping.
    if (same == estimates.end()) estimates.push({option, static_cast<float>(time), 0, 0});
  };
  // From the last, so that a list of devices gets the curve of the most that were measured.
  add(Option::oneCore(), timeOf(model.options.front()));
  for (std::size_t i = model.options.size(); i-- > 1;) {
    Option option = model.options[i].option;
    const bool isSplit = option.devices > 1 || option.type() == Backend::Type::Hybrid;
    if (option.devices > limits.devices || (isSplit && !limits.isDivisible)) continue;
    if (option.devices != 0 && limits.needsAllDevices) {
      option.devices = static_cast<std::uint16_t>(limits.devices);
    }
    double time = timeOf(model.options[i]);
    if (option.threads > limits.threads) {
      time *= option.threads / static_cast<double>(limits.threads);
      option.threads = static_cast<std::uint16_t>(limits.threads);
    }
    add(option, time);
  }
  return estimates;
}

}  // namespace skepu::detail
