#include "skepu/host/fold.hpp"

#include <bit>
#include <cstring>

#include "runtime/loop_watch.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {
namespace {

/// A fold, cut up for threads. Chunks are a power of two long, so each is a subtree. With at least
/// 32 for each thread, no thread has much more work than another, whatever their number.
class Chunks {
 public:
  Chunks(std::size_t length, std::size_t threads, const Combiner& combiner)
      : combiner_(combiner),
        length_(length),
        chunkLength_(floorPowerOfTwo(length / (32 * threads))),
        count_(divideUp(length, chunkLength_)),
        scratch_(count_ * (combiner.valueSize + 1)) {}

  std::size_t count() const { return count_; }

  /// Folds the chunks [first, end) as few subtrees, since short ones would not fill the vectors.
  template <class FoldSubtree>
  void fold(std::size_t first, std::size_t end, const FoldSubtree& foldSubtree) {
    while (first < end) {
      const int height = std::countr_zero(first | std::bit_floor(end - first));
      const std::size_t offset = first * chunkLength_;
      foldSubtree(offset, smaller(chunkLength_ << height, length_ - offset), valueAt(first));
      heightAt(first) = static_cast<std::byte>(height);
      first += std::size_t{1} << height;
    }
  }

  void joinInto(void* result) {
    join(0, std::countr_zero(std::bit_ceil(count_)));
    std::memcpy(result, valueAt(0), combiner_.valueSize);
  }

 private:
  // Of the subtree that begins with a chunk. The other chunks have neither.
  std::byte* valueAt(std::size_t chunk) { return scratch_.data() + chunk * combiner_.valueSize; }
  std::byte& heightAt(std::size_t chunk) { return valueAt(count_)[chunk]; }

  void join(std::size_t first, int height) {
    for (int done = static_cast<int>(heightAt(first)); done < height; ++done) {
      const std::size_t sibling = first + (std::size_t{1} << done);
      if (sibling >= count_) return;
      join(sibling, done);
      combiner_.combine(valueAt(first), valueAt(sibling));
    }
  }

  const Combiner& combiner_;
  std::size_t length_, chunkLength_, count_;
  HostScratch scratch_;
};

/// Folds one subtree after another, so that it can take more threads after any of them. It keeps a
/// value for each set bit in the number of iterations that are done.
[[gnu::noinline]] void foldWatched(const Team& team, std::size_t begin, std::size_t length,
                                   const Combiner& combiner,
                                   FunctionRef<void(std::size_t, std::size_t, void*)> foldSubtree,
                                   void* result) {
  LoopWatch& watch = *team.watch;
  const HostScratch later(static_cast<std::size_t>(std::bit_width(length)) * combiner.valueSize);
  const auto valueAt = [&](std::size_t depth) {
    return depth == 0 ? result : later.data() + (depth - 1) * combiner.valueSize;
  };
  std::size_t values = 0;
  const auto add = [&](const Team& workers, std::size_t lo, std::size_t hi) {
    foldInParallel(workers, begin + lo, hi - lo, combiner, foldSubtree, valueAt(values++));
    const auto kept = static_cast<std::size_t>(hi == length ? 1 : std::popcount(hi));
    for (; values > kept; --values) combiner.combine(valueAt(values - 2), valueAt(values - 1));
  };
  std::size_t done = watch.runAlone(
      length, LoopWatch::Pieces::Subtrees,
      [&](std::size_t lo, std::size_t hi) { add(Team{}.withStack(team.stackBytes), lo, hi); });
  if (done == 0) return add(watch.widened(team), 0, length);  // An earlier loop has widened.
  FoldRange{done, length, length}.forEachSubtree([&](std::size_t first, std::size_t count) {
    if (!watch.isAbandoned()) add(watch.widened(team), first, first + count);
  });
}

}  // namespace

void foldInParallel(const Team& team, std::size_t begin, std::size_t length,
                    const Combiner& combiner,
                    FunctionRef<void(std::size_t, std::size_t, void*)> foldSubtree, void* result) {
  if (!team.isOpenMP) {
    if (team.watch != nullptr)
      return foldWatched(team, begin, length, combiner, foldSubtree, result);
    return runWithStack(team.stackBytes, [&] { foldSubtree(begin, length, result); });
  }

  Chunks chunks(length, team.threads, combiner);
  parallelFor(team.forTasks(), 0, chunks.count(), [&](std::size_t first, std::size_t end) {
    chunks.fold(first, end, [&](std::size_t offset, std::size_t count, void* value) {
      foldSubtree(begin + offset, count, value);
    });
  });
  chunks.joinInto(result);
}

}  // namespace skepu::detail::host
