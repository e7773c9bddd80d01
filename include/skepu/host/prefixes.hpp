// The part of the host's scan that needs no types.
#pragma once

#include <cstddef>

#include "skepu/core/function_ref.hpp"
#include "skepu/core/scan_order.hpp"
#include "skepu/core/tree.hpp"
#include "skepu/runtime/host_memory.hpp"
#include "skepu/runtime/threads.hpp"

namespace skepu::detail::host {

/// Turns the folds of neighbouring subtrees into the prefixes at their ends.
class Prefixes {
 public:
  /// For subtrees that make up `whole`, in order.
  Prefixes(const Combiner& combiner, const ScanBlock& whole);

  /// Replaces `value`, the fold of the next `length` iterations, with the prefix at their end. If
  /// `length` is no power of two, the subtree is the last, needs no such prefix, and `value` stays.
  void advance(std::size_t length, void* value);

  /// The block of a subtree whose value has been advanced, and lies in an array after those of the
  /// earlier ones.
  ScanBlock blockOf(std::size_t begin, std::size_t length, const void* value) const;

 private:
  /// For each bit of `done_`, that subtree's fold and the prefix at its end.
  std::byte* foldAt(int depth) const;
  std::byte* prefixAt(int depth) const { return foldAt(depth) + combiner_.valueSize; }

  // Each thread makes one Prefixes for each of its chunks, so the stack is kept here if it fits,
  // and only otherwise in `spill_`.
  alignas(kMaxAlignment) std::byte inline_[4096];
  Combiner combiner_;
  ScanBlock whole_;
  HostScratch spill_;
  std::byte* stack_;
  std::size_t done_ = 0;
};

/// Takes a subtree's beginning and length, and constructs its fold at the address.
using FoldSubtree = FunctionRef<void(std::size_t, std::size_t, void*)>;
using ScanSubtree = FunctionRef<void(const ScanBlock&)>;

/// Has the team fold subtrees of `block`, and then scan each.
void scanInParallel(const Team& team, const ScanBlock& block, const Combiner& combiner,
                    FoldSubtree foldSubtree, ScanSubtree scanSubtree);

}  // namespace skepu::detail::host
