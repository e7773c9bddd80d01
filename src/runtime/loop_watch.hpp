// LoopWatch: times the host loops of one call for `Auto`, and ends a wrong guess early.
#pragma once

#include <cstddef>

#include "runtime/clock.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {

/// A team that has a watch and several threads reports how long its first thread was busy. One with
/// a single thread runs each loop in timed pieces. If the rest would take long, the loop *widens*:
/// more threads compute the rest. Only the calling thread uses a watch. Times are microseconds.
class LoopWatch {
 public:
  /// A back end on which the whole call could start over.
  class Rival {
   public:
    /// Whether it would finish before the threads, if one core needs these times.
    virtual bool isQuicker(double timeSoFar, double timeLeft) const = 0;
    /// Asked once that is certain. If true, the loop ends unfinished.
    virtual bool takesOver() = 0;

   protected:
    ~Rival() = default;
  };

  /// How a loop may be cut. Each piece of a fold must be a subtree: a power of two long, at a
  /// multiple of its length.
  enum class Pieces { Any, Subtrees };

  explicit LoopWatch(Clock clock) : clock_(clock) {}

  /// A loop widens to `team` if one core would need more than `leastTime` for the rest. `rival` may
  /// be null.
  void allowWidening(const Team& team, double leastTime, Rival* rival);

  /// For a call that is likely to be short. Its loops then have a few long pieces, since short ones
  /// would not fill the vectors, and would make one core seem slow.
  void expectShortCall() { isLikelyShort_ = true; }

  /// Calls `body(lo, hi)` on the first of `count` iterations, until the loop ends, widens or is
  /// abandoned. Returns the iterations that are done.
  std::size_t runAlone(std::size_t count, Pieces pieces,
                       FunctionRef<void(std::size_t, std::size_t)> body);
  /// The team for the rest of a loop that `alone` has begun.
  Team widened(const Team& alone) const;

  /// Runs the first thread's part of a loop that `threads` share.
  void timeFirstThread(std::size_t threads, FunctionRef<void()> part);

  bool hasWidened() const { return hasWidened_; }
  bool isAbandoned() const { return isAbandoned_; }
  /// The first thread's time in shared loops, or `otherwise` if there were none.
  double firstThreadTimeOr(double otherwise) const { return hasShared_ ? firstThread_ : otherwise; }
  /// What one core would have needed for all the loops, to their ends.
  double oneCoreTime() const { return oneCore_; }

 private:
  class Progress;

  void review(const Progress& progress);

  Clock clock_;
  Team wider_;
  double leastTimeToWiden_ = 0, firstThread_ = 0, oneCore_ = 0;
  Rival* rival_ = nullptr;
  bool isLikelyShort_ = false, hasShared_ = false, hasWidened_ = false, isAbandoned_ = false;
};

}  // namespace skepu::detail
