// Abandoning a call that has begun on one core, so that a GPU computes all of it.
//
// The host cannot hand a GPU just the rest, since `std::exp` differs between them. So the first
// iterations run twice, and that is allowed only where nobody could tell.
#pragma once

#include "exec/select/automatic.hpp"
#include "runtime/loop_watch.hpp"
#include "tune/decide.hpp"

namespace skepu::detail {

/// Whether the call can reach a real GPU, and changes nothing but outputs that it does not read.
/// What it prints shows only as it runs.
bool mayStartOver(const Call& call);

/// A GPU as the rival of the host's loops. It must be made before they begin, and flushes `stdout`.
/// It refers to its arguments.
class GpuRival final : public LoopWatch::Rival {
 public:
  GpuRival(const AutoRequest& request, const Load& load, const Bus& bus);

  bool isQuicker(double timeSoFar, double timeLeft) const override;
  bool takesOver() override;

 private:
  const AutoRequest& request_;
  const Load& load_;
  const Bus& bus_;
  std::size_t mark_;
};

}  // namespace skepu::detail
