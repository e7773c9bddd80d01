#include "skepu/host/fold.hpp"

#include <bit>
#include <cstring>

#include "runtime/loop_watch.hpp"
#include "skepu/runtime/host_memory.hpp"

namespace skepu::detail::host {
namespace {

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
  for (; done < length && !watch.isAbandoned(); done += done & -done)
    add(watch.widened(team), done, smaller(done + (done & -done), length));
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

  // Chunks are a power of two long, so each is a subtree. With at least 32 for each thread, no
  // thread has much more work than another, whatever their number.
  const std::size_t chunkLength = floorPowerOfTwo(length / (32 * team.threads));
  const std::size_t chunks = divideUp(length, chunkLength);
  const HostScratch values(chunks * combiner.valueSize);
  const auto valueOf = [&](std::size_t chunk) {
    return values.data() + chunk * combiner.valueSize;
  };

  parallelFor(team.forTasks(), 0, chunks, [&](std::size_t chunk, std::size_t end) {
    for (; chunk < end; ++chunk) {
      const std::size_t offset = chunk * chunkLength;
      foldSubtree(begin + offset, smaller(chunkLength, length - offset), valueOf(chunk));
    }
  });
  for (std::size_t gap = 1; gap < chunks; gap *= 2) {
    for (std::size_t chunk = 0; chunk + gap < chunks; chunk += 2 * gap) {
      combiner.combine(valueOf(chunk), valueOf(chunk + gap));
    }
  }
  std::memcpy(result, valueOf(0), combiner.valueSize);
}

}  // namespace skepu::detail::host
