// Timing the library beside a peer, under Google Benchmark.
#pragma once

#include <functional>
#include <string>

namespace bench {

struct Contest {
  std::function<void()> ours;
  std::function<void()> peer;
  /// Whether the results are right. It is asked after one batch of each, before any timing.
  std::function<bool()> check;
  /// Calls in each timed batch.
  int batch = 1;
  /// Ends each batch, inside the timing.
  std::function<void()> finish = [] {};
  /// Comes before each of our batches, outside the timing.
  std::function<void()> prepare = [] {};
};

/// Our time may be `ratio` times the peer's plus `slackUs`. A ratio of 0 means that none is set.
struct Target {
  double ratio = 0;
  double slackUs = 0;
};

/// Registers a benchmark that times batches of ours and of the peer in turn, so that both meet the
/// same state of the machine, and reports the medians. `setUp` runs only if it is selected.
void compare(const std::string& name, const std::string& peer, Target target,
             std::function<Contest()> setUp);

/// Registers a benchmark that reports a quantity other than time, in `unit`, beside its limit.
struct Measured {
  double value;
  double limit;
};
void measure(const std::string& name, const std::string& unit, std::function<Measured()> run);

/// Runs what the flags select, and prints a table. The exit status is 1 if a result was wrong.
int runAll(int argc, char** argv);

/// Whether `value` is within a relative `tolerance` of `expected`.
bool isNear(double value, double expected, double tolerance);

}  // namespace bench
