// Everything that a sweep has measured.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "contenders.hpp"
#include "machine.hpp"
#include "options.hpp"

namespace tool {

enum class Status { Measured, NotMeasured, Wrong };

/// So many calls of a loop count as its start.
inline constexpr std::size_t kFirstCalls = 100;

/// One contender, in one situation, at one size.
struct Result {
  Situation situation{};
  std::size_t size = 0;
  Contender contender{};
  Status status = Status::NotMeasured;
  double seconds = 0;  ///< For a call: the lower quartile of the batches.
  double fastest = 0;  ///< For a call of the fastest batch.
  double slowest = 0;
  double firstCalls = 0;  ///< For the first `kFirstCalls` together, with their transfers.
  std::string ranOn;      ///< Where the last call ran.
  std::string note;       ///< Why there is no time.

  bool isMeasured() const { return status == Status::Measured; }
};

struct WorkloadReport {
  Workload workload;
  std::optional<double> tuningSeconds, hybridTuningSeconds;
  std::vector<Result> results;  ///< By rising size; one for every combination in the options.

  /// Null for a combination that was not asked for.
  const Result* find(Situation situation, std::size_t size, Contender contender) const {
    for (const Result& result : results) {
      if (result.situation == situation && result.size == size && result.contender == contender) {
        return &result;
      }
    }
    return nullptr;
  }
};

/// The speed of a plain copy.
struct Peak {
  Contender contender{};
  std::size_t size = 0;
  double bytesPerSecond = 0;  ///< Read and written.
};

struct Report {
  Options options;
  Machine machine;
  std::vector<Peak> peaks;
  std::vector<WorkloadReport> workloads;
  double seconds = 0;  ///< For the whole sweep.
};

inline const char* nameOf(Status status) {
  return status == Status::Measured ? "measured"
         : status == Status::Wrong  ? "wrong"
                                    : "not measured";
}

}  // namespace tool
