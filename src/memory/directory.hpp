// How an array's elements are distributed among MPI ranks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "memory/interval_set.hpp"
#include "skepu/core/function_ref.hpp"

namespace skepu::detail {

/// The first of `count` items that an even split gives to `rank`. Rank 0 always gets some.
/// Boundaries are multiples of a power of two, so that a partition is a few whole subtrees of a
/// fold.
std::size_t evenCut(std::size_t count, std::size_t rank, std::size_t ranks);

/// Which ranks hold the current values of an array's elements. Every rank keeps the same directory,
/// so each can tell what to send and what to expect without asking.
///
/// The rank that wrote an element last is its *home*, and sends it to those that need it. An
/// element with no home is held by all.
class Directory {
 public:
  explicit Directory(std::size_t size) : size_(size) {}

  /// Whether some rank lacks some element.
  bool isSharedOut() const { return isSharedOut_; }
  std::uint64_t digest() const { return digest_; }

  // These two require `isSharedOut()`.
  const IntervalSet& heldBy(std::size_t rank) const { return ranks_[rank].held; }
  const IntervalSet& homeOf(std::size_t rank) const { return ranks_[rank].home; }

  /// Calls `visit` on the runs of `range` that this rank holds, or that it does not.
  void forEachHeld(Interval range, FunctionRef<void(Interval)> visit) const;
  void forEachElsewhere(Interval range, FunctionRef<void(Interval)> visit) const;

  /// Each rank has written `writtenBy(rank)`, and no two the same element.
  void noteWritten(FunctionRef<Interval(std::size_t rank)> writtenBy);
  void noteWrittenByAll(Interval range);
  /// Records that `rank` has received `range`. Call `settle` after the last of these.
  void noteCopy(std::size_t rank, Interval range) { ranks_[rank].held.add(range); }
  void settle();

  /// Takes what `other` says of the first `count` elements. All ranks hold the rest.
  void copyFrom(const Directory& other, std::size_t count);

 private:
  /// The elements that one rank holds, and those of which it is the home.
  struct OfRank {
    IntervalSet held, home;
  };

  void shareOut();

  std::size_t size_;
  bool isSharedOut_ = false;
  std::uint64_t digest_ = 0;
  std::vector<OfRank> ranks_;
  IntervalSet written_;  // Kept, so that a warm call allocates nothing.
};

}  // namespace skepu::detail
