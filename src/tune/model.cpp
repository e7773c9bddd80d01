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

std::optional<double> Model::timeOf(const Option& option, double work) const {
  const auto timed = std::ranges::find(options, option, &Timed::option);
  if (timed == options.end()) return std::nullopt;
  const Curve& curve = timed->curve;
  if (2 * work < curve.points.front().size || work > 2 * curve.points.back().size)
    return std::nullopt;
  return curve.at(work);
}

}  // namespace skepu::detail
