// A device reads a line that is in a core's private cache at half the speed of the bus. Several
// threads copy fast enough for that to matter, so they leave the pinned buffer in the shared cache
// or in memory.
#include "device/staging_copy.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail {
namespace {

/// Moves lines to the shared cache. Processors that lack the instruction ignore it.
void demote([[maybe_unused]] const std::byte* first, [[maybe_unused]] std::size_t bytes) {
#ifdef __x86_64__
  for (std::size_t line = 0; line < bytes; line += kCacheLine) {
    asm volatile("cldemote %0" : : "m"(first[line]));
  }
#endif
}

/// Whether what a core copies would still be in its own cache after so many bytes of copying.
bool staysInOwnCache([[maybe_unused]] std::size_t bytes) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const auto size = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L));
  return bytes < size / 4 * 3;  // The source takes cache space too.
#else
  return false;
#endif
}

/// How the bytes of a run are copied: with non-temporal stores, and with `demote` on the source.
struct Manner {
  bool streams, demotesSource;
};

/// Copies the bytes [lo, hi) of a run in strips, and prefetches a later strip with each.
void copyPart(std::byte* to, const std::byte* from, std::size_t lo, std::size_t hi, std::size_t run,
              Manner manner) {
  constexpr std::size_t kStrip = 2048, kAhead = 8192;
  if (!manner.streams && !manner.demotesSource)
    return void(std::memcpy(to + lo, from + lo, hi - lo));
  for (; lo < hi; lo += kStrip) {
    const std::size_t bytes = std::min(kStrip, hi - lo);
    for (std::size_t at = lo + kAhead; at < std::min(lo + kAhead + bytes, run); at += kCacheLine) {
      __builtin_prefetch(from + at, 0, 1);
    }
    manner.streams ? streamBytes(to + lo, from + lo, bytes)
                   : void(std::memcpy(to + lo, from + lo, bytes));
    if (manner.demotesSource) demote(from + lo, bytes);
  }
  if (manner.streams) finishStreaming();
}

void copyRuns(Team team, std::byte* to, std::size_t toPitch, const std::byte* from,
              std::size_t fromPitch, const Transfer& piece, Manner manner) {
  if (piece.runs > 1) {
    // A short run would be mostly the parts of cache lines.
    manner.streams = false;
    return parallelFor(team, 0, piece.runs, [&](std::size_t lo, std::size_t hi) {
      for (; lo < hi; ++lo)
        copyPart(to + lo * toPitch, from + lo * fromPitch, 0, piece.run, piece.run, manner);
    });
  }
  if (piece.bypassesCaches)
    team = {team.threads, Backend::Scheduling::Dynamic, 64 << 10, team.isOpenMP};
  parallelFor(team, 0, piece.run, [&](std::size_t lo, std::size_t hi) {
    copyPart(to, from, lo, hi, piece.run, manner);
  });
}

}  // namespace

void fillPinned(std::byte* pinned, const Transfer& piece, std::size_t buffers) {
  const Team team = teamForBytes(piece.span());
  const bool wouldStay = team.threads > 1 && staysInOwnCache(buffers * piece.span() / team.threads);
  copyRuns(team, pinned, piece.devicePitch, piece.host, piece.hostPitch, piece,
           {.streams = piece.bypassesCaches || wouldStay, .demotesSource = false});
}

void drainPinned(const std::byte* pinned, const Transfer& piece) {
  const Team team = teamForBytes(piece.span());
  copyRuns(team, piece.host, piece.hostPitch, pinned, piece.devicePitch, piece,
           {.streams = piece.bypassesCaches, .demotesSource = team.threads > 1});
}

}  // namespace skepu::detail
