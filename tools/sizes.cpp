#include "sizes.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string_view>

#include "options.hpp"
#include "text.hpp"

namespace tool {
namespace {

/// 0 for a text that is no size. A double, so that no value overflows.
double valueOf(std::string_view text) {
  const bool isPower = text.starts_with("2^");
  if (isPower) text.remove_prefix(2);
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return 0;
  const auto value = static_cast<double>(number);

  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  if (text.empty()) return isPower ? std::exp2(value) : value;
  if (isPower || text.size() > 1) return 0;
  const auto suffix = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  const std::size_t unit = std::string_view("KMG").find(suffix);
  return unit == std::string_view::npos ? 0 : std::ldexp(value, 10 * static_cast<int>(unit + 1));
}

}  // namespace

std::size_t parseSize(const std::string& flag, const std::string& text) {
  const double value = valueOf(text);
  if (value < 1 || value > static_cast<double>(kLargestSize)) {
    throw UsageError(flag + ": " + inQuotes(text) +
                     " is no size. Give a number of elements from 1 to 2^40, as 1000, 2^20 or 4M.");
  }
  return static_cast<std::size_t>(value);
}

std::vector<std::size_t> sizeLadder(std::size_t least, std::size_t most, double step) {
  // Counted down from the top, so that every step includes the size that shows the bandwidth.
  double top = 1.3;
  while (2 * top + 1 <= static_cast<double>(most)) top *= 2;

  std::vector<std::size_t> sizes;
  for (int rung = 0; top / std::pow(step, rung) >= 1; ++rung) {
    const std::size_t size = static_cast<std::size_t>(top / std::pow(step, rung)) | 1;
    if (size >= least && (sizes.empty() || size != sizes.back())) sizes.push_back(size);
  }
  std::ranges::reverse(sizes);
  return sizes;
}

std::size_t largestSizeThatFits(const std::vector<Workload>& workloads, const Machine& machine,
                                bool usesDevices) {
  // The rest is for the tuner's copies, and for emulated devices, whose memory is the host's.
  std::size_t room = machine.freeMemory / (machine.isEmulated() ? 6 : 3);
  if (usesDevices) {
    for (const skepu::DeviceInfo& device : machine.devices) {
      room = std::min(room, device.memory / 10 * 9);
    }
  }
  constexpr std::size_t kSample = std::size_t{1} << 20;
  std::size_t bytesPerElement = 1;
  for (const Workload& workload : workloads) {
    const std::size_t bytes = workload.traffic(kSample).total();
    bytesPerElement = std::max(bytesPerElement, (bytes + kSample - 1) / kSample);
  }
  return room / bytesPerElement;
}

}  // namespace tool
