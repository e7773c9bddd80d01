// What NVML's readings and events mean, whatever CUDA reported.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/faults/health.hpp"
#include "skepu/runtime/error_info.hpp"

namespace skepu::detail {

/// How strongly a finding points to a cause, from weakest to strongest.
enum class Weight {
  Note,      ///< Corrected, or of unknown age: it explains no fault.
  Software,  ///< An event that a faulty kernel causes.
  Hardware,  ///< A fault of the hardware.
  Located,   ///< One that was counted in the part where it happened.
};

/// From the least to the most that must be done.
enum class Repair { None, StopPeerTraffic, Reset, Reboot, Service };

/// What a finding indicates: how strongly, in which part of the GPU, and the repair that it needs.
struct Sign {
  Weight weight = Weight::Note;
  ErrorType type = ErrorType::Other;
  Repair repair = Repair::None;
};

/// One observation from NVML, with its text for the report.
struct Finding {
  std::string subject;  ///< A later finding on the same subject replaces this one.
  std::string text;
  Sign sign;
};

/// All that NVML showed about one GPU, and what could not be read.
struct Evidence {
  /// The topics that could not be read for one reason.
  struct Gap {
    std::string reason;
    std::vector<std::string_view> topics;
  };

  bool hasReadNvml = false;
  std::vector<Finding> findings;
  std::vector<Gap> gaps;
  std::vector<std::uint64_t> retiredPages;  ///< Since the baseline.

  /// For a GPU of which nothing could be read.
  static Evidence none(const std::string& reason);

  /// Adds what has changed since `baseline`, and the repairs that wait.
  void addHealth(const Health& now, const std::optional<Health>& baseline);
  void addXid(nvml::Count xid, std::size_t times);
  /// `topic` must be a literal.
  void addGap(std::string_view topic, const std::string& reason);
  /// Adds a finding if a call's failure says something of the GPU itself.
  void addRefusal(nvml::Status status);
  /// Adds what an earlier look showed and this one does not, as when the GPU has since been lost.
  void keep(const Evidence& earlier);
};

}  // namespace skepu::detail
