#include "skepu/host/marks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "skepu/core/values.hpp"

namespace skepu::detail::host {
namespace {

constexpr std::size_t kWordBits = 64;
constexpr std::size_t kMarkedBlock = 4096;
constexpr std::size_t kWordsInBlock = kMarkedBlock / kWordBits;

std::uint64_t bitsOf(const bool* flags) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < kWordBits; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags + i, 8);
    bits |= eight * 0x0102040810204080 >> 56 << i;  // Gathers each byte's bit in the top byte.
  }
  return bits;
}

}  // namespace

Marks::Marks(const Team& team, std::size_t lo, std::size_t hi, Test test)
    : team_(team.forTasks()),
      lo_(lo),
      hi_(hi),
      blocks_(divideUp(hi - lo, kMarkedBlock)),
      memory_((blocks_ + 1) * sizeof(std::size_t) + blocks_ * kMarkedBlock / 8),
      before_(static_cast<std::size_t*>(memory_.data())),
      bits_(reinterpret_cast<std::uint64_t*>(before_ + blocks_ + 1)) {
  parallelFor(team_, 0, blocks_, [&](std::size_t block, std::size_t end) {
    std::array<bool, kStrip> passes;
    for (; block < end; ++block) {
      std::size_t marks = 0;
      for (std::size_t at = block * kMarkedBlock; at < (block + 1) * kMarkedBlock; at += kStrip) {
        const std::size_t count = std::min(kStrip, hi - std::min(lo + at, hi));
        if (count != kStrip) passes.fill(false);
        if (count != 0) test(lo + at, count, passes.data());
        for (std::size_t i = 0; i < kStrip; i += kWordBits) {
          marks += static_cast<std::size_t>(
              std::popcount(bits_[(at + i) / kWordBits] = bitsOf(passes.data() + i)));
        }
      }
      before_[block + 1] = marks;
    }
  });
  before_[0] = 0;
  for (std::size_t block = 0; block < blocks_; ++block) before_[block + 1] += before_[block];
}

std::size_t Marks::firstMarkAfter(std::size_t block) const {
  if (before_[block + 1] == size()) return hi_;
  const std::size_t* end =
      std::upper_bound(before_ + block + 1, before_ + blocks_, before_[block + 1]);
  std::size_t word = static_cast<std::size_t>(end - before_ - 1) * kWordsInBlock;
  while (bits_[word] == 0) ++word;
  return lo_ + word * kWordBits + static_cast<std::size_t>(std::countr_zero(bits_[word]));
}

void Marks::list(std::size_t block, Take take) const {
  if (before_[block] == before_[block + 1]) return;
  std::array<std::size_t, kMarkedBlock + 1> iterations;
  std::size_t count = 0;
  for (std::size_t word = block * kWordsInBlock; word < (block + 1) * kWordsInBlock; ++word) {
    for (std::uint64_t bits = bits_[word]; bits != 0; bits &= bits - 1) {
      iterations[count++] =
          lo_ + word * kWordBits + static_cast<std::size_t>(std::countr_zero(bits));
    }
  }
  iterations[count++] = firstMarkAfter(block);
  take(std::span(iterations).first(count), before_[block]);
}

void Marks::forEach(Take take) const {
  parallelFor(team_, 0, blocks_, [&](std::size_t block, std::size_t end) {
    for (; block < end; ++block) {
      list(block, [&](std::span<const std::size_t> iterations, std::size_t earlier) {
        take(iterations.first(iterations.size() - 1), earlier);
      });
    }
  });
}

void Marks::forEachRun(Take take, Take takeLong) const {
  // A long run spans many blocks, so only the last run of a block can be long, and the next block
  // then has no mark.
  const std::size_t longest = std::max((hi_ - lo_) / (8 * team_.threads), 16 * kMarkedBlock);
  const auto endsLong = [&](std::span<const std::size_t> bounds) {
    return bounds.back() - bounds[bounds.size() - 2] > longest;
  };
  parallelFor(team_, 0, blocks_, [&](std::size_t block, std::size_t end) {
    for (; block < end; ++block) {
      list(block, [&](std::span<const std::size_t> bounds, std::size_t earlier) {
        take(bounds.first(bounds.size() - (endsLong(bounds) ? 1 : 0)), earlier);
      });
    }
  });
  const std::size_t blocksInLong = longest / kMarkedBlock - 1;
  for (std::size_t block = 0; block + blocksInLong < blocks_; ++block) {
    if (before_[block + 1] != before_[block + blocksInLong]) continue;
    list(block, [&](std::span<const std::size_t> bounds, std::size_t earlier) {
      if (endsLong(bounds)) takeLong(bounds.last(2), earlier + bounds.size() - 2);
    });
  }
}

}  // namespace skepu::detail::host
