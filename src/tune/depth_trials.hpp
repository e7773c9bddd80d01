// Choosing how many time steps one pass over memory takes, as a pure function of recorded times.
#pragma once

#include <cstddef>

#include "runtime/fixed_list.hpp"

namespace skepu::detail {

/// A *round* is one pass, and its *depth* is its number of steps. A deep round saves memory traffic
/// and messages, but computes its halos twice, so it loses where the function is costly. This
/// times a few rounds at each of up to three depths, and then keeps to the quickest.
class DepthTrials {
 public:
  struct Round {
    int depth;
    bool isTimed;
  };

  /// With `hasMiddle`, a quarter of `deepest` is tried too.
  DepthTrials(int deepest, bool hasMiddle);

  /// The next round of a loop that has some steps left.
  Round next(std::size_t stepsLeft);
  /// Records the time of a round that was to be timed.
  void add(int depth, double time);
  /// The depth with the least time for a step so far.
  int quickest() const { return quickestUpTo(deepest().steps).steps; }
  bool hasTriedAll() const { return deepest().samplesLeft == 0; }

 private:
  struct Depth {
    int steps;
    int samplesLeft;
    double time;  ///< The least of a round.

    double perStep() const { return time / steps; }
  };

  const Depth& deepest() const { return depths_[depths_.size() - 1]; }
  void restart();
  Round choose(std::size_t stepsLeft) const;
  const Depth& quickestUpTo(std::size_t steps) const;

  FixedList<Depth, 3> depths_;  // In ascending order.
  std::ptrdiff_t stepsToRestart_ = 0;
};

}  // namespace skepu::detail
