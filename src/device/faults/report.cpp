// An ErrorInfo as text.
#include <ostream>
#include <string_view>
#include <utility>

#include "runtime/text.hpp"
#include "skepu/runtime/error_info.hpp"

namespace skepu {
namespace {

using detail::concat;

/// Lines under a heading, each with a label in the margin.
class Report {
 public:
  explicit Report(std::string heading) : text_(std::move(heading)) {}

  void add(std::string_view label, std::string_view value) {
    constexpr std::size_t kMargin = 13;
    if (value.empty()) return;
    text_ += concat("\n  ", label, std::string(kMargin - label.size(), ' '), value);
  }

  void addEach(std::string_view label, const std::vector<std::string>& values) {
    for (const std::string& value : values) add(std::exchange(label, ""), value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string headingOf(const ErrorInfo& info) {
  const std::string device = info.device < 0 ? "Unknown device" : concat("Device ", info.device);
  if (info.code == 0) return device + ": no fault recorded";
  return concat(device, ": ", info.name.empty() ? "CUDA error" : info.name, " (", info.code,
                info.description.empty() ? "" : ": ", info.description, ')');
}

std::vector<std::string> addressLines(const ErrorInfo& info) {
  const auto* fault = std::get_if<MemoryFault>(&info.detail);
  if (fault == nullptr) return {"unknown"};
  constexpr std::size_t kPerLine = 4;
  const bool isHardware = fault->addressKind == MemoryFault::AddressKind::Hardware;
  std::vector<std::string> lines{isHardware ? "hardware addresses, not pointers:"
                                            : "virtual addresses:"};
  for (std::size_t i = 0; i < fault->addresses.size(); ++i) {
    if (i % kPerLine == 0) lines.emplace_back();
    lines.back() += concat(i % kPerLine == 0 ? "0x" : " 0x", std::hex, fault->addresses[i]);
  }
  if (fault->omitted != 0) lines.push_back(concat("and ", fault->omitted, " more"));
  return lines;
}

std::vector<std::string> nvmlLines(const ErrorInfo& info) {
  if (!info.hasReadNvml) return {"not read"};
  if (info.findings.empty()) return {"nothing amiss in what could be read"};
  std::vector<std::string> lines = info.findings;
  lines.emplace_back("(these cover the whole GPU, and may come from another process)");
  return lines;
}

std::string_view repairOf(const ErrorInfo& info) {
  if (info.tryRepair) return "called for";
  if (!info.hasReadNvml) return "unknown";
  return info.unknowns.empty() ? "none asked for" : "none asked for in what could be read";
}

}  // namespace

std::ostream& operator<<(std::ostream& os, const ErrorInfo& info) {
  Report report(headingOf(info));
  if (info.errorType != ErrorType::None) {
    report.add("Kind:", concat(info.errorType));
    report.add("Suspect:", concat(info.suspect));
    report.add("CUDA:", info.isSticky ? "unusable until the process restarts" : "");
  }
  report.add("Detected in:", info.detectedIn);
  report.addEach("In flight:", info.callsInFlight);
  if (info.hasDetail ? std::holds_alternative<MemoryFault>(info.detail)
                     : info.errorType == ErrorType::Memory && info.isSticky) {
    report.addEach("Addresses:", addressLines(info));
  }
  report.addEach("NVML:", nvmlLines(info));
  report.addEach("Unknown:", info.unknowns);
  report.add("Repair:", repairOf(info));
  report.add("Next:", info.nextStep);
  return os << report.text();
}

std::ostream& operator<<(std::ostream& os, ErrorType type) {
  switch (type) {
    case ErrorType::None:
      return os << "none";
    case ErrorType::Memory:
      return os << "memory";
    case ErrorType::L2:
      return os << "L2 cache";
    case ErrorType::Core:
      return os << "core";
    case ErrorType::Link:
      return os << "link";
    case ErrorType::L3Port:
      return os << "L3 port";
    case ErrorType::Other:
      break;
  }
  return os << "other";
}

std::ostream& operator<<(std::ostream& os, Suspect suspect) {
  return os << (suspect == Suspect::Software   ? "software"
                : suspect == Suspect::Hardware ? "hardware"
                                               : "unknown");
}

std::ostream& operator<<(std::ostream& os, CoreFault fault) {
  return os << (fault == CoreFault::Software   ? "software"
                : fault == CoreFault::Hardware ? "hardware"
                                               : "unknown");
}

}  // namespace skepu
