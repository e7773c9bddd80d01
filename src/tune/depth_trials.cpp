#include "tune/depth_trials.hpp"

#include <algorithm>
#include <cmath>

namespace skepu::detail {

DepthTrials::DepthTrials(int deepest, bool hasMiddle) {
  depths_.push({1, 0, 0});
  if (hasMiddle && deepest / 4 > 1) depths_.push({deepest / 4, 0, 0});
  depths_.push({deepest, 0, 0});
  restart();
}

void DepthTrials::restart() {
  // The function's cost may change, and a sample may have been disturbed.
  constexpr std::ptrdiff_t kDeepRoundsBetweenTrials = 256;
  stepsToRestart_ = kDeepRoundsBetweenTrials * depths_.back().steps;
  // The first round of a depth may load a kernel. Those of a loop also move data and fault pages.
  for (Depth& depth : depths_) depth = {depth.steps, depth.steps == 1 ? 3 : 2, HUGE_VAL};
}

const DepthTrials::Depth& DepthTrials::quickestUpTo(std::size_t steps) const {
  const Depth* best = depths_.begin();
  for (const Depth& depth : depths_) {
    if (static_cast<std::size_t>(depth.steps) <= steps && depth.perStep() < best->perStep())
      best = &depth;
  }
  return *best;
}

DepthTrials::Round DepthTrials::next(std::size_t stepsLeft) {
  if (stepsToRestart_ <= 0) restart();
  const Round round = choose(stepsLeft);
  stepsToRestart_ -= round.depth;
  return round;
}

DepthTrials::Round DepthTrials::choose(std::size_t stepsLeft) const {
  for (const Depth& depth : depths_) {
    if (depth.samplesLeft != 0 && static_cast<std::size_t>(depth.steps) <= stepsLeft)
      return {depth.steps, true};
  }
  // A GPU takes up to twice as long for a part of its deepest round as for all of it.
  const Depth& best = quickestUpTo(stepsLeft);
  const Depth& deepest = this->deepest();
  const bool takesAllTheRest = stepsLeft < static_cast<std::size_t>(deepest.steps) &&
                               2 * deepest.time < best.perStep() * static_cast<double>(stepsLeft);
  return {takesAllTheRest ? static_cast<int>(stepsLeft) : best.steps, false};
}

void DepthTrials::add(int depth, double time) {
  Depth& timed = *std::ranges::find(depths_, depth, &Depth::steps);
  timed.time = std::min(timed.time, time);
  timed.samplesLeft = std::max(timed.samplesLeft - 1, 0);
}

}  // namespace skepu::detail
