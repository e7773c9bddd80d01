// Dividing a range evenly among a team's threads.
#pragma once

#include <algorithm>
#include <cstddef>

#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// The range [0, size) in blocks of equal length: one for each thread, unless they would be shorter
/// than `least`.
class EvenBlocks {
 public:
  EvenBlocks(const Team& team, std::size_t size, std::size_t least)
      : size_(size),
        count_(std::clamp<std::size_t>(size / least, 1, team.threads)),
        team_(count_ > 1 ? team.forTasks() : Team{}.withStack(team.stackBytes)) {}

  std::size_t count() const { return count_; }
  /// The start of a block, or `size` for any block past the last.
  std::size_t begin(std::size_t block) const {
    return block >= count_ ? size_ : size_ / count_ * block + std::min(block, size_ % count_);
  }

  /// Calls `visit(block, lo, hi)` on each, in parallel.
  template <class Visit>
  void forEach(const Visit& visit) const {
    parallelFor(team_, 0, count_, [&](std::size_t block, std::size_t end) {
      for (; block < end; ++block) visit(block, begin(block), begin(block + 1));
    });
  }

 private:
  std::size_t size_, count_;
  Team team_;
};

}  // namespace skepu::detail::host
