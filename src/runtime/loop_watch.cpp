#include "runtime/loop_watch.hpp"

#include <algorithm>
#include <cmath>

namespace skepu::detail {
namespace {

/// How long a piece must have taken before it predicts the rest. A page fault or another process
/// can lengthen any one piece, so the first needs more than one which an earlier piece confirms.
struct Evidence {
  double ofFirst, ofLater;

  bool isGivenBy(double time, bool isFirst) const { return time >= (isFirst ? ofFirst : ofLater); }
};

constexpr Evidence kToWiden{5e3, 20}, kToStartOver{50e3, 500};

}  // namespace

void LoopWatch::allowWidening(const Team& team, double leastTime, Rival* rival) {
  wider_ = team.forTasks();
  wider_.helpsOut = true;
  wider_.watch = this;
  leastTimeToWiden_ = leastTime;
  rival_ = rival;
}

std::size_t LoopWatch::runAlone(std::size_t count, Pieces pieces,
                                FunctionRef<void(std::size_t, std::size_t)> body) {
  // The late iterations may be the slow ones, so no piece is a large part of the loop.
  const std::size_t longest = std::max<std::size_t>(count / 16, 1);
  const TimerRun run(clock_);
  std::size_t done = 0;
  double elapsed = 0;
  double lastRate = HUGE_VAL;
  for (std::size_t length = 1; done < count && !hasWidened_ && !isAbandoned_;) {
    length = std::min(length, count - done);
    body(done, done + length);
    done += length;
    const double time = std::max(run.microseconds() - elapsed, 0.0);
    elapsed += time;
    oneCore_ += time;
    const double rate = time / static_cast<double>(length);
    review(time, done == length, std::min(rate, lastRate) * static_cast<double>(count - done));
    lastRate = rate;
    if (pieces == Pieces::Doubling) {
      length = done;
    } else if (time < kToStartOver.ofLater) {
      length = std::min(4 * length, longest);
    }
  }
  return done;
}

void LoopWatch::review(double ofPiece, bool isFirst, double timeLeft) {
  if (!kToWiden.isGivenBy(ofPiece, isFirst) || timeLeft <= leastTimeToWiden_) return;
  if (rival_ != nullptr && rival_->isQuicker(oneCore_, timeLeft)) {
    if (!kToStartOver.isGivenBy(ofPiece, isFirst)) return;
    isAbandoned_ = rival_->takesOver();
    rival_ = nullptr;
  }
  if (isAbandoned_) oneCore_ += timeLeft;
  hasWidened_ = !isAbandoned_ && wider_.threads > 1;
}

Team LoopWatch::widened(const Team& alone) const { return wider_.withStack(alone.stackBytes); }

void LoopWatch::timeFirstThread(std::size_t threads, FunctionRef<void()> part) {
  const TimerRun run(clock_);
  part();
  const double time = run.microseconds();
  hasShared_ = true;
  firstThread_ += time;
  oneCore_ += time * static_cast<double>(threads);
}

}  // namespace skepu::detail
