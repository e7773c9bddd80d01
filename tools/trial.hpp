// Timing one instance once: fresh operands, a warm-up, and some batches of calls.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "contenders.hpp"
#include "report.hpp"
#include "skepu/device/stopwatch.hpp"
#include "workload.hpp"

namespace tool {

using skepu::detail::HostTimer;

enum class Side { Host, Device };

/// The back end that writes inputs on that side.
skepu::BackendSpec writerOn(Side side);

struct Trial {
  Situation situation = Situation::Resident;
  Side start = Side::Host;  ///< Where the inputs are before the first call.
  /// Whether the instance is `Auto`, which is timed from its tenth call on.
  bool learns = false;
  bool checked = true;
  /// For `Auto`, whose first calls say little: the time of the best fixed back end, or 0.
  double expectedSeconds = 0;
};

struct Timing {
  std::vector<double> secondsPerCall;  ///< One for each batch.
  double firstCalls = 0;               ///< The seconds of the first `kFirstCalls` together.
  std::string ranOn;
  std::string fault;
};

/// The operands are made here, since `Auto` remembers in them what earlier loops did.
Timing runTrial(const Workload& workload, const Instance& instance, std::size_t size,
                const Trial& trial);

/// On a shared machine a core is often slow for many batches on end, which would move a median.
double lowerQuartile(std::vector<double> values);

}  // namespace tool
