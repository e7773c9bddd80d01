#include "runtime/loop_watch.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "skepu/core/tree.hpp"

namespace skepu::detail {
namespace {

/// What must have been seen before the pieces predict the rest. Page faults or another process can
/// lengthen any one piece, and cold code the first two. So the quickest of the last few counts,
/// unless a piece has taken so long that nothing else explains it.
struct Evidence {
  std::size_t pieces;
  double ofLastPiece, ofAnyPiece;
};

constexpr Evidence kToWiden{2, 20, 5e3}, kToStartOver{3, 500, 50e3};

}  // namespace

/// The last pieces of a loop.
class LoopWatch::Progress {
 public:
  void add(double time, std::size_t iterations, std::size_t left) {
    rates_ = {time / static_cast<double>(iterations), rates_[0], rates_[1]};
    lastTime_ = time;
    left_ = static_cast<double>(left);
    ++pieces_;
  }

  /// 0 until there is that evidence.
  double timeLeftBy(const Evidence& evidence) const {
    const bool isConfirmed = pieces_ >= evidence.pieces && lastTime_ >= evidence.ofLastPiece;
    if (!isConfirmed && lastTime_ < evidence.ofAnyPiece) return 0;
    return left_ *
           *std::min_element(rates_.begin(), rates_.begin() + std::min(pieces_, evidence.pieces));
  }

 private:
  std::array<double, 3> rates_{};  // The latest first.
  double lastTime_ = 0, left_ = 0;
  std::size_t pieces_ = 0;
};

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
  const std::size_t sixteenth = std::max<std::size_t>(count / 16, isLikelyShort_ ? 64 : 1);
  const std::size_t longest = isLikelyShort_ ? 8 * std::bit_floor(sixteenth) : sixteenth;
  const TimerRun run(clock_);
  std::size_t done = 0;
  double elapsed = 0;
  Progress progress;
  for (std::size_t length = isLikelyShort_ ? std::bit_floor(sixteenth) : 1;
       done < count && !hasWidened_ && !isAbandoned_;) {
    length = std::min(length, count - done);
    body(done, done + length);
    done += length;
    const double time = std::max(run.microseconds() - elapsed, 0.0);
    elapsed += time;
    oneCore_ += time;
    progress.add(time, length, count - done);
    review(progress);
    if (pieces == Pieces::Subtrees) {
      length = std::min(alignedLength(done), std::bit_floor(longest));
    } else if (time < kToStartOver.ofLastPiece) {
      length = std::min(4 * length, longest);
    }
  }
  return done;
}

void LoopWatch::review(const Progress& progress) {
  const double timeLeft = progress.timeLeftBy(kToWiden);
  if (timeLeft <= leastTimeToWiden_) return;
  if (rival_ != nullptr && rival_->isQuicker(oneCore_, timeLeft)) {
    if (!rival_->isQuicker(oneCore_, progress.timeLeftBy(kToStartOver))) return;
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
