// Rounds: cuts a loop of time steps into rounds, by the times of its own.
#pragma once

#include <cstddef>

#include "skepu/exec/call/call.hpp"
#include "tune/depth_trials.hpp"

namespace skepu::detail {

/// The rounds of one loop. What is measured is kept for later loops of the same place in the source
/// and of a like size, apart for one core, threads and devices. All ranks choose alike.
class Rounds {
 public:
  /// `deepest` is the most steps that this rank can take in a round of `call`.
  Rounds(const Call& call, int deepest);

  /// Calls `run` with the depth of the next round, and returns that.
  int runNext(std::size_t stepsLeft, FunctionRef<void(int depth)> run);

  /// The most steps that every rank can take.
  int deepest() const { return deepest_; }
  /// The depth that has proved quickest, or 0 while some are untried.
  int settledDepth() const;

 private:
  struct Measured;

  void notePlace();

  const Settings& settings_;
  int deepest_;
  Measured* measured_ = nullptr;  // Null if there is nothing to choose, or no clock.
  std::size_t place_ = 0, rounds_ = 0;
};

}  // namespace skepu::detail
