#include "skepu/runtime/threads.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>

#ifdef SKEPU_OPENMP
#include <omp.h>
#endif

#include "runtime/float_mode.hpp"
#include "runtime/fork.hpp"
#include "runtime/inside_call.hpp"
#include "runtime/job_limits.hpp"
#include "runtime/loop_watch.hpp"
#include "skepu/core/values.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail {

#ifdef SKEPU_OPENMP
namespace {

/// Schedules the iterations [0, count) among the threads of one parallel region.
class Dealer {
 public:
  Dealer(const Team& team, std::size_t count) : team_(team), count_(count) {
    if (!team.helpsOut) return;
    try {
      cursors_ = reinterpret_cast<Cursor*>(scratch_.emplace(team.threads * sizeof(Cursor)).data());
      std::uninitialized_default_construct_n(cursors_, team.threads);
    } catch (const std::bad_alloc&) {
      // Do without work stealing. Callers rely on a loop to fail only if its body does.
    }
  }

  template <class Body>
  void work(std::size_t thread, std::size_t threads, const Body& body) {
    if (team_.scheduling != Backend::Scheduling::Static) return takeAsNeeded(threads, body);
    if (team_.chunk == 0) return takeBlock(thread, threads, body);
    const std::size_t chunks = divideUp(count_, team_.chunk);
    for (std::size_t k = thread; k < chunks && k * team_.chunk < end_; k += threads) {
      body(k * team_.chunk, std::min(count_, (k + 1) * team_.chunk));
    }
  }

  /// Hands out no more pieces from `iteration` on. False if that was so already.
  bool stopAt(std::size_t iteration) {
    if (iteration >= end_) return false;
    end_ = iteration;
    return true;
  }

 private:
  /// The next piece of a thread's block. The first piece is always its owner's.
  struct alignas(kCacheLine) Cursor {
    std::atomic<std::size_t> piece = 1;
  };

  /// A thread gets the same block in every call, which keeps its data in its own cache and memory.
  /// But on a shared machine one slow core would hold up the rest, by up to 40 % as measured, so
  /// long work goes in pieces that the quick threads can take over.
  template <class Body>
  void takeBlock(std::size_t thread, std::size_t threads, const Body& body) {
    const std::size_t pieces = cursors_ != nullptr ? 32 : 1;
    // Long ranges are cut at multiples of 64 iterations, so that no two threads write one cache
    // line.
    const std::size_t unit = count_ >= 4096 * threads ? 64 : 1;
    const std::size_t units = divideUp(count_, unit);
    const auto run = [&](std::size_t owner, std::size_t piece) {
      const std::size_t first = units / threads * owner + std::min(owner, units % threads);
      const std::size_t size = units / threads + (owner < units % threads ? 1 : 0);
      const std::size_t lo = (first + divideUp(size * piece, pieces)) * unit;
      const std::size_t hi =
          std::min(count_, (first + divideUp(size * (piece + 1), pieces)) * unit);
      if (lo < hi && lo < end_) body(lo, hi);
    };
    run(thread, 0);
    for (std::size_t turn = 0; cursors_ != nullptr && turn < threads; ++turn) {
      const std::size_t owner = (thread + turn) % threads;
      std::atomic<std::size_t>& next = cursors_[owner].piece;
      while (next < pieces) {
        if (const std::size_t piece = next++; piece < pieces) run(owner, piece);
      }
    }
  }

  template <class Body>
  void takeAsNeeded(std::size_t threads, const Body& body) {
    const std::size_t least = team_.chunk != 0 ? team_.chunk : divideUp(count_, 64 * threads);
    const bool shrinking = team_.scheduling != Backend::Scheduling::Dynamic;
    for (std::size_t lo = next_; lo < end_;) {
      const std::size_t left = count_ - lo;
      const std::size_t size =
          std::min(left, std::max(least, shrinking ? left / (2 * threads) : 0));
      if (next_.compare_exchange_weak(lo, lo + size)) {
        body(lo, lo + size);
        lo = next_;
      }
    }
  }

