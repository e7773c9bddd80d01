// The part of the host's scan that needs no types.
#pragma once

#include <cstddef>

#include "skepu/core/scan_order.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/host/loop.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// Turns the folds of neighbouring subtrees into the prefixes at their ends.
class Prefixes {
 public:
  /// For subtrees that make up `whole`, in order.
  Prefixes(const Combiner& combiner, const ScanBlock& whole);

  /// Replaces `value`, the fold of the next `length` steps, with the prefix at their end. That is
  /// left alone for a ragged last subtree, which needs none.
  void advance(std::size_t length, void* value);

  /// The block of a subtree whose value has been advanced, and lies in an array after those of the
  /// earlier ones.
  ScanBlock blockOf(std::size_t begin, std::size_t length, const void* value) const;

 private:
  /// For each bit of `done_`, that subtree's fold and the prefix at its end.
  std::byte* foldAt(int depth) const;
  std::byte* prefixAt(int depth) const { return foldAt(depth) + combiner_.valueSize; }

  // Each thread makes one of these for each of its parts, so only large values go to the pool.
  alignas(kMaxAlignment) std::byte room_[4096];
  Combiner combiner_;
  ScanBlock whole_;
  HostScratch spill_;
  std::byte* stack_;
  std::size_t done_ = 0;
};

/// Takes a subtree's beginning and length, and constructs its fold at the address.
using FoldPart = Loop<void(std::size_t, std::size_t, void*)>;
using ScanPart = Loop<void(const ScanBlock&)>;

/// Has the team fold subtrees of `block`, and then scan each.
void scanInParallel(const Team& team, const ScanBlock& block, const Combiner& combiner,
                    FoldPart foldPart, ScanPart scanPart);

}  // namespace skepu::detail::host
