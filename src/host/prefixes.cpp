#include "skepu/host/prefixes.hpp"

#include <bit>
#include <cstring>

namespace skepu::detail::host {

namespace {

/// The bytes of a stack for `length` steps if they exceed `room`, and else 0.
std::size_t spilledBytes(std::size_t length, std::size_t valueSize, std::size_t room) {
  const std::size_t bytes = 2 * static_cast<std::size_t>(std::bit_width(length)) * valueSize;
  return bytes > room ? bytes : 0;
}

}  // namespace

Prefixes::Prefixes(const Combiner& combiner, const ScanBlock& whole)
    : combiner_(combiner),
      whole_(whole),
      spill_(spilledBytes(whole.length, combiner.valueSize, sizeof(room_))),
      stack_(spill_.data() != nullptr ? spill_.data() : room_) {}

std::byte* Prefixes::foldAt(int depth) const {
  return stack_ + 2 * static_cast<std::size_t>(depth) * combiner_.valueSize;
}

void Prefixes::advance(std::size_t length, void* value) {
  if (!std::has_single_bit(length)) return;
  const std::size_t size = combiner_.valueSize;
  int depth = std::popcount(done_);
  std::memcpy(foldAt(depth), value, size);
  done_ += length;
  for (; depth >= std::popcount(done_); --depth)
    combiner_.combine(foldAt(depth - 1), foldAt(depth));

  const void* before = depth > 0 ? prefixAt(depth - 1) : whole_.before;
  if (done_ == whole_.length && whole_.last != nullptr) {
    std::memcpy(prefixAt(depth), whole_.last, size);
  } else {
    std::memcpy(prefixAt(depth), before != nullptr ? before : foldAt(depth), size);
    if (before != nullptr) combiner_.combine(prefixAt(depth), foldAt(depth));
  }
  std::memcpy(value, prefixAt(depth), size);
}

ScanBlock Prefixes::blockOf(std::size_t begin, std::size_t length, const void* value) const {
  const void* previous =
      static_cast<const std::byte*>(value) - (begin == whole_.begin ? 0 : combiner_.valueSize);
  return {begin, length, begin == whole_.begin ? whole_.before : previous,
          std::has_single_bit(length) ? value : nullptr};
}

void scanInParallel(const Team& team, const ScanBlock& block, const Combiner& combiner,
                    FunctionRef<void(std::size_t, std::size_t, void*)> foldPart,
                    FunctionRef<void(const ScanBlock&)> scanPart) {
  if (team.threads == 1) {
    return parallelFor(team, 0, 1, [&](std::size_t, std::size_t) { scanPart(block); });
  }
  // Parts are subtrees. They go in rounds, in which each thread folds a few and then scans the
  // same, while its cache still has them. So the input is read from memory once.
  constexpr std::size_t kPartsForAThread = 8;
  constexpr std::size_t kMostPartBytes = 64 << 10;
  const std::size_t partsInRound = kPartsForAThread * team.threads;
  const std::size_t partLength =
      floorPowerOfTwo(smaller(block.length / partsInRound, kMostPartBytes / combiner.valueSize));
  const std::size_t parts = divideUp(block.length, partLength);
  const std::size_t rounds = larger<std::size_t>(parts / partsInRound, 1);
  const HostScratch values(parts * combiner.valueSize);
  Prefixes prefixes(combiner, block);
  const Team threads = team.forTasks();
  for (std::size_t round = 0; round < rounds; ++round) {
    const auto forEachPart = [&](const Team& takers, const auto& visit) {
      const std::size_t last = round + 1 == rounds ? parts : (round + 1) * partsInRound;
      parallelFor(takers, round * partsInRound, last, [&](std::size_t part, std::size_t end) {
        for (; part < end; ++part) {
          const std::size_t offset = part * partLength;
          visit(block.begin + offset, smaller(partLength, block.length - offset),
                values.data() + part * combiner.valueSize);
        }
      });
    };
    forEachPart(threads, foldPart);
    forEachPart(Team{}, [&](std::size_t, std::size_t length, void* value) {
      prefixes.advance(length, value);
    });
    forEachPart(threads, [&](std::size_t begin, std::size_t length, const void* value) {
      scanPart(prefixes.blockOf(begin, length, value));
    });
  }
}

}  // namespace skepu::detail::host