  const Team& team_;
  std::size_t count_;
  std::optional<HostScratch> scratch_;
  Cursor* cursors_ = nullptr;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> end_ = count_;
};

}  // namespace

std::size_t defaultThreads() {
  if (hasLostThreads()) return 1;
  // OpenMP's own default is a thread for each core, whatever the quota. Any other number was
  // chosen.
  static const int unchosen = std::getenv("OMP_NUM_THREADS") == nullptr ? omp_get_num_procs() : 0;
  const int threads = omp_get_max_threads();
  return std::min(static_cast<std::size_t>(threads),
                  threads == unchosen ? jobLimits().cores : SIZE_MAX);
}

Team teamForBytes(std::size_t bytes) {
  constexpr std::size_t kBytesForAThread = 256 << 10;  // About ten times the cost of waking one.
  // All threads or one: libgomp ends and restarts threads whenever the size of the team changes.
  if (bytes < 2 * kBytesForAThread) return {};
  return {
      .threads = defaultThreads(), .isOpenMP = true, .helpsOut = bytes >= 32 * kBytesForAThread};
}

/// Out of line, so that a small call on one core does not pay for its stack frame.
[[gnu::noinline]] static void runOnTeam(const Team& team, std::size_t begin, std::size_t end,
                                        FunctionRef<void(std::size_t, std::size_t)> body) {
  Dealer dealer(team, end - begin);
  std::exception_ptr failure;
  const int threads = hasLostThreads() ? 1 : static_cast<int>(team.threads);
  FloatMode callersMode;
  getFloatMode(&callersMode);
#pragma omp parallel num_threads(threads)
  {
    const FloatModeScope mode(omp_get_thread_num() != 0 ? &callersMode : nullptr);
    omp_set_num_threads(threads);  // What omp_get_max_threads() tells a user function.
    const InsideCall inside;
    std::size_t piece = 0;
    // The team may be smaller than asked: in a nested region, or under a thread limit.
    const auto thread = static_cast<std::size_t>(omp_get_thread_num());
    const auto present = static_cast<std::size_t>(omp_get_num_threads());
    const auto work = [&] {
      runWithStack(team.stackBytes, [&] {
        dealer.work(thread, present, [&](std::size_t lo, std::size_t hi) {
          body(begin + (piece = lo), begin + hi);
        });
      });
    };
    try {
      thread == 0 && team.watch != nullptr
          ? team.watch->timeFirstThread(std::min(present, end - begin), work)
          : work();
    } catch (...) {
#pragma omp critical(skepuFailure)
      if (dealer.stopAt(piece)) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

#else

std::size_t defaultThreads() { return 1; }

Team teamForBytes(std::size_t) { return {}; }

static void runOnTeam(const Team& team, std::size_t begin, std::size_t end,
                      FunctionRef<void(std::size_t, std::size_t)> body) {
  runWithStack(team.stackBytes, [&] { body(begin, end); });
}

#endif

[[gnu::noinline]] static void runWatched(const Team& team, std::size_t begin, std::size_t end,
                                         FunctionRef<void(std::size_t, std::size_t)> body) {
  LoopWatch& watch = *team.watch;
  std::size_t rest = begin;
  runWithStack(team.stackBytes, [&] {
    rest += watch.runAlone(end - begin, LoopWatch::Pieces::Any,
                           [&](std::size_t lo, std::size_t hi) { body(begin + lo, begin + hi); });
  });
  if (rest != end && !watch.isAbandoned()) runOnTeam(watch.widened(team), rest, end, body);
}

void parallelFor(const Team& team, std::size_t begin, std::size_t end,
                 FunctionRef<void(std::size_t, std::size_t)> body) {
  if (begin >= end) return;
  if (team.isOpenMP) return runOnTeam(team, begin, end, body);
  if (team.watch != nullptr) return runWatched(team, begin, end, body);
  runWithStack(team.stackBytes, [&] { body(begin, end); });
}

}  // namespace skepu::detail
